"""Opens each kind of file that `write_files.py` notes, with today's code."""

import operator
import pickle
import re
from pathlib import Path

import calls
import numpy as np
import samples
from exceptions import ROUNDED_DIFFERENTLY
from observing import built, elements, outcome

import minitf as tf


def open_pipeline(file, pipeline):
    """Built anew, it must give the same too, random streams included."""
    loaded, anew = tf.load(file["path"]), built(pipeline)
    assert loaded.cardinality() == anew.cardinality(), "its length has changed"
    return [elements(anew if file["name"] in samples.CLUSTERED else loaded), elements(anew)]


def open_state(file, pipeline):
    iterator = iter(dataset := built(pipeline, file["settings"]))
    iterator.set_state(Path(file["path"]).read_bytes())
    return [elements(iterator), elements(dataset, 5)]


def open_checkpoint(file, pipeline):
    state = tf.train.Checkpoint(model=samples.Model(0.0), data=iter(built(pipeline)))
    state.restore(tf.train.latest_checkpoint(file["path"])).assert_consumed()
    return [outcome(state.model), elements(state.data)]


def open_elements(file, pipeline):
    return elements(tf.data.Dataset.load(file["path"]))


def open_kept(file, pipeline):
    """Equal elements would prove nothing if the pipeline had run again."""

    def listing():
        return {path: path.stat().st_mtime_ns for path in Path(file["path"]).rglob("*.mtf")}

    before, keep = listing(), getattr(built(pipeline).take(25), file["kind"])
    found = elements(keep(f"{file['path']}/rows"))
    assert listing() == before, "it was written again"
    return found


def open_op(file, pipeline):
    arguments = pickle.loads(Path(f"{file['path']}.arguments").read_bytes())
    return outcome(tf.load(file["path"]), *arguments)


def open_function(file, pipeline):
    function, (_, arguments) = tf.load(file["path"]), getattr(calls, file["name"])()
    return [outcome(function, *arguments) for _ in range(2)]


OPENERS = {
    "pipeline": open_pipeline,
    "state": open_state,
    "checkpoint": open_checkpoint,
    "elements": open_elements,
    "cache": open_kept,
    "snapshot": open_kept,
    "op": open_op,
    "function": open_function,
}


def problems(files, pipelines):
    """What is wrong, by the name of the sample."""
    found = {}
    for file in files:
        try:
            got = OPENERS[file["kind"]](file, pipelines.get(file["name"]))
        except Exception as error:
            found[file["name"]] = f"{file['path']}: {type(error).__name__}: {error}"
        else:
            is_same = _is_close if file["name"] in ROUNDED_DIFFERENTLY else operator.eq
            if not is_same(file["expected"], got):
                found[file["name"]] = f"{file['path']}: {_difference(file['expected'], got)}"
    return found


def _is_close(expected, got):
    one, other = (re.split(r"(-?\d+\.\d+(?:e[-+]\d+)?)", str(each)) for each in (expected, got))
    numbers = np.float64(one[1::2]), np.float64(other[1::2])
    return one[::2] == other[::2] and np.allclose(*numbers, atol=1e-5)


def _difference(expected, got):
    if isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        return next(_difference(*pair) for pair in zip(expected, got) if pair[0] != pair[1])
    return f"expected {expected!s:.300}, but got {got!s:.300}"
