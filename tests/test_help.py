"""What `help` shows: each example runs, and the most used names explain their arguments."""

import doctest
import functools
import inspect
import re
from typing import Any

import numpy as np
import pytest
from public import METHODS, public_names

import minitf

TIER_1 = """
    data.Dataset data.TFRecordDataset data.TextLineDataset Tensor TensorSpec TensorShape
    constant cast concat reshape shape zeros range stack expand_dims squeeze pad convert_to_tensor
    gather where fill size transpose ones zeros_like ones_like tile one_hot ensure_shape identity
    unstack reduce_sum reduce_mean reduce_max reduce_min maximum minimum equal not_equal less
    less_equal greater greater_equal logical_and matmul clip_by_value abs argmax cumsum square sqrt
    exp math.log add round nn.relu nn.softmax
    function types.experimental.PolymorphicFunction.get_concrete_function GradientTape
    GradientTape.gradient GradientTape.watch Variable Variable.assign Variable.assign_add
    Variable.assign_sub Module cond TensorArray while_loop py_function
    random.set_seed random.uniform random.normal
    io.read_file io.decode_jpeg image.resize image.convert_image_dtype io.FixedLenFeature
    io.parse_single_example io.gfile.GFile io.gfile.exists io.gfile.glob io.gfile.makedirs
    io.gfile.listdir strings.join strings.split nest.map_structure errors.InvalidArgumentError
"""
OWN = """
    ConcreteFunction FuncGraph placeholder save load as_tensorflow
    explore.Picture explore.Profile explore.Step explore.draw explore.native_code explore.page
    explore.profile explore.steps extend.Bounds extend.Cursor extend.DatasetOp extend.Draw
    extend.Elementwise extend.OneOf extend.Within extend.add_rewrite testing.UnluckyJob
    testing.check_dataset testing.check_function testing.check_op testing.datasets
    testing.functions testing.seeded testing.tensor_specs testing.tensors training.DataHandler
    extend.Chunk extend.Composed extend.Effect extend.Op
    training.History training.fit training.to_keras training.to_torch
"""
# minitf makes their instances, so their constructors are not for users.
NOT_CONSTRUCTED = {
    "data.Dataset",
    "errors.InvalidArgumentError",
    "explore.Picture",
    "extend.Cursor",
    "extend.Effect",
}
# These are refused, or passed on as they are.
TAKES_ANYTHING = {"TensorArray": {"handle", "flow"}, "training.fit": {"options"}}


def find(name):
    return functools.reduce(lambda at, part: getattr(at, part, None), name.split("."), minitf)


DATASET_METHODS = [
    f"data.Dataset.{name}"
    for name, _ in inspect.getmembers(minitf.data.Dataset, inspect.isroutine)
    if not name.startswith("_")
]
EXPLAINED = [*TIER_1.split(), *OWN.split(), *DATASET_METHODS]
FUNCTIONS = [f"{space}.{name}" for space, names in public_names().items() for name in names]
PUBLIC = [name.removeprefix("tf.") for name in FUNCTIONS + METHODS]


def with_examples():
    """One name for each docstring that has an example."""
    texts = {find(name).__doc__: name for name in reversed(EXPLAINED + PUBLIC)}
    return sorted(name for text, name in texts.items() if isinstance(text, str) and ">>> " in text)


def parameters(name):
    if name in NOT_CONSTRUCTED:
        return []
    found = [*inspect.signature(find(name)).parameters.values()]
    is_method = inspect.isfunction(find(name)) and inspect.isclass(owner := find_owner(name))
    if is_method and not isinstance(inspect.getattr_static(owner, last(name)), staticmethod):
        return found[1:]
    return found


def find_owner(name):
    return find(name.rpartition(".")[0])


def last(name):
    return name.rpartition(".")[2]


@pytest.mark.parametrize("name", with_examples())
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"tf": minitf, "np": np, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(find(name).__doc__, names, name, None, 0)
    report = []
    assert not doctest.DocTestRunner(verbose=False).run(example, out=report.append).failed, report


@pytest.mark.parametrize("name", EXPLAINED)
def test_it_has_an_example_and_each_argument_has_a_line_and_a_type(name):
    text = inspect.cleandoc(find(name).__doc__)
    assert ">>> " in text
    section = text.partition("\nArgs:\n")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^    \**(\w+): \S", section) == [p.name for p in parameters(name)]
    untyped = {p.name for p in parameters(name) if p.annotation in (Any, "Any", p.empty)}
    assert untyped <= TAKES_ANYTHING.get(name, set())


def test_each_public_function_has_its_own_name():
    """One with several public names may go by any of them, and `next` by `__next__`."""
    known = {}
    for name in PUBLIC:
        if inspect.isfunction(function := find(name)):
            known.setdefault(function, set()).add(last(name).strip("_"))
    assert [
        names for function, names in known.items() if function.__name__.strip("_") not in names
    ] == []


def test_signatures_give_types_by_their_short_names():
    assert str(inspect.signature(minitf.matmul)).startswith("(a: TensorLike, b: TensorLike, ")
    assert "axis: Axes | None = None" in str(inspect.signature(minitf.reduce_sum))
    functions = filter(inspect.isfunction, map(find, PUBLIC))
    assert [f for f in functions if "numpy._typing" in str(inspect.signature(f))] == []
