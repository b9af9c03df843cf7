"""What a program of its own sees of one workload: its first epoch, and its growth in memory.

python fresh_process.py LIBRARY WORKLOAD
"""

import ctypes
import gc
import importlib
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from production import FURTHER, PRODUCTION

EPOCHS = 3


def resident_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def main(library, name):
    tf = importlib.import_module(library)
    with tempfile.TemporaryDirectory() as folder:
        tuned = {"num_parallel_calls": tf.data.AUTOTUNE}
        dataset = (PRODUCTION | FURTHER)[name][0](tf, Path(folder), tuned).prefetch(
            tf.data.AUTOTUNE
        )
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)  # What making the data left free would hide growth.
        Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
        before, seconds = resident_bytes("VmRSS"), []
        for _ in range(EPOCHS):
            began = time.perf_counter()
            for _ in dataset.as_numpy_iterator():
                pass
            seconds.append(time.perf_counter() - began)
        print(json.dumps([seconds[0], resident_bytes("VmHWM") - before]))


def measure(library, name):
    """The first epoch's seconds, and the peak's bytes above the start. It needs Linux."""
    return json.loads(subprocess.check_output([sys.executable, __file__, library, name]))


if __name__ == "__main__":
    main(*sys.argv[1:])
