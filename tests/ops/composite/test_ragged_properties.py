"""Ragged ops on seeded random tensors give what plain Python gives on nested lists."""

import itertools
import os
import random

import pytest

SEEDS = int(os.environ.get("MINITF_EXAMPLES", "12"))


class Case:
    """Nested lists of rank 2 to 4. Each axis is ragged, uniform or, at the end, dense."""

    def __init__(self, tf, seed):
        self.tf, self.random = tf, random.Random(seed)
        self.rank = self.random.randint(2, 4)
        self.ragged_rank = self.random.randint(1, self.rank - 1)
        self.sizes = [self.random.randint(0, 4)]
        for axis in range(1, self.rank):
            is_ragged = axis == self.ragged_rank or (axis < self.ragged_rank and self.flag(0.75))
            self.sizes.append(None if is_ragged else self.random.randint(1, 3))
        self.splits_dtype = self.random.choice([tf.int32, tf.int64])
        self.lists = self.draw(self.sizes)

    def flag(self, chance=0.5):
        return self.random.random() < chance

    def axis(self, low=0, new=0):
        return self.random.randrange(low, self.rank + new)

    def sizes_after(self, axis):
        """Those of what is left when the axis is reduced, which makes uniform axes ragged."""
        return ([None] * (self.ragged_rank + 1) + self.sizes[self.ragged_rank + 1 :])[axis + 1 :]

    def draw(self, sizes):
        if not sizes:
            return self.random.randint(-4, 4)
        count = self.random.randint(0, 3) if sizes[0] is None else sizes[0]
        return [self.draw(sizes[1:]) for _ in range(count)]

    def tensor(self, lists):
        tf = self.tf
        levels = [flattened(lists, axis) for axis in range(self.ragged_rank + 1)]
        shape = [len(levels[-1]), *self.sizes[self.ragged_rank + 1 :]]
        x = tf.reshape(tf.constant(levels[-1], tf.int32), shape)
        for rows, size in reversed(list(zip(levels[:-1], self.sizes[1:], strict=False))):
            numbers = tf.constant(size or list(map(len, rows)), self.splits_dtype)
            ragged = tf.RaggedTensor
            x = (ragged.from_uniform_row_length if size else ragged.from_row_lengths)(x, numbers)
        return x


def at(depth, function, *lists):
    """The function of each item that lies so many lists deep."""
    if not depth:
        return function(*lists)
    return [at(depth - 1, function, *items) for items in zip(*lists, strict=True)]


def flattened(lists, times):
    for _ in range(times):
        lists = list(itertools.chain.from_iterable(lists))
    return lists


def overlaid(items, sizes, combine):
    """Items of those sizes laid over one another."""
    if not sizes:
        return combine(items)
    count = sizes[0] or max(map(len, items), default=0)
    columns = ([item[place] for item in items if place < len(item)] for place in range(count))
    return [overlaid(column, sizes[1:], combine) for column in columns]


def padded(lists, shape, filler):
    if not shape:
        return filler if lists == [] else lists
    return [padded(item, shape[1:], filler) for item in (lists + [[]] * shape[0])[: shape[0]]]


def arithmetic(tf, case):
    return lambda x: x * x - abs(x), at(case.rank, lambda v: v * v - abs(v), case.lists)


def broadcast_down_rows(tf, case):
    column = tf.reshape(tf.range(len(case.lists)), [-1] + [1] * (case.rank - 1))
    rows = [at(case.rank - 1, lambda v, n=n: v + n, row) for n, row in enumerate(case.lists)]
    return lambda x: x + column, rows


def where(tf, case):
    return lambda x: tf.where(x > 0, x, -2 * x), at(case.rank, lambda v: max(v, -2 * v), case.lists)


def slices(tf, case):
    def bound():
        return case.random.choice([None, *range(-4, 5)])

    keys = [slice(bound(), bound(), case.random.choice([None, 2, -1])) for _ in range(case.axis(1))]
    wanted = case.lists
    for depth, key in enumerate(keys):
        wanted = at(depth, lambda row, key=key: row[key], wanted)
    return lambda x: x[tuple(keys)], wanted


def one_row(tf, case):
    return (lambda x: x[-1], case.lists[-1]) if case.lists else (lambda x: x[:1], [])


def reverse(tf, case):
    axis = case.axis()
    return lambda x: tf.reverse(x, [axis]), at(axis, lambda row: row[::-1], case.lists)


def concat(tf, case):
    axis = case.axis()
    negated = at(case.rank, lambda v: -v, case.lists)
    return lambda x: tf.concat([x, -x], axis), at(axis, list.__add__, case.lists, negated)


def stack(tf, case):
    axis = case.axis(new=1)
    negated = at(case.rank, lambda v: -v, case.lists)
    return lambda x: tf.stack([x, -x], axis), at(axis, lambda *pair: [*pair], case.lists, negated)


def expand_dims(tf, case):
    axis = case.axis(new=1)
    return lambda x: tf.expand_dims(x, axis), at(axis, lambda item: [item], case.lists)


def squeeze(tf, case):
    axis = case.axis(new=1)
    return lambda x: tf.squeeze(tf.expand_dims(x, axis), [axis]), case.lists


def tile(tf, case):
    times, wanted = [case.random.randint(1, 2) for _ in range(case.rank)], case.lists
    for depth, count in enumerate(times):
        wanted = at(depth, lambda row, count=count: row * count, wanted)
    return lambda x: tf.tile(x, times), wanted


def merge_dims(tf, case):
    first = case.axis()
    last = case.axis(first)
    wanted = at(first, lambda rows: flattened(rows, last - first), case.lists)
    return lambda x: x.merge_dims(first, last), wanted


def row_lengths(tf, case):
    axis = case.axis(1)
    return lambda x: x.row_lengths(axis), at(axis, len, case.lists)


def gather(tf, case):
    picks = [case.random.randrange(len(case.lists)) for _ in case.lists * 2]
    return lambda x: tf.gather(x, tf.constant(picks, tf.int32)), [case.lists[n] for n in picks]


def gather_in_each_row(tf, case):
    picks = [[case.random.randrange(len(row)) for _ in row[1:]] for row in case.lists]
    indices = tf.ragged.constant(picks, tf.int32, 1, row_splits_dtype=case.splits_dtype)
    wanted = at(1, lambda row, places: [row[n] for n in places], case.lists, picks)
    return lambda x: tf.gather(x, indices, batch_dims=1), wanted


def boolean_mask(tf, case):
    wanted = at(case.rank - 1, lambda row: [v for v in row if v > 0], case.lists)
    return lambda x: tf.ragged.boolean_mask(x, x > 0), wanted


def reduce_sum(tf, case):
    axis = case.axis()
    wanted = at(axis, lambda items: overlaid(items, case.sizes_after(axis), sum), case.lists)
    return lambda x: tf.reduce_sum(x, axis), wanted


def reduce_max(tf, case):
    def largest(items):
        return overlaid(items, case.sizes_after(axis), lambda each: max(each, default=-(2**31)))

    axis = case.axis()
    wanted = at(axis, lambda items: [largest(items)], case.lists)
    return lambda x: tf.reduce_max(x, axis, keepdims=True), wanted


def cumsum(tf, case):
    wanted = at(case.rank - 1, lambda row: [*itertools.accumulate(row)], case.lists)
    return lambda x: tf.cumsum(x, case.rank - 1), wanted


def to_tensor(tf, case):
    shape = [case.random.randint(0, 4) for _ in range(case.rank)]
    return lambda x: x.to_tensor(9, shape=shape), padded(case.lists, shape, 9)


def through_sparse(tf, case):
    lengths = (map(len, flattened([case.lists], axis)) for axis in range(case.rank))
    shape = [size or max(each, default=0) for size, each in zip(case.sizes, lengths, strict=True)]
    return lambda x: tf.sparse.to_dense(x.to_sparse(), 9), padded(case.lists, shape, 9)


def strings(tf, case):
    wanted = at(case.rank, lambda v: [c.encode() for c in str(v)], case.lists)
    return lambda x: tf.strings.bytes_split(tf.strings.as_string(x)), wanted


def gradient(tf, case):
    def slopes(x):
        x = tf.cast(x, tf.float32)
        with tf.GradientTape() as tape:
            tape.watch(x.flat_values)
            y = tf.reduce_sum(tf.reduce_sum(tf.concat([x * x, x[::-1]], 0), axis))
        return x.with_flat_values(tf.convert_to_tensor(tape.gradient(y, x.flat_values)))

    axis = case.axis()
    return slopes, at(case.rank, lambda v: 2 * v + 1, case.lists)


PROPERTIES = [
    *(arithmetic, broadcast_down_rows, where, slices, one_row, reverse, concat, stack, expand_dims),
    *(squeeze, tile, merge_dims, row_lengths, gather, gather_in_each_row, boolean_mask, reduce_sum),
    *(reduce_max, cumsum, to_tensor, through_sparse, strings, gradient),
]


def listed(x):
    return x.to_list() if hasattr(x, "to_list") else x.numpy().tolist()


@pytest.mark.own_api  # TensorFlow refuses some mixtures of uniform and ragged axes.
@pytest.mark.parametrize("make", PROPERTIES)
def test_an_op_agrees_with_nested_lists(tf, make):
    for seed in range(SEEDS):
        case = Case(tf, f"{make.__name__} {seed}")
        x = case.tensor(case.lists)
        function, wanted = make(tf, case)
        if seed % 3 == 0:
            spec = tf.RaggedTensorSpec(
                [None, *case.sizes[1:]], tf.int32, case.ragged_rank, case.splits_dtype
            )
            function = tf.function(function, input_signature=[spec], autograph=False)
        assert listed(function(x)) == wanted, (seed, case.sizes, case.lists)


@pytest.mark.own_api
def test_rows_survive_slicing_mapping_batching_and_unbatching(tf):
    for seed in range(SEEDS):
        case = Case(tf, seed)
        rows = tf.data.Dataset.from_tensor_slices(case.tensor(case.lists))
        assert list(map(listed, rows)) == case.lists, seed
        batches = [case.lists[start : start + 3] for start in range(0, len(case.lists), 3)]
        assert list(map(listed, rows.batch(3))) == batches, seed
        assert list(map(listed, rows.map(tf.negative).ragged_batch(2).unbatch())) == at(
            case.rank, lambda v: -v, case.lists
        ), seed
