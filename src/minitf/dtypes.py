"""`tf.dtypes`."""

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
from minitf._src.ops.casting import cast as cast
from minitf._src.ops.math.complex_numbers import complex_
from minitf._src.ops.math.rounding import saturate_cast as saturate_cast

complex = complex_
double = float64
half = float16

publish(globals())
