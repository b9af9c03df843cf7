"""Prints the oldest version that pyproject.toml allows of each library, as constraints for pip."""

import itertools
import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
for need in itertools.chain(project["dependencies"], *project["optional-dependencies"].values()):
    if floor := re.match(r"([\w.-]+)>=([\d.]+)", need):
        print(f"{floor[1]}=={floor[2]}")
