"""Source pointers: a path in backticks, from the repository's root or from `src/minitf/_src/`."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src/minitf/_src"
# A file may follow a name that it defines, as in "`Op.apply` in `graph/op.py`".
POINTER = re.compile(r"(?:`(?P<name>[\w.]+)`\s+in\s+)?(?<!\[)`(?P<path>(?:\w+/)+(?:\w+\.py)?)`")


def target(path):
    """The file or folder, or None."""
    return next((base / path for base in (SOURCE, ROOT) if (base / path).exists()), None)


def line_of(name, file):
    """Where the file defines `name` or `Class.name`, or None."""
    text, place = file.read_text("utf-8"), 0
    for part in name.split("."):
        definition = re.compile(rf"^ *((class|def) {part}\b|{part}(:.*)? =)", re.MULTILINE)
        if not (found := definition.search(text, place)):
            return None
        place = found.start()
    return text.count("\n", 0, place) + 1


def source_url(file):
    """The file's page, from the root of the site."""
    return f"source/{file.relative_to(ROOT).as_posix()}.html"
