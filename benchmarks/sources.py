"""Indexed sources beside their rivals, and how they grow: `python benchmarks/sources.py`."""

import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import parquet

import minitf as tf

D = tf.data.Dataset
RECORDS, RECORD_BYTES, FILES = 4000, 100_000, 8


def best_seconds(epochs, rounds):
    """Of each way to read, taken by turns so that a busy moment does not fall on one alone."""
    best = dict.fromkeys(epochs, float("inf"))
    for _ in range(rounds + 1):
        for name, epoch in epochs.items():
            began = time.perf_counter()
            for _ in epoch():
                pass
            best[name] = min(best[name], time.perf_counter() - began)
    return best


def write_table(path, count):
    random = np.random.default_rng(0)
    ends = np.cumsum(np.append(0, random.integers(1, 40, count)))
    columns = {
        "id": np.arange(count),
        "features": pa.FixedSizeListArray.from_arrays(random.random(count * 16, np.float32), 16),
        "tokens": pa.ListArray.from_arrays(ends, random.integers(0, 30_000, ends[-1], np.int32)),
        "text": pa.array(random.integers(0, 10**12, count)).cast(pa.string()),
    }
    parquet.write_table(pa.table(columns), path)
    return path


def as_numpy(path, columns):
    """The least that feeds NumPy: flat values, unpadded, with a Python object for each string."""
    for batch in parquet.ParquetFile(path).iter_batches(columns=columns):
        flat = (x.flatten() if pa.types.is_nested(x.type) else x for x in batch.columns)
        yield [x.to_numpy(zero_copy_only=False) for x in flat]


def parquet_in_order(folder, rounds):
    path, figures = write_table(folder / "table.parquet", 500_000), {}
    for columns in (["id", "features"], ["id", "features", "tokens", "text"]):
        batches = D.from_parquet(path, columns).padded_batch(1024)
        seconds = best_seconds(
            {
                "bare": lambda c=columns: parquet.ParquetFile(path).iter_batches(columns=c),
                "numpy": lambda c=columns: as_numpy(path, c),
                "ours": batches.as_numpy_iterator,
            },
            rounds,
        )
        name = f"Parquet in order, {len(columns)} columns in padded batches"
        figures[f"{name}, rows a second"] = 500_000 / seconds["ours"]
        figures[f"{name}, times the speed of bare pyarrow"] = seconds["bare"] / seconds["ours"]
        figures[f"{name}, times that of pyarrow to NumPy"] = seconds["numpy"] / seconds["ours"]
    return figures


def shuffled_records(folder, rounds):
    import grain
    from array_record.python.array_record_module import ArrayRecordWriter

    random = np.random.default_rng(0)
    ours, theirs = ([str(folder / f"{n}.{kind}") for n in range(FILES)] for kind in ("tfr", "ar"))
    for one, other in zip(ours, theirs, strict=True):
        writers = tf.io.TFRecordWriter(one), ArrayRecordWriter(other, "group_size:1,uncompressed")
        for _ in range(RECORDS // FILES):
            record = random.bytes(RECORD_BYTES)
            for writer in writers:
                writer.write(record)
        for writer in writers:
            writer.close()
    indexed = tf.data.TFRecordDataset(ours, random_access=True)
    rival = grain.MapDataset.source(grain.sources.ArrayRecordDataSource(theirs)).shuffle(seed=0)
    plain = grain.ReadOptions(num_threads=0, prefetch_buffer_size=0)
    seconds = best_seconds(
        {
            "streamed": tf.data.TFRecordDataset(ours).as_numpy_iterator,
            "indexed": indexed.as_numpy_iterator,
            "shuffled": indexed.global_shuffle(seed=0).as_numpy_iterator,
            "grain": lambda: rival.to_iter_dataset(plain),
            "grain on threads": rival.to_iter_dataset,
        },
        rounds,
    )
    in_order = min(seconds["streamed"], seconds["indexed"])
    by_grain, name = min(seconds["grain"], seconds["grain on threads"]), "Shuffled 100 KB records"
    return {
        f"{name}, a second": RECORDS / seconds["shuffled"],
        f"{name}, times the speed in order": in_order / seconds["shuffled"],
        f"{name}, times the speed of Grain": by_grain / seconds["shuffled"],
    }


def python_on_workers(folder, rounds):
    from distributed import Client

    def busy(x):
        return np.int64(sum(n * n % 7 for n in range(100_000)) + x)

    ds = D.range(300).map(lambda x: tf.numpy_function(busy, [x], tf.int64))
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, **loopback) as client:
        epochs = {"here": ds.as_numpy_iterator, "there": ds.distribute(client).as_numpy_iterator}
        seconds = best_seconds(epochs, min(rounds, 2))
    return {"A Python map on two workers, times as fast": seconds["here"] / seconds["there"]}


GROWING = {
    "Parquet in order": lambda folder: D.from_parquet(folder / "table.parquet"),
    "Parquet, shuffled": lambda folder: D.from_parquet(folder / "table.parquet").global_shuffle(),
    "load, shuffled": lambda folder: D.load(folder).global_shuffle(),
}


def epoch_costs(name, folder):
    """A first epoch's CPU seconds and its most resident bytes, in a process of its own."""
    batches, process = GROWING[name](folder).padded_batch(1024), psutil.Process()
    began = time.process_time()
    most = max(process.memory_info().rss for _ in batches)
    return time.process_time() - began, most


def growth(folder, rounds):
    costs, figures = {}, {}
    for count in (100_000, 1_000_000):
        (place := folder / str(count)).mkdir()
        D.from_parquet(write_table(place / "table.parquet", count)).save(place)
        for name in GROWING:
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                costs.setdefault(name, []).append(pool.apply(epoch_costs, (name, place)))
    for name, ((seconds, size), (more_seconds, more_size)) in costs.items():
        figures[f"{name}, ten times the rows, times as long"] = more_seconds / seconds
        figures[f"{name}, MB resident at 100,000 rows"] = size / 1e6
        figures[f"{name}, MB resident at 1,000,000 rows"] = more_size / 1e6
    return figures


PARTS = (parquet_in_order, shuffled_records, python_on_workers, growth)


def measure(rounds, parts=PARTS):
    figures = {}
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            figures |= part(Path(scratch), rounds)
    return figures


if __name__ == "__main__":
    import sys

    chosen = [part for part in PARTS if part.__name__ in sys.argv[1:]]
    for label, figure in measure(5, chosen or PARTS).items():
        print(f"{label}: {figure:,.2f}")
