"""Keras's loaders make datasets, and its models read them."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image


def files(folder, suffix):
    for index in range(4):
        (folder / "ab"[index % 2]).mkdir(exist_ok=True)
        yield index, folder / "ab"[index % 2] / f"{index}.{suffix}"


@pytest.mark.parametrize(
    "options", [{}, {"crop_to_aspect_ratio": True}, {"pad_to_aspect_ratio": True}], ids=str
)
def test_an_image_folder(tmp_path, pixels, options):
    for index, path in files(tmp_path, "png"):
        Image.fromarray(pixels[index]).save(path)
    load = keras.utils.image_dataset_from_directory
    ((images, labels),) = load(tmp_path, image_size=(8, 8), shuffle=False, **options)
    assert (images.numpy() == pixels[[0, 2, 1, 3]]).all()
    assert labels.numpy().tolist() == [0, 0, 1, 1]
    split = {"validation_split": 0.25, "subset": "both", "seed": 1, "label_mode": "categorical"}
    parts = load(tmp_path, image_size=(4, 6), **split, **options)
    assert [[x.shape for x in next(iter(ds))] for ds in parts] == [
        [(3, 4, 6, 3), (3, 2)],
        [(1, 4, 6, 3), (1, 2)],
    ]
    assert parts[0].class_names == ["a", "b"]


def test_a_text_folder(tmp_path):
    for index, path in files(tmp_path, "txt"):
        path.write_text(f"{index} and more")
    ds = keras.utils.text_dataset_from_directory(tmp_path, max_length=3, label_mode="binary")
    ((texts, labels),) = ds.as_numpy_iterator()
    assert dict(zip(texts, labels[:, 0])) == {b"0 a": 0, b"1 a": 1, b"2 a": 0, b"3 a": 1}


def test_an_audio_folder(tmp_path):
    for index, path in files(tmp_path, "wav"):
        tf.io.write_file(str(path), tf.audio.encode_wav(tf.fill([index + 1, 1], 0.5), 8000))
    ((sounds, _),) = keras.utils.audio_dataset_from_directory(tmp_path, shuffle=False)
    assert sounds.numpy().sum((1, 2)).tolist() == [0.5, 1.5, 1, 2]
    ((sounds, _),) = keras.utils.audio_dataset_from_directory(tmp_path, shuffle=False, ragged=True)
    assert sounds.row_lengths().numpy().tolist() == [1, 3, 2, 4]


def test_a_time_series():
    ds = tf.keras.utils.timeseries_dataset_from_array(np.arange(5), np.arange(3, 6), 3)
    assert next(ds.as_numpy_iterator())[0].tolist() == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]


def test_a_dataset_is_split():
    parts = keras.utils.split_dataset(tf.data.Dataset.range(4), left_size=0.75)
    assert [[int(x) for x in part] for part in parts] == [[0, 1, 2], [3]]


def test_a_model_learns_from_a_dataset_and_is_saved(tmp_path):
    x = np.random.default_rng(0).normal(size=(64, 2)).astype(np.float32)
    ds = tf.data.Dataset.from_tensor_slices((x, (x[:, 0] > x[:, 1]).astype(np.int32))).batch(10)
    keras.utils.set_random_seed(0)
    normalize = keras.layers.Normalization()
    normalize.adapt(ds.map(lambda x, y: x))
    np.testing.assert_allclose(np.ravel(normalize.mean), x.mean(0), rtol=1e-4)
    model = keras.Sequential([normalize, keras.layers.Dense(8, "relu"), keras.layers.Dense(2)])
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.05), loss, metrics=["accuracy"])
    weights = {0: 1.0, 1: 1.5}
    run = model.fit(
        ds, epochs=5, validation_data=ds, class_weight=weights, shuffle=False, verbose=0
    )
    assert int(model.optimizer.iterations) == 35 and run.history["val_accuracy"][-1] > 0.9
    model.save(tmp_path / "model.keras")
    again = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(again.predict(ds, verbose=0), model.predict(x, verbose=0), atol=1e-4)


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="The backend would do the work")
def test_convolutions_and_recurrent_layers_train():
    images = np.random.default_rng(0).normal(size=(8, 6, 6, 1)).astype(np.float32)
    ds = tf.data.Dataset.from_tensors((images, np.arange(8) % 2))
    keras.utils.set_random_seed(0)
    layers = keras.layers
    front = [layers.Conv2D(4, 3), layers.BatchNormalization(), layers.Reshape((4, 16))]
    back = [layers.LSTM(8), layers.Dropout(0.1), layers.Dense(2, "softmax")]
    model = keras.Sequential(front + back)
    model.compile(keras.optimizers.Adam(0.05), "sparse_categorical_crossentropy")
    losses = model.fit(ds, epochs=10, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="It takes a tf.SparseTensor.")
def test_a_model_predicts_from_a_sparse_tensor():
    inputs = keras.Input([3], sparse=True)
    model = keras.Model(inputs, keras.layers.Dense(1, kernel_initializer="ones")(inputs))
    rows = tf.sparse.from_dense([[1.0, 0, 2], [0, 0, 0], [0, 4, 0]])
    assert model.predict(rows, batch_size=2, verbose=0).tolist() == [[3], [0], [4]]
