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
