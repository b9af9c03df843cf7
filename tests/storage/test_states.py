"""Iterator states and checkpoints."""

import subprocess
import sys

import pytest

import minitf as tf

D = tf.data.Dataset
UNSEEDED = """tf.data.Dataset.range(6).shuffle(6).interleave(
    lambda x: tf.data.Dataset.range(x).shuffle(3), cycle_length=2
).map(lambda x: x * 1000 + tf.random.uniform([], 0, 1000, tf.int64)).prefetch(2)"""


def test_another_process_resumes_an_unseeded_epoch_and_the_next_one_too():
    ds = eval(UNSEEDED)
    iterator = ds.as_numpy_iterator()
    next(iterator)
    program = f"""
import sys
import minitf as tf
ds = {UNSEEDED}
iterator = ds.as_numpy_iterator()
iterator.set_state(sys.stdin.buffer.read())
print([*map(int, iterator), *map(int, ds)])
"""
    printed = subprocess.check_output([sys.executable, "-c", program], input=iterator.get_state())
    assert printed.decode().strip() == str([*map(int, iterator), *map(int, ds)])


@pytest.mark.parametrize(
    "other",
    [
        lambda: D.from_tensor_slices([1, 2, 4]).map(lambda x: x + 1),
        lambda: D.from_tensor_slices([1, 2, 3]).map(lambda x: x + 2),
        lambda: D.from_tensor_slices([1, 2, 3]).map(lambda x: x + 1).repeat(),
    ],
)
def test_a_state_from_another_pipeline_is_refused_and_changes_nothing(other):
    state = iter(D.from_tensor_slices([1, 2, 3]).map(lambda x: x + 1)).get_state()
    iterator = iter(other())
    next(iterator)
    with pytest.raises(tf.errors.FailedPreconditionError, match="another pipeline"):
        iterator.set_state(state)
    with pytest.raises(tf.errors.DataLossError, match="iterator state"):
        iterator.set_state(state[:-9])
    assert int(next(iterator)) == int(other()[1])


def test_a_state_does_not_hold_the_data_and_a_generator_is_named():
    iterator = iter(D.from_tensor_slices(tf.ones([1000, 1000])).shuffle(1000).batch(10))
    next(iterator)
    assert len(iterator.get_state()) < 400_000  # A tenth of it.
    with pytest.raises(tf.errors.FailedPreconditionError, match="GeneratorDataset"):
        iter(
            D.from_generator(list, output_signature=tf.TensorSpec([], tf.int32)).batch(2)
        ).get_state()


def lazy_model(tf):
    class Lazy(tf.Module):
        def __call__(self):
            if not hasattr(self, "w"):
                self.w = tf.Variable([0.0, 0.0])
            return self.w

    model = tf.Module()
    model.layers = [Lazy()]
    return model


def test_a_variable_that_is_made_later_gets_its_saved_value(tf, tmp_path):
    trained, fresh = lazy_model(tf), lazy_model(tf)
    trained.layers[0]().assign([1.0, 2.0])
    path = tf.train.Checkpoint(model=trained).save(str(tmp_path / "c"))
    assert path == tf.train.latest_checkpoint(str(tmp_path)) == str(tmp_path / "c-1")
    status = tf.train.Checkpoint(model=fresh).restore(path)
    with pytest.raises(AssertionError):
        status.assert_consumed()
    assert fresh.layers[0]().numpy().tolist() == [1, 2]
    status.assert_consumed()


def test_a_random_generator_resumes(tf, tmp_path):
    generator = tf.random.Generator.from_seed(1)
    checkpoint = tf.train.Checkpoint(generator=generator)
    path, drawn = checkpoint.write(str(tmp_path / "c")), float(generator.normal([]))
    checkpoint.read(path)
    assert float(generator.normal([])) == drawn


def test_a_checkpoint_that_does_not_fit_restores_nothing(tmp_path):
    path = tf.train.Checkpoint(a=tf.Variable(1), b=tf.Variable([1, 2])).save(tmp_path / "c")
    a = tf.Variable(0)
    with pytest.raises(ValueError, match=r"int32\[2\] at 'b'"):
        tf.train.Checkpoint(a=a, b=tf.Variable([0])).restore(path)
    assert int(a) == 0


def test_a_manager_deletes_only_its_oldest(tmp_path):
    (tmp_path / "notes.mtf").write_text("mine")
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=tf.Variable(1)), tmp_path, 2)
    paths = [manager.save() for _ in range(4)]
    assert manager.checkpoints == paths[2:]
    assert sorted(path.stem for path in tmp_path.glob("*.mtf")) == ["ckpt-3", "ckpt-4", "notes"]


@pytest.mark.parametrize(("epochs", "steps"), [(0, 1), (0, 3), (1, 0), (1, 2)])
def test_a_state_brings_its_cache_along_for_later_epochs(epochs, steps):
    first, second = (D.range(6).shuffle(6).cache().batch(2) for _ in range(2))
    for _ in range(epochs):
        list(first)
    original, resumed = first.as_numpy_iterator(), second.as_numpy_iterator()
    for _ in range(steps):
        next(original)
    resumed.set_state(original.get_state())
    for ours, theirs in [(original, resumed), (first, second)]:
        assert [list(map(int, x)) for x in ours] == [list(map(int, x)) for x in theirs]
