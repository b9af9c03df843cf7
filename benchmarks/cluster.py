"""`distribute` on a local cluster: one worker against two, and what the consumer pays."""

import tempfile
import time
from pathlib import Path

from distributed import Client
from PIL import Image
from pipelines import epoch_seconds
from workloads import photo_crops

import minitf as tf


def decoding(folder):
    """Much work and small results."""
    paths = [str(folder / f"{i}.png") for i in range(64)]
    for path, crop in zip(paths, photo_crops(len(paths), 320), strict=True):
        Image.fromarray(crop).save(path)

    def thumbnail(path):
        image = tf.io.decode_png(tf.io.read_file(path), channels=3)
        return tf.image.resize(image, [16, 16])

    return tf.data.Dataset.from_tensor_slices(paths).repeat(12).map(thumbnail)


def consumer_seconds(action):
    """This process's CPU time, which includes the local scheduler's."""
    began = time.process_time()
    action()
    return time.process_time() - began


def measure(rounds):
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        ds = decoding(Path(scratch))
        for workers in (1, 2):
            local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
            with Client(n_workers=workers, **local) as client:
                epoch = ds.distribute(client).as_numpy_iterator
                seconds = min(epoch_seconds(epoch) for _ in range(rounds + 1))
                figures[f"Decoding 768 PNGs on {workers} worker(s), s"] = seconds
                if workers == 2:
                    figures |= costs(client)
    return figures


def costs(client):
    def tasks():
        for number in range(500):
            client.submit(abs, number, pure=False).result()

    megabytes = tf.data.Dataset.range(1000).map(lambda x: tf.fill([125_000], x))
    return {
        "Consumer's CPU for each task, ms": consumer_seconds(tasks) / 500 * 1e3,
        "Consumer's CPU for each MB, ms": consumer_seconds(
            lambda: epoch_seconds(megabytes.distribute(client).as_numpy_iterator)
        ),  # Seconds for 1,000 MB.
    }
