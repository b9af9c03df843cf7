"""Runs a page's Python blocks. As a script, it redraws the pictures that the tutorial saves."""

import contextlib
import linecache
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run(page, folder):
    """All of the page's blocks as one program, on their own line numbers, in that folder."""
    text, source = page.read_text("utf-8"), ""
    for block in re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        source += "\n" * (text.count("\n", 0, block.start(1)) - source.count("\n")) + block[1]
    name = f"<{page.name}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    with contextlib.chdir(folder):
        exec(compile(source, name, "exec"), {"__name__": "page"})


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run(Path(sys.argv[1]), ROOT / "docs/tutorial")
    else:  # A process for each, so that function names are numbered as a reader's would be.
        for chapter in (ROOT / "docs/tutorial").glob("*.md"):
            subprocess.run([sys.executable, __file__, chapter], check=True)
