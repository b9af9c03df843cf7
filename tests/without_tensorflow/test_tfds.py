"""tensorflow-datasets writes a folder and reads it."""

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from PIL import Image

tfds.core.utils.gcs_utils._is_gcs_disabled = True  # Nothing here may reach for the network.
features = tfds.features


def prepared(folder, kinds, examples, **info):
    class Samples(tfds.core.GeneratorBasedBuilder, skip_registration=True):
        name, VERSION = "samples", tfds.core.Version("1.0.0")

        def _info(self):
            return tfds.core.DatasetInfo(
                builder=self, features=features.FeaturesDict(kinds), **info
            )

        def _split_generators(self, manager):
            return {"train": self._generate_examples()}

        def _generate_examples(self):
            yield from enumerate(examples)

    offline = tfds.download.DownloadConfig(try_download_gcs=False, num_shards=min(3, len(examples)))
    Samples(data_dir=folder).download_and_prepare(download_config=offline)
    return tfds.builder_from_directory(folder / "samples" / "1.0.0")


@pytest.fixture
def tiles(tmp_path, pixels):
    kinds = {"image": features.Image(), "label": features.ClassLabel(num_classes=12)}
    examples = [{"image": image, "label": label} for label, image in enumerate(pixels)]
    return prepared(tmp_path, kinds, examples, supervised_keys=("image", "label"))


def labels(ds):
    return [int(example["label"]) for example in ds]


def test_batches_hold_what_was_written(tiles, pixels):
    ds = tiles.as_dataset(split="train", as_supervised=True, batch_size=5, shuffle_files=True)
    batches = list(tfds.as_numpy(ds))
    assert [len(images) for images, _ in batches] == [5, 5, 2]
    assert all((images == pixels[indices]).all() for images, indices in batches)
    whole = tfds.as_numpy(tiles.as_dataset(split="train", batch_size=-1))
    assert (whole["image"] == pixels[whole["label"]]).all()


def test_splits_share_out_the_examples(tiles):
    assert len(tiles.as_dataset(split="train[:50%]")) == 6
    parts = [labels(tiles.as_dataset(split=part)) for part in tfds.even_splits("train", 5)]
    assert sorted(label for part in parts for label in part) == list(range(12))


def test_read_options(tiles, pixels):
    def read(**options):
        return tiles.as_dataset(split="train", read_config=tfds.ReadConfig(**options))

    assert len({example["tfds_id"].numpy() for example in read(add_tfds_id=True)}) == 12
    shares = [labels(read(input_context=tf.distribute.InputContext(3, i))) for i in range(3)]
    assert sorted(label for share in shares for label in share) == list(range(12))
    raw = tiles.as_dataset(split="train", decoders={"image": tfds.decode.SkipDecoding()})
    first = next(iter(raw))
    assert (tf.io.decode_png(first["image"]).numpy() == pixels[first["label"]]).all()


def test_load_finds_a_prepared_folder(tiles, tmp_path):
    ds, info = tfds.load("samples", data_dir=tmp_path, download=False, with_info=True)
    assert sorted(labels(ds["train"])) == list(range(info.splits["train"].num_examples))


def test_every_kind_of_feature(tmp_path):
    frames = np.zeros((2, 4, 4, 3), np.uint8)
    cases = {
        "text": (features.Text(), "né", "né".encode()),
        "flag": (features.Scalar(np.bool_), True, True),
        "packed": (
            features.Tensor(shape=(None, None), dtype=np.int16, encoding="zlib"),
            [[1, 2]],
            [[1, 2]],
        ),
        "box": (features.BBoxFeature(), features.BBox(0.0, 0.25, 0.5, 1.0), [0, 0.25, 0.5, 1]),
        "words": (features.Sequence(features.Text()), ["a", "b"], [b"a", b"b"]),
        "rows": (
            features.Sequence(features.Sequence(np.int32)),
            [[1], [], [2, 3]],
            [[1], [], [2, 3]],
        ),
        "sound": (features.Audio(sample_rate=8000), np.array([1, -2]), [1, -2]),
        "jpeg": (features.Image(encoding_format="jpeg"), frames[0], frames[0].tolist()),
        "depth": (
            features.Image(dtype=np.uint16),
            np.full((1, 1, 3), 999, np.uint16),
            [[[999] * 3]],
        ),
        "video": (features.Video((None, 4, 4, 3)), list(frames), frames.tolist()),
        "steps": (features.Dataset({"reward": np.float32}), [{"reward": 1}, {"reward": 2}], [1, 2]),
    }
    kinds, example, expected = ({key: case[i] for key, case in cases.items()} for i in range(3))
    (found,) = prepared(tmp_path, kinds, [example]).as_dataset(split="train")
    assert [float(step["reward"]) for step in found.pop("steps")] == expected.pop("steps")
    assert found.pop("rows").to_list() == expected.pop("rows")
    assert {key: np.array(x.numpy(), object).tolist() for key, x in found.items()} == expected


def test_an_image_folder(tmp_path, pixels):
    for index in range(4):
        (folder := tmp_path / "train" / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[index]).save(folder / f"{index}.png")
    ds = tfds.ImageFolder(str(tmp_path)).as_dataset(split="train", as_supervised=True)
    assert (
        sum(int(image.sum()) for image, label in tfds.as_numpy(ds) if label) == pixels[1:4:2].sum()
    )
