"""Arguments under TensorFlow's names, and in its order."""

import pytest


def test_a_dtype_is_found_by_its_number(tf):
    assert tf.DType(type_enum=tf.int64.as_datatype_enum) == tf.int64


def test_specs_take_the_other_under_their_own_names(tf):
    assert tf.TensorSpec([None]).is_compatible_with(spec_or_tensor=tf.zeros([2]))
    assert not tf.TensorArraySpec([2]).is_compatible_with(other=tf.TensorArraySpec([3]))
    assert tf.TensorArraySpec().is_compatible_with(tf.TensorArraySpec([3]))


def test_a_multiple_of_the_identity_is_added_to_mat(tf):
    operators = [
        tf.linalg.LinearOperatorZeros(1),
        tf.linalg.LinearOperatorIdentity(1),
        tf.linalg.LinearOperatorScaledIdentity(1, 2.0),
    ]
    sums = [each.add_to_tensor(mat=tf.ones([1, 1])) for each in operators]
    assert [float(total[0, 0]) for total in sums] == [1, 2, 3]


@pytest.mark.beyond
def test_loop_options_go_by_position(tf):
    @tf.function
    def count(n):
        while n < 10:
            tf.autograph.experimental.set_loop_options(10, False, 3)
            n += 1
        return n

    assert int(count(tf.constant(0))) == 3


@pytest.mark.beyond
def test_a_table_takes_only_the_fast_hash(tf):
    words, make = tf.data.Dataset.from_tensors("a"), tf.data.experimental.index_table_from_dataset
    assert int(make(words, 1, hasher_spec=("fasthash", None))[tf.constant("b")]) == 1
    with pytest.raises(NotImplementedError, match="hasher_spec"):
        make(words, 1, hasher_spec=("legacy", None))


@pytest.mark.beyond
def test_a_tensor_lends_a_buffer_that_cannot_be_written(tf):
    view = tf.transpose([[1, 2], [3, 4]]).__buffer__(0)
    assert (view.tolist(), view.readonly) == ([[1, 3], [2, 4]], True)
    assert tf.constant(5).__buffer__(0).tolist() == 5
    with pytest.raises(BufferError):
        tf.constant("a").__buffer__(0)


@pytest.mark.beyond
def test_functions_and_tables_name_a_missing_method(tf):
    function = tf.function(lambda: 1)
    table = tf.lookup.StaticVocabularyTable(None, 2)
    for owner in (function, function.get_concrete_function(), table):
        with pytest.raises(AttributeError, match=r"minitf has no \w+\.add_to_graph"):
            owner.add_to_graph()
