"""Ops that compute. `__all__` lists the top-level `tf.*` names."""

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
