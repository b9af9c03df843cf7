"""Every page's examples run, and what the pages point to exists."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pointers import POINTER, SOURCE, line_of, target

from examples import PAGES, ROOT, run

FILES_ENTERED = """
import sys
import minitf as tf

Dataset, files = tf.data.Dataset, set()
sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
elements = [int(x) for x in Dataset.range(2).map(lambda x: x + 10)]
sys.setprofile(None)
print(*files, sep="\\n")
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    run(page, tmp_path)
    for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / link).exists()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs/miniature.py"], ids=lambda page: page.name)
def test_source_pointers_are_true(page):
    text = page.read_text("utf-8")
    for pointer in POINTER.finditer(text):
        file = target(pointer["path"])
        assert file, pointer[0]
        if pointer["name"] and file.is_file():
            assert line_of(pointer["name"], file), pointer[0]
    for path in re.findall(r"`((?:src|tests|docs|examples|benchmarks)/[\w./-]+)`", text):
        assert (ROOT / path).exists()
    for name in re.findall(r"`(\w+\.py)`", text):
        assert any(SOURCE.rglob(name)), name


def test_the_architecture_lists_every_file_that_its_pipeline_runs():
    environment = os.environ | {"MINITF_NATIVE": ""}
    command = [sys.executable, "-c", FILES_ENTERED]
    printed = subprocess.check_output(command, text=True, env=environment)
    entered = {file for file in map(Path, printed.splitlines()) if file.is_relative_to(SOURCE)}
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    section = text.partition("## One pipeline")[2].partition("\n## ")[0]
    listed = {target(pointer["path"]) for pointer in POINTER.finditer(section)}
    assert {file for file in listed if file.is_file()} == entered


def test_the_demo_learns_the_digits():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/digits.py"], text=True)
    assert "vectorised as" in printed
    assert float(re.search(r"held-out digits: ([\d.]+)%", printed)[1]) >= 95


def test_the_photo_demo_shows_its_regions_and_gets_the_same_bits():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/photos.py"], text=True)
    assert "native region 1" in printed
    assert "The same bits: True" in printed
