"""`tf.compat`."""

import numbers as _numbers
import typing as _typing

from minitf._src.compat.conversions import (
    as_bytes as as_bytes,
    as_str_any as as_str_any,
    as_text as as_text,
    dimension_at_index as dimension_at_index,
    dimension_value as dimension_value,
    forward_compatible as forward_compatible,
    path_to_str as path_to_str,
)
from minitf._src.core.namespaces import publish

as_str = as_text
bytes_or_text_types = (bytes, str)
complex_types = (_numbers.Complex,)
integral_types = (_numbers.Integral,)
real_types = (_numbers.Real,)

if _typing.TYPE_CHECKING:
    from minitf.compat import v1 as v1, v2 as v2

publish(globals())
