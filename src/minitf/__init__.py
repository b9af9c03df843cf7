"""minitf: tf.data and tf.function on NumPy. Use it as `import minitf as tf`."""

import importlib as _importlib
import typing as _typing

from minitf._src.compat.preamble import (
    get_logger as get_logger,
    group as group,
    inside_function as inside_function,
    is_symbolic_tensor as is_symbolic_tensor,
    no_op as no_op,
    type_spec_from_value as type_spec_from_value,
)
from minitf._src.core.dtypes import (
    DType as DType,
    as_dtype as as_dtype,
    bfloat16 as bfloat16,
    bool as bool,
    complex64 as complex64,
    complex128 as complex128,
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
from minitf._src.core.namespaces import publish
from minitf._src.core.shapes import TensorShape as TensorShape
from minitf._src.core.specs import TensorSpec as TensorSpec, TypeSpec as TypeSpec
from minitf._src.functions.concrete import ConcreteFunction as ConcreteFunction
from minitf._src.functions.context import context as context
from minitf._src.functions.control_flow import (
    case as case,
    cond as cond,
    switch_case as switch_case,
    while_loop as while_loop,
)
from minitf._src.functions.custom_gradients import (
    custom_gradient as custom_gradient,
    grad_pass_through as grad_pass_through,
    recompute_grad as recompute_grad,
)
from minitf._src.functions.folding import foldl as foldl, foldr as foldr, scan as scan
from minitf._src.functions.function import function as function
from minitf._src.functions.gradients import (
    GradientTape as GradientTape,
    UnconnectedGradients as UnconnectedGradients,
)
from minitf._src.functions.mapping import map_fn as map_fn, vectorized_map as vectorized_map
from minitf._src.functions.module import Module as Module
from minitf._src.functions.python_calls import (
    numpy_function as numpy_function,
    py_function as py_function,
)
from minitf._src.functions.scopes import (
    control_dependencies as control_dependencies,
    device as device,
    get_current_name_scope as get_current_name_scope,
    name_scope as name_scope,
)
from minitf._src.functions.tensor_array import (
    TensorArray as TensorArray,
    TensorArraySpec as TensorArraySpec,
)
from minitf._src.graph.func_graph import FuncGraph as FuncGraph, placeholder as placeholder
from minitf._src.graph.node import Operation as Operation
from minitf._src.graph.scope import executing_eagerly as executing_eagerly, init_scope as init_scope
from minitf._src.graph.tensor import Tensor as Tensor
from minitf._src.ops.arrays.coordinates import (
    dynamic_stitch as dynamic_stitch,
    gather_nd as gather_nd,
    scatter_nd as scatter_nd,
    tensor_scatter_nd_add as tensor_scatter_nd_add,
    tensor_scatter_nd_max as tensor_scatter_nd_max,
    tensor_scatter_nd_min as tensor_scatter_nd_min,
    tensor_scatter_nd_sub as tensor_scatter_nd_sub,
    tensor_scatter_nd_update as tensor_scatter_nd_update,
    unravel_index as unravel_index,
)
from minitf._src.ops.arrays.cropping import slice_, strided_slice as strided_slice
from minitf._src.ops.arrays.encoding import (
    bitcast as bitcast,
    eye as eye,
    one_hot as one_hot,
    sequence_mask as sequence_mask,
)
from minitf._src.ops.arrays.filling import (
    broadcast_to as broadcast_to,
    fill as fill,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)
from minitf._src.ops.arrays.gathering import gather as gather
from minitf._src.ops.arrays.identities import (
    ensure_shape as ensure_shape,
    guarantee_const as guarantee_const,
    identity as identity,
    identity_n as identity_n,
    stop_gradient as stop_gradient,
    tuple_,
)
from minitf._src.ops.arrays.joining import (
    concat as concat,
    parallel_stack as parallel_stack,
    split as split,
    stack as stack,
    unstack as unstack,
)
from minitf._src.ops.arrays.masking import (
    boolean_mask as boolean_mask,
    dynamic_partition as dynamic_partition,
)
from minitf._src.ops.arrays.measuring import (
    broadcast_dynamic_shape as broadcast_dynamic_shape,
    broadcast_static_shape as broadcast_static_shape,
    rank as rank,
    shape as shape,
    shape_n as shape_n,
    size as size,
)
from minitf._src.ops.arrays.padding import pad as pad
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reordering import (
    reverse as reverse,
    reverse_sequence as reverse_sequence,
    roll as roll,
)
from minitf._src.ops.arrays.repeating import meshgrid as meshgrid, repeat as repeat, tile as tile
from minitf._src.ops.arrays.reshaping import (
    expand_dims as expand_dims,
    reshape as reshape,
    squeeze as squeeze,
    transpose as transpose,
)
from minitf._src.ops.arrays.sorting import (
    argsort as argsort,
    searchsorted as searchsorted,
    sort as sort,
    unique as unique,
    unique_with_counts as unique_with_counts,
)
from minitf._src.ops.arrays.spacing import linspace as linspace
from minitf._src.ops.casting import cast as cast
from minitf._src.ops.composite.ragged import (
    RaggedTensor as RaggedTensor,
    RaggedTensorSpec as RaggedTensorSpec,
)
from minitf._src.ops.composite.sparse import (
    SparseTensor as SparseTensor,
    SparseTensorSpec as SparseTensorSpec,
)
from minitf._src.ops.conversion import (
    constant as constant,
    convert_to_tensor as convert_to_tensor,
    get_static_value as get_static_value,
    is_tensor as is_tensor,
    register_tensor_conversion_function as register_tensor_conversion_function,
)
from minitf._src.ops.indexed_slices import (
    IndexedSlices as IndexedSlices,
    IndexedSlicesSpec as IndexedSlicesSpec,
)
from minitf._src.ops.math.arg_extremes import argmax as argmax, argmin as argmin
from minitf._src.ops.math.arithmetic import (
    add as add,
    add_n as add_n,
    divide as divide,
    multiply as multiply,
    negative as negative,
    realdiv as realdiv,
    scalar_mul as scalar_mul,
    subtract as subtract,
    truncatediv as truncatediv,
    truncatemod as truncatemod,
)
from minitf._src.ops.math.assertions import Assert as Assert
from minitf._src.ops.math.comparison import (
    clip_by_value as clip_by_value,
    equal as equal,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    maximum as maximum,
    minimum as minimum,
    not_equal as not_equal,
    where as where,
)
from minitf._src.ops.math.complex_numbers import complex_
from minitf._src.ops.math.contraction import einsum as einsum, tensordot as tensordot
from minitf._src.ops.math.counting import (
    histogram_fixed_width as histogram_fixed_width,
    histogram_fixed_width_bins as histogram_fixed_width_bins,
)
from minitf._src.ops.math.logic import (
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
)
from minitf._src.ops.math.logistic import sigmoid as sigmoid
from minitf._src.ops.math.matrix_product import matmul as matmul
from minitf._src.ops.math.norms import (
    clip_by_global_norm as clip_by_global_norm,
    clip_by_norm as clip_by_norm,
    norm as norm,
)
from minitf._src.ops.math.powers import exp as exp, pow as pow, sqrt as sqrt, square as square
from minitf._src.ops.math.reductions import (
    reduce_all as reduce_all,
    reduce_any as reduce_any,
    reduce_max as reduce_max,
    reduce_mean as reduce_mean,
    reduce_min as reduce_min,
    reduce_prod as reduce_prod,
    reduce_sum as reduce_sum,
)
from minitf._src.ops.math.rounding import (
    abs as abs,
    floor as floor,
    round as round,
    saturate_cast as saturate_cast,
    sign as sign,
)
from minitf._src.ops.math.scans import cumsum as cumsum
from minitf._src.ops.math.shape_checks import assert_rank as assert_rank
from minitf._src.ops.math.statistics import reduce_logsumexp as reduce_logsumexp
from minitf._src.ops.math.trigonometry import (
    acos as acos,
    acosh as acosh,
    asin as asin,
    asinh as asinh,
    atan as atan,
    atan2 as atan2,
    atanh as atanh,
    cos as cos,
    cosh as cosh,
    sin as sin,
    sinh as sinh,
    tan as tan,
    tanh as tanh,
)
from minitf._src.ops.math.value_checks import (
    assert_equal as assert_equal,
    assert_greater as assert_greater,
    assert_less as assert_less,
)
from minitf._src.ops.printing import print_
from minitf._src.ops.text.formatting import as_string as as_string
from minitf._src.ops.variables import (
    Variable as Variable,
    VariableAggregation as VariableAggregation,
    VariableSynchronization as VariableSynchronization,
)
from minitf._src.ops.windows.patches import extract_volume_patches as extract_volume_patches

complex = complex_
double = float64
half = float16
newaxis = None
print = print_
range = range_
slice = slice_
truediv = divide
tuple = tuple_
__version__ = "0.2.0"


def _later(module: str, *names: str) -> dict[str, _typing.Any]:
    """Names whose module would slow `import minitf` down."""

    def loader(name: str) -> _typing.Any:
        return lambda: getattr(_importlib.import_module(f"minitf._src.{module}"), name)

    return {name: loader(name) for name in names}


if _typing.TYPE_CHECKING:
    from minitf import (
        audio as audio,
        autograph as autograph,
        bitwise as bitwise,
        compat as compat,
        config as config,
        data as data,
        debugging as debugging,
        dtypes as dtypes,
        errors as errors,
        experimental as experimental,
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
        sets as sets,
        signal as signal,
        sparse as sparse,
        strings as strings,
        testing as testing,
        train as train,
        training as training,
        types as types,
        version as version,
    )
    from minitf._src.data.api.iterators import OptionalSpec as OptionalSpec
    from minitf._src.functions.graph_gradients import (
        AggregationMethod as AggregationMethod,
        gradients as gradients,
        hessians as hessians,
    )
    from minitf._src.ops.arrays.blocks import (
        batch_to_space as batch_to_space,
        required_space_to_batch_paddings as required_space_to_batch_paddings,
        space_to_batch as space_to_batch,
        space_to_batch_nd as space_to_batch_nd,
    )
    from minitf._src.ops.clock import timestamp as timestamp
    from minitf._src.ops.math.matrix_functions import (
        eig as eig,
        eigvals as eigvals,
        matrix_square_root as matrix_square_root,
    )
    from minitf._src.ops.math.ranking import approx_top_k as approx_top_k
    from minitf._src.ops.random.initializers import (
        constant_initializer as constant_initializer,
        ones_initializer as ones_initializer,
        random_normal_initializer as random_normal_initializer,
        random_uniform_initializer as random_uniform_initializer,
        zeros_initializer as zeros_initializer,
    )
    from minitf._src.ops.records.tensors import (
        make_ndarray as make_ndarray,
        make_tensor_proto as make_tensor_proto,
    )
    from minitf._src.ops.sparse.distance import edit_distance as edit_distance
    from minitf._src.ops.text.fingerprints import fingerprint as fingerprint
    from minitf._src.ops.windows.convolution import conv as conv
    from minitf._src.standin.alias import as_tensorflow as as_tensorflow
    from minitf._src.storage.programs import load as load, save as save

publish(
    globals(),
    later={
        **_later("data.api.iterators", "OptionalSpec"),
        **_later("functions.graph_gradients", "AggregationMethod", "gradients", "hessians"),
        **_later(
            "ops.arrays.blocks",
            "batch_to_space",
            "required_space_to_batch_paddings",
            "space_to_batch",
            "space_to_batch_nd",
        ),
        **_later("ops.clock", "timestamp"),
        **_later("ops.text.fingerprints", "fingerprint"),
        **_later("ops.windows.convolution", "conv"),
        **_later("ops.math.ranking", "approx_top_k"),
        **_later("ops.math.matrix_functions", "eig", "eigvals", "matrix_square_root"),
        **_later(
            "ops.random.initializers",
            "constant_initializer",
            "ones_initializer",
            "random_normal_initializer",
            "random_uniform_initializer",
            "zeros_initializer",
        ),
        **_later("ops.sparse.distance", "edit_distance"),
        **_later("ops.records.tensors", "make_ndarray", "make_tensor_proto"),
        **_later("standin.alias", "as_tensorflow"),
        **_later("storage.programs", "load", "save"),
    },
)
