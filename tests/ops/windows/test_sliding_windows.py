"""Patches, convolutions and pooling, against a loop over the windows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def noise(*shape):
    return np.random.default_rng(len(shape)).normal(size=shape).astype(np.float32)


def windows(x, sizes, stride=1, padding="VALID", gap=1, fill=0.0):
    """[batch, *windows, taps, channels]."""
    reach = [(size - 1) * gap + 1 for size in sizes]
    if padding == "SAME":
        lengths = zip(x.shape[1:-1], reach, strict=True)
        extra = [max((-(-n // stride) - 1) * stride + r - n, 0) for n, r in lengths]
        padding = [(0, 0), *[(n // 2, n - n // 2) for n in extra], (0, 0)]
    x = x if padding == "VALID" else np.pad(x, padding, constant_values=fill)
    counts = [(n - r) // stride + 1 for n, r in zip(x.shape[1:-1], reach, strict=True)]
    found = np.empty((len(x), *counts, np.prod(sizes), x.shape[-1]), x.dtype)
    for place in np.ndindex(*counts):
        for index, tap in enumerate(np.ndindex(*sizes)):
            found[:, *place, index] = x[:, *(np.multiply(place, stride) + np.multiply(tap, gap))]
    return found


def convolved(x, filters, *geometry):
    taps = filters.reshape(-1, *filters.shape[-2:])
    return np.einsum("...tc,tco->...o", windows(x, filters.shape[:-2], *geometry), taps)


WIDTHS = [[0, 0], [1, 0], [2, 1], [0, 0]]
GEOMETRIES = [(1, "VALID", 1), (2, "SAME", 1), (1, "SAME", 2), (3, "VALID", 1), (2, WIDTHS, 1)]


@pytest.mark.parametrize("channels", [(1, 1), (3, 2), (4, 5)])
@pytest.mark.parametrize(("stride", "padding", "gap"), GEOMETRIES)
def test_conv2d(tf, channels, stride, padding, gap):
    x, filters = noise(2, 7, 8, channels[0]), noise(3, 2, *channels)
    y = tf.nn.conv2d(x, filters, stride, padding, dilations=gap)
    assert_allclose(y, convolved(x, filters, stride, padding, gap), atol=1e-5)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(("stride", "padding", "gap"), GEOMETRIES)
def test_depthwise_and_separable_conv2d(tf, copies, stride, padding, gap):
    x, filters, mixer = noise(2, 7, 8, 3), noise(3, 2, 3, copies), noise(1, 1, 3 * copies, 4)
    patches = windows(x, (3, 2), stride, padding, gap)
    each = np.einsum("...tc,tck->...ck", patches, filters.reshape(6, 3, -1))
    each = each.reshape(*each.shape[:3], -1)
    how = [1, stride, stride, 1], padding, None, [gap, gap]
    assert_allclose(tf.nn.depthwise_conv2d(x, filters, *how), each, atol=1e-5)
    assert_allclose(tf.nn.separable_conv2d(x, filters, mixer, *how), each @ mixer[0, 0], atol=1e-4)


def test_other_ranks_and_spellings(tf):
    x, filters = noise(2, 9, 2), noise(4, 2, 3)
    expected = convolved(x, filters, 2, "SAME")
    assert_allclose(tf.nn.conv1d(x, filters, 2, "SAME"), expected, atol=1e-5)
    assert_allclose(tf.nn.convolution(x, filters, 2, "SAME"), expected, atol=1e-5)
    x, filters = noise(1, 4, 5, 4, 3), noise(2, 3, 2, 3, 4)
    assert_allclose(tf.nn.conv3d(x, filters, [1] * 5, "VALID"), convolved(x, filters), atol=1e-5)
    expected = convolved(x[0], filters[0], 1, "SAME", 2)
    assert_allclose(tf.nn.atrous_conv2d(x[0], filters[0], 2, "SAME"), expected, atol=1e-5)


def test_fewer_filter_channels_make_groups(tf):
    x, filters = noise(2, 5, 5, 4), noise(2, 2, 2, 6)
    halves = convolved(x[..., :2], filters[..., :3]), convolved(x[..., 2:], filters[..., 3:])
    assert_allclose(tf.nn.conv2d(x, filters, 1, "VALID"), np.concatenate(halves, -1), atol=1e-5)


@pytest.mark.own_api
def test_channels_may_come_first(tf):
    x, filters = noise(2, 5, 6, 3), noise(2, 2, 3, 4)
    y = tf.nn.conv2d(x.transpose(0, 3, 1, 2), filters, [1, 1, 2, 2], "SAME", "NCHW")
    assert_allclose(y, convolved(x, filters, 2, "SAME").transpose(0, 3, 1, 2), atol=1e-5)


@pytest.mark.own_api
def test_taps_are_added_in_row_major_order(tf):
    x, filters = noise(1, 6, 7, 3), noise(3, 3, 3, 1)
    terms = windows(x, (3, 3), 1, "SAME") * filters.reshape(9, 3)
    assert_array_equal(tf.nn.depthwise_conv2d(x, filters, 1, "SAME"), terms.cumsum(-2)[..., -1, :])


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize(("stride", "padding"), [(1, "SAME"), (2, "SAME"), (2, "VALID")])
def test_pooling_passes_over_the_padding(tf, rank, stride, padding):
    x = noise(2, *[5, 6, 4][:rank], 2) - 3
    patches = windows(x, [3] * rank, stride, padding, fill=np.nan)
    for kind, expected in ("max", np.nanmax(patches, -2)), ("avg", np.nanmean(patches, -2)):
        for name in f"{kind}_pool", f"{kind}_pool{rank}d":
            assert_allclose(getattr(tf.nn, name)(x, 3, stride, padding), expected, atol=1e-5)
        y = tf.nn.pool(x, [3] * rank, kind.upper(), [stride] * rank, padding)
        assert_allclose(y, expected, atol=1e-5)


def test_the_first_of_equal_maxima_takes_the_gradient(tf):
    x = tf.zeros([1, 2, 3, 1])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.nn.max_pool2d(x, 2, 2, "SAME")
    assert tape.gradient(y, x).numpy()[0, ..., 0].tolist() == [[1, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("channels", [(2, 2), (4, 5)])
def test_a_convolutions_gradients(tf, channels):
    x, filters = tf.constant(noise(2, 5, 6, channels[0])), tf.constant(noise(3, 2, *channels))
    with tf.GradientTape() as tape:
        tape.watch([x, filters])
        y = tf.nn.conv2d(x, filters, 2, "SAME")
    dx, dfilters = tape.gradient(y, [x, filters])
    # The result is linear in each, so a step in any direction changes it by just the slope.
    step, turn = np.cos(x), np.cos(filters)
    assert_allclose(np.sum(dx * step), convolved(step, filters.numpy(), 2, "SAME").sum(), 1e-4)
    assert_allclose(np.sum(dfilters * turn), convolved(x.numpy(), turn, 2, "SAME").sum(), 1e-4)


@pytest.mark.parametrize(("stride", "padding", "gap"), GEOMETRIES[:4])
def test_extract_patches(tf, stride, padding, gap):
    x = np.arange(224, dtype=np.uint8).reshape(2, 7, 8, 2)
    y = tf.image.extract_patches(x, [1, 3, 2, 1], [1, stride, stride, 1], [1, gap, gap, 1], padding)
    expected = windows(x, (3, 2), stride, padding, gap)
    assert_array_equal(y, expected.reshape(*expected.shape[:3], 12))


def test_extract_volume_patches(tf):
    x = noise(1, 3, 4, 4, 2)
    y = tf.extract_volume_patches(x, [1, 2, 2, 2, 1], [1, 2, 2, 2, 1], "SAME")
    assert_array_equal(y, windows(x, (2, 2, 2), 2, "SAME").reshape(1, 2, 2, 2, 16))


def test_each_element_may_have_its_own_filter(tf):
    images, filters = noise(5, 1, 6, 7, 3), noise(5, 3, 1, 3, 1)

    def blur(image, kernel):
        return tf.nn.depthwise_conv2d(image, kernel, [1, 1, 1, 1], "SAME")

    blurred = tf.data.Dataset.from_tensor_slices((images, filters)).map(blur)
    assert_array_equal(list(blurred), list(map(blur, images, filters)))


@pytest.mark.parametrize("outputs", [2, 8])
def test_tracing_keeps_the_sizes_that_it_knows(tf, outputs):
    def layers(x):
        y = tf.nn.conv2d(x, noise(3, 3, 3, outputs), 2, "SAME")
        y = tf.nn.max_pool2d(tf.nn.avg_pool2d(y, 2, 1, "SAME"), 2, 1, "VALID")
        return tf.image.extract_patches(y, [1, 2, 2, 1], [1] * 4, [1] * 4, "SAME")

    traced = tf.function(layers).get_concrete_function(tf.TensorSpec([None, 8, 6, 3]))
    assert traced.structured_outputs.shape.as_list() == [None, 3, 2, 4 * outputs]
    x = tf.constant(noise(2, 8, 6, 3))
    assert_allclose(traced(x), layers(x), atol=1e-5)
    assert layers(x[:0]).shape == (0, 3, 2, 4 * outputs)


@pytest.mark.parametrize(
    ("shape", "filters", "padding"),
    [
        ((1, 4, 4, 3), (2, 2, 2, 1), "SAME"),
        ((1, 2, 2, 1), (5, 5, 1, 1), "VALID"),
        ((4, 4, 1), (2, 2, 1, 1), "SAME"),
        ((1, 4, 4, 1), (2, 2, 1, 1), "FULL"),
    ],
)
def test_what_does_not_fit_is_refused(tf, shape, filters, padding):
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError)):
        tf.nn.conv2d(noise(*shape), noise(*filters), 1, padding)
