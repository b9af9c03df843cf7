"""Prints the oldest version that pyproject.toml allows of each library, as constraints for pip."""

import itertools
import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
floors = {}
for need in itertools.chain(project["dependencies"], *project["optional-dependencies"].values()):
    if floor := re.match(r"([\w.-]+)>=([\d.]+)", need):
        floors.setdefault(floor[1], floor[2])  # An extra may need a later one than the core does.
print(*(f"{name}=={version}" for name, version in floors.items()), sep="\n")
