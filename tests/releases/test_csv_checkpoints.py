"""0.1.0 gave a CSV pipeline one fingerprint on a program's first run, and another on its second."""

import runpy

import pytest
from history import extract, run_release

import minitf as tf

PROGRAM = """
import sys
import minitf as tf

def rows():
    return iter(tf.data.experimental.CsvDataset("table.csv", [tf.int32, tf.string]))

if __name__ == "__main__":
    state = tf.train.Checkpoint(weight=tf.Variable(1.5), rows=rows())
    next(state.rows)
    state.write(sys.argv[1])
    if sys.argv[1] == "second":
        try:
            state.restore("first")
        except tf.errors.FailedPreconditionError:
            sys.exit()
        sys.exit("The fault did not show, so these files prove nothing.")
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = extract("0.1.0", tmp_path_factory.mktemp("csv"), "src")
    (folder / "out").mkdir()
    (folder / "out/table.csv").write_text("1,a\n2,b\n3,c\n")
    (folder / "out/program.py").write_text(PROGRAM)
    for run in ("first", "second"):
        run_release(folder, "program.py", run)
    return folder


@pytest.mark.parametrize("run", ["first", "second"])
def test_the_checkpoints_of_both_runs_open(release, run, monkeypatch):
    monkeypatch.chdir(release / "out")
    state = tf.train.Checkpoint(
        weight=tf.Variable(0.0), rows=runpy.run_path("program.py")["rows"]()
    )
    state.restore(run).assert_consumed()
    assert (float(state.weight), [int(n) for n, _ in state.rows]) == (1.5, [2, 3])


def test_an_iterator_that_does_not_fit_says_how_to_restore_the_rest(release):
    state = tf.train.Checkpoint(weight=tf.Variable(0.0), rows=iter(tf.data.Dataset.range(3)))
    with pytest.raises(
        tf.errors.FailedPreconditionError, match="'rows'.* leaves that iterator out"
    ):
        state.restore(release / "out/first")
    assert float(state.weight) == 0
    tf.train.Checkpoint(weight=state.weight).restore(release / "out/first")
    assert float(state.weight) == 1.5
