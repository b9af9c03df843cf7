"""`Dataset.from_source`."""

import numpy as np
import pytest

import minitf as tf

D = tf.data.Dataset


class Squares:
    """Like a torch Dataset. It notes which items were asked for."""

    def __init__(self, count):
        self.count, self.asked = count, []

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        self.asked.append(index)
        return {"n": np.int64(index), "square": np.float32(index) ** 2}


def test_it_is_read_only_where_needed():
    ds = D.from_source(source := Squares(10**9))
    assert len(ds) == 10**9 and float(ds[12]["square"]) == 144
    for rows in (ds, ds.skip(10**8), ds.shard(9, 4), ds.global_shuffle(seed=1), ds.repeat()):
        source.asked.clear()
        batch = next(iter(rows.map(lambda row: row["n"]).batch(5)))
        assert batch.numpy().tolist() == source.asked


def test_it_resumes_without_reading_again():
    def start(source):
        return iter(D.from_source(source).global_shuffle(seed=2).batch(5))

    first, fresh = start(Squares(100)), Squares(100)
    for _ in range(19):
        next(first)
    (second := start(fresh)).set_state(first.get_state())
    assert next(second)["n"].numpy().tolist() == next(first)["n"].numpy().tolist()
    assert len(fresh.asked) == 1 + 5


@pytest.mark.parametrize(
    "items",
    [
        [1, 1.5],
        [1, 2**40],
        [1, 2**70],
        [[1], [1, 2]],
        [1, "a"],
        ["a", 1],
        [1, None],
        [{"a": 1}, {}],
    ],
)
def test_an_item_unlike_the_first_fails_alone_by_its_index(items):
    ds = D.from_source([*items, items[0]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="(?s)Item 1 .*element_spec"):
        list(ds)
    assert len(list(ds.ignore_errors())) == 2


def test_a_spec_lets_lengths_differ():
    spec = tf.TensorSpec([None], tf.int64), tf.TensorSpec([], tf.string)
    ((ids, words),) = D.from_source([([1], "é"), ([], b""), ([2, 3], "c")], spec).padded_batch(3)
    assert ids.numpy().tolist() == [[1, 0], [0, 0], [2, 3]]
    assert words.numpy().tolist() == ["é".encode(), b"", b"c"]


@pytest.mark.parametrize(
    ("raised", "seen", "is_ignorable"),
    [
        (IndexError, tf.errors.UnknownError, True),
        (StopIteration, tf.errors.UnknownError, True),
        (ConnectionResetError, tf.errors.UnavailableError, False),
    ],
)
def test_no_exception_passes_for_the_end(raised, seen, is_ignorable):
    class Broken(Squares):
        def __getitem__(self, index):
            if index == 1:
                raise raised
            return index

    ds = D.from_source(Broken(3))
    with pytest.raises(seen, match="Item 1"):
        list(ds if is_ignorable else ds.ignore_errors())


def test_a_subclass_s_own_items_are_not_bypassed():
    class Many(Squares):
        def __getitems__(self, indices):
            return [{"n": -1, "square": 0} for _ in indices]

    class Mine(Many):
        def __getitem__(self, index):
            return super().__getitem__(index)

    firsts = [next(iter(D.from_source(kind(2)).batch(2)))["n"] for kind in (Many, Mine)]
    assert np.array(firsts).tolist() == [[-1, -1], [0, 1]]


def test_what_is_no_source_is_refused_and_none_is_saved(tmp_path):
    with pytest.raises(TypeError, match="__len__"):
        D.from_source(iter([1]))
    with pytest.raises(ValueError, match="element_spec"):
        D.from_source([])
    with pytest.raises(ValueError, match="Python Squares"):
        tf.save(D.from_source(Squares(1)), tmp_path / "d")


def test_snapshots_tell_sources_apart(tmp_path):
    for items in ([1, 2], [1, 3]):
        assert list(D.from_source(items).snapshot(tmp_path)) == items
        rows = D.from_arrow({"n": items}).snapshot(tmp_path)
        assert [row["n"] for row in rows] == items
