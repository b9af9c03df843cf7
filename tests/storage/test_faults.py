"""What files meet in a long and unlucky job: full disks, kills, forks, edits and rewrites."""

import gzip
import json
import os
import subprocess
import sys
import textwrap
import zipfile

import pytest
from helpers import values

import minitf as tf
from minitf._src.formats.files import paths

D = tf.data.Dataset
posix_only = pytest.mark.skipif(os.name != "posix", reason="It forks, or limits a file's size.")


def run(folder, program):
    command = [sys.executable, "-c", f"import minitf as tf\n{textwrap.dedent(program)}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=50)
    assert not done.stderr
    return done.stdout.split()


def edit(path, member, change, keeps_checksum=False):
    """Without its checksum, the file is like one from the first release."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members[member])
    if not keeps_checksum:
        del document["checksum"]
    change(document)
    members[member] = json.dumps(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@posix_only
def test_a_full_disk_is_the_same_error_under_every_write(tmp_path):
    program = """
        import os, resource, signal

        big = tf.random.stateless_uniform([10**5], [1, 2])
        text, rows = big.numpy().tobytes(), tf.data.Dataset.from_tensors(big)

        def write(file):
            with file:
                file.write(text)

        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))
        for action in [
            lambda: tf.train.Checkpoint(weights=tf.Variable(big)).save("run"),
            lambda: tf.save(rows, "pipeline"),
            lambda: rows.save("."),
            lambda: tf.io.write_file("text", text),
            lambda: print(*os.listdir()),
            lambda: write(tf.io.TFRecordWriter("records")),
            lambda: write(tf.io.gfile.GFile("bytes", "wb")),
        ]:
            try:
                action()
            except tf.errors.ResourceExhaustedError:
                print("full")
    """
    assert run(tmp_path, program) == ["full"] * 6


@posix_only
def test_a_killed_writer_s_draft_is_swept_and_a_live_one_s_is_not(tmp_path):
    program = """
        import os
        next(iterator := iter(tf.data.Dataset.range(10**6).cache("killed")))
        os._exit(0)
    """
    run(tmp_path, program)
    (abandoned,) = tmp_path.iterdir()
    next(live := iter(D.range(10**4).cache(tmp_path / "live")))
    tf.save(D.range(1), tmp_path / "another")
    assert not abandoned.exists()
    assert len(list(live)) == 10**4 - 1
    assert sorted(os.listdir(tmp_path)) == ["another", "live.cache.mtf"]


@posix_only
def test_a_forked_child_disturbs_none_of_its_parent_s_files(tmp_path):
    (tmp_path / "lines.txt").write_text("".join(f"{i:0999d}\n" for i in range(3000)))
    program = """
        import os, sys

        lines = tf.data.TextLineDataset("lines.txt").cache("lines")
        iterator, file = lines.as_numpy_iterator(), tf.io.gfile.GFile("lines.txt")
        writer = tf.io.TFRecordWriter("records", "GZIP")
        next(iterator), file.readline(), writer.write(b"a")
        for reads in (False, True):
            if not (child := os.fork()):
                if reads:
                    print(len(list(iterator)), len(list(file)))
                sys.exit()
            os.waitpid(child, 0)
        print(len(list(iterator)), len(list(file)))
        writer.close()
        os.remove("lines.txt")
        print(len(list(lines)), len(list(tf.data.TFRecordDataset("records", "GZIP"))))
    """
    assert run(tmp_path, program) == ["2999"] * 4 + ["3000", "1"]


@posix_only
def test_the_folder_is_synced_once_it_has_the_new_name(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, os.listdir(tmp_path)))
    )
    tf.save(D.range(1), tmp_path / "d")
    assert synced[-1] == (tmp_path.stat().st_ino, ["d"])


def test_a_pipeline_that_could_not_be_loaded_is_refused_when_saved(tmp_path):
    tf.save(ds := D.range(2), tmp_path / "d")
    for _ in range(25):
        ds = ds.concatenate(ds)
    with pytest.raises(ValueError, match="could not be loaded"):
        tf.save(ds, tmp_path / "d")
    assert values(tf.load(tmp_path / "d")) == [0, 1]


def test_an_edit_that_leaves_a_sound_pipeline_is_still_noticed(tmp_path):
    tf.save(D.range(5), tmp_path / "d")
    edit(tmp_path / "d", "main.json", lambda x: x["objects"][0]["object"][1].update(stop=0), True)
    with pytest.raises(tf.errors.DataLossError, match="checksum"):
        tf.load(tmp_path / "d")


@pytest.mark.parametrize("root", [None, [], {"dict": [[1], [2]]}, {"dict": [[1], [[2, 3]]]}])
def test_a_checkpoint_with_an_altered_root_is_named_as_damaged(tmp_path, root):
    state = tf.train.Checkpoint(step=tf.Variable(1))
    prefix = state.write(tmp_path / "state")
    edit(prefix + ".mtf", "main.json", lambda document: document.update(root=root))
    with pytest.raises(tf.errors.DataLossError, match="state.mtf"):
        state.restore(prefix)


def test_an_emptied_list_of_checkpoints_is_made_again(tmp_path):
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=tf.Variable(1)), tmp_path, 2)
    tf.save(D.range(1), tmp_path / "ckpt-0.mtf")
    saved = [manager.save(number) for number in (9, 10)]
    (tmp_path / "checkpoints.list").write_bytes(b"")
    with pytest.warns(UserWarning, match="checkpoints.list"):
        assert manager.latest_checkpoint == saved[1]
        saved.append(manager.save(11))
    assert manager.checkpoints == saved[1:]
    assert sorted(path.stem for path in tmp_path.glob("*.mtf")) == ["ckpt-0", "ckpt-10", "ckpt-11"]


def numbered(word, count=20_000):
    return "".join(f"{word} {i}\n" for i in range(count)).encode()


@pytest.mark.parametrize(("compression", "pack"), [("", bytes), ("GZIP", gzip.compress)])
def test_a_state_resumes_in_a_file_that_grew_and_not_in_a_rewritten_one(
    tmp_path, compression, pack
):
    def resumed(text):
        path.write_bytes(pack(text))
        (iterator := lines.as_numpy_iterator()).set_state(state)
        return list(iterator)

    (path := tmp_path / "lines.txt").write_bytes(pack(numbered("old")))
    lines = tf.data.TextLineDataset(path, compression)
    next(first := lines.as_numpy_iterator())
    state = first.get_state()
    assert resumed(numbered("old", 30_000)) == numbered("old", 30_000).splitlines()[1:]
    for text in (numbered("new"), numbered("longer"), numbered("old", 5)):
        with pytest.raises(tf.errors.FailedPreconditionError, match="lines.txt has changed"):
            resumed(text)


def test_a_file_that_is_rewritten_during_a_pass_gives_no_fragments(tmp_path):
    (path := tmp_path / "lines.txt").write_bytes(numbered("old", 10**5))
    next(lines := iter(tf.data.TextLineDataset(path)))
    path.write_bytes(numbered("longer", 10**5))
    with pytest.raises(tf.errors.FailedPreconditionError, match="lines.txt was rewritten"):
        list(lines)


def test_a_caret_negates_a_set_where_backslashes_part_folders(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(paths.os, "sep", "\\")
    found = tf.io.gfile.glob("[^a]")
    monkeypatch.undo()
    assert found == ["b"]
