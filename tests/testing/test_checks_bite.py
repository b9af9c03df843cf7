"""A planted fault of each kind is caught, and the generators reach every stage."""

import dataclasses

import pyarrow.parquet
import pytest
from hypothesis import find, given

import minitf as tf
from minitf import extend, testing
from minitf._src.core.savable import CLASSES
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.stages.selecting import SkipDataset
from minitf._src.ops.math.arithmetic import Mul, Sub
from minitf._src.testing import stage_models
from minitf._src.testing.sources import evaluate


def over_generated(strategy, check):
    testing.seeded(300)(given(strategy)(check))()


def test_a_wrong_batching_rule_is_caught(monkeypatch):
    monkeypatch.setattr(Sub, "batch", lambda self, batched, x, y: self(y, x))
    with pytest.raises(AssertionError, match="batching rule"):
        testing.check_op(Sub)
    with pytest.raises(AssertionError, match="Vectorised"):
        testing.check_function(lambda x: x - 1, tf.TensorSpec([], tf.int32))


def test_a_wrong_gradient_is_caught(monkeypatch):
    monkeypatch.setattr(Mul, "partials", lambda self, dy, z, x, y: (dy * x, dy * y))
    with pytest.raises(AssertionError, match="finite differences"):
        testing.check_op(Mul, 100)


def test_a_wrong_cardinality_rule_is_caught_and_shrunk(monkeypatch):
    monkeypatch.setattr(SkipDataset, "infer_bounds", lambda self: self.source.bounds)
    with pytest.raises(AssertionError) as caught:
        over_generated(testing.datasets(), lambda ds: testing.check_dataset(ds, 30))
    assert "ds=tf.data.Dataset." in "".join(caught.value.__notes__)


def test_a_wrong_rewrite_is_caught():
    def drop_filter(stage):
        return stage.source if stage.type == "FilterDataset" else None

    with extend.add_rewrite(drop_filter), pytest.raises(AssertionError, match="optimizer on"):
        over_generated(testing.datasets(), lambda ds: testing.check_dataset(ds, 30))


def test_a_false_promise_is_caught_even_past_the_limit():
    lie = (
        tf.data.Dataset.range(1000)
        .filter(lambda x: x > 0)
        .apply(tf.data.experimental.assert_cardinality(1000))
    )
    with pytest.raises(AssertionError, match="promises 1000 elements, but there are 999"):
        testing.check_dataset(lie.batch(2), limit=5)


def test_examples_shrink_to_source_that_can_be_pasted():
    ds = find(
        testing.datasets(),
        lambda ds: ds.cardinality() == tf.data.UNKNOWN_CARDINALITY,
        settings=testing.seeded(200),
    )
    assert len(repr(ds)) < 120
    assert evaluate(f"ds = {ds!r}", "ds").cardinality() == tf.data.UNKNOWN_CARDINALITY
    f = find(
        testing.functions(tf.TensorSpec([], tf.int32)),
        lambda f: "while" in f.source,
        settings=testing.seeded(200),
    )
    assert len(f.source.splitlines()) <= 8
    assert int(evaluate(repr(f), "f")(tf.constant(3))) == int(f(tf.constant(3)))


CHECKED_WITH_A_CLUSTER = {"DistributedDataset", "FeedDataset", "ReadWholeDataset"}


def from_outside(folder):
    """A pipeline for each stage that needs a file, or another library's data."""
    D, path = tf.data.Dataset, lambda name: str(folder / name)
    factor = tf.Variable(2, dtype=tf.int64)
    (folder / "lines").write_text("1\n2\n3\n")
    with tf.io.TFRecordWriter(path("records")) as writer:
        for record in (b"a", b"", b"cd"):
            writer.write(record)
    D.range(5).save(path("saved"))
    D.range(5).save(path("shards"), shard_func=lambda x: x % 2)
    pyarrow.parquet.write_table(table := pyarrow.table({"x": [1, 2, 3]}), path("table"))
    return [
        tf.data.TextLineDataset(path("lines")),
        tf.data.FixedLengthRecordDataset(path("lines"), 2),
        tf.data.experimental.CsvDataset(path("lines"), [0]),
        tf.data.TFRecordDataset(path("records")),
        tf.data.TFRecordDataset(path("records"), random_access=True),
        D.load(path("saved")),
        D.load(path("shards"), reader_func=lambda shards: shards.flat_map(lambda x: x)),
        D.range(5).cache(path("cache")),
        D.range(5).map(lambda x: x * factor).snapshot(path("snapshots")),
        D.from_parquet(path("table")),
        D.from_arrow(table),
        D.from_source([4, 5, 6]),
    ]


def test_the_checks_reach_every_dataset_op(tmp_path):
    def built(template):
        source = template.format(a=2, b=2, n=5, other="tf.data.Dataset.range(3)")
        return checked(evaluate(f"ds = {source}", "ds"))

    def checked(ds):
        testing.check_dataset(ds)
        return [*stages(ds._stage), *stages(ds.optimize()._stage)]

    templates = [each.source for each in stage_models.SOURCES]
    templates += [templates[0] + each.source for each in stage_models.STEPS + stage_models.ENDINGS]
    reached = {stage.type for template in templates for stage in built(template)}
    reached |= {stage.type for ds in from_outside(tmp_path) for stage in checked(ds)}
    defined = {
        name
        for name, kind in CLASSES.items()
        if issubclass(kind, DatasetOp)
        and kind.__module__.startswith("minitf._src.data.stages")
        and name.endswith("Dataset")
    }
    assert defined - reached - CHECKED_WITH_A_CLUSTER == {"ChunkDataset"}  # It is in windows.


@dataclasses.dataclass(frozen=True)
class Misshapen(extend.Op):
    def kernel(self, x):
        return x.ravel()

    def infer(self, x):
        return x.spec

    @classmethod
    def example(cls, draw):
        return cls(), draw.spec()


def test_a_wrong_shape_rule_is_caught():
    with pytest.raises(AssertionError, match="shape rule"):
        testing.check_op(Misshapen)
