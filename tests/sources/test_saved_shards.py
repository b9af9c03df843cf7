"""`shard_func`, `reader_func` and `compression`."""

import pytest
from helpers import values


def share(index):
    return lambda shards: shards.shard(3, index).flat_map(lambda shard: shard)


@pytest.mark.parametrize("compression", [None, "GZIP", "SNAPPY"])
def test_each_reader_gets_the_shard_that_shard_func_chose(tf, tmp_path, compression):
    tf.data.Dataset.range(8).save(str(tmp_path), compression, shard_func=lambda x: 20 - x % 3 * 9)
    shares = [tf.data.Dataset.load(str(tmp_path), None, compression, share(i)) for i in range(3)]
    assert list(map(values, shares)) == [[2, 5], [1, 4, 7], [0, 3, 6]]


def test_shard_func_takes_the_components_of_an_element(tf, tmp_path):
    pairs = tf.data.Dataset.range(6).map(lambda x: {"x": x}).enumerate()
    pairs.save(str(tmp_path), shard_func=lambda index, row: row["x"] // 2)
    loaded = tf.data.Dataset.load(str(tmp_path), reader_func=share(1))
    assert [(int(index), int(row["x"])) for index, row in loaded] == [(2, 2), (3, 3)]


def test_a_snapshot_that_is_read_back_has_shards_too(tf, tmp_path):
    ds = tf.data.Dataset.range(8).snapshot(
        str(tmp_path), reader_func=share(1), shard_func=lambda x: x % 3
    )
    values(ds)
    assert values(ds) == [1, 4, 7]


@pytest.mark.own_api
def test_compression_makes_the_file_small_and_load_need_not_be_told(tf, tmp_path):
    zeros = tf.data.Dataset.range(24).map(lambda x: tf.fill([2**17], x))
    zeros.save(tmp_path, "GZIP")
    assert (tmp_path / "elements.mtf").stat().st_size < 2**17
    assert values(tf.data.Dataset.load(tmp_path).map(tf.reduce_max)) == list(range(24))


@pytest.mark.own_api
def test_bad_arguments_are_refused(tf, tmp_path):
    with pytest.raises(ValueError, match="`compression`"):
        tf.data.Dataset.range(1).save(tmp_path, "LZ4")
    with pytest.raises(TypeError, match="`shard_func`"):
        tf.data.Dataset.range(1).save(tmp_path, shard_func=lambda x: x / 2)
