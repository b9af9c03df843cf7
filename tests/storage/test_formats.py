"""What a release saved keeps opening. Samples are never rewritten: a new version adds a folder.

Run as a script, this writes samples of today's version, unless they exist.
"""

import dataclasses
import shutil
from pathlib import Path

import op_classes  # noqa: F401 - defines every class
import pytest

import minitf as tf
from minitf._src.archive.container import VERSION
from minitf._src.archive.schema import ENTRIES
from minitf._src.core.savable import CLASSES

FORMATS = Path(__file__).with_name("formats")


def function():
    scale = tf.Variable(2.0)

    def grow(x, options):
        while tf.reduce_sum(x) < options["least"]:
            x = x * scale if x[0] > 0 else -x
        return {"x": x, "text": tf.strings.as_string(x[0], 1)}

    return tf.ConcreteFunction(grow, tf.TensorSpec([2]), {"least": tf.float32})


def pipeline():
    words = tf.data.Dataset.from_tensor_slices(["oak", "elm", "ash", "yew"]).shuffle(3, seed=1)
    numbers = tf.data.Dataset.range(9).map(
        lambda x: x * 10 + tf.random.uniform([], 0, 10, tf.int64, 2)
    )
    return (
        tf.data.Dataset.zip(words.repeat(), numbers).filter(lambda _, n: n > 9).prefetch(1).batch(2)
    )


def rows():
    return tf.data.Dataset.range(3).map(lambda n: {"n": n, "words": tf.fill([n], "a")})


def table():
    return tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)


def write_table(folder):
    (counts := table()).insert(["oak", "elm"], [3, 4])
    tf.train.Checkpoint(counts=counts).write(folder / "table")


def values(elements):
    return [tf.nest.map_structure(lambda x: x.numpy().tolist(), element) for element in elements]


BATCHES = [
    ([b"oak", b"yew"], [12, 27]),
    ([b"elm", b"oak"], [32, 46]),
    ([b"elm", b"yew"], [52, 67]),
    ([b"ash", b"ash"], [79, 80]),
]


@pytest.fixture(params=range(1, VERSION + 1))
def folder(request, tmp_path):
    tf.random.set_seed(None)  # A global seed is part of what a pipeline is.
    return shutil.copytree(FORMATS / f"version-{request.param}", tmp_path / "samples")


def test_a_function(folder):
    result = tf.load(folder / "function.mtf")([-1.0, -2.0], {"least": 10.0})
    assert result["x"].numpy().tolist() == [4, 8]
    assert result["text"].numpy() == b"4.0"


def test_a_pipeline(folder):
    assert values(tf.load(folder / "dataset.mtf")) == BATCHES


def test_an_iterator_state(folder):
    iterator = iter(pipeline())
    iterator.set_state((folder / "iterator.state").read_bytes())
    assert values(iterator) == BATCHES[1:]


def test_a_checkpoint_and_the_list_of_them(folder):
    state = tf.train.Checkpoint(weights=[tf.Variable([0.0, 0.0])], batches=iter(pipeline()))
    state.restore(tf.train.latest_checkpoint(folder)).assert_consumed()
    assert state.weights[0].numpy().tolist() == [1.5, 2.5]
    assert values(state.batches) == BATCHES[1:]


def test_a_checkpoint_of_a_table(folder):
    tf.train.Checkpoint(counts=(counts := table())).read(folder / "table").assert_consumed()
    assert counts.lookup(tf.constant(["elm", "yew"])).numpy().tolist() == [4, -1]


def test_saved_cached_and_snapshotted_elements(folder):
    expected = [{"n": n, "words": [b"a"] * n} for n in range(3)]
    before = sorted(folder.rglob("*"))
    for ds in (
        tf.data.Dataset.load(folder),
        rows().cache(folder / "rows"),
        rows().snapshot(folder),
    ):
        assert values(ds) == expected
    assert sorted(folder.rglob("*")) == before


def test_no_class_or_field_that_a_file_may_hold_has_gone(folder):
    for name, *fields in map(str.split, (folder / "classes.txt").read_text().splitlines()):
        if name in ENTRIES:
            assert [field for field in ENTRIES[name].fields if field in fields] == fields, name
        elif name in CLASSES:  # A family, or an op that only vectorising makes.
            assert CLASSES[name].__subclasses__() or name in NEVER_STORED


NEVER_STORED = {"BatchedCase", "BatchedWhile", "ForEachRow", "OnColumns", "_Unrepeatable", "Widen"}


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_the_schema_covers_every_argument_of_its_class(entry):
    arguments = [each.name for each in dataclasses.fields(CLASSES[entry.class_name]) if each.init]
    assert sorted(entry.attributes.values()) == sorted(arguments)


if __name__ == "__main__":
    (new := FORMATS / f"version-{VERSION}").mkdir(parents=True)
    tf.save(function(), new / "function.mtf")
    tf.save(pipeline(), new / "dataset.mtf")
    next(batches := iter(pipeline()))
    (new / "iterator.state").write_bytes(batches.get_state())
    tf.train.Checkpoint(weights=[tf.Variable([1.5, 2.5])], batches=batches).save(new / "checkpoint")
    write_table(new)
    rows().save(new)
    for ds in (rows().cache(new / "rows"), rows().snapshot(new)):
        list(ds)
    stored = sorted((name, entry.fields) for name, entry in ENTRIES.items())
    lines = (" ".join([name, *fields]) + "\n" for name, fields in stored)
    (new / "classes.txt").write_text("".join(lines))
