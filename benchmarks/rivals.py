"""Other ways to do some workloads: tf.data batched first, Grain, and PyTorch's DataLoader.

Each takes the folder that its workload filled, and returns one function for each setting.
"""

import random

import numpy as np
import simplejpeg
from production.data import MEAN_RGB, STDDEV_RGB, jpeg_bytes, photos
from workloads import digits_28x28


def _both(tf, batches, function):
    tuned = batches.map(function, num_parallel_calls=tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)
    return [batches.map(function).as_numpy_iterator, tuned.as_numpy_iterator]


def batched_digits(folder):
    import tensorflow as tf

    def prepare(images, labels):
        images = (tf.cast(images, tf.float32) / 255.0 - 0.13) / 0.31
        return tf.reshape(images, [-1, 784]), tf.one_hot(labels, 10)

    rows = tf.data.Dataset.from_tensor_slices(digits_28x28(60_000))
    return _both(tf, rows.shuffle(10_000, seed=0).batch(128), prepare)


def batched_tfrecord(folder):
    import tensorflow as tf

    schema = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }

    def parse(records):
        rows = tf.io.parse_example(records, schema)
        images = tf.reshape(tf.io.decode_raw(rows["image"], tf.uint8), [-1, 28, 28])
        return tf.cast(images, tf.float32) / 255.0, rows["label"]

    return _both(tf, tf.data.TFRecordDataset(str(folder / "digits.tfrecord")).batch(128), parse)


def batched_csv(folder):
    import tensorflow as tf

    def parse(lines):
        fields = tf.io.decode_csv(lines, [0.0] * 13)
        return tf.stack(fields[1:], axis=1), fields[0]

    return _both(tf, tf.data.TextLineDataset(str(folder / "wine.csv")).skip(1).batch(256), parse)


class Digits:
    batch_size = 128

    def __init__(self, folder):
        self.images, self.labels = digits_28x28(60_000)
        self.one_hot = np.eye(10, dtype=np.float32)

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        image = (self.images[index].astype(np.float32) / 255 - 0.13) / 0.31
        return image.reshape(-1), self.one_hot[self.labels[index]]


class Photos:
    batch_size = 32

    def __init__(self, folder):
        self.paths = sorted(folder.glob("*.jpg"))

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, index):
        import cv2

        image = simplejpeg.decode_jpeg(self.paths[index].read_bytes(), fastdct=True)
        return cv2.resize(image.astype(np.float32), (224, 224)) / 255


class RandomCrops:
    """imagenet_train's photos, held in memory: it has no records to read or parse."""

    batch_size = 32

    def __init__(self, folder):
        self.files = [jpeg_bytes(picture) for picture in photos(192, light=180)]
        self.mean, self.deviation = (
            np.tile(np.float32(x), (224, 1)) for x in (MEAN_RGB, STDDEV_RGB)
        )

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        import cv2

        cv2.setNumThreads(0)
        image = simplejpeg.decode_jpeg(self.files[index], fastdct=True)
        height, width, _ = image.shape
        ratio, side = random.uniform(3 / 4, 4 / 3), random.uniform(0.32, 1) * min(height, width)
        down, across = min(int(side / ratio**0.5), height), min(int(side * ratio**0.5), width)
        top, left = random.randint(0, height - down), random.randint(0, width - across)
        crop = image[top : top + down, left : left + across]
        image = cv2.resize(crop, (224, 224), interpolation=cv2.INTER_CUBIC)
        image = cv2.flip(image, 1) if random.random() < 0.5 else image
        return (image - self.mean) / self.deviation, index


def with_grain(examples):
    import grain

    batches = grain.MapDataset.source(examples).shuffle(seed=0).batch(examples.batch_size)
    options = (grain.ReadOptions(threads, 2 * threads) for threads in (0, 2))
    return [batches.to_iter_dataset(each).__iter__ for each in options]


def with_torch(examples):
    from torch.utils.data import DataLoader

    loaders = (
        DataLoader(
            examples,
            examples.batch_size,
            shuffle=True,
            num_workers=count,
            persistent_workers=count > 0,
        )
        for count in (0, 2)
    )
    return [loader.__iter__ for loader in loaders]


RIVALS = {
    "imagenet_train": {"DataLoader with OpenCV": lambda folder: with_torch(RandomCrops(folder))},
    "digits": {
        "tf.data batched first": batched_digits,
        "Grain": lambda folder: with_grain(Digits(folder)),
        "DataLoader": lambda folder: with_torch(Digits(folder)),
    },
    "tfrecord": {"tf.data batched first": batched_tfrecord},
    "csv": {"tf.data batched first": batched_csv},
    "jpeg": {
        "Grain": lambda folder: with_grain(Photos(folder)),
        "DataLoader": lambda folder: with_torch(Photos(folder)),
    },
}
