"""`tf.math`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.math.activations import (
    log_softmax as log_softmax,
    softmax as softmax,
    softsign as softsign,
)
from minitf._src.ops.math.arg_extremes import argmax as argmax, argmin as argmin
from minitf._src.ops.math.arithmetic import (
    add as add,
    add_n as add_n,
    divide as divide,
    divide_no_nan as divide_no_nan,
    floordiv as floordiv,
    floormod as floormod,
    multiply as multiply,
    multiply_no_nan as multiply_no_nan,
    negative as negative,
    polyval as polyval,
    reciprocal_no_nan as reciprocal_no_nan,
    scalar_mul as scalar_mul,
    subtract as subtract,
)
from minitf._src.ops.math.bessel import (
    bessel_i0 as bessel_i0,
    bessel_i0e as bessel_i0e,
    bessel_i1 as bessel_i1,
    bessel_i1e as bessel_i1e,
)
from minitf._src.ops.math.comparison import (
    equal as equal,
    greater as greater,
    greater_equal as greater_equal,
    less as less,
    less_equal as less_equal,
    maximum as maximum,
    minimum as minimum,
    not_equal as not_equal,
)
from minitf._src.ops.math.complex_numbers import (
    angle as angle,
    conj as conj,
    imag as imag,
    real as real,
)
from minitf._src.ops.math.counting import bincount as bincount, confusion_matrix as confusion_matrix
from minitf._src.ops.math.incomplete import (
    betainc as betainc,
    igamma as igamma,
    igammac as igammac,
    polygamma as polygamma,
    zeta as zeta,
)
from minitf._src.ops.math.logic import (
    logical_and as logical_and,
    logical_not as logical_not,
    logical_or as logical_or,
    logical_xor as logical_xor,
)
from minitf._src.ops.math.logistic import (
    log_sigmoid as log_sigmoid,
    sigmoid as sigmoid,
    softplus as softplus,
)
from minitf._src.ops.math.norms import l2_normalize as l2_normalize
from minitf._src.ops.math.powers import (
    exp as exp,
    expm1 as expm1,
    log as log,
    log1p as log1p,
    pow as pow,
    reciprocal as reciprocal,
    rsqrt as rsqrt,
    sqrt as sqrt,
    square as square,
    squared_difference as squared_difference,
    xdivy as xdivy,
    xlog1py as xlog1py,
    xlogy as xlogy,
)
from minitf._src.ops.math.ranking import (
    approx_max_k as approx_max_k,
    approx_min_k as approx_min_k,
    in_top_k as in_top_k,
    invert_permutation as invert_permutation,
    is_non_decreasing as is_non_decreasing,
    is_strictly_increasing as is_strictly_increasing,
    top_k as top_k,
)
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
    ceil as ceil,
    floor as floor,
    is_finite as is_finite,
    is_inf as is_inf,
    is_nan as is_nan,
    nextafter as nextafter,
    rint as rint,
    round as round,
    sign as sign,
)
from minitf._src.ops.math.scans import (
    cumprod as cumprod,
    cumsum as cumsum,
    cumulative_logsumexp as cumulative_logsumexp,
)
from minitf._src.ops.math.segments import (
    segment_max as segment_max,
    segment_mean as segment_mean,
    segment_min as segment_min,
    segment_prod as segment_prod,
    segment_sum as segment_sum,
    unsorted_segment_max as unsorted_segment_max,
    unsorted_segment_mean as unsorted_segment_mean,
    unsorted_segment_min as unsorted_segment_min,
    unsorted_segment_prod as unsorted_segment_prod,
    unsorted_segment_sqrt_n as unsorted_segment_sqrt_n,
    unsorted_segment_sum as unsorted_segment_sum,
)
from minitf._src.ops.math.special import (
    digamma as digamma,
    erf as erf,
    erfc as erfc,
    erfcinv as erfcinv,
    erfinv as erfinv,
    lbeta as lbeta,
    lgamma as lgamma,
    ndtri as ndtri,
)
from minitf._src.ops.math.statistics import (
    accumulate_n as accumulate_n,
    count_nonzero as count_nonzero,
    reduce_euclidean_norm as reduce_euclidean_norm,
    reduce_logsumexp as reduce_logsumexp,
    reduce_std as reduce_std,
    reduce_variance as reduce_variance,
    zero_fraction as zero_fraction,
)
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

mod = floormod
truediv = divide

publish(globals())
