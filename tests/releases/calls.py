"""Samples of traced code. Like `samples.py`, they use the first release's public names."""

import numpy as np
from samples import PIXELS, D

import minitf as tf

INPUTS = {
    "image": PIXELS,
    "shades": PIXELS / np.float32(255),
    "png": b"inputs/image.png",
    "jpeg": b"inputs/image.jpg",
    "text": "To be, né 東 12".encode(),
    "texts": np.array([b"a b", b"", b" 1.5"], object),
    "seed": np.int64([1, 2]),
    "row": np.float32([3, -1, 0, 2]),
    "lengths": np.int64([1, 0, 3]),
}
# What each traces to is part of a pipeline's fingerprint. A release's tables of expressions add the
# array, math, nn and linalg functions.
CALLS = """
tf.image.adjust_brightness(image, 0.1), tf.image.adjust_contrast(image, 2.0)
tf.image.adjust_gamma(shades, 2.0), tf.image.adjust_hue(image, 0.1)
tf.image.adjust_saturation(shades, 0.5), tf.image.adjust_jpeg_quality(image, 50)
tf.image.central_crop(image, 0.5), tf.image.crop_to_bounding_box(image, 1, 2, 3, 4)
tf.image.convert_image_dtype(image, tf.float32), tf.image.convert_image_dtype(shades, tf.uint8)
tf.image.flip_left_right(image), tf.image.flip_up_down(image), tf.image.rot90(image, 3)
tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(image)), tf.image.transpose(image)
tf.image.hsv_to_rgb(tf.image.rgb_to_hsv(shades)), tf.image.yuv_to_rgb(tf.image.rgb_to_yuv(shades))
tf.image.pad_to_bounding_box(image, 1, 1, 10, 12), tf.image.resize_with_crop_or_pad(image, 4, 12)
tf.image.per_image_standardization(image), tf.image.total_variation(shades)
tf.image.psnr(shades, shades / 2, 1.0)
[tf.image.resize(image, [3, 4], method) for method in ("bilinear", "nearest", "bicubic", "area")]
tf.image.resize(image, [4, 4], preserve_aspect_ratio=True), tf.image.resize_with_pad(image, 4, 4)
tf.image.random_brightness(image, 0.2, 1), tf.image.random_contrast(shades, 0.5, 2, 1)
tf.image.random_hue(image, 0.2, 1), tf.image.random_saturation(shades, 0.5, 2, 1)
tf.image.random_crop(image, [3, 3, 3], 1), tf.image.random_jpeg_quality(image, 20, 90, 1)
tf.image.random_flip_left_right(image, 1), tf.image.random_flip_up_down(image, 1)
tf.image.stateless_random_brightness(image, 0.2, seed)
tf.image.stateless_random_contrast(image, 0.5, 2, seed)
tf.image.stateless_random_crop(image, [3, 3, 3], seed)
tf.image.stateless_random_flip_left_right(image, seed)
tf.image.stateless_random_flip_up_down(image, seed)
tf.image.stateless_random_hue(image, 0.2, seed)
tf.image.stateless_random_jpeg_quality(image, 20, 90, seed)
tf.image.stateless_random_saturation(image, 0.5, 2, seed)
tf.io.decode_png(tf.io.read_file(png)), tf.io.decode_image(tf.io.read_file(png), 1, tf.float32)
tf.io.decode_jpeg(tf.io.read_file(jpeg), 3), tf.io.decode_jpeg(tf.io.read_file(jpeg), ratio=2)
tf.io.decode_image(tf.io.read_file(jpeg), 3, expand_animations=False)
tf.io.decode_and_crop_jpeg(tf.io.read_file(jpeg), [1, 2, 3, 4], 3)
tf.io.extract_jpeg_shape(tf.io.read_file(jpeg)), tf.io.is_jpeg(text), tf.io.matching_files(png)
tf.io.decode_png(tf.io.encode_png(image)), tf.io.decode_jpeg(tf.io.encode_jpeg(image))
tf.io.decode_raw(text, tf.uint8), tf.io.decode_raw(texts, tf.int16, fixed_length=4)
tf.io.parse_tensor(tf.io.serialize_tensor(row), tf.float32)
tf.strings.as_string(row, 2), tf.strings.format("{} and {}", (row, text))
tf.strings.bytes_split(text), tf.strings.bytes_split(texts)
tf.strings.split(text), tf.strings.split(texts), tf.strings.split(text, ",", 1)
tf.strings.join([text, texts], "-"), tf.strings.reduce_join(texts, separator=" ")
tf.strings.reduce_join(tf.strings.split(texts), -1, separator="_")
tf.strings.length(texts), tf.strings.length(text, "UTF8_CHAR"), tf.strings.substr(text, 3, 2)
tf.strings.lower(text), tf.strings.upper(text, "utf-8"), tf.strings.strip(texts)
tf.strings.ngrams(texts, 2), tf.strings.ngrams(tf.strings.split(texts), 2, pad_values="_")
tf.strings.regex_full_match(texts, "a.*"), tf.strings.regex_replace(text, "[aeo]", "")
tf.strings.to_hash_bucket_fast(texts, 9), tf.strings.to_number(texts[2])
tf.strings.unicode_decode(text, "UTF-8"), tf.strings.unicode_decode(texts, "UTF-8")
tf.strings.unicode_split(text, "UTF-8"), tf.strings.unicode_encode([[65, 233]], "UTF-8") + text
tf.strings.unicode_transcode(text, "UTF-8", "UTF-16-BE")
tf.random.uniform(tf.shape(row), seed=1), tf.random.uniform([2], 0, 9, tf.int32, 1)
tf.random.normal(tf.shape(row), seed=1), tf.random.truncated_normal([3], seed=1)
tf.random.shuffle(row, 1), tf.random.categorical([row], 3, seed=1), tf.nn.dropout(row, 0.5, seed=1)
tf.random.gamma([2], row**2 + 1, seed=1), tf.random.poisson([2], row**2, seed=1)
tf.random.stateless_uniform([3], seed), tf.random.stateless_normal([3], seed)
tf.random.stateless_truncated_normal([3], seed), tf.random.stateless_categorical([row], 3, seed)
tf.random.stateless_gamma([2], seed, 2.0), tf.random.stateless_poisson([2], seed, 2.0)
tf.random.stateless_binomial([2], seed, 9.0, 0.5), tf.random.split(seed), tf.random.fold_in(seed, 1)
tf.random.experimental.stateless_shuffle(row, seed)
ragged(row, lengths) * 2 + ragged(row, lengths), ragged(row, lengths) + row[:3, None]
ragged(row, lengths).to_tensor(), ragged(row, lengths).to_tensor(9.0, [2, 2])
ragged(row, lengths).to_sparse(), tf.RaggedTensor.from_sparse(ragged(row, lengths).to_sparse())
ragged(row, lengths)[2], ragged(row, lengths)[1:], ragged(row, lengths)[:, :2]
ragged(row, lengths).value_rowids(), ragged(row, lengths).bounding_shape()
tf.reduce_sum(ragged(row, lengths), 1), tf.reduce_mean(ragged(row, lengths), 1)
tf.reduce_max(ragged(row, lengths), 0), tf.reduce_sum(ragged(row, lengths))
tf.concat([ragged(row, lengths)] * 2, 1), tf.concat([ragged(row, lengths)] * 2, 0)
tf.gather(ragged(row, lengths), [2, 0]), tf.gather(row, tf.ragged.range(lengths))
tf.ragged.boolean_mask(ragged(row, lengths), ragged(row, lengths) > 0)
tf.ragged.stack([row, row[:1]]), tf.RaggedTensor.from_tensor(tf.eye(3), lengths)
tf.RaggedTensor.from_row_splits(row, [0, 1, 4])
tf.RaggedTensor.from_value_rowids(row, [0, 0, 2, 2])
tf.cast(ragged(row, lengths), tf.int32), tf.ragged.map_flat_values(tf.abs, ragged(row, lengths))
tf.sparse.to_dense(tf.sparse.reorder(tf.sparse.from_dense(row)), 9.0)
tf.map_fn(lambda x: x + tf.random.uniform([], seed=1), row), tf.vectorized_map(tf.square, row)
tf.vectorized_map(lambda x: x + tf.random.uniform([], seed=1), row)
tf.cond(row[0] > 0, lambda: row, lambda: -row), tf.switch_case(1, [lambda: row, lambda: -row])
tf.case([(row[0] < 0, lambda: row)], lambda: -row), tf.function(tf.tanh)(row)
tf.while_loop(lambda x: x[0] < 20, lambda x: (x * 2,), [row]), first_negative(row)
tf.data.Dataset.from_tensor_slices(row).reduce(0.0, tf.add), read_in_a_function(row)
gradient(through_lists, row), gradient(through_loops, row), gradient(halved_slope, row)
gradient(lambda x: x**2, row)
tf.TensorArray(tf.float32, 2).write(1, row).stack()
gradient(lambda x: tf.image.resize(x, [3, 3])[1:], shades), gradient(tf.reduce_max, row)
""".strip().splitlines()


def ragged(values, lengths):
    return tf.RaggedTensor.from_row_lengths(values, lengths)


def gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


@tf.function
def first_negative(row):
    for i in tf.range(len(row)):
        assert row[i] < 9, "Too large"
        if row[i] < 0:
            return i
    return -1


def read_in_a_function(row):
    items = D.from_tensor_slices(row)
    iterator = iter(items)
    firsts = next(iterator), iterator.get_next_as_optional().get_value()
    return *firsts, items.cardinality(), items.take(1).get_single_element()


def through_lists(row):
    items = tf.TensorArray(tf.float32, 0, dynamic_size=True, clear_after_read=False)
    items = items.unstack(row[:, None]).write(1, row[:1] * 2)
    return items.concat() * items.read(0) + items.stack()[0] * tf.cast(items.size(), tf.float32)


@tf.function
def through_loops(row):
    for k in tf.range(3):
        row = row * row[0] if k > 0 else row + 1
    return row


@tf.custom_gradient
def halved_slope(x):
    return x * 2, lambda dy: dy / 2


def training_step():
    weights, steps = tf.Variable([1.0, 2.0]), tf.Variable(0)
    noise = tf.random.Generator.from_seed(1)

    def step(row):
        with tf.GradientTape() as tape:
            loss = tf.cond(row[0] > 0, lambda: weights * row[:2], lambda: weights**2)
        weights.assign_sub(tape.gradient(loss, weights) * noise.normal([2]))
        weights[0].assign(weights[1] + 1)
        tf.print("Step", steps.assign_add(1))
        tf.io.write_file("written", tf.as_string(steps))
        return weights + 0, tf.io.read_file("written")

    return tf.ConcreteFunction(step, tf.TensorSpec([None])), [INPUTS["row"]]


def of_composites():
    def arguments():
        row = tf.constant(INPUTS["row"])
        items = tf.TensorArray(tf.float32, 4, clear_after_read=False).unstack(row)
        numbers = D.range(9)
        return numbers, iter(numbers), iter(numbers).get_next_as_optional(), items

    @tf.function
    def firsts(numbers, iterator, optional, items):
        return (
            numbers.reduce(np.int64(0), tf.add),
            next(iterator),
            optional.get_value(),
            items.stack(),
        )

    return firsts.get_concrete_function(*arguments()), arguments()


def with_a_held_list():
    items = tf.TensorArray(tf.float32, 200, clear_after_read=False).write(0, 1.0).write(150, 2.0)
    return tf.ConcreteFunction(lambda i: items.read(i), tf.int32), [150]


# Each gives a function and its arguments.
FUNCTIONS = [training_step, of_composites, with_a_held_list]
