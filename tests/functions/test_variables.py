"""Variables and Modules, as the guides use them."""

import copy
import pickle

import pytest


@pytest.fixture(params=["eager", "traced"])
def run(request, tf):
    return lambda f, *args: (f if request.param == "eager" else tf.function(f))(*args)


def test_a_slice_of_a_variable_can_be_assigned(tf, run):
    v = tf.Variable([[1, 2, 3], [4, 5, 6]])

    def write(row):
        v[row, 1].assign(0)
        return v[:, ::2].assign([[7, 8], [9, 10]])

    assert run(write, tf.constant(1)).numpy().tolist() == [[7, 2, 8], [9, 0, 10]]
    assert not hasattr(tf.constant([1])[0], "assign")


def test_a_slice_of_a_variable_has_a_gradient(tf):
    v = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        y = v[1] ** 2
    assert tape.gradient(y, v).numpy().tolist() == [0, 4]


def test_scattering_changes_a_variable_in_place(tf, run):
    v = tf.Variable([1, 2, 3])

    def write():
        v.scatter_nd_update([[0]], [9])
        v.scatter_nd_add([[1], [1]], [10, 10])
        v.scatter_nd_sub([[2]], [3])
        return v.sparse_read([2, 1]), v.gather_nd([[0]])

    assert [x.numpy().tolist() for x in run(write)] == [[0, 22], [9]]


def test_a_constraint_is_kept_for_optimizers_but_not_applied(tf):
    v = tf.Variable(1.0, constraint=tf.abs)
    assert v.assign(-2.0, use_locking=True, read_value=False) is None
    assert (v.numpy(), v.constraint(v).numpy()) == (-2, 2)


def test_augmented_assignment_does_not_quietly_replace_a_variable(tf):
    v = tf.Variable(1.0)
    with pytest.raises(RuntimeError, match="assign_add"):
        v += 1


def test_a_variable_prints_as_in_tensorflow(tf):
    shown = "<tf.Variable 'w:0' shape=() dtype=float32, numpy=1.5>"
    assert repr(tf.Variable(1.5, name="w")) == shown


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_module_has_variables_of_its_own(tf, clone):
    model = tf.Module()
    model.w = tf.Variable([1.0, 2.0], trainable=False, name="w")
    target = clone(model)
    model.w.assign([0.0, 0.0])
    assert target.w.numpy().tolist() == [1, 2]
    assert (target.w.name, target.w.trainable, target.w.shape) == ("w:0", False, [2])


def test_name_scopes_name_variables(tf):
    class MyLayer(tf.Module):
        @tf.Module.with_name_scope
        def build(self):
            self.w = tf.Variable(0.0, name="w")

    with tf.name_scope("outer"):
        layer = MyLayer()
    layer.build()
    assert (layer.w.name, tf.Variable(0, name="v").name) == ("outer/my_layer/w:0", "v:0")
    with pytest.raises(ValueError, match="identifier"):
        tf.Module("two words")


def test_the_trace_that_creates_variables_is_never_run(tf):
    state = []

    @tf.function
    def count():
        if not state:
            state.append(tf.Variable(0))
            state[0].assign_add(10)
        return state[0].assign_add(1)

    concrete = count.get_concrete_function()
    assert [concrete().numpy(), concrete().numpy()] == [1, 2]
    assert concrete.trainable_variables[0] is state[0]
