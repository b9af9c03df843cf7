"""The examples in a release's documentation run on today's code, and its names are all there."""

import operator

import pytest
from history import RELEASES, extract

import minitf
from examples import run


@pytest.mark.parametrize("release", RELEASES)
def test_every_page_runs(release, tmp_path):
    pages = sorted(extract(release, tmp_path / "release", "README.md", "docs").rglob("*.md"))
    assert pages
    for page in pages:
        (folder := tmp_path / page.stem).mkdir()
        run(page, folder)


@pytest.mark.parametrize("release", RELEASES)
def test_no_public_name_has_gone(release, tmp_path):
    listed = extract(release, tmp_path, "tests/public_names.txt") / "tests/public_names.txt"
    names = [name.removeprefix("tf.") for name in listed.read_text("utf-8").split()]
    assert len(operator.attrgetter(*names)(minitf)) == len(names)
