"""Resizing a ragged batch of images, which maps a function over them."""

from typing import Any

from minitf._src.core import dtypes
from minitf._src.functions.mapping import map_fn
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.composite import RaggedTensor
from minitf._src.ops.dispatch import stands_in
from minitf._src.ops.images import resizing


@stands_in(RaggedTensor, resizing.resize)
def resize_each(
    images: RaggedTensor, size: Any, method: str = "bilinear", *args: Any, **kwargs: Any
) -> Tensor:
    if images.shape.rank != 4:
        raise ValueError(f"A ragged batch of images needs four axes, not the shape {images.shape}.")

    def resized(image: Any) -> Tensor:
        dense = image.to_tensor() if isinstance(image, RaggedTensor) else image
        return resizing.resize(dense, size, method, *args, **kwargs)

    dtype = images.dtype if method == "nearest" else dtypes.float32
    return map_fn(resized, images, fn_output_signature=dtype)
