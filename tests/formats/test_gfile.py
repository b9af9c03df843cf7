import json
import pickle

import pytest


def test_files_are_written_appended_and_read(tf, tmp_path):
    path = str(tmp_path / "note")
    with tf.io.gfile.GFile(path, "w") as file:
        file.write("é\r\n")
    with tf.io.gfile.GFile(path, "ab") as file:
        file.write(b"two")
    with tf.io.gfile.GFile(path) as file:
        assert list(file) == ["é\n", "two"]
    with tf.io.gfile.GFile(path, "rb") as file:
        file.seek(-3, 2)
        assert (file.tell(), file.read(2), file.size()) == (4, b"tw", 7)


@pytest.mark.parametrize(("library", "binary"), [(json, ""), (pickle, "b")])
def test_other_libraries_accept_a_gfile(tf, tmp_path, library, binary):
    with tf.io.gfile.GFile(tmp_path / "saved", "w" + binary) as file:
        library.dump({"a": [1]}, file)
    with tf.io.gfile.GFile(tmp_path / "saved", "r" + binary) as file:
        assert library.load(file) == {"a": [1]}


def test_folders_are_made_listed_and_removed(tf, tmp_path):
    gfile, top = tf.io.gfile, str(tmp_path / "top")
    gfile.makedirs(gfile.join(top, "inner"))
    gfile.mkdir(top)
    tf.io.write_file(f"{top}/a", "abc")
    gfile.copy(f"{top}/a", f"{top}/b")
    gfile.rename(f"{top}/a", f"{top}/inner/c")
    assert sorted(gfile.listdir(top)) == ["b", "inner"]
    assert gfile.glob([f"{top}/b*", f"{top}/*/*"]) == [f"{top}/b", f"{top}/inner/c"]
    assert list(gfile.walk(top)) == [(top, ["inner"], ["b"]), (f"{top}/inner", [], ["c"])]
    assert gfile.stat(f"{top}/b").length == 3 and gfile.isdir(top) and not gfile.isdir(f"{top}/b")
    gfile.remove(f"{top}/b")
    assert not gfile.exists(f"{top}/b")
    gfile.rmtree(top)
    assert not gfile.exists(top)


def test_failures_are_tf_errors(tf, write):
    gfile, path, other = tf.io.gfile, write(b"x"), write(b"y", "other")
    for action in [gfile.stat, gfile.remove, gfile.listdir, lambda name: gfile.GFile(name).read()]:
        with pytest.raises(tf.errors.NotFoundError, match="absent"):
            action(path + ".absent")
    with pytest.raises(tf.errors.AlreadyExistsError):
        gfile.copy(path, other)
    with pytest.raises(tf.errors.PermissionDeniedError):
        gfile.GFile(path).write("z")
    with pytest.raises(tf.errors.InvalidArgumentError, match="mode"):
        gfile.GFile(path, "x")
