"""Every kind of file that a release writes opens today, and gives the same values."""

import contextlib
import json
from pathlib import Path
from typing import NamedTuple

import observing
import pytest
import samples
from exceptions import NEVER_WRITTEN, RETRACED
from history import RELEASES, extract, run_release
from opening import OPENERS, problems

from minitf._src.archive.schema import ENTRIES

pytestmark = pytest.mark.timeout(600)  # The first test waits for the files.
# What 0.1.0 wrote depends on whether Python compiled its source or loaded cached bytecode.
RUNS = [
    pytest.param((release, run), id=f"{release} {run}", marks=pytest.mark.xdist_group(run))
    for release in RELEASES
    for run in ("fresh", "cached")
]


class Written(NamedTuple):
    folder: Path
    summary: dict
    pipelines: dict

    def files(self, kind, containing=""):
        return [x for x in self.summary["files"] if x["kind"] == kind and containing in x["name"]]


@pytest.fixture(scope="module", params=RUNS)
def files_of_a_run(request, tmp_path_factory):
    release, run = request.param
    folder = extract(release, tmp_path_factory.mktemp(run), "src", "tests")
    if run == "cached":
        run_release(folder, "-m", "compileall", "-q", folder / "src")
    run_release(folder, Path(__file__).with_name("write_files.py"), run)
    with contextlib.chdir(folder / "out"):
        pipelines, calls = observing.corpus()
        summary = json.loads(Path("expected.json").read_text())
    with samples.client():
        yield Written(folder / "out", summary, pipelines | calls)
    samples.client.cache_clear()


@pytest.fixture
def written(files_of_a_run, monkeypatch):
    monkeypatch.chdir(files_of_a_run.folder)
    return files_of_a_run


def test_the_files_cover_every_class_stage_and_rewrite(written):
    unwritten = {name for names in NEVER_WRITTEN.values() for name in names.split()}
    assert set(written.summary["unwritten classes"]) == unwritten
    assert set(written.summary["unpaused stages"]) <= unwritten
    assert written.summary["unused rewrites"] == []
    assert {file["kind"] for file in written.summary["files"]} == OPENERS.keys()


@pytest.mark.parametrize("kind", OPENERS)
def test_files_open_and_give_the_same_values(written, kind):
    found = problems(written.files(kind), written.pipelines)
    for name in RETRACED if kind == "state" else ():
        assert "from another pipeline" in found.pop(name, "It opens, so take it off the list.")
    assert not found, "\n".join(f"{name}\n    {problem}" for name, problem in found.items())


def changed_entries(layouts):
    """Those that have not kept their fields and defaults, or have a new field with no default."""

    def is_kept(entry, layout):
        old, added = entry.fields[: len(layout)], entry.fields[len(layout) :]
        defaults = {field: repr(value) for field, value in entry.defaults.items()}
        same = (defaults.get(field) == text for field, text in layout.items() if text is not None)
        return old == list(layout) and all(same) and defaults.keys() >= set(added)

    return [name for name, layout in layouts.items() if not is_kept(ENTRIES[name], layout)]


def test_the_schema_has_only_grown(written):
    assert changed_entries(written.summary["layouts"]) == []


# The checks bite: each of these breaks the format in one way, and expects to be found out.


def test_swapping_two_fields_is_caught(written, monkeypatch):
    states = written.files("state", ".shard(")
    assert states and not problems(states, written.pipelines)
    fields = ["source", "index", "num_shards"]
    monkeypatch.setattr(ENTRIES["ShardDataset"], "fields", fields)
    monkeypatch.setattr(ENTRIES["ShardDataset"], "attributes", dict(zip(fields, fields)))
    assert problems(states, written.pipelines).keys() == {file["name"] for file in states}
    assert changed_entries(written.summary["layouts"]) == ["ShardDataset"]


def test_swapping_what_two_fields_mean_is_caught(written, monkeypatch):
    monkeypatch.setitem(ENTRIES["Cumsum"].attributes, "exclusive", "reverse")
    monkeypatch.setitem(ENTRIES["Cumsum"].attributes, "reverse", "exclusive")
    assert "but got" in problems(written.files("op", "Cumsum"), {})["Cumsum"]


def test_changing_a_default_is_caught(written, monkeypatch):
    monkeypatch.setitem(ENTRIES["Sort"].defaults, "descending", True)
    assert "but got" in problems(written.files("op", "Sort"), {})["Sort"]
    assert changed_entries(written.summary["layouts"]) == ["Sort"]


def test_reshaping_a_cursor_s_state_is_caught(written, monkeypatch):
    monkeypatch.setattr(ENTRIES["RepeatDataset"], "state", (int, int))
    found = problems(written.files("state", "a global seed"), written.pipelines)
    assert "not the state of a RepeatDataset" in found["a global seed"]


def test_reading_a_state_of_the_same_form_differently_is_caught(written, monkeypatch):
    monkeypatch.setitem(ENTRIES["Cycle"].attributes, "turn", "taken")
    monkeypatch.setitem(ENTRIES["Cycle"].attributes, "taken", "turn")
    assert "listed files" in problems(written.files("state", "listed files"), written.pipelines)
