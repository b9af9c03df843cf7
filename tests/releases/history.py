"""The released commits, and their files as git has them."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASES = {"0.1.0": "43acd93fdfee4e1614ec66fb08ca9b6857c5c60f"}


def extract(release, folder, *paths):
    """Put those of the release's files in the folder. A shallow clone does not have them."""
    archive = subprocess.check_output(["git", "archive", RELEASES[release], *paths], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def run_release(folder, *arguments):
    """Run Python in `folder / "out"` on the release in the folder, caching its bytecode."""
    search_path = os.pathsep.join(str(folder / each) for each in ("src", "tests"))
    environment = {**os.environ, "PYTHONPATH": search_path, "PYTHONDONTWRITEBYTECODE": ""}
    (folder / "out").mkdir(exist_ok=True)
    subprocess.run([sys.executable, *arguments], cwd=folder / "out", env=environment, check=True)
