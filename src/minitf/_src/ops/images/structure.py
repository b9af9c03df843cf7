"""Edges within an image, and the structural similarity of two."""

from collections.abc import Sequence

import numpy as np

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import ones, pad, shape, stack
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.images.layout import as_images, size_of
from minitf._src.ops.images.pixels import convert_image_dtype
from minitf._src.ops.math import Assert, equal, pow, reduce_all, reduce_mean, reduce_prod
from minitf._src.ops.math.activations import relu
from minitf._src.ops.windows.depthwise import DepthwiseConv
from minitf._src.ops.windows.pooling import avg_pool2d

_SOBEL = np.outer([-1, 0, 1], [1, 2, 1])


def _filtered(images: Tensor, weights: np.ndarray) -> Tensor:
    """Every channel under the same matrix of weights, wherever that fits."""
    each = cast(weights[..., np.newaxis], images.dtype) * ones(shape(images)[-1:], images.dtype)
    return DepthwiseConv((1, 1), (1, 1), "VALID")(images, each)


def image_gradients(image: TensorLike) -> tuple[Tensor, Tensor]:
    """For a batch of images, each pixel's step to the next one down, and across. The last is 0."""
    image = convert_to_tensor(image)
    if image.shape.rank != 4:
        raise ValueError(f"Expected [batch, height, width, channels], but got {image.shape}.")
    down, across = image[:, 1:] - image[:, :-1], image[:, :, 1:] - image[:, :, :-1]
    none, one = [0, 0], [0, 1]
    return pad(down, [none, one, none, none]), pad(across, [none, none, one, none])


def sobel_edges(image: TensorLike) -> Tensor:
    """For a batch of float images, the Sobel slopes down and across, along a new last axis."""
    image = with_rank("`image`", convert_one("sobel_edges", image, dtypes.FLOATS), 4)
    padded = pad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], "REFLECT")
    return stack([_filtered(padded, _SOBEL), _filtered(padded, _SOBEL.T)], -1)


def _in_floats(a: TensorLike, b: TensorLike, peak: TensorLike) -> Sequence[Tensor]:
    a, b = as_images(a, any_batch_axes=True), as_images(b, any_batch_axes=True)
    a.shape[-3:].assert_is_compatible_with(b.shape[-3:])
    alike = reduce_all(equal(shape(a)[-3:], shape(b)[-3:]))
    Assert(alike, ["The images differ in shape:", shape(a), shape(b)], summarize=8)
    return [convert_image_dtype(x, dtypes.float32) for x in (a, b, cast(peak, a.dtype))]


def _likeness(
    a: Tensor, b: Tensor, peak: Tensor, size: int, sigma: float, k1: float, k2: float
) -> tuple[Tensor, Tensor]:
    """Round each pixel, how alike the brightness is, and how alike the contrast and structure."""
    Assert(reduce_all(size_of(a) >= size), [f"The {size}-pixel filter exceeds", size_of(a)])
    bell = np.exp(-0.5 * np.square((np.arange(size) - (size - 1) / 2) / sigma))
    bell /= bell.sum()

    def local_mean(x: Tensor) -> Tensor:
        return _filtered(_filtered(x, bell[:, np.newaxis]), bell[np.newaxis])

    mean_a, mean_b = local_mean(a), local_mean(b)
    products, squares = 2 * mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    covariances, variances = 2 * local_mean(a * b) - products, local_mean(a * a + b * b) - squares
    c1, c2 = (k1 * peak) ** 2, (k2 * peak) ** 2
    return (products + c1) / (squares + c1), (covariances + c2) / (variances + c2)


def ssim(
    img1: TensorLike,
    img2: TensorLike,
    max_val: TensorLike,
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity of each pair of images, or of each window. 1 means equal."""
    a, b, peak = _in_floats(img1, img2, max_val)
    brightness, structure = _likeness(a, b, peak, filter_size, filter_sigma, k1, k2)
    return reduce_mean(brightness * structure, -1 if return_index_map else (-3, -2, -1))


def ssim_multiscale(
    img1: TensorLike,
    img2: TensorLike,
    max_val: TensorLike,
    power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
    filter_size: int = 11,
    filter_sigma: float = 1.5,
    k1: float = 0.01,
    k2: float = 0.03,
) -> Tensor:
    """`ssim` at a scale for each of `power_factors`, each half the one before."""
    a, b, peak = _in_floats(img1, img2, max_val)
    scores = []
    for scale in range(len(power_factors)):
        if scale:
            a, b = _halved(a), _halved(b)
        brightness, structure = _likeness(a, b, peak, filter_size, filter_sigma, k1, k2)
        is_last = scale == len(power_factors) - 1
        scores.append(relu(reduce_mean(brightness * structure if is_last else structure, (-3, -2))))
    return reduce_mean(reduce_prod(pow(stack(scores, -1), list(power_factors)), -1), -1)


def _halved(images: Tensor) -> Tensor:
    return avg_pool2d(images[None], 2, 2, "SAME")[0]
