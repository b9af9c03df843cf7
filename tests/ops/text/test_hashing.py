import pytest

# TensorFlow's buckets, out of 2**63 - 1, for a string of each length at which the formula changes.
BUCKETS = {
    0: 1936946117179621456,
    1: 2268169945864592063,
    2: 8575288436278428172,
    3: 8928699195665429815,
    4: 8811091061003711453,
    7: 3998395875128452615,
    8: 4330504473742704204,
    16: 2423306760750154634,
    17: 5427676539584331292,
    32: 7033290611304043070,
    33: 5513267028842816214,
    64: 1394453050290676562,
    65: 6295475929665873113,
    128: 1418817844208837954,
    129: 4349379051972779979,
    300: 7483796088435987530,
}


def text_of(length):
    return bytes((7 * place + 200) % 256 for place in range(length))


def test_buckets_are_tensorflows_at_every_length(tf):
    lengths = [*BUCKETS, *reversed(BUCKETS)]
    together = tf.strings.to_hash_bucket_fast(list(map(text_of, lengths)), 2**63 - 1)
    assert together.numpy().tolist() == [BUCKETS[length] for length in lengths]
    for length, bucket in BUCKETS.items():
        assert int(tf.strings.to_hash_bucket_fast(text_of(length), 2**63 - 1)) == bucket


def test_there_must_be_a_bucket(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match="num_buckets"):
        tf.strings.to_hash_bucket_fast("a", 0)


def test_the_older_and_the_keyed_hash_give_tensorflow_s_buckets(tf):
    texts = [bytes(range(200, 200 + size)) for size in range(40)]
    older = tf.strings.to_hash_bucket(texts, 10**9)
    keyed = tf.strings.to_hash_bucket_strong(texts, 10**9, [-1, 2**63 - 1])
    assert [int(tf.reduce_sum(each)) for each in (older, keyed)] == [18542583329, 20146001540]
