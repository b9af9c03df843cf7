"""Each rewrite applies where it should, cannot be seen, and has nothing to do a second time."""

import pytest

import minitf as tf
from minitf._src.data.optimizer.driver import rewritten
from minitf._src.data.optimizer.rewrites import REWRITES
from minitf.testing import check_dataset

D = tf.data.Dataset
PIPELINES = {
    "fuse_maps": lambda: D.range(9).map(lambda x: x + 1).map(lambda x: 9 // (x - 4)).map(abs),
    "simplify_function": lambda: D.range(9).map(
        lambda x: (x + 1) * (x + 1) + tf.reduce_sum(tf.ones(99, tf.int64))
    ),
    "vectorise_function": lambda: D.range(9).filter(lambda x: x % 2 == 0),
    "shuffle_indices": lambda: D.from_tensor_slices(tf.eye(9)).shuffle(4, seed=1),
    "cancel_unbatch": lambda: D.range(9).batch(2, drop_remainder=True).unbatch(),
    "hoist_inner_filter": lambda: D.range(9).flat_map(
        lambda x: D.range(x).filter(lambda y: 4 // (y - 2) > 0)
    ),
    "hoist_inner_map": lambda: D.range(7).interleave(
        lambda n: D.range(n).batch(2).map(lambda x: 12 // (x - 3), num_parallel_calls=2), 3
    ),
    "flatten_nesting": lambda: D.range(9).flat_map(
        lambda x: D.from_tensors(12 // (x - 5)).repeat(x % 4)
    ),
    "unbatch_instead_of_slicing": lambda: D.range(9).flat_map(
        lambda x: D.from_tensor_slices(tf.random.uniform([x % 4]) + float(12 // (x - 5)))
    ),
    "stack_windows": lambda: (
        D.zip(D.range(9), D.counter(3)).window(3, 2).flat_map(lambda a, b: D.zip(b, a).batch(3))
    ),
}


@pytest.mark.parametrize("name", [rewrite.__name__ for rewrite in REWRITES])
def test_rewrite(name):
    ds = PIPELINES[name]()
    optimized, fired = rewritten(ds._stage)
    assert name in fired
    assert rewritten(optimized) == (optimized, [])
    check_dataset(ds)


@pytest.mark.parametrize(
    "batches",
    [
        lambda: D.range(8).batch(4).map(lambda x: -x).map(lambda x: tf.tile(x, [2])),
        lambda: D.range(5).window(1).flat_map(lambda window: window.batch(3)),
    ],
    ids=["fused maps", "stacked windows"],
)
def test_rewritten_batches_keep_their_random_access(batches):
    rows = batches().unbatch()
    in_order = list(rows.as_numpy_iterator())
    assert sorted(rows.global_shuffle(seed=1).as_numpy_iterator()) == sorted(in_order)
    check_dataset(rows)


def test_simplifying_merges_repeats_and_folds_constants():
    (op,) = (
        op
        for op in PIPELINES["simplify_function"]().optimize().graph.get_operations()
        if op.type == "MapDataset"
    )
    function = tf.context().get_function(op.get_attr("f"))
    types = [op.type for op in function.graph.get_operations()]
    assert [each for each in types if each != "Const"] == ["Placeholder", "AddV2", "Mul", "AddV2"]


def test_explain_says_what_was_not_vectorised_and_why():
    ds = D.range(9).map(lambda x: tf.unique(tf.range(x))[0]).map(lambda x: tf.print(x) or x)
    text = ds.explain()
    assert "UniqueWithCounts may loop over rows" in text
    assert "not vectorised: PrintV2 has effects" in text
