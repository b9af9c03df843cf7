"""Each loop over bytes gives the same result in machine code as in NumPy."""

import random

import numpy as np
import pytest

import minitf as tf
from minitf._src.core.arrays import objects
from minitf._src.core.packed import Packed
from minitf._src.formats.csv.decimals import read_decimals
from minitf._src.formats.records.varints import read_varints
from minitf._src.formats.records.wire import UnusualLayoutError, Wire
from minitf._src.formats.strings import cutting
from minitf._src.formats.strings.farmhash import fingerprint64
from minitf._src.runtime import switch

pytest.importorskip("llvmlite")


def both_ways(compute):
    results = []
    for mode in (switch.NEVER, switch.ALWAYS):
        with switch.choosing(mode):
            results.append(compute())
    np.testing.assert_equal(*results)
    return results[0]


def texts(alphabet, sizes):
    draw = random.Random(0)
    return objects([bytes(draw.choices(alphabet, k=size)) for size in sizes])


def varint(number):
    number %= 2**64
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def read_runs(runs):
    packed = Packed.of(objects(runs), b"\xff")
    return both_ways(lambda: read_varints(packed.text, packed.starts, packed.starts + packed.sizes))


def test_fingerprints_of_every_length():
    strings = Packed.of(texts(range(256), range(270)))
    assert len(set(both_ways(lambda: fingerprint64(strings)).tolist())) == 270


@pytest.mark.parametrize("separator", [b",", b"\0", b"\xff"])
def test_splitting(separator):
    lines = texts(b"ab,\0\xff", range(100))
    parts = both_ways(lambda: cutting.split_at(lines, separator)[0].unpacked)
    assert parts.tolist() == [part for line in lines for part in line.split(separator)]
    both_ways(lambda: cutting.split_at(lines, separator)[1])


def test_joining():
    words = texts(b"ab\0", range(100))
    parts = [Packed.of(words), b"", b"-" * 40, Packed.of(words[::-1]), b"\0"]
    made = both_ways(lambda: cutting.joined(parts, 100).unpacked)
    assert made.tolist() == (words + b"-" * 40 + words[::-1] + objects([b"\0"])).tolist()


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64, tf.int32, tf.int64])
def test_decimals(dtype):
    strings = Packed.of(texts(b"0123456789" * 3 + b"..-+e ", [*range(35), *range(8)] * 60))

    def read():
        numbers, is_read = read_decimals(strings.text, strings.starts, strings.sizes, dtype)
        return numbers[is_read].tobytes(), is_read

    assert both_ways(read)[1].sum() > 300


def test_varints_of_every_width():
    numbers = [sign * 2**bits + near for bits in range(63) for near in (-1, 0) for sign in (1, -1)]
    lists = [numbers[start : start + start % 23] for start in range(len(numbers))]
    values, counts = read_runs([b"".join(map(varint, each)) for each in lists])
    assert values.tolist() == [number for each in lists for number in each]
    assert counts.tolist() == list(map(len, lists))


@pytest.mark.parametrize("bad", [b"\x80", b"\xff" * 9 + b"\2", b"\x80" * 10 + b"\0", b"\x80" * 70])
def test_a_varint_that_is_cut_or_too_long(bad):
    assert read_runs([b"\x81\1", bad, b"\1"]) is None


def test_records_with_a_byte_changed():
    feature = tf.train.Feature(int64_list=tf.train.Int64List(value=[300] * 70))
    record = tf.train.Example(features={"feature": {"a": feature}}).SerializeToString()

    def read(damaged):
        try:
            return Wire([record, damaged]).feature_lists([("a", tf.int64)])
        except UnusualLayoutError:
            return None

    assert both_ways(lambda: read(record))[0].counts.tolist() == [70, 70]
    for place in range(16):
        for byte in (b"\0", b"\x7f", b"\xff", b"\xff" * 6):
            both_ways(lambda x=record[:place] + byte + record[place + 1 :]: read(x))
