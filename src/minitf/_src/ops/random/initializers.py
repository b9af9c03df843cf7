"""Callables that make a Variable's first value from its shape."""

from typing import Any, Self

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import ones, zeros
from minitf._src.ops.conversion import TensorLike, constant
from minitf._src.ops.random import normal, uniform


class Initializer:
    def get_config(self) -> dict[str, Any]:
        """The arguments that it was made with."""
        return dict(vars(self))

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The initializer whose `get_config` this is."""
        return cls(**{name: value for name, value in config.items() if name != "dtype"})


class zeros_initializer(Initializer):
    """Gives zeros."""

    def __call__(self, shape: TensorLike, dtype: DType = dtypes.float32) -> Tensor:
        return zeros(shape, dtype)


class ones_initializer(Initializer):
    """Gives ones."""

    def __call__(self, shape: TensorLike, dtype: DType = dtypes.float32) -> Tensor:
        return ones(shape, dtype)


class constant_initializer(Initializer):
    """Gives a scalar repeated, or the items of a list or array in the shape."""

    def __init__(self, value: Any = 0, support_partition: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(f"`value` must be a number, a list or a NumPy array, not {value!r}.")
        self.value = value

    def __call__(self, shape: TensorLike, dtype: DType | None = None) -> Tensor:
        return constant(self.value, dtype, shape)


class random_normal_initializer(Initializer):
    """Gives draws from a normal distribution."""

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: TensorLike, dtype: DType = dtypes.float32) -> Tensor:
        if not as_dtype(dtype).is_floating:
            raise ValueError(f"A normal distribution needs a float dtype, not {dtype!r}.")
        return normal(shape, self.mean, self.stddev, dtype, self.seed)


class random_uniform_initializer(Initializer):
    """Gives draws from `minval` up to, but not including, `maxval`."""

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: TensorLike, dtype: DType = dtypes.float32) -> Tensor:
        return uniform(shape, self.minval, self.maxval, dtype, self.seed)
