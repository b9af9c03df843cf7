"""tf.save and tf.load, and what happens to files that are damaged, hostile or half written."""

import collections
import functools
import io
import json
import random
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from helpers import values

import minitf as tf
from minitf.testing import check_dataset

D = tf.data.Dataset
Pair = collections.namedtuple("Pair", "low high")


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "f.mtf"
    tf.save(tf.ConcreteFunction(lambda x: (x + 10) * x, tf.int64), path)
    return path


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = next(name for name in members if name.endswith(member))
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def replacing(old, new):
    return lambda data: data.replace(old, new, 1)


def test_a_loaded_function_keeps_its_signature_state_and_gradient(tmp_path):
    weight = tf.Variable(3.0)

    def f(x, options):
        y = x
        while y < options["most"]:
            y = y * weight
        return Pair(x, y), None

    concrete = tf.ConcreteFunction(f, tf.float32, {"most": tf.float32})
    tf.save(concrete, tmp_path / "f.mtf")
    weight.assign(100.0)
    loaded, x = tf.load(tmp_path / "f.mtf"), tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        pair, nothing = loaded(x, options={"most": 10.0})
    assert (float(pair.high), nothing, float(tape.gradient(pair.high, x))) == (18, None, 9)
    assert loaded.name != concrete.name
    assert tf.context().has_function(loaded.name)
    assert str(tmp_path.parent).encode() not in (tmp_path / "f.mtf").read_bytes()


def test_a_function_keeps_its_name_if_that_is_free(saved):
    name = tf.load(saved).name
    assert tf.load(saved).name == name


@pytest.mark.parametrize(
    ("build", "stage"),
    [
        (
            lambda: D.from_generator(list, output_signature=tf.TensorSpec([], tf.int32)).batch(2),
            "GeneratorDataset",
        ),
        (
            lambda: D.range(2).map(lambda x: tf.py_function(abs, [x], tf.int64)).batch(2),
            "EagerPyFunc in MapDataset",
        ),
    ],
)
def test_python_is_refused_by_stage_and_the_earlier_file_stays(saved, build, stage):
    before = saved.read_bytes()
    with pytest.raises(tf.errors.FailedPreconditionError, match=stage):
        tf.save(build(), saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def huge_array(_):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<i8", "fortran_order": False, "shape": (2**50,)}
    )
    return header.getvalue()


def pickled_array(_):
    np.save(buffer := io.BytesIO(), np.array([print], object))
    return buffer.getvalue()


def doubling(_):
    objects = [[1], *([{"ref": i}, {"ref": i}] for i in range(99))]
    return json.dumps({"objects": objects, "root": {"ref": 99}})


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("minitf.json", replacing(b'"version":1', b'"version":2'), "version 2"),
        ("main.json", replacing(b'"AddV2"', b'"os.system"'), "'os.system', which is unknown"),
        ("main.json", replacing(b"[0,1],[2]", b"[0,3],[2]"), "cycle"),
        ("main.json", replacing(b'"int64"', b'"float32"'), "calls for"),
        ("main.json", replacing(b'{"ref":0}', b'{"ref":9}'), "does not come before it"),
        ("main.json", lambda _: b"[" * 10**5, "Recursion"),
        (
            "main.json",
            lambda _: b'{"objects":[],"root":' + b"[" * 300 + b"]" * 300 + b"}",
            "nests more than 100",
        ),
        ("main.json", doubling, "unfolds"),
        ("main.json", lambda data: data + b" " * 2**25, "far more"),
        (".npy", huge_array, "claims"),
        (".npy", pickled_array, "claims"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_registers_nothing(saved, member, change, message):
    rewrite(saved, member, change)
    before = set(tf.context().list_functions())
    with pytest.raises(tf.errors.OpError, match=rf"f\.mtf.*{message}"):
        tf.load(saved)
    assert set(tf.context().list_functions()) <= before


def test_any_damage_gives_the_right_function_or_an_error_by_name(saved):
    whole, chance = saved.read_bytes(), random.Random(0)
    for _ in range(300):
        damaged = bytearray(whole[: chance.choice([len(whole), chance.randrange(1, len(whole))])])
        damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        saved.write_bytes(damaged)
        try:
            assert int(tf.load(saved)(2)) == 24
        except tf.errors.OpError as error:
            assert "f.mtf" in str(error)


def test_a_file_that_was_zipped_again_still_opens_and_a_missing_one_is_named(saved):
    rewrite(saved, "main.json", lambda data: json.dumps(json.loads(data), indent=2))
    assert int(tf.load(str(saved))(2)) == 24
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.load(saved.with_name("absent"))


DIES_WHILE_WRITING = """
import os, signal, sys, zipfile
import minitf as tf
zipfile.ZipFile.close = lambda self: os.kill(os.getpid(), signal.SIGKILL)
path = sys.argv[1]
"""


def killed(path, statement):
    done = subprocess.run([sys.executable, "-c", DIES_WHILE_WRITING + statement, path])
    return done.returncode == -signal.SIGKILL


def test_a_writer_that_is_killed_leaves_the_earlier_file_whole(saved):
    assert killed(saved, "tf.save(tf.data.Dataset.range(3), path)")
    assert int(tf.load(saved)(2)) == 24


def test_a_writer_that_is_killed_leaves_the_earlier_checkpoint_the_latest(tmp_path):
    v = tf.Variable(7)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=v), tmp_path, 1)
    manager.save()
    assert killed(
        tmp_path,
        "tf.train.CheckpointManager(tf.train.Checkpoint(v=tf.Variable(8)), path, 1).save()",
    )
    v.assign(0)
    manager.restore_or_initialize()
    assert int(v) == 7


def test_two_processes_filling_one_cache_leave_a_good_one(tmp_path):
    program = """
import sys
import minitf as tf
iterator = iter(tf.data.Dataset.range(100_000).map(lambda x: x * 2).cache(sys.argv[1]))
next(iterator)
print(flush=True)
input()
assert sum(1 for _ in iterator) == 99_999
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    both = [
        subprocess.Popen([sys.executable, "-c", program, tmp_path / "c"], **pipes) for _ in range(2)
    ]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
        process.stdin.flush()
    assert [(process.communicate(), process.returncode)[1] for process in both] == [0, 0]
    assert values(D.range(100_000).cache(tmp_path / "c")) == list(range(0, 200_000, 2))
    assert len(list(tmp_path.iterdir())) == 1


def test_a_cache_of_another_length_is_an_error(tmp_path):
    assert len(values(D.range(5).cache(tmp_path / "c"))) == 5
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"c\.cache\.mtf' holds 5"):
        values(D.range(6).cache(tmp_path / "c"))


def test_a_snapshot_is_found_by_a_rebuilt_pipeline_and_not_by_a_changed_one(tmp_path):
    calls = []

    def pipeline(factor):
        def scaled(x):
            calls.append(factor)
            return x * factor

        return D.range(2).map(lambda x: tf.py_function(scaled, [x], tf.int64)).snapshot(tmp_path)

    assert [values(pipeline(factor)) for factor in (2, 2, 3)] == [[0, 2], [0, 2], [0, 3]]
    assert calls == [2, 2, 3, 3]


def test_saved_elements_keep_their_structure_and_pass_the_general_checks(tmp_path, monkeypatch):
    monkeypatch.setattr("minitf._src.data.stages.element_files._PART_BYTES", 1)
    rows = D.range(9).map(lambda n: {"n": n, "words": tf.fill([n], b"a\0")})
    for name, ds in {"rows": rows, "ragged": rows.ragged_batch(2), "none": rows.take(0)}.items():
        ds.save(tmp_path / name)
        loaded = D.load(tmp_path / name)
        assert (loaded.element_spec, len(loaded)) == (ds.element_spec, len(ds))
        assert str(list(loaded)) == str(list(ds))
        assert loaded.num_examples() == ds.num_examples()
        check_dataset(loaded)
        check_dataset(ds.cache(tmp_path / f"{name}-cache"))


def test_saving_elements_that_fail_raises_and_leaves_no_file(tmp_path):
    with pytest.raises(tf.errors.InvalidArgumentError):
        D.range(3).map(lambda x: 1 // (x - 2)).save(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_missing_folder_is_named_as_the_user_gave_it(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/d\.mtf'$"):
        tf.save(D.range(1), tmp_path / "absent/d.mtf")


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, x):
        return x * self.factor


@pytest.mark.parametrize(
    "bind",
    [
        Scaler,
        lambda k: Scaler(k).__call__,
        lambda k: functools.partial(np.multiply, k),
        {1: np.abs, -1: np.negative}.get,
    ],
)
def test_a_snapshot_tells_what_a_callback_is_bound_to(bind, tmp_path):
    for factor in (1, -1, 1):
        callback = bind(factor)
        ds = D.range(2).map(lambda x, f=callback: tf.numpy_function(f, [x], tf.int64))
        assert list(ds.snapshot(tmp_path)) == [0, factor]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_loaded_function_has_variables_that_can_be_trained(tmp_path):
    weight = tf.Variable(2.0)
    scaled = tf.function(lambda x, activation=tf.nn.relu: activation(x * weight))
    tf.save(scaled.get_concrete_function(tf.TensorSpec([])), tmp_path / "f")
    loaded = tf.load(tmp_path / "f")
    with tf.GradientTape() as tape:
        y = loaded(3.0)
    (own,) = loaded.trainable_variables
    own.assign_add(tape.gradient(y, own))
    assert (float(loaded(1.0)), float(weight)) == (5, 2)
