"""The stages of generated pipelines, each written twice: as source, and as a model on lists."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

D = "tf.data.Dataset"


class Stage(NamedTuple):
    """`{a}` and `{b}` are from 1 to 4, `{n}` from 0 to 12, and `{other}` is another pipeline."""

    source: str
    # Of `(elements, choices)`. None if the stage is random or may fail.
    model: Callable[..., list[Any]] | None = None


def _batches(items: list[Any], size: int, drop: bool = False) -> list[list[Any]]:
    return _windows(items, size, size, drop)


def _windows(items: list[Any], size: int, shift: int, drop: bool) -> list[list[Any]]:
    runs = [items[start : start + size] for start in range(0, len(items), shift)]
    return [run for run in runs if len(run) == size or not drop]


def _interleaved(lists: list[list[int]], cycle: int, block: int) -> list[int]:
    waiting, slots, result = iter(lists), dict[int, Any](), list[int]()
    for slot in itertools.cycle(range(cycle)):
        if slot not in slots and (opened := next(waiting, None)) is not None:
            slots[slot] = iter(opened)
        if not slots and (opened := next(waiting, None)) is None:
            break
        if not slots:
            waiting = itertools.chain([opened], waiting)  # type: ignore[list-item]
        elif slot in slots:
            result += (taken := list(itertools.islice(slots[slot], block)))
            if len(taken) < block:
                del slots[slot]
    return result


def _grouped(items: list[int], keys: int, size: int) -> list[int]:
    groups, result = dict[int, list[int]](), []
    for item in items:
        groups.setdefault(item % keys, []).append(item)
        if len(groups[item % keys]) == size:
            result += groups.pop(item % keys)
    return result + [item for key in sorted(groups) for item in groups[key]]


def _packed(lists: list[list[int]], length: int) -> list[list[int]]:
    rows: list[list[int]] = []
    for items in filter(None, lists):
        if not rows or len(rows[-1]) + len(items) > length:
            rows.append([])
        rows[-1] += items
    return rows


def _alternating(first: list[int], second: list[int], count: int) -> list[int]:
    pairs = itertools.chain(*itertools.zip_longest(first, second))
    return list(itertools.takewhile(lambda x: x is not None, pairs))[: 2 * count]


_INT = "tf.TensorSpec([], tf.int64)"
# Every pipeline has int64 scalars from its source to its ending.
SOURCES = [
    Stage(D + ".range({n})", lambda _, c: list(range(c.n))),
    Stage(D + ".range({n}, -{b}, -{a})", lambda _, c: list(range(c.n, -c.b, -c.a))),
    Stage(D + ".range(40 * {a})", lambda _, c: list(range(40 * c.a))),
    Stage(
        D + ".from_tensor_slices(tf.range({n}, dtype=tf.int64) * 5 % 7)",
        lambda _, c: [x * 5 % 7 for x in range(c.n)],
    ),
    Stage(D + ".from_tensors(tf.constant({n}, tf.int64))", lambda _, c: [c.n]),
    Stage(D + ".counter({a}, {b}).take({n})", lambda _, c: [c.a + c.b * x for x in range(c.n)]),
    Stage(
        "tf.data.experimental.from_list([tf.constant(x, tf.int64) for x in ({a}, {n})])",
        lambda _, c: [c.a, c.n],
    ),
    Stage(
        D + ".from_generator(lambda: range({n}), output_signature=" + _INT + ")",
        lambda _, c: list(range(c.n)),
    ),
    Stage(D + ".random(seed={a}).take({n}).map(lambda x: x % 9)"),
]
STEPS = [
    Stage(".map(lambda x: x + {a})", lambda s, c: [x + c.a for x in s]),
    Stage(".filter(lambda x: x % 3 != {a} % 3)", lambda s, c: [x for x in s if x % 3 != c.a % 3]),
    Stage(".take({n})", lambda s, c: s[: c.n]),
    Stage(".skip({a})", lambda s, c: s[c.a :]),
    Stage(".repeat({a} - 1)", lambda s, c: s * (c.a - 1)),
    Stage(".repeat().take(3 * {n})", lambda s, c: (s * 3 * c.n)[: 3 * c.n]),
    Stage(
        ".map(lambda x: x * 2 if x % 2 == 0 else -x, num_parallel_calls={a})",
        lambda s, c: [-x if x % 2 else x * 2 for x in s],
    ),
    Stage(".shard({a} + {b}, {b})", lambda s, c: s[c.b :: c.a + c.b]),
    Stage(".batch({a}).unbatch()", lambda s, c: s),
    Stage(".batch({a}, drop_remainder=True).unbatch()", lambda s, c: s[: len(s) // c.a * c.a]),
    Stage(
        ".batch({a}).map(lambda b: b + 1).skip({b} - 1).unbatch()",
        lambda s, c: [x + 1 for x in s[c.a * (c.b - 1) :]],
    ),
    Stage(
        ".batch({a}).repeat(2).shard(2, 1).unbatch()",
        lambda s, c: [*itertools.chain(*(_batches(s, c.a) * 2)[1::2])],
    ),
    Stage(
        ".batch({a}).rebatch({b}).map(tf.reduce_sum)", lambda s, c: list(map(sum, _batches(s, c.b)))
    ),
    Stage(
        ".map(lambda x: tf.range(x % 3)).padded_batch({a})"
        ".map(tf.size).map(lambda x: tf.cast(x, tf.int64))",
        lambda s, c: [len(b) * max(x % 3 for x in b) for b in _batches(s, c.a)],
    ),
    Stage(
        ".map(lambda x: tf.range(x % 4)).ragged_batch({a}).unbatch().map(tf.reduce_sum)",
        lambda s, c: [sum(range(x % 4)) for x in s],
    ),
    Stage(
        ".window({a}, shift={b}).flat_map(lambda w: w)",
        lambda s, c: [*itertools.chain(*_windows(s, c.a, c.b, False))],
    ),
    Stage(
        ".window({a}, shift={b}, drop_remainder=True)"
        ".flat_map(lambda w: w.batch({a})).map(tf.reduce_sum)",
        lambda s, c: list(map(sum, _windows(s, c.a, c.b, True))),
    ),
    Stage(
        ".window({a}, shift={b}).flat_map(lambda w: w.batch({a})).map(tf.reduce_sum)",
        lambda s, c: list(map(sum, _windows(s, c.a, c.b, False))),
    ),
    Stage(
        ".flat_map(lambda x: " + D + ".from_tensor_slices(x + tf.range(x % 3)))",
        lambda s, c: [x + y for x in s for y in range(x % 3)],
    ),
    Stage(
        ".flat_map(lambda x: " + D + ".from_tensors(x + {a}))",
        lambda s, c: [x + c.a for x in s],
    ),
    Stage(
        ".flat_map(lambda x: " + D + ".range(x % 3).map(lambda y: y + {a}))",
        lambda s, c: [y + c.a for x in s for y in range(x % 3)],
    ),
    Stage(
        ".flat_map(lambda x: " + D + ".range({a}).map(lambda y: x + y))",
        lambda s, c: [x + y for x in s for y in range(c.a)],
    ),
    Stage(
        ".interleave(lambda x: " + D + ".range(x, x + x % 5), cycle_length={a}, block_length={b})",
        lambda s, c: _interleaved([list(range(x, x + x % 5)) for x in s], c.a, c.b),
    ),
    Stage(
        ".enumerate({a}).map(lambda i, x: i * x % 50)",
        lambda s, c: [i * x % 50 for i, x in enumerate(s, c.a)],
    ),
    Stage(".concatenate({other})", lambda s, c: s + c.other),
    Stage(
        ".apply(lambda ds: " + D + ".zip(ds, {other})).map(tf.subtract)",
        lambda s, c: [x - y for x, y in zip(s, c.other, strict=False)],
    ),
    Stage(
        ".apply(lambda ds: "
        + D
        + ".choose_from_datasets([ds, {other}], "
        + D
        + ".range(2).repeat({n})))",
        lambda s, c: _alternating(s, c.other, c.n),
    ),
    Stage(
        ".scan(tf.constant(0, tf.int64), lambda total, x: (total + x, total))",
        lambda s, c: [0, *itertools.accumulate(s)][:-1],
    ),
    Stage(
        ".take_while(lambda x: x < {n})",
        lambda s, c: list(itertools.takewhile(lambda x: x < c.n, s)),
    ),
    Stage(".unique()", lambda s, c: list(dict.fromkeys(s))),
    Stage(
        ".group_by_window(lambda x: x % {a}, lambda _, w: w, window_size={b})",
        lambda s, c: _grouped(s, c.a, c.b),
    ),
    Stage(
        ".map(lambda x: {{'x': x + tf.range(x % 4)}}).pack({{'x': 2 + {a}}})"
        ".map(lambda row: tf.reduce_sum(row['x']))",
        lambda s, c: list(map(sum, _packed([list(range(x, x + x % 4)) for x in s], 2 + c.a))),
    ),
    Stage(
        ".map(lambda x: {{'x': x + tf.range(x % 5)}}).pack({{'x': 1 + {a}}}, bins={b})"
        ".map(lambda row: tf.reduce_sum(row['x']))"
    ),
    Stage(".cache()", lambda s, c: s),
    Stage(".prefetch({a})", lambda s, c: s),
    Stage(".with_options(tf.data.Options())", lambda s, c: s),
    Stage(".ignore_errors()", lambda s, c: s),
    Stage(".shuffle({n} + 1, seed={a})"),
    Stage(".shuffle(100, seed={a}, reshuffle_each_iteration=False)"),
    Stage(".map(lambda x: x + tf.random.uniform([], 0, 3, tf.int64, seed={a}))"),
    Stage(".apply(lambda ds: " + D + ".sample_from_datasets([ds, {other}], seed={a}))"),
    Stage(".map(lambda x: x + 0 // (x - {a}))"),
    Stage(".filter(lambda x: 6 // (x % 7 - {a}) != 2)"),
    Stage(
        ".apply(lambda ds: "
        + D
        + ".zip("
        + D
        + ".range(50).global_shuffle(seed={a}), ds)).map(tf.add)"
    ),
    Stage(".shard_evenly({a} + 1, {a}).map(lambda x, is_real: x if is_real else -x)"),
    Stage(
        ".concatenate("
        + D
        + ".range({n}).filter(lambda x: x >= 0)"
        + ".apply(tf.data.experimental.assert_cardinality({n})))",
        lambda s, c: s + list(range(c.n)),
    ),
]
ENDINGS = [
    Stage("", lambda s, c: s),
    Stage(".batch({a})", lambda s, c: _batches(s, c.a)),
    Stage(".batch({a}, drop_remainder=True)", lambda s, c: _batches(s, c.a, drop=True)),
    Stage(".batch({a}).shuffle(4, seed={b})"),
    Stage(".map(lambda x: tf.range(x % 3))", lambda s, c: [list(range(x % 3)) for x in s]),
    Stage(".map(lambda x: {{'x': x, 'text': tf.strings.as_string(x)}}).batch({a})"),
    Stage(".window({a}, stride={b})"),
    Stage(".repeat()"),
]
