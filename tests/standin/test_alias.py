"""`import tensorflow` gives minitf when asked to, and only then."""

import subprocess
import sys
import textwrap


def run(folder, source, *command):
    (folder / "script.py").write_text(textwrap.dedent(source))
    return subprocess.run([sys.executable, *command], cwd=folder, capture_output=True, text=True)


def test_a_script_gets_minitf_its_arguments_and_its_exit_code(tmp_path):
    source = """
        import multiprocessing
        import sys

        import tensorflow as tf
        import tensorflow.compat.v1 as tf1
        from tensorflow.compat.v2.io import gfile
        from tensorflow.data import Dataset

        def where():
            return tf.Tensor.__module__.split(".")[0]

        if __name__ == "__main__":
            import minitf

            minitf.as_tensorflow()  # A second time is harmless.
            assert Dataset is minitf.data.Dataset and gfile is minitf.io.gfile
            assert tf1.to_float(1).dtype is minitf.float32
            assert tf.__version__.startswith("2.") and not hasattr(minitf, "distribute")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(pool.apply(where), *sys.argv)
            sys.exit(3)
    """
    done = run(tmp_path, source, "-m", "minitf", "script.py", "--size", "2")
    assert (done.stdout, done.returncode) == ("minitf script.py --size 2\n", 3), done.stderr


def test_a_module_is_told_what_minitf_lacks(tmp_path):
    done = run(tmp_path, "import tensorflow.lite", "-m", "minitf", "-m", "script")
    assert "minitf has no module tensorflow.lite" in done.stderr


def test_a_bad_command_line_is_explained(tmp_path):
    assert "usage:" in run(tmp_path, "", "-m", "minitf").stderr
    assert "no file 'absent.py'" in run(tmp_path, "", "-m", "minitf", "absent.py").stderr


def test_importing_minitf_takes_no_name_and_a_loaded_tensorflow_is_not_replaced(tmp_path):
    (tmp_path / "tensorflow.py").write_text("print('another')")
    source = """
        import minitf.data
        import tensorflow

        minitf.as_tensorflow()
    """
    done = run(tmp_path, source, "script.py")
    assert done.stdout == "another\n" and "TensorFlow is imported already" in done.stderr


def test_published_pipelines_find_the_private_modules_that_they_import(tmp_path):
    source = """
        import pickle

        import tensorflow as tf
        from tensorflow.python.data.ops import dataset_ops
        from tensorflow.python.data.util import nest
        from tensorflow.python.framework import dtypes, ops
        from tensorflow.python.ops import array_ops, gen_experimental_dataset_ops, math_ops

        class Pairs(dataset_ops.UnaryDataset):
            def __init__(self, source):
                self.specs = nest.map_structure(lambda x: x._batch(None), source.element_spec)
                two = ops.convert_to_tensor(2, dtypes.int64)
                variant = gen_experimental_dataset_ops.sliding_window_dataset(
                    source._variant_tensor, two, 1, 1, **self._flat_structure
                )
                super().__init__(source, variant)

            element_spec = property(lambda self: self.specs)

        class Same(dataset_ops.UnaryUnchangedStructureDataset):
            pass

        def share(context: tf.distribute.InputContext, writer: tf.summary.SummaryWriter = None):
            return tf.data.Dataset.range(context.get_per_replica_batch_size(3))

        strategy: tf.distribute.Strategy = tf.distribute.get_strategy()
        pairs = Pairs(strategy.distribute_datasets_from_function(share).map(lambda x: {"x": x}))
        print([int(math_ops.reduce_sum(e["x"])) for e in Same(pairs, pairs._variant_tensor)])
        print(array_ops.where([True, False], [[1, 2], [3, 4]], [[0, 0], [0, 0]]).numpy().tolist())
        print(pickle.loads(pickle.dumps(tf.ragged.constant([[1], []]))).to_list())
    """
    done = run(tmp_path, source, "-m", "minitf", "script.py")
    assert done.stdout == "[1, 3]\n[[1, 2], [0, 0]]\n[[1], []]\n", done.stderr
