"""`tf.types.experimental`: types for annotations."""

from minitf._src.core.namespaces import publish
from minitf._src.functions.cache_keys import TraceType as TraceType
from minitf._src.functions.concrete import ConcreteFunction as ConcreteFunction
from minitf._src.functions.function import Function as _Function
from minitf._src.ops.conversion import TENSOR_LIKE as _TENSOR_LIKE

GenericFunction = PolymorphicFunction = _Function
TensorLike = _TENSOR_LIKE

publish(globals())
