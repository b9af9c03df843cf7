"""Classification, self-supervised learning and detection."""

import functools

import numpy as np

from production.data import (
    MEAN_RGB,
    STDDEV_RGB,
    jpeg_bytes,
    labelled_jpegs,
    photos,
    records,
    workload,
)


@workload(random=True)
def imagenet_train(tf, folder, how):
    def prepare(encoded, label):
        begin, size, _ = tf.image.sample_distorted_bounding_box(
            tf.io.extract_jpeg_shape(encoded),
            tf.zeros([1, 0, 4]),
            min_object_covered=0.1,
            aspect_ratio_range=(3 / 4, 4 / 3),
            area_range=(0.08, 1.0),
            max_attempts=10,
            use_image_if_no_bounding_boxes=True,
        )
        window = tf.stack([begin[0], begin[1], size[0], size[1]])
        image = tf.io.decode_and_crop_jpeg(encoded, window, channels=3)
        image = tf.image.resize(image, [224, 224], method=tf.image.ResizeMethod.BICUBIC)
        image = tf.image.random_flip_left_right(tf.reshape(image, [224, 224, 3]))
        return {"image": (image - MEAN_RGB) / STDDEV_RGB, "label": label}

    ds = labelled_jpegs(tf, folder, how, 192).shuffle(128, seed=0)
    return ds.map(prepare, **how).batch(32, drop_remainder=True)


@workload()
def imagenet_eval(tf, folder, how):
    def prepare(encoded, label):
        image = tf.io.decode_jpeg(encoded, channels=3)
        sides = tf.cast(tf.shape(image)[:2], tf.float32)
        sides = tf.cast(tf.round(sides * 256.0 / tf.reduce_min(sides)), tf.int32)
        image = tf.image.resize(image, sides)
        top, left = (sides[0] - 224) // 2, (sides[1] - 224) // 2
        image = tf.image.crop_to_bounding_box(image, top, left, 224, 224)
        return {"image": (image - MEAN_RGB) / STDDEV_RGB, "label": tf.one_hot(label, 1000)}

    return labelled_jpegs(tf, folder, how, 160).map(prepare, **how).batch(32)


@workload(random=True)
def randaugment(tf, folder, how):
    def to_bytes(image):
        return tf.cast(tf.clip_by_value(image, 0, 255), tf.uint8)

    def either_sign(amount):
        return tf.cond(tf.random.uniform([]) < 0.5, lambda: amount, lambda: -amount)

    def enhance(dull, image, level):
        dull, image = tf.cast(dull, tf.float32), tf.cast(image, tf.float32)
        return to_bytes(dull + (1.0 + either_sign(0.9 * level)) * (image - dull))

    def by_channel(adjust, image):
        return tf.stack([adjust(image[:, :, c]) for c in range(3)], axis=-1)

    def warp(image, matrix):
        return tf.raw_ops.ImageProjectiveTransformV3(
            images=image[None],
            transforms=tf.stack([*matrix, 0.0, 0.0])[None],
            output_shape=tf.shape(image)[:2],
            fill_value=128.0,
            interpolation="NEAREST",
        )[0]

    def autocontrast(image, level):
        def stretch(plane):
            values = tf.cast(plane, tf.float32)
            low, high = tf.reduce_min(values), tf.reduce_max(values)
            return tf.cond(
                high > low, lambda: to_bytes((values - low) * (255.0 / (high - low))), lambda: plane
            )

        return by_channel(stretch, image)

    def equalize(image, level):
        def flatten(plane):
            values = tf.cast(plane, tf.int32)
            counts = tf.histogram_fixed_width(values, [0, 255], nbins=256)
            step = tf.reduce_sum(tf.boolean_mask(counts, counts > 0)[:-1]) // 255

            def remap():
                table = (tf.cumsum(counts, exclusive=True) + step // 2) // step
                return to_bytes(tf.gather(table, values))

            return tf.cond(step > 0, remap, lambda: plane)

        return by_channel(flatten, image)

    def posterize(image, level):
        lost = tf.cast(4.0 * level, tf.uint8)
        return tf.bitwise.left_shift(tf.bitwise.right_shift(image, lost), lost)

    def solarize(image, level):
        return tf.where(image < tf.cast(255.0 - 60.0 * level, tf.uint8), image, 255 - image)

    def colour(image, level):
        return enhance(tf.image.grayscale_to_rgb(tf.image.rgb_to_grayscale(image)), image, level)

    def sharpness(image, level):
        weights = tf.constant([[1.0, 1.0, 1.0], [1.0, 5.0, 1.0], [1.0, 1.0, 1.0]]) / 13.0
        kernel = tf.tile(weights[:, :, None, None], [1, 1, 3, 1])
        padded = tf.pad(tf.cast(image, tf.float32), [[1, 1], [1, 1], [0, 0]], "SYMMETRIC")
        smooth = tf.nn.depthwise_conv2d(padded[None], kernel, [1, 1, 1, 1], "VALID")
        return enhance(smooth[0], image, level)

    def rotate(image, level):
        angle = either_sign(level * np.pi / 6)
        cos, sin = tf.cos(angle), tf.sin(angle)
        y, x = tf.unstack(tf.cast(tf.shape(image)[:2] - 1, tf.float32) / 2.0)
        return warp(image, [cos, -sin, x - cos * x + sin * y, sin, cos, y - sin * x - cos * y])

    def shear(image, level):
        return warp(image, [1.0, either_sign(0.3 * level), 0.0, 0.0, 1.0, 0.0])

    def cutout(image, level):
        def band(length):
            centre = tf.random.uniform([], 0, length, tf.int32)
            return tf.abs(tf.range(length) - centre) < tf.cast(40.0 * level, tf.int32)

        hole = band(tf.shape(image)[0])[:, None, None] & band(tf.shape(image)[1])[None, :, None]
        return tf.where(hole, tf.constant(128, tf.uint8), image)

    ops = [autocontrast, equalize, posterize, solarize, colour, sharpness, rotate, shear, cutout]

    def augment(image):
        for _ in range(2):
            level = tf.random.uniform([], 0.5, 1.0)
            choice = tf.random.uniform([], 0, len(ops), tf.int32)
            image = tf.switch_case(choice, [functools.partial(op, image, level) for op in ops])
        return tf.image.convert_image_dtype(tf.ensure_shape(image, [160, 160, 3]), tf.float32)

    ds = tf.data.Dataset.from_tensor_slices(np.stack(list(photos(192, 160))))
    return ds.shuffle(128, seed=0).map(augment, **how).batch(32)


@workload(random=True)
def contrastive(tf, folder, how):
    def sometimes(chance, change, image):
        return tf.cond(tf.random.uniform([]) < chance, lambda: change(image), lambda: image)

    def crop(image):
        whole = tf.constant([[[0.0, 0.0, 1.0, 1.0]]])
        begin, size, _ = tf.image.sample_distorted_bounding_box(
            tf.shape(image), whole, area_range=(0.2, 1.0)
        )
        patch = tf.ensure_shape(tf.slice(image, begin, size), [None, None, 3])
        return tf.image.resize(patch, [96, 96], method="bicubic")

    def jitter(image):
        image = tf.image.random_brightness(image, 0.05)
        image = tf.image.random_contrast(image, 0.6, 1.4)
        image = tf.image.random_saturation(image, 0.6, 1.4)
        return tf.clip_by_value(tf.image.random_hue(image, 0.1), 0.0, 1.0)

    def grey(image):
        return tf.tile(tf.image.rgb_to_grayscale(image), [1, 1, 3])

    def blur(image):
        sigma = tf.random.uniform([], 0.1, 2.0)
        bell = tf.exp(-0.5 * tf.square(tf.range(-4.0, 5.0) / sigma))
        bell /= tf.reduce_sum(bell)
        image = image[None]
        for shape in ([9, 1, 1, 1], [1, 9, 1, 1]):
            kernel = tf.tile(tf.reshape(bell, shape), [1, 1, 3, 1])
            image = tf.nn.depthwise_conv2d(image, kernel, [1, 1, 1, 1], "SAME")
        return image[0]

    def view(image):
        image = tf.image.random_flip_left_right(crop(image))
        image = sometimes(0.2, grey, sometimes(0.8, jitter, image))
        return tf.clip_by_value(sometimes(0.5, blur, image), 0.0, 1.0)

    def two_views(image):
        image = tf.image.convert_image_dtype(image, tf.float32)
        return view(image), view(image)

    ds = tf.data.Dataset.from_tensor_slices(np.stack(list(photos(192, 128))))
    return ds.shuffle(128, seed=0).map(two_views, **how).batch(64)


@workload(random=True)
def detection(tf, folder, how):
    side, edges = 384, ["ymin", "xmin", "ymax", "xmax"]
    rng = np.random.default_rng(0)

    def annotate(picture):
        count = rng.integers(0, 15)
        near = rng.uniform(0.0, 0.6, (2, count))
        boxes = dict(zip(edges, [*near, *(near + rng.uniform(0.05, 0.4, (2, count)))], strict=True))
        return {"image": jpeg_bytes(picture), "class": rng.integers(1, 91, count), **boxes}

    schema = {edge: tf.io.VarLenFeature(tf.float32) for edge in edges}
    schema["class"] = tf.io.VarLenFeature(tf.int64)
    schema["image"] = tf.io.FixedLenFeature([], tf.string)

    def parse(record):
        row = tf.io.parse_single_example(record, schema)
        image = tf.io.decode_image(row["image"], channels=3, expand_animations=False)
        boxes = tf.stack([tf.sparse.to_dense(row[edge]) for edge in edges], axis=-1)
        return image, boxes, tf.sparse.to_dense(row["class"])

    def augment(image, boxes, classes):
        if tf.random.uniform([]) < 0.5:
            image = tf.image.flip_left_right(image)
            top, left, bottom, right = tf.split(boxes, 4, axis=1)
            boxes = tf.concat([top, 1.0 - right, bottom, 1.0 - left], axis=1)
        sides = tf.cast(tf.shape(image)[:2], tf.float32)
        sides = tf.round(sides * tf.random.uniform([], 0.6, 1.4) * side / tf.reduce_max(sides))
        corner = tf.floor(tf.maximum(sides - side, 0.0) * tf.random.uniform([2]))
        y, x = tf.unstack(tf.cast(corner, tf.int32))
        image = tf.image.resize(image, tf.cast(sides, tf.int32))[y : y + side, x : x + side]
        image = tf.image.pad_to_bounding_box(image / 255.0 - 0.5, 0, 0, side, side) + 0.5
        boxes = tf.clip_by_value(boxes * tf.tile(sides, [2]) - tf.tile(corner, [2]), 0.0, side)
        seen = tf.where((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]) > 0.0)
        return image, tf.gather_nd(boxes, seen), tf.gather_nd(classes, seen)

    ds = records(tf, folder, how, map(annotate, photos(112))).shuffle(64, seed=0)
    ds = ds.map(parse, **how).filter(lambda image, boxes, classes: tf.size(classes) > 0)
    shapes, fills = ([side, side, 3], [100, 4], [100]), (0.0, -1.0, tf.constant(-1, tf.int64))
    return ds.map(augment, **how).padded_batch(8, shapes, fills)
