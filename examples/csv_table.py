"""Predict one column of a CSV table from the others, by least squares on streamed batches.

    python examples/csv_table.py [FILE TARGET_COLUMN]

With no file, it writes scikit-learn's diabetes table as one. Columns of numbers are used as they
are, and columns of strings are one-hot encoded.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np

import minitf as tf

MOST_CATEGORIES = 20


def write_sample_table(path):
    from sklearn.datasets import load_diabetes

    data = load_diabetes(scaled=False)
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*data.feature_names, "progression"])
        for (age, sex, *measures), target in zip(data.data, data.target, strict=True):
            writer.writerow([int(age), f"group {sex:.0f}", *measures, target])


def categories_of(batches, name):
    values = batches.map(lambda columns, _: columns[name]).unbatch()
    return tf.stack(list(values.unique().take(MOST_CATEGORIES)))


def main(path, target):
    batches = tf.data.experimental.make_csv_dataset(
        path, 256, label_name=target, num_epochs=1, shuffle=False, num_rows_for_inference=None
    )
    specs, target_spec = batches.element_spec
    print(", ".join(f"{name}: {spec.dtype.name}" for name, spec in specs.items()))
    if target_spec.dtype == tf.string:
        sys.exit(f"The column {target} must hold only numbers.")
    strings = [name for name, spec in specs.items() if spec.dtype == tf.string]
    categories = {name: categories_of(batches, name) for name in strings}

    def encode(columns, y):
        parts = [tf.ones_like(y)[:, None]]
        for name, column in columns.items():
            parts.append(
                column[:, None] == categories[name] if name in strings else column[:, None]
            )
        x = tf.concat([tf.cast(part, tf.float64) for part in parts], axis=1)
        return x, tf.cast(y, tf.float64)

    rows = batches.map(encode).unbatch().enumerate()

    def part(is_held_out):
        kept = rows.filter(lambda index, _: (index % 5 == 0) == is_held_out)
        return kept.map(lambda _, row: row).batch(256).as_numpy_iterator()

    # The normal equations are sums over rows, so the table never has to fit in memory.
    gram = moments = 0
    for x, y in part(is_held_out=False):
        gram, moments = gram + x.T @ x, moments + x.T @ y
    weights = np.linalg.lstsq(gram, moments)[0]
    mean = moments[0] / gram[0, 0]

    errors = sum(
        np.array([np.sum((x @ weights - y) ** 2), np.sum((mean - y) ** 2)])
        for x, y in part(is_held_out=True)
    )
    explained = 1 - errors[0] / errors[1]
    print(f"On every fifth row, held out, the model explains {explained:.0%} of the variance.")
    return explained


if __name__ == "__main__":
    if len(sys.argv) == 3:
        main(*sys.argv[1:])
    elif len(sys.argv) == 1:
        with tempfile.TemporaryDirectory() as folder:
            write_sample_table(Path(folder, "diabetes.csv"))
            main(Path(folder, "diabetes.csv"), "progression")
    else:
        sys.exit(__doc__)
