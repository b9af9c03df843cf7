"""The whole way through minitf, on scikit-learn's handwritten digits."""

import itertools
import timeit

import numpy as np
from sklearn.datasets import load_digits

import minitf as tf


def prepare(image, label):
    """Written for one example. minitf runs it on many at once."""
    pixels = tf.cast(image, tf.float32) / 16.0
    return tf.reshape(pixels - tf.reduce_mean(pixels), [-1]), label


class Network(tf.Module):
    def __init__(self, *sizes):
        shapes = list(itertools.pairwise(sizes))
        self.weights = [tf.Variable(tf.random.normal(shape, stddev=0.2)) for shape in shapes]
        self.biases = [tf.Variable(tf.zeros(shape[1])) for shape in shapes]

    def __call__(self, x):
        for weights, bias in zip(self.weights, self.biases, strict=True):
            logits = x @ weights + bias
            x = tf.nn.relu(logits)
        return logits


def show_the_pipeline(examples):
    function = tf.ConcreteFunction(prepare, *examples.element_spec)
    print(f"The traced function, registered as {function.name!r}:\n\n{function}\n")
    batches = examples.shuffle(len(examples)).map(function).batch(32)
    print(batches.explain())
    print(f"\nCardinality: {len(batches)} batches, of {int(batches.num_examples())} examples.")

    plain = tf.data.Options()
    plain.experimental_optimization.apply_default_optimizations = False
    on, off = (
        min(timeit.repeat(lambda ds=ds: list(ds), number=1, repeat=3))
        for ds in (batches, batches.with_options(plain))
    )
    print(f"One epoch: {on * 1e3:.1f} ms with the optimizer, {off * 1e3:.1f} ms without.\n")
    return batches


def train(batches, held_out):
    model = Network(64, 64, 10)

    def measure(images, labels):
        logits = model(images)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        is_right = tf.cast(tf.argmax(logits, axis=1) == labels, tf.float32)
        return {"loss": tf.reduce_mean(losses), "accuracy": tf.reduce_mean(is_right)}

    @tf.function
    def step(images, labels):
        with tf.GradientTape() as tape:
            metrics = measure(images, labels)
        variables = model.trainable_variables
        for variable, slope in zip(
            variables, tape.gradient(metrics["loss"], variables), strict=True
        ):
            variable.assign_sub(0.5 * slope)
        return metrics

    history = tf.training.fit(
        step, batches, epochs=12, validation_data=held_out, validation_step=measure
    )
    print(f"Accuracy on held-out digits: {history['val_accuracy'][-1]:.1%}")


def main():
    tf.random.set_seed(0)
    digits = load_digits()
    rows = tf.data.Dataset.from_tensor_slices((digits.images, digits.target.astype(np.int64)))
    rows = rows.shuffle(len(rows), reshuffle_each_iteration=False)
    train(show_the_pipeline(rows.skip(360)), rows.take(360).map(prepare).batch(128))


if __name__ == "__main__":
    main()
