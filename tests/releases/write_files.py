"""Run with a release on the path: fills the current folder with its files, and `expected.json`.

It uses the private names of 0.1.0, to reach its examples of ops and to see what has been covered.
"""

import dataclasses
import json
import pickle
import random
import runpy
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import samples
from calls import FUNCTIONS
from minitf.core.plain import CLASSES
from minitf.data.cursor import Cursor
from minitf.data.optimizer import rewritten
from minitf.data.rewrites import REWRITES
from minitf.graph.examples import Draw
from minitf.ops.conversion import from_array
from minitf.testing.values import sample
from observing import built, corpus, elements, outcome
from op_classes import OPS, has_example

import minitf as tf
from minitf.testing import pipelines as generated

EXAMPLES_OF_AN_OP = 5
# For each run, the settings of each state and the elements taken before it.
PAUSES = {
    "fresh": [("optimized", 1), ("as written", 4)],
    "cached": [("optimized", 1), ("as written", 4), ("in threes", 5), ("optimized", 13)],
}
files, rewrites, paused_stages = [], set(), set()


def write_own_samples():
    """The release's generated stages, and its tests' tables of expressions."""
    sources = [each.source for each in generated.SOURCES if "from_generator" not in each.source]
    for start in ("tf.data.Dataset.range(30)", "in_order()"):
        sources += [start + each.source for each in generated.STEPS + generated.ENDINGS]
    texts = [each.format(a=3, b=2, n=11, other="in_order(12)") for each in sources]
    lines = "".join(f"    {text!r}: lambda: {text},\n" for text in texts)
    calls = []
    for tests in ("arrays/test_array_values.py", "math/test_math_values.py"):
        tables = runpy.run_path(f"../tests/{tests}")
        for name in sorted(tables.keys() - {"INPUTS", "REFUSED"}):
            calls += tables[name] if name.isupper() and isinstance(tables[name], dict) else ()
    head = "from samples import in_order, tf\n"
    Path("own_samples.py").write_text(f"{head}CALLS = {calls}\nPIPELINES = {{\n{lines}}}\n")


def new_path():
    return f"files/{len(files)}"


def note(kind, name, expected, **details):
    files.append({"kind": kind, "name": name, "path": new_path(), "expected": expected, **details})


def write_pipeline(name, pipeline):
    tf.save(dataset := built(pipeline), new_path())
    rewrites.update(rewritten(dataset._stage)[1])
    note("pipeline", name, [elements(dataset)] * 2)


def write_state(name, pipeline, settings, taken):
    iterator = iter(dataset := built(pipeline, settings))
    elements(iterator, taken)
    Path(new_path()).write_bytes(iterator.get_state())
    note("state", name, [elements(iterator), elements(dataset, 5)], settings=settings)


def write_checkpoint(name, pipeline):
    model, iterator = samples.Model(3.0), iter(built(pipeline))
    elements(iterator, 4)
    tf.train.CheckpointManager(
        tf.train.Checkpoint(model=model, data=iterator), new_path(), 1
    ).save()
    note("checkpoint", name, [outcome(model), elements(iterator)])


def write_elements(name, pipeline):
    def source():
        return built(pipeline).take(25)

    try:
        source().save(new_path())
    except tf.errors.OpError:  # An element that fails is cached, but not saved.
        pass
    else:
        note("elements", name, elements(tf.data.Dataset.load(new_path())))
    for kind in ("cache", "snapshot"):
        (folder := Path(new_path())).mkdir(exist_ok=True)
        expected = elements(getattr(source(), kind)(f"{folder}/rows"))
        if any(folder.rglob("*.mtf")):  # A pass that lacks a file is not kept.
            note(kind, name, expected)
        else:
            shutil.rmtree(folder)


def write_op(op_class, seed):
    op, *inputs = op_class.example(Draw(random.Random(seed).randint))
    free = [sample(x, seed + place) for place, x in enumerate(inputs) if type(x) is not np.ndarray]

    def apply(*arguments):
        unused = iter(arguments)
        return op.apply(*(from_array(x) if type(x) is np.ndarray else next(unused) for x in inputs))

    specs = (tf.TensorSpec(x.shape, tf.as_dtype(x.dtype)) for x in free)
    function = tf.ConcreteFunction(tf.autograph.experimental.do_not_convert(apply), *specs)
    tf.save(function, new_path())
    Path(f"{new_path()}.arguments").write_bytes(pickle.dumps(free))
    note("op", op_class.__name__, outcome(function, *free))


def write_function(make):
    function, arguments = make()
    tf.save(function, new_path())
    note("function", make.__name__, [outcome(function, *arguments) for _ in range(2)])


def watch_cursors():
    def saved_fields(cursor, original=Cursor.saved_fields):
        if cursor.position:
            paused_stages.add(type(cursor.dataset).__name__)
        return original(cursor)

    Cursor.saved_fields = saved_fields


def classes_in_files():
    found = set()
    for path in filter(zipfile.is_zipfile, filter(Path.is_file, Path("files").rglob("*"))):
        with zipfile.ZipFile(path) as members:
            for name in members.namelist():
                objects = json.loads(members.read(name)) if name.endswith(".json") else {}
                objects = objects.get("objects", ()) if isinstance(objects, dict) else ()
                found.update(each["object"][0] for each in objects if "object" in each)
    return found


def layout(kind):
    fields = [field for field in dataclasses.fields(kind) if field.init]
    return {f.name: None if f.default is dataclasses.MISSING else repr(f.default) for f in fields}


def main(run):
    Path("files").mkdir()
    samples.write_inputs()
    write_own_samples()
    watch_cursors()
    pipelines, calls = corpus()
    for name, pipeline in pipelines.items():
        for settings, taken in PAUSES[run]:
            write_state(name, pipeline, settings, taken)
        write_pipeline(name, pipeline)
        if name in samples.PIPELINES.keys() - samples.CLUSTERED:
            write_checkpoint(name, pipeline)
            write_elements(name, pipeline)
    for name, pipeline in calls.items():
        write_pipeline(name, pipeline)
        write_state(name, pipeline, "optimized", 1)
    for op_class in filter(has_example, OPS):
        for seed in range(1, EXAMPLES_OF_AN_OP + 1):
            write_op(op_class, seed)
    for make in FUNCTIONS:
        write_function(make)
    stored = classes_in_files()
    kinds = {
        name: kind for name, kind in CLASSES.items() if name in stored or not kind.__subclasses__()
    }
    stages = {name for name, kind in kinds.items() if issubclass(kind, tf.extend.DatasetOp)}
    summary = {
        "files": files,
        "layouts": {name: layout(kinds[name]) for name in stored},
        "unwritten classes": sorted(kinds.keys() - stored),
        "unpaused stages": sorted(stages - paused_stages),
        "unused rewrites": sorted({each.__name__ for each in REWRITES} - rewrites),
    }
    Path("expected.json").write_text(json.dumps(summary))


if __name__ == "__main__":
    main(sys.argv[1])
