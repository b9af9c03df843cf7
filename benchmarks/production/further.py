"""Other kinds, written after the ten had been tuned for, to see what carries over."""

import io

import numpy as np
from PIL import Image
from workloads import photo_crops

from production.data import (
    FURTHER,
    MEAN_RGB,
    STDDEV_RGB,
    jpeg_bytes,
    photos,
    records,
    token_rows,
    wav_files,
    workload,
)


@workload(random=True, group=FURTHER)
def segmentation(tf, folder, how):
    def labelled(picture):
        mask = io.BytesIO()
        classes = np.asarray(picture.convert("L").resize((12, 9)).resize(picture.size)) // 16
        Image.fromarray(classes).save(mask, "PNG")
        return {"image": jpeg_bytes(picture), "mask": mask.getvalue()}

    schema = {name: tf.io.FixedLenFeature([], tf.string) for name in ("image", "mask")}

    def prepare(record):
        row = tf.io.parse_single_example(record, schema)
        image, mask = tf.io.decode_jpeg(row["image"], 3), tf.io.decode_png(row["mask"], 1)
        scale = tf.random.uniform([], 0.9, 1.5)
        size = tf.cast(tf.cast(tf.shape(image)[:2], tf.float32) * scale, tf.int32)
        mask = tf.cast(tf.image.resize(mask, size, "nearest"), tf.float32)
        both = tf.concat([tf.image.resize(image, size), mask], -1)
        both = tf.image.random_flip_left_right(tf.image.random_crop(both, [256, 256, 4]))
        return (both[..., :3] - MEAN_RGB) / STDDEV_RGB, tf.cast(both[..., 3], tf.int32)

    ds = records(tf, folder, how, map(labelled, photos(96, light=180))).shuffle(64, seed=0)
    return ds.map(prepare, **how).batch(8)


@workload(random=True, group=FURTHER)
def mixing(tf, folder, how):
    """Mixup and CutMix, which work on whole batches."""
    side, size = 64, 64

    def prepare(image, label):
        image = tf.image.resize_with_crop_or_pad(image, side + 8, side + 8)
        image = tf.image.random_flip_left_right(tf.image.random_crop(image, [side, side, 3]))
        return tf.image.convert_image_dtype(image, tf.float32), tf.one_hot(label, 100)

    def mix(images, labels):
        share = tf.random.uniform([size])
        partners = tf.random.shuffle(tf.range(size))
        others = tf.gather(images, partners)
        if tf.random.uniform([]) < 0.5:
            weights = share[:, None, None, None]
            images = weights * images + (1 - weights) * others
        else:
            is_near = tf.range(side, dtype=tf.float32) < side * tf.sqrt(share)[:, None]
            images = tf.where(is_near[:, :, None, None] & is_near[:, None, :, None], images, others)
        return images, share[:, None] * labels + (1 - share[:, None]) * tf.gather(labels, partners)

    ds = tf.data.Dataset.from_tensor_slices((photo_crops(3072, side), np.arange(3072) % 100))
    ds = ds.shuffle(1024, seed=0).map(prepare, **how).batch(size, drop_remainder=True)
    return ds.map(mix, **how)


@workload(random=True, group=FURTHER)
def masked_words(tf, folder, how):
    length, most, first, last, hidden = 128, 20, 101, 102, 103
    schema = {"text": tf.io.VarLenFeature(tf.int64)}

    def padded(x, size):
        return tf.pad(x, [[0, size - tf.size(x)]])

    def prepare(record):
        words = tf.sparse.to_dense(tf.io.parse_single_example(record, schema)["text"])
        words = tf.concat([[first], tf.cast(words[: length - 2], tf.int32), [last]], 0)
        count = tf.clip_by_value(tf.size(words) * 15 // 100, 1, most)
        places = tf.sort(tf.random.shuffle(tf.range(1, tf.size(words) - 1))[:count])
        labels, luck = tf.gather(words, places), tf.random.uniform([count])
        others = tf.random.uniform([count], 1000, 30_000, tf.int32)
        shown = tf.where(luck < 0.8, hidden, tf.where(luck < 0.9, others, labels))
        return {
            "ids": padded(tf.tensor_scatter_nd_update(words, places[:, None], shown), length),
            "is_word": tf.sequence_mask(tf.size(words), length, tf.int32),
            "places": padded(places, most),
            "labels": padded(labels, most),
        }

    ds = records(tf, folder, how, token_rows(4_000, 20, 200, ["text"])).shuffle(1_000, seed=0)
    return ds.map(prepare, **how).batch(64)


@workload(random=True, group=FURTHER)
def video(tf, folder, how):
    frames = [jpeg_bytes(picture) for picture in photos(48, 144)]
    path = str(folder / "clips.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for clip in range(64):
            shots = tf.train.BytesList(value=frames[clip % 16 :][:32])
            features = tf.train.Features(feature={"frames": tf.train.Feature(bytes_list=shots)})
            writer.write(tf.train.Example(features=features).SerializeToString())
    schema = {"frames": tf.io.FixedLenSequenceFeature([], tf.string, allow_missing=True)}

    def prepare(record):
        encoded = tf.io.parse_single_example(record, schema)["frames"]
        start = tf.random.uniform([], 0, tf.size(encoded) - 16, tf.int32)
        chosen = tf.gather(encoded, start + 2 * tf.range(8))
        clip = tf.map_fn(lambda x: tf.io.decode_jpeg(x, 3), chosen, fn_output_signature=tf.uint8)
        clip = tf.image.random_crop(tf.image.resize(clip, [128, 128]), [8, 112, 112, 3])
        if tf.random.uniform([]) < 0.5:
            clip = tf.reverse(clip, [2])
        return clip / 255.0

    return tf.data.TFRecordDataset(path).shuffle(32, seed=0).map(prepare, **how).batch(8)


@workload(random=True, group=FURTHER)
def point_clouds(tf, folder, how):
    rng = np.random.default_rng(0)
    clouds = ({"points": rng.random((n, 3)) + 1} for n in rng.integers(1_500, 4_000, 400))
    schema = {"points": tf.io.FixedLenSequenceFeature([3], tf.float32, allow_missing=True)}

    def prepare(record):
        points = tf.io.parse_single_example(record, schema)["points"]
        points -= tf.reduce_mean(points, 0)
        points /= tf.reduce_max(tf.norm(points, axis=1))
        points = tf.gather(points, tf.random.shuffle(tf.range(tf.shape(points)[0]))[:1024])
        angle = tf.random.uniform([], 0, 2 * np.pi)
        cos, sin = tf.cos(angle), tf.sin(angle)
        points = points @ tf.stack([[cos, 0.0, sin], [0.0, 1.0, 0.0], [-sin, 0.0, cos]])
        points += tf.clip_by_value(tf.random.normal(tf.shape(points), stddev=0.01), -0.05, 0.05)
        return points * tf.random.uniform([], 0.8, 1.25) + 1.0

    return records(tf, folder, how, clouds).shuffle(128, seed=0).map(prepare, **how).batch(32)


@workload(random=True, group=FURTHER)
def sessions(tf, folder, how):
    """Each step of a history becomes an example, with negatives drawn inside the flat_map."""
    rng = np.random.default_rng(0)
    items = [f"item-{n}" for n in range(20_000)]
    lines = (" ".join(rng.choice(items[:2_000], n)) for n in rng.integers(3, 12, 1_500))
    (folder / "sessions.txt").write_text("\n".join(lines) + "\n")
    table = tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(items, np.arange(1, len(items) + 1)), 0
    )

    def steps(ids):
        def example(end):
            history = ids[tf.maximum(end - 8, 0) : end]
            negatives = tf.random.uniform([16], 1, len(items), tf.int64)
            return {"history": history, "target": ids[end], "negatives": negatives}

        return tf.data.Dataset.range(1, tf.size(ids, tf.int64)).map(example)

    ds = tf.data.TextLineDataset(str(folder / "sessions.txt"))
    ds = ds.map(lambda line: table.lookup(tf.strings.split(line)), **how)
    return ds.flat_map(steps).shuffle(2_000, seed=0).padded_batch(128)


@workload(random=True, group=FURTHER)
def masked_patches(tf, folder, how):
    def prepare(image):
        window = [1, 16, 16, 1]
        image = tf.cast(image, tf.float32)[None] / 255.0
        patches = tf.image.extract_patches(image, window, window, [1] * 4, "VALID")
        patches = tf.reshape(patches, [196, 768])
        shown = tf.argsort(tf.random.uniform([196]))[:49]
        mean, variance = tf.nn.moments(patches, [1], keepdims=True)
        return tf.gather(patches, shown), (patches - mean) * tf.math.rsqrt(variance + 1e-6)

    images = np.stack(list(photos(192, 224)))
    return tf.data.Dataset.from_tensor_slices(images).map(prepare, **how).batch(32)


@workload(random=True, group=FURTHER)
def keywords(tf, folder, how):
    def prepare(path):
        sound = tf.audio.decode_wav(tf.io.read_file(path), 1, 16_000)[0][:, 0]
        sound = tf.roll(sound, tf.random.uniform([], -1_600, 1_600, tf.int32), 0)
        sound += tf.random.normal([16_000], 0.0, 0.01)
        to_mel = tf.signal.linear_to_mel_weight_matrix(40, 129, 16_000)
        mel = tf.tensordot(tf.abs(tf.signal.stft(sound, 255, 128)), to_mel, 1)
        return tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel + 1e-6))[:, :13]

    paths = wav_files(folder, range(15_000, 15_300))
    return tf.data.Dataset.from_tensor_slices(paths).map(prepare, **how).batch(32)


@workload(random=True, group=FURTHER)
def volumes(tf, folder, how):
    rng = np.random.default_rng(0)
    scans = ({"scan": rng.integers(0, 1_000, 64**3, np.int16).tobytes()} for _ in range(100))

    def prepare(record):
        row = tf.io.parse_single_example(record, {"scan": tf.io.FixedLenFeature([], tf.string)})
        scan = tf.reshape(tf.io.decode_raw(row["scan"], tf.int16), [64] * 3)
        scan = tf.cast(tf.image.random_crop(scan, [48] * 3), tf.float32)
        scan = tf.clip_by_value(scan, 100.0, 500.0) / 500.0
        if tf.random.uniform([]) < 0.5:
            scan = tf.transpose(scan, [1, 0, 2])
        return scan + tf.random.normal([48] * 3, 0.0, 0.1)

    return records(tf, folder, how, scans).shuffle(16, seed=0).map(prepare, **how).batch(4)
