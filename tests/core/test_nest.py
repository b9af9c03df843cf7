"""What tf.nest takes for a container."""

import collections

import pytest


def test_the_views_of_a_dict_are_nests(tf):
    held = {"a": 1, "b": (2, 3)}
    assert tf.nest.flatten(held.values()) == [1, 2, 3]
    assert tf.nest.map_structure(str, held.items()) == [("a", "1"), ("b", ("2", "3"))]


@pytest.mark.parametrize("kind", [collections.deque, collections.UserList])
def test_any_sequence_keeps_its_type(tf, kind):
    summed = tf.nest.map_structure(lambda x, y: x + y, kind([1, {"a": 2}]), kind([3, {"a": 4}]))
    assert type(summed) is kind and list(summed) == [4, {"a": 6}]


def test_text_and_sets_are_leaves_but_a_range_is_not(tf):
    assert tf.nest.flatten(["ab", b"cd", {1}, range(2)]) == ["ab", b"cd", {1}, 0, 1]
    assert tf.nest.is_nested(range(2)) and not tf.nest.is_nested("ab")


def test_sequences_of_other_lengths_differ(tf):
    with pytest.raises(ValueError):
        tf.nest.assert_same_structure(collections.deque([1]), collections.deque([1, 2]))


def test_composites_are_expanded_on_request(tf):
    held = {"a": tf.ragged.constant([[1], [2, 3]]), "b": tf.constant(4)}
    assert len(tf.nest.flatten(held)) == 2
    parts = tf.nest.flatten(held, expand_composites=True)
    assert [part.numpy().tolist() for part in parts] == [[1, 2, 3], [0, 1, 3], 4]
    specs = tf.nest.map_structure(tf.type_spec_from_value, held)
    assert len(tf.nest.flatten(specs, expand_composites=True)) == 3
    for structure in (held, specs):
        packed = tf.nest.pack_sequence_as(structure, [-parts[0], *parts[1:]], True)
        assert packed["a"].to_list() == [[-1], [-2, -3]]
    copied = tf.nest.map_structure(tf.identity, held, expand_composites=True)
    assert copied["a"].to_list() == [[1], [2, 3]]
