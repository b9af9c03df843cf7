"""minitf: tf.data and tf.function on NumPy. Use it as `import minitf as tf`."""

import importlib
import pkgutil
import typing

from minitf.core.dtypes import (
    DType as DType,
    as_dtype as as_dtype,
    bool as bool,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    resource as resource,
    string as string,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
    variant as variant,
)
from minitf.core.missing import missing_names
from minitf.core.shapes import TensorShape as TensorShape
from minitf.core.specs import TensorSpec as TensorSpec, TypeSpec as TypeSpec
from minitf.functions.concrete import ConcreteFunction as ConcreteFunction
from minitf.functions.context import context as context
from minitf.functions.control_flow import (
    case as case,
    cond as cond,
    switch_case as switch_case,
    while_loop as while_loop,
)
from minitf.functions.function import function as function
from minitf.functions.gradients import (
    GradientTape as GradientTape,
    UnconnectedGradients as UnconnectedGradients,
    custom_gradient as custom_gradient,
)
from minitf.functions.mapping import map_fn as map_fn, vectorized_map as vectorized_map
from minitf.functions.module import Module as Module
from minitf.functions.python_calls import (
    numpy_function as numpy_function,
    py_function as py_function,
)
from minitf.functions.scopes import (
    control_dependencies as control_dependencies,
    device as device,
    name_scope as name_scope,
)
from minitf.functions.tensor_array import TensorArray as TensorArray
from minitf.graph.func_graph import FuncGraph as FuncGraph, placeholder as placeholder
from minitf.graph.scope import executing_eagerly as executing_eagerly, init_scope as init_scope
from minitf.graph.tensor import Tensor as Tensor
from minitf.ops.arrays import *  # noqa: F403
from minitf.ops.casting import cast as cast
from minitf.ops.composite import (
    RaggedTensor as RaggedTensor,
    RaggedTensorSpec as RaggedTensorSpec,
    SparseTensor as SparseTensor,
    SparseTensorSpec as SparseTensorSpec,
)
from minitf.ops.conversion import (
    constant as constant,
    convert_to_tensor as convert_to_tensor,
    get_static_value as get_static_value,
    is_tensor as is_tensor,
)
from minitf.ops.math import *  # noqa: F403
from minitf.ops.printing import print_
from minitf.ops.text.formatting import as_string as as_string
from minitf.ops.variables import Variable as Variable

__version__ = "0.1.0"
print = print_
newaxis = None
half, double = float16, float64
del print_

_STORAGE = ["load", "save"]

if typing.TYPE_CHECKING:
    from minitf import (
        autograph as autograph,
        bitwise as bitwise,
        config as config,
        data as data,
        debugging as debugging,
        dtypes as dtypes,
        errors as errors,
        explore as explore,
        extend as extend,
        image as image,
        io as io,
        linalg as linalg,
        lookup as lookup,
        math as math,
        nest as nest,
        nn as nn,
        ragged as ragged,
        random as random,
        raw_ops as raw_ops,
        sparse as sparse,
        strings as strings,
        testing as testing,
        train as train,
        training as training,
    )
    from minitf.storage.programs import load as load, save as save
else:

    def __getattr__(name: str) -> object:
        """Load a namespace such as `tf.image` when it is first used."""
        if name in _STORAGE:
            return getattr(importlib.import_module("minitf.storage.programs"), name)
        if name in __dir__():
            return importlib.import_module(f"minitf.{name}")
        return missing_names(__name__)(name)


def __dir__() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))  # noqa: F405
    return [*{*globals(), *modules, *_STORAGE}]
