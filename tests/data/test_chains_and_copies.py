"""Chains of `concatenate`, and datasets that are pickled."""

import functools
import pickle

import pytest
from helpers import values

import minitf as tf
from minitf import testing

Dataset = tf.data.Dataset


def halves(parts):
    middle = len(parts) // 2
    return halves(parts[:middle]).concatenate(halves(parts[middle:])) if middle else parts[0]


JOINS = {
    "appended": lambda parts: functools.reduce(Dataset.concatenate, parts),
    "prepended": lambda parts: functools.reduce(lambda a, b: b.concatenate(a), parts[::-1]),
    "halves": halves,
}


@pytest.mark.parametrize("join", JOINS)
@pytest.mark.parametrize("filtered", [(), (2,), (0, 4)])
def test_a_chain_reads_skips_and_resumes_however_it_was_joined(join, filtered):
    parts = [Dataset.range(start, stop) for start, stop in [(0, 2), (2, 2), (2, 5), (5, 6), (6, 9)]]
    parts = [x.filter(lambda n: n >= 0) if i in filtered else x for i, x in enumerate(parts)]
    chain = JOINS[join](parts)
    assert [values(chain.skip(n)) for n in range(11)] == [[*range(n, 9)] for n in range(11)]
    testing.check_dataset(chain)


def test_a_dataset_joined_to_itself_again_and_again_is_read_lazily():
    chain = Dataset.range(3)
    for _ in range(50):
        chain = chain.concatenate(chain)
    assert values(chain.take(4)) == [0, 1, 2, 0]
    assert values(chain.skip(3 * 2**50 - 2)) == [1, 2]


PIPELINES = {
    "maps": lambda ds: ds.map(lambda x: x + 1).map(lambda x: x * 2),
    "branch": lambda ds: ds.map(lambda x: x if x > 1 else -x).filter(lambda x: x != 2),
    "nested": lambda ds: ds.flat_map(Dataset.range).shuffle(4, 1, False).cache().prefetch(1),
    "variable": lambda ds: (lambda v: ds.map(lambda x: x + v))(tf.Variable(1, dtype=tf.int64)),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_a_dataset_can_be_pickled_before_and_after_it_is_read(name):
    dataset = PIPELINES[name](Dataset.range(4))
    unread = pickle.dumps(dataset)
    expected = values(dataset)
    iter(dataset).get_state()
    assert values(pickle.loads(unread)) == values(pickle.loads(pickle.dumps(dataset))) == expected
