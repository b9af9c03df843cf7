import pytest
from file_samples import outcomes, plain


def parts(sparse):
    return plain([sparse.indices, sparse.values, sparse.dense_shape])


def test_serialized_sparse_tensors_stack_to_the_longest(tf):
    rows = [tf.SparseTensor([[1]], ["a"], [2]), tf.SparseTensor([[0], [3]], ["b", "c"], [5])]
    stacked = tf.io.deserialize_many_sparse(list(map(tf.io.serialize_sparse, rows)), tf.string)
    assert parts(stacked) == [[[0, 1], [1, 0], [1, 3]], [b"a", b"b", b"c"], [2, 5]]


def test_the_rows_of_a_sparse_tensor_serialize_and_return(tf):
    sparse = tf.SparseTensor([[0, 1], [2, 0]], [5, 6], [4, 3])
    serialized = tf.io.serialize_many_sparse(sparse)
    assert plain(tf.io.parse_tensor(serialized[2, 1], tf.int32)) == [6]
    assert parts(tf.io.deserialize_many_sparse(serialized, tf.int32)) == parts(sparse)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.deserialize_many_sparse(serialized, tf.float32)


def test_examples_in_json_parse_and_a_bad_one_fails_alone(tf):
    good = '{"features": {"feature": {"a": {"int64List": {"value": ["7"]}}}}}'
    schema = {"a": tf.io.FixedLenFeature([], tf.int64, -1)}
    lines = tf.data.Dataset.from_tensor_slices([good, '{"x": 1}', "[" * 100_000, "{}"])
    ds = lines.map(lambda x: tf.io.parse_single_example(tf.io.decode_json_example(x), schema)["a"])
    assert outcomes(tf, ds) == [7, *[tf.errors.InvalidArgumentError] * 2, -1]


def test_names_that_matched_once_stay(tf, write):
    path = write(b"")
    names = tf.io.match_filenames_once(path + "*")
    tf.io.gfile.copy(path, path + "2")
    assert names.numpy().tolist() == [path.encode()]
    assert "file" in tf.io.gfile.get_registered_schemes()


def test_a_file_seeks_by_the_older_name_of_its_offset(tf, write):
    with tf.io.gfile.GFile(write(b"abcd"), "rb") as file:
        file.seek(position=3)
        assert file.read() == b"d"
