import gzip
import os
import threading
import tracemalloc
import zlib

import pytest
from file_samples import in_chunks_of, outcomes, plain

import minitf
from minitf._src.formats.files import lines

COMPRESS = {"": bytes, "GZIP": gzip.compress, "ZLIB": zlib.compress}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"", []),
        (b"\n", [b""]),
        (b"a\n\nb", [b"a", b"", b"b"]),
        (b"a\r\nb\r\n", [b"a", b"b"]),
        (b"a\rb\n\r", [b"ab"]),
        (b"\xff\0 \n", [b"\xff\0 "]),
        (b"x^ could begin ZLIB\n", [b"x^ could begin ZLIB"]),
        pytest.param(b"HK\n" * 2000, [b"HK"] * 2000, id="inflates without end"),
        pytest.param(b"\xef\xbb\xbfa\nb\n", [b"a", b"b"], marks=pytest.mark.beyond),
        pytest.param(b"a\rb\r", [b"a", b"b"], marks=pytest.mark.beyond),
    ],
)
def test_lines_come_without_their_endings(tf, write, text, expected):
    assert outcomes(tf, tf.data.TextLineDataset(write(text))) == expected


@pytest.mark.parametrize("compression", COMPRESS)
def test_lines_cross_block_boundaries(tf, write, compression):
    expected = [b"%d" % n * (n % 90) for n in range(1500)] + [b"long" * 2**19, b"last"]
    path = write(COMPRESS[compression](b"\r\n".join(expected)))
    assert outcomes(tf, tf.data.TextLineDataset([path, path], compression)) == expected * 2


def test_gzip_members_are_read_in_turn(tf, write):
    path = write(gzip.compress(b"a\nb") + gzip.compress(b"c\n"))
    assert outcomes(tf, tf.data.TextLineDataset(path, "GZIP")) == [b"a", b"bc"]


def test_names_may_be_tensors_or_datasets(tf, write):
    paths = [write(b"a\nb\nc\n", "one"), write(b"x\n", "two")]
    names, read = tf.data.Dataset.from_tensor_slices(paths), tf.data.TextLineDataset
    for dataset in [read(tf.constant([paths])), read(names), names.flat_map(read)]:
        assert outcomes(tf, dataset) == [b"a", b"b", b"c", b"x"]
    for dataset in [read(paths, num_parallel_reads=2), names.interleave(read, cycle_length=2)]:
        assert outcomes(tf, dataset) == [b"a", b"x", b"b", b"c"]
    with pytest.raises(TypeError, match="filenames"):
        read(tf.data.Dataset.range(2))


def test_names_may_be_paths(tmp_path):
    minitf.io.write_file(tmp_path / "new" / "é.txt", "one\n")
    for names in [tmp_path / "new/é.txt", [tmp_path / "new/é.txt"], tmp_path.rglob("*.txt")]:
        assert outcomes(minitf, minitf.data.TextLineDataset(names)) == [b"one"]


def test_readers_can_be_built_inside_a_function(tf, write):
    @tf.function
    def count(pattern):
        dataset = tf.data.TextLineDataset(tf.data.Dataset.list_files(pattern))
        return dataset.reduce(0, lambda total, _: total + 1)

    write(b"a\nb\n", "one.txt")
    assert int(count(tf.constant(write(b"c\n", "two.txt").replace("two", "*")))) == 3


def test_a_missing_file_raises_only_when_it_is_reached(tf, write):
    present = write(b"one\ntwo\n")
    dataset = tf.data.TextLineDataset([present, present + ".absent"]).map(lambda s: s + b".")
    assert outcomes(tf, dataset.take(2)) == [b"one.", b"two."]
    with pytest.raises(tf.errors.NotFoundError, match=r"data\.absent"):
        list(dataset)


def test_a_missing_file_is_never_skipped_and_the_next_is_read(write):
    path = write(b"a\nb\n")
    dataset = minitf.data.TextLineDataset([path, "absent", path])
    missing = minitf.errors.NotFoundError
    assert outcomes(minitf, dataset) == [b"a", b"b", missing, b"a", b"b"]
    assert missing in outcomes(minitf, dataset.skip(4))


@pytest.mark.parametrize(
    ("data", "compression", "advice"),
    [
        (gzip.compress(b"a\n"), "", 'Set compression_type="GZIP"'),
        (zlib.compress(b"a\n"), "", 'Set compression_type="ZLIB"'),
        (gzip.compress(b"a\n"), "ZLIB", 'Set compression_type="GZIP"'),
        (b"plain text\n", "GZIP", "Leave out `compression_type`"),
        ("a\n".encode("utf-16"), "", "Save it as UTF-8"),
        (b"PK\x03\x04 and so on", "", "export it as CSV"),
    ],
    ids=range(6),
)
def test_a_file_of_another_kind_is_refused_with_the_remedy(write, data, compression, advice):
    (message,) = outcomes(minitf, minitf.data.TextLineDataset(write(data), compression), str)
    assert advice in message


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="compression_type"):
        minitf.data.TextLineDataset("any", "gzip")
    with pytest.raises(minitf.errors.UnimplementedError, match="no driver"):
        minitf.io.read_file("nosuchscheme://bucket/file")


def test_a_line_over_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(lines, "MOST_LINE_BYTES", 2**21)
    path = write(b"short\n" + b"x" * 2**22)
    first, error = outcomes(minitf, minitf.data.TextLineDataset(path), repr)
    assert first == b"short"
    assert "DataLossError" in error and "offset 6" in error and "limit" in error


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_memory_does_not_grow_with_the_file(write, compression):
    path = write(COMPRESS[compression]((b"x" * 999 + b"\n") * 40_000))
    batches = minitf.data.TextLineDataset(path, compression).batch(100)
    tracemalloc.start()
    try:
        assert sum(1 for _ in batches) == 400
        assert tracemalloc.get_traced_memory()[1] < 12e6
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"a\nb\n"], daemon=True).start()
    assert outcomes(minitf, minitf.data.TextLineDataset(pipe)) == [b"a", b"b"]


def test_interleaved_files_are_the_same_at_any_chunk_size(write):
    paths = [write(b"%d\n" % n * (n * 40), f"part{n}") for n in range(4)]
    dataset = minitf.data.Dataset.from_tensor_slices([*paths, "absent", paths[1]]).interleave(
        lambda path: minitf.data.TextLineDataset(path).skip(1), cycle_length=3, block_length=2
    )
    expected = outcomes(minitf, dataset)
    assert len(expected) == 39 + 79 + 119 + 1 + 39
    for size in (1, 7):
        assert outcomes(minitf, in_chunks_of(minitf, size, dataset)) == expected


def test_list_files_sorts_or_shuffles_the_matches(tf, write, tmp_path):
    paths = [write(b"", f"{letter}.txt").encode() for letter in ".abcdefghijk"]
    pattern = str(tmp_path / "*.txt")
    assert outcomes(tf, tf.data.Dataset.list_files(pattern, shuffle=False)) == paths
    shuffled = tf.data.Dataset.list_files(pattern, seed=1)
    first, second = outcomes(tf, shuffled), outcomes(tf, shuffled)
    assert sorted(first) == paths and first != second and len(shuffled) == 12
    with pytest.raises(tf.errors.InvalidArgumentError, match="No files matched"):
        tf.data.Dataset.list_files(pattern + "x")


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("?1", "a1 b1"), ("[^a]1", "b1"), ("[a-b]?", "a1 a2 b1"), ("*/*", "c/d"), ("z*", "")],
)
def test_patterns(tf, tmp_path, pattern, names):
    for name in ["a1", "a2", "b1", "c/d"]:
        tf.io.write_file(str(tmp_path / name), "")
    expected = [str(tmp_path / name).encode() for name in names.split()]
    assert plain(tf.io.matching_files(str(tmp_path / pattern))) == expected


def test_whole_files_are_read_and_written_in_a_map(tf, tmp_path):
    names = tf.data.Dataset.from_tensor_slices([str(tmp_path / name) for name in "abc"])

    def save(name):
        tf.io.write_file(name, name + b"\0")
        return name

    saved = outcomes(tf, names.map(save))
    (tmp_path / "b").unlink()
    expected = [saved[0] + b"\0", tf.errors.NotFoundError, saved[2] + b"\0"]
    assert outcomes(tf, names.map(tf.io.read_file)) == expected


def test_cardinality_is_what_is_known_without_reading(tf, write):
    dataset = tf.data.TextLineDataset(write(b"a\nb\nc\n"))
    assert dataset.cardinality() == tf.data.UNKNOWN_CARDINALITY
    assert len(dataset.repeat().take(8)) == len(list(dataset.repeat().take(8))) == 8


def test_write_file_replaces_a_file_whole_and_keeps_its_permissions(tmp_path):
    (path := tmp_path / ("n" * 250)).write_text("old")
    path.chmod(0o600)
    with path.open() as reader:
        minitf.io.write_file(path, "new")
        assert reader.read() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [path]
