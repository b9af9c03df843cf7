"""Times one epoch of a workload on each contender in turn, after checking that they agree."""

import importlib
import math
import tempfile
import time
import tracemalloc
from pathlib import Path

import by_hand
import numpy as np
from rivals import RIVALS

LIBRARIES = {"tf.data": "tensorflow", "minitf": "minitf"}


def both_settings(build, tf, folder):
    """A function that starts an epoch, for each of: as written, and AUTOTUNE with prefetch."""
    auto = tf.data.AUTOTUNE
    plain, tuned = build(tf, folder, {}), build(tf, folder, {"num_parallel_calls": auto})
    return [plain.as_numpy_iterator, tuned.prefetch(auto).as_numpy_iterator]


def total(element):
    if isinstance(element, dict):
        element = tuple(element.values())
    if isinstance(element, tuple | list):
        return sum(map(total, element))
    return np.sum(np.asarray(element), dtype=np.float64)


def epoch_seconds(epoch):
    start = time.perf_counter()
    for _ in epoch():
        pass
    return time.perf_counter() - start


def peak_bytes(epoch):
    """What Python and NumPy allocate during the epoch, beyond the data that they start with."""
    tracemalloc.start()
    epoch_seconds(epoch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def interpreted(build):
    """The same workload, as it runs without the extra `native`."""

    def without_native(tf, folder, how):
        options = tf.data.Options()
        options.experimental_optimization.native = False
        return build(tf, folder, how).with_options(options)

    return without_native


def check_agreement(name, epochs, random):
    sums = [list(map(total, epoch())) for group in epochs.values() for epoch in group]
    outputs = [(len(each), sum(each)) for each in sums]
    for count, checksum in outputs:
        close = math.isclose(checksum, outputs[0][1], rel_tol=2e-2 if random else 1e-4)
        if count != outputs[0][0] or not close:
            raise SystemExit(f"{name}: outputs differ: {outputs}")


def measure(build, random, rounds):
    """Each contender's best seconds, with its better setting."""
    name = build.__name__
    with tempfile.TemporaryDirectory() as scratch:
        epochs = {}
        for who, library in [*LIBRARIES.items(), ("interpreted", "minitf")]:
            (folder := Path(scratch, who)).mkdir()
            own = interpreted(build) if who == "interpreted" else build
            epochs[who] = both_settings(own, importlib.import_module(library), folder)
        if hasattr(by_hand, name):
            epochs["by hand"] = [getattr(by_hand, name)(folder)]
        epochs |= {who: make(folder) for who, make in RIVALS.get(name, {}).items()}
        check_agreement(name, epochs, random)
        times = [
            [min(map(epoch_seconds, group)) for group in epochs.values()] for _ in range(rounds)
        ]
        return dict(zip(epochs, np.min(times, axis=0), strict=True))
