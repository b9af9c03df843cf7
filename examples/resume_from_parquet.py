"""Train on a Parquet file, be killed mid-epoch, and resume to the very same weights.

With no arguments it shows that, by running itself as `resume_from_parquet.py TABLE FOLDER [STEP]`.
"""

import os
import signal
import subprocess
import sys
import tempfile

import pyarrow
from pyarrow import parquet

import minitf as tf

EPOCHS, STEPS_A_SAVE = 3, 10


def write_table(path):
    from sklearn.datasets import load_digits

    digits = load_digits()
    pixels = pyarrow.FixedSizeListArray.from_arrays(digits.data.astype("uint8").ravel(), 64)
    table = pyarrow.table({"pixels": pixels, "label": digits.target})
    parquet.write_table(table, path, row_group_size=256)


def prepare(row):
    noise = tf.random.normal([64], stddev=0.05)
    return tf.cast(row["pixels"], tf.float32) / 16 + noise, row["label"]


def train(table, folder, fatal_step=None):
    """Go on from the folder's latest checkpoint, if it has one."""
    rows = tf.data.Dataset.from_parquet(table)
    batches = iter(rows.global_shuffle().repeat(EPOCHS).map(prepare).batch(32))
    weights, step = tf.Variable(tf.zeros([64, 10])), tf.Variable(0)
    state = tf.train.Checkpoint(weights=weights, step=step, batches=batches)
    manager = tf.train.CheckpointManager(state, folder, max_to_keep=2)
    manager.restore_or_initialize()
    print(f"Starting at step {int(step)}.", flush=True)

    @tf.function
    def learn(pixels, labels):
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, pixels @ weights)
            loss = tf.reduce_mean(losses)
        weights.assign_sub(0.5 * tape.gradient(loss, weights))
        return loss

    for batch in batches:
        loss = learn(*batch)
        if step.assign_add(1) % STEPS_A_SAVE == 0:
            manager.save()
        if int(step) == fatal_step:
            print(f"Killed at step {fatal_step}.", flush=True)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    print(f"Finished at step {int(step)}, with a loss of {float(loss):.3f}.", flush=True)
    return weights.numpy()


def main():
    with tempfile.TemporaryDirectory() as folder:
        write_table(table := os.path.join(folder, "digits.parquet"))
        tf.random.set_seed(0)
        undisturbed = train(table, os.path.join(folder, "calm"))
        subprocess.run([sys.executable, __file__, table, os.path.join(folder, "unlucky"), "87"])
        tf.random.set_seed(0)
        resumed = train(table, os.path.join(folder, "unlucky"))
    print("The weights are", "the same." if (resumed == undisturbed).all() else "different.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        tf.random.set_seed(0)
        train(*sys.argv[1:3], *map(int, sys.argv[3:]))
    else:
        main()
