"""Random chains of ops fuse into loops that give the interpreter's bits."""

import os

import numpy as np
from hypothesis import given, strategies as st

import minitf as tf
from minitf import testing
from minitf._src.testing.native_checks import check_native
from minitf._src.testing.values import sample

SCALE = int(os.environ.get("MINITF_EXAMPLES", "25"))
WARP = "tf.raw_ops.ImageProjectiveTransformV3"
# Each takes an image of three float channels to another. `n` is a small number that varies by row.
STEPS = [
    "x * 2 - [1.0, 2.0, 3.0]",
    "x + x[:1]",
    "x - tf.reduce_mean(x, 0)",
    "x / (1 + tf.reduce_max(x, [0, 1]))",
    "x * tf.reduce_sum(x, -1, keepdims=True)",
    "tf.cumsum(x, 1, reverse=True)",
    "tf.tanh(x)",
    "tf.where(x > 0, x, tf.cast(n, tf.float32))",
    "tf.cast(tf.cast(x * 9, tf.uint8), tf.float32)",
    "tf.cast(tf.cast(x, tf.int32) // n, tf.float32)",
    "x[n:]",
    "x[:, 1 : n + 4]",
    "x[::-2, ::2]",
    "x[..., ::-1]",
    "x[n][None]",
    "x[None][0]",
    "tf.transpose(x, [1, 0, 2])",
    "tf.reshape(x, [1, -1, 3])",
    "tf.pad(x, [[n, 1], [2, n], [0, 0]], constant_values=0.5)",
    "tf.pad(x[..., :2], [[0, 0], [0, 0], [1, 0]])",
    "tf.pad(x, [[1, 0], [1, 2], [0, 0]], 'SYMMETRIC')",
    "tf.concat([x, -x], n.shape.rank)",
    "tf.concat([x[:, :n], x], 1)",
    "tf.stack(tf.unstack(x, axis=2)[::-1], 2)",
    "tf.tile(x[..., :1], [1, 2, 3])",
    "tf.gather(x, [n, 0, 1], axis=1)",
    "tf.boolean_mask(x, x[:, 0, 0] > -1)",
    "tf.random.shuffle(x)",
    "x + tf.random.normal(tf.shape(x))",
    "tf.image.random_flip_left_right(x)",
    "tf.image.random_flip_up_down(x)",
    "tf.image.flip_left_right(x)",
    "tf.image.rot90(x, n)",
    "tf.image.random_crop(x, [2, 3, 3])",
    "tf.image.resize(x, [5, 7])",
    "tf.image.resize(x, [n + 6, 9])[1:5, n:]",
    "tf.image.resize(x, [4, n + 2], 'bicubic')",
    "tf.image.resize(x, [n + 2, 3], 'lanczos3', antialias=True)",
    "tf.image.resize(x, [6, n + 3], 'nearest')",
    "tf.image.resize_with_crop_or_pad(x, 6, n + 3)",
    "tf.image.adjust_contrast(x, 0.5)",
    "tf.image.random_hue(x, 0.3)",
    "tf.image.adjust_saturation(x, 1.5)",
    "tf.image.per_image_standardization(x)",
    "tf.nn.depthwise_conv2d(x[None], tf.ones([2, 3, 3, 1]), [1, 1, 1, 1], 'SAME')[0]",
    f"{WARP}(images=x[None], transforms=[[0.9, 0.2, 1, -0.2, 1, 0, 0, 0]], output_shape=[5, 6],"
    " fill_value=3.0, interpolation='BILINEAR')[0]",
    "tf.cond(n > 1, lambda: x[1:] * 2, lambda: tf.image.flip_up_down(x))",
    "tf.while_loop(lambda i, y: i < n, lambda i, y: (i + 1, y[::-1] + x), (0, x))[1]",
    "tf.map_fn(lambda row: row - row[0], x)",
]


def chained(steps, dims):
    def function(x, n):
        for step in steps:
            x = eval(step, {"tf": tf, "x": x, "n": n})
        return x

    specs = tf.TensorSpec(dims), tf.TensorSpec([], tf.int32)
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def check_chain(steps, dims):
    try:
        concrete = chained(steps, dims)
    except (ValueError, IndexError):  # Static shapes show that it can never run.
        return False
    rows = []
    for seed in range(1, 9):
        shape = [size or 2 + (seed + axis) * 3 % 11 for axis, size in enumerate(dims)]
        hidden = [x.array for x in concrete.traced.hidden_inputs()]
        rows.append([sample(tf.TensorSpec(shape), seed), np.array(seed % 4, np.int32), *hidden])
    function = concrete.function_def
    batched = (True, True, *[False] * (len(hidden) - function.keyed), *[True] * function.keyed)
    return check_native(function, batched, rows, str(steps))


@testing.seeded(SCALE)
@given(
    st.lists(st.sampled_from(STEPS), min_size=2, max_size=4),
    st.sampled_from([[None, None, 3], [6, 7, 3], [None, 5, 3]]),
)
def test_chains_agree(steps, dims):
    check_chain(steps, dims)
