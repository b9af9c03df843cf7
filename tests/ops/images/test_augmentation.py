"""The random and stateless forms."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

IMAGE = np.random.default_rng(0).random((6, 7, 3), np.float32)
ARGUMENTS = {
    "crop": ([3, 3, 3],),
    "flip_left_right": (),
    "flip_up_down": (),
    "brightness": (0.2,),
    "contrast": (0.5, 1.5),
    "saturation": (0.5, 1.5),
    "hue": (0.2,),
    "jpeg_quality": (10, 90),
}


@pytest.mark.parametrize("change", ARGUMENTS)
def test_the_global_seed_repeats_a_varied_sequence(tf, change, request):
    request.addfinalizer(lambda: tf.random.set_seed(None))

    def sequence():
        tf.random.set_seed(1)
        function = getattr(tf.image, f"random_{change}")
        return [function(IMAGE, *ARGUMENTS[change]).numpy().tobytes() for _ in range(12)]

    assert sequence() == sequence()
    assert len(set(sequence())) > 1


@pytest.mark.parametrize("change", ARGUMENTS)
def test_a_stateless_change_depends_on_its_seed_alone(tf, change):
    def changed(seed):
        function = getattr(tf.image, f"stateless_random_{change}")
        return function(IMAGE, *ARGUMENTS[change], seed=[seed, 5]).numpy().tobytes()

    assert list(map(changed, range(12))) == list(map(changed, range(12)))
    assert len(set(map(changed, range(12)))) > 1


def test_one_seed_moves_an_image_and_its_mask_alike(tf):
    def moved(x, seed):
        x = tf.image.stateless_random_crop(x, [3, 4, x.shape[-1]], seed)
        return tf.image.stateless_random_flip_left_right(x, seed)

    for seed in range(10):
        assert_array_equal(moved(IMAGE[..., :1], [seed, 0]), moved(IMAGE, [seed, 0])[..., :1])


def test_a_crop_can_start_anywhere_that_it_fits(tf):
    grid = np.arange(12).reshape(3, 4)
    corners = {int(tf.image.stateless_random_crop(grid, [2, 2], [n, 0])[0, 0]) for n in range(80)}
    assert corners == {0, 1, 2, 4, 5, 6}
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.image.random_crop(grid, [4, 2])


def test_each_image_of_a_batch_is_flipped_or_not_by_itself(tf):
    results = tf.image.stateless_random_flip_left_right(np.stack([IMAGE] * 200), [1, 2]).numpy()
    kept, flipped = ((results == x).all((1, 2, 3)) for x in (IMAGE, IMAGE[:, ::-1]))
    assert (kept ^ flipped).all() and 70 < flipped.sum() < 130


@pytest.mark.parametrize(
    ("change", "arguments"),
    [("brightness", [-0.1]), ("hue", [0.6]), ("contrast", [2, 1]), ("saturation", [-1, 1])],
)
def test_impossible_ranges_are_refused(tf, change, arguments):
    with pytest.raises(ValueError):
        getattr(tf.image, f"random_{change}")(IMAGE, *arguments)
