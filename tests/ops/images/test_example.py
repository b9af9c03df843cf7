"""`examples/image_folder.py`, run as a user would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parents[3]


def run(*arguments):
    return subprocess.run(
        [sys.executable, ROOT / "examples" / "image_folder.py", *arguments],
        env={**os.environ, "PYTHONPATH": str(ROOT / "src")},
        capture_output=True,
        text=True,
    )


def score(result):
    assert result.returncode == 0, result.stderr
    return tuple(map(int, re.search(r"(\d+) of (\d+) held-out", result.stdout).groups()))


def test_it_tells_the_sample_photos_apart():
    right, total = score(run())
    assert right >= 21 and total == 24


def test_it_reads_an_untidy_folder(tmp_path):
    for colour in ("red", "blue"):
        (tmp_path / colour).mkdir()
        (tmp_path / colour / "notes.txt").write_text("not a picture")
        for index, suffix in enumerate(["JPG", "png", "gif", "bmp"] * 3):
            Image.new("RGB", (20 + index, 70), colour).save(tmp_path / colour / f"{index}.{suffix}")
    (tmp_path / "red" / "broken.jpg").write_text("<html>Not found</html>")

    result = run(tmp_path)
    right, total = score(result)
    assert right == total >= 4
    assert "25 images in 2 classes: blue, red" in result.stdout
    assert "HTML" in result.stderr


def test_it_says_when_there_are_no_images(tmp_path):
    result = run(tmp_path)
    assert result.returncode == 1 and "found 0" in result.stderr
