"""Runs each release's own tests on today's code. Arguments go to pytest, in its folder."""

import os
import subprocess
import sys
import tempfile

from history import RELEASES, ROOT, extract

# Its source is left behind, so that nothing can import it by mistake.
PATHS = "README.md", "docs", "examples", "pyproject.toml", "tests"

if __name__ == "__main__":
    search_path = os.pathsep.join(str(ROOT / each) for each in ("src", "tests/releases"))
    environment = {"MINITF_EXAMPLES": "2", **os.environ, "PYTHONPATH": search_path}
    command = [sys.executable, "-m", "pytest", "-p", "release_plugin", *sys.argv[1:]]
    for release in RELEASES:
        with tempfile.TemporaryDirectory() as folder:
            extract(release, folder, *PATHS)
            if status := subprocess.call(command, cwd=folder, env=environment):
                sys.exit(status)
