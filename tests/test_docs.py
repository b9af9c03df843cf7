"""Every page's examples run, and what the pages point to exists."""

import re
import subprocess
import sys

import pytest
from reference import reference_page

from examples import PAGES, ROOT, run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path):
    run(page, tmp_path)
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists()
    for path in re.findall(r"`([\w/]+/\w+\.py)`", text):
        assert (ROOT / path).exists() or (ROOT / "src/minitf/_src" / path).exists()


def test_the_reference_has_signatures_and_docstrings():
    assert "**`Dataset.take(count, name=None)`**\n\nThe first `count` elements" in reference_page()


def test_the_demo_learns_the_digits():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/digits.py"], text=True)
    assert "vectorised as" in printed
    assert float(re.search(r"held-out digits: ([\d.]+)%", printed)[1]) >= 95


def test_the_photo_demo_shows_its_regions_and_gets_the_same_bits():
    printed = subprocess.check_output([sys.executable, ROOT / "examples/photos.py"], text=True)
    assert "native region 1" in printed
    assert "The same bits: True" in printed
