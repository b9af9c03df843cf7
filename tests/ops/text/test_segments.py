import pytest
from file_samples import plain

TEXTS = [["a", "b"], ["", "d"]]


def test_strings_join_by_segment_in_their_order(tf):
    join = tf.strings.unsorted_segment_join
    assert plain(join(TEXTS, [1, 1], 2, "-")) == [[b"", b""], [b"a-", b"b-d"]]
    assert plain(join(TEXTS, [[1, 0], [1, 1]], 3, "-")) == [b"b", b"a--d", b""]


@pytest.mark.parametrize("ids", [[0, -1], [0, 2], 1, [0]])
def test_ids_that_do_not_fit_are_refused(tf, ids):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.strings.unsorted_segment_join(TEXTS, ids, 2)
