"""What every indexed source has in common."""

import os
import pickle
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import minitf as tf
from minitf._src.data.reading.shelf import Shelf
from minitf._src.data.stages.element_files import ElementFile
from minitf.testing import check_dataset

D = tf.data.Dataset


def from_records(folder, numbers):
    names = [folder / "a.data", folder / "empty.data", folder / "b.data"]
    for name, share in zip(names, [numbers[:9], [], numbers[9:]]):
        with tf.io.TFRecordWriter(name) as writer:
            for number in share:
                writer.write(b"%d" % number)
    records = tf.data.TFRecordDataset(names, random_access=True)
    return records.map(lambda record: tf.strings.to_number(record, tf.int64))


def from_parquet(folder, numbers):
    names = [folder / "a.data", folder / "empty.data", folder / "b.data"]
    for name, share in zip(names, [numbers[:9], [], numbers[9:]]):
        parquet.write_table(pa.table({"n": pa.array(share, pa.int64())}), name, row_group_size=7)
    return D.from_parquet(names).map(lambda row: row["n"])


def from_arrow(folder, numbers):
    return D.from_arrow({"n": pa.chunked_array([numbers[:9], [], numbers[9:]])}).map(
        lambda row: row["n"]
    )


def from_saved(folder, numbers, **options):
    D.from_tensor_slices(np.array(numbers)).save(folder / "b.data", **options)
    return D.load(folder / "b.data")


def from_shards(folder, numbers):
    return from_saved(folder, numbers, compression="GZIP", shard_func=lambda n: n % 3)


def from_map(folder, numbers):
    np.array(numbers).tofile(folder / "b.data")
    return D.from_tensor_slices(np.memmap(folder / "b.data", np.int64, "r"))


def from_source(folder, numbers):
    return D.from_source(np.array(numbers))


ON_DISK = [from_records, from_parquet, from_saved, from_shards, from_map]
SOURCES = [*ON_DISK, from_arrow, from_source]
NUMBERS = list(range(100, 130))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("minitf._src.formats.arrow.parquet._MOST_BLOCK_ROWS", 3)
    monkeypatch.setattr("minitf._src.data.stages.element_files._PART_BYTES", 1)
    monkeypatch.setattr("minitf._src.data.stages.stored.MOST_ELEMENTS", 8)


def one_by_one():
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    return options


def values(ds):
    return [int(x) for x in ds]


@pytest.mark.parametrize("source", SOURCES)
def test_it_has_a_length_random_access_and_shards(source, tmp_path):
    ds = source(tmp_path, NUMBERS)
    assert len(ds) == 30 and values(ds) == NUMBERS
    assert [int(ds[i]) for i in (29, 0, 9, 8, -2)] == [129, 100, 109, 108, 128]
    assert values(ds.skip(13)) == NUMBERS[13:]
    assert values(ds.shard_evenly(4, 1, "drop")) == NUMBERS[1:28:4]
    expected = D.from_tensor_slices(NUMBERS).global_shuffle(seed=1).repeat(3)
    assert values(ds.global_shuffle(seed=1).repeat(3)) == values(expected)


@pytest.mark.parametrize("source", SOURCES)
def test_it_passes_the_general_checks(source, tmp_path):
    check_dataset(source(tmp_path, NUMBERS).global_shuffle(seed=1).batch(4))


@pytest.mark.parametrize("source", SOURCES)
def test_a_rebuilt_pipeline_resumes_and_a_copy_reads_alike(source, tmp_path):
    first, second = (source(tmp_path, NUMBERS).global_shuffle(seed=2) for _ in range(2))
    reading, resumed = iter(first), iter(second)
    seen = [int(next(reading)) for _ in range(11)]
    resumed.set_state(reading.get_state())
    assert (rest := values(resumed)) == values(reading)
    assert sorted(seen + rest) == values(pickle.loads(pickle.dumps(source(tmp_path, NUMBERS))))


@pytest.mark.parametrize("source", ON_DISK)
def test_a_state_is_refused_by_the_name_of_the_file_that_changed(source, tmp_path):
    next(reading := iter(source(tmp_path, NUMBERS)))
    state = reading.get_state()
    changed = source(tmp_path, [*NUMBERS[:20], 121, 120, *NUMBERS[22:]])
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"b\.data.* has changed"):
        iter(changed).set_state(state)


@pytest.mark.parametrize("source", ON_DISK)
@pytest.mark.parametrize("was_read", [False, True])
def test_a_file_that_changed_under_its_index_cannot_be_ignored(source, was_read, tmp_path):
    ds = source(tmp_path, NUMBERS).global_shuffle(seed=1).ignore_errors()
    for _ in range(3 * was_read):
        values(ds)
    source(tmp_path, NUMBERS[::-1][:12] if source is from_map else [*NUMBERS[:9], *NUMBERS[:8:-1]])
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"b\.data.* has changed"):
        values(ds)


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="It needs to list open files.")
@pytest.mark.parametrize("source", [from_records, from_parquet, from_saved])
@pytest.mark.parametrize("then", [lambda ds: ds, lambda ds: ds.global_shuffle().take(9)])
def test_no_file_is_held_after_a_pass(source, then, tmp_path):
    values(iterator := iter(then(source(tmp_path, NUMBERS))))
    held = [os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd")]
    assert not [name for name in held if str(tmp_path) in name], iterator


def test_a_shuffle_decodes_each_part_a_few_times_however_many_there_are(tmp_path, monkeypatch):
    ds, decoded, decode = from_saved(tmp_path, list(range(400))), [], ElementFile.decoded
    monkeypatch.setattr(ElementFile, "decoded", lambda *a: decoded.append(a[1]) or decode(*a))
    assert sorted(values(ds.global_shuffle(seed=1).with_options(one_by_one()))) == list(range(400))
    assert len(set(decoded)) == 50 and len(decoded) <= 3 * 50


def test_a_shuffled_batch_takes_one_trip_to_the_temporary_file(tmp_path, monkeypatch):
    ds, trips, take = from_saved(tmp_path, list(range(400))), [], Shelf.take
    batches = ds.global_shuffle(seed=1).batch(100).with_options(one_by_one())
    list(batches.repeat(2))
    monkeypatch.setattr(Shelf, "take", lambda *a: trips.append(len(a[2])) or take(*a))
    assert sorted(np.concatenate(list(batches))) == list(range(400))
    assert sum(count > 50 for count in trips) >= 3


@pytest.mark.parametrize("source", [from_parquet, from_saved])
def test_reading_in_order_needs_no_temporary_file(source, tmp_path, monkeypatch):
    monkeypatch.delattr(Shelf, "add")
    ds = source(tmp_path, NUMBERS)
    for _ in range(4):
        assert values(ds) == NUMBERS and values(ds.shard(3, 2)) == NUMBERS[2::3]


def test_any_kind_of_element_comes_back_from_the_temporary_file(tmp_path):
    def element(n):
        return {
            "words": tf.fill([n % 3, 2], tf.strings.as_string(n) + "\0"),
            "text": tf.strings.as_string(n),
            "ragged": tf.ragged.range([n % 4, 2]),
            "pair": tf.cast([n, n], tf.bfloat16),
            "complex": tf.cast(n, tf.complex64),
            "none": tf.zeros([0]),
            "dataset": D.range(n % 2),
        }

    def shown(ds):
        return [
            str(x | {"dataset": len(x["dataset"])}) for x in ds.global_shuffle(seed=1).repeat(3)
        ]

    (ds := D.range(20).map(element)).save(tmp_path)
    assert shown(D.load(tmp_path)) == shown(ds)


def test_a_full_temporary_folder_halts_the_pass_until_there_is_room(tmp_path, monkeypatch):
    ds = from_saved(tmp_path, NUMBERS).global_shuffle(seed=1).repeat(4).ignore_errors()
    ds = ds.with_options(one_by_one())
    iterator, seen = iter(ds), []
    with monkeypatch.context() as patch:
        patch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
        with pytest.raises(tf.errors.ResourceExhaustedError, match="TMPDIR"):
            seen.extend(map(int, iterator))
    assert sorted(seen + values(iterator)) == sorted(NUMBERS * 4)


@pytest.mark.parametrize("view", [lambda x: x, lambda x: x[::2, 1:]])
def test_a_memory_map_is_neither_copied_nor_read_to_save_a_state(view, tmp_path, monkeypatch):
    with open(tmp_path / "tokens", "wb") as file:
        file.write(np.arange(256, dtype=np.int32).tobytes())
        file.truncate(2**30)
    tokens = view(np.memmap(tmp_path / "tokens", np.int32, "r").reshape(-1, 256))
    tracemalloc.start()
    ds = D.from_tensor_slices({"ids": tokens})
    assert ds[0]["ids"].numpy()[-1] == 255
    next(iterator := iter(ds.global_shuffle(seed=1).batch(2)))
    iter(ds.global_shuffle(seed=1).batch(2)).set_state(iterator.get_state())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


def test_a_map_that_can_be_written_is_copied(tmp_path):
    mapped = np.memmap(tmp_path / "m", np.int64, "w+", shape=2)
    ds = D.from_tensor_slices(mapped)
    mapped[0] = 5
    assert values(ds) == [0, 0]
