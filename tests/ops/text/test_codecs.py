import base64
import gzip
import zlib

import pytest
from file_samples import outcomes, plain

import minitf
from minitf._src.ops.text import codecs

BLOBS = [b"\xfb\xff\x00", b"a", b"", b"ab"]


@pytest.mark.parametrize("pad", [False, True])
def test_base64_is_web_safe_and_decodes_with_or_without_padding(tf, pad):
    encoded = tf.io.encode_base64(BLOBS, pad)
    assert plain(encoded) == [
        base64.urlsafe_b64encode(x).rstrip(b"" if pad else b"=") for x in BLOBS
    ]
    assert (
        outcomes(tf, tf.data.Dataset.from_tensor_slices(encoded).map(tf.io.decode_base64)) == BLOBS
    )


@pytest.mark.parametrize("bad", ["YQ=", "Y", "Y+/A", "YQ==YQ==", "YQ\n", "====", "Y===", "YQ=A"])
def test_bad_base64_fails_alone(tf, bad):
    ds = tf.data.Dataset.from_tensor_slices(["YQ", bad, "Yg"]).map(tf.io.decode_base64)
    assert outcomes(tf, ds) == [b"a", tf.errors.InvalidArgumentError, b"b"]


@pytest.mark.parametrize(
    ("kind", "pack"), [("", bytes), ("GZIP", gzip.compress), ("ZLIB", zlib.compress)]
)
def test_compressed_strings_inflate(tf, kind, pack):
    blobs = [*BLOBS, b"long" * 100_000]
    assert plain(tf.io.decode_compressed([list(map(pack, blobs))], kind)) == [blobs]


def test_the_other_compression_is_data_loss(tf):
    with pytest.raises(tf.errors.DataLossError):
        tf.io.decode_compressed(gzip.compress(b"abc"), "ZLIB")


@pytest.mark.beyond
def test_compressed_data_that_is_cut_short_is_data_loss(tf):
    with pytest.raises(tf.errors.DataLossError):
        tf.io.decode_compressed(gzip.compress(b"abc")[:-12], "GZIP")


def test_only_an_element_that_inflates_past_the_limit_fails(monkeypatch):
    monkeypatch.setattr(codecs, "MOST_RECORD_BYTES", 1000)
    blobs = [bytes(size) for size in (600, 600, 1001, 1000)]
    ds = minitf.data.Dataset.from_tensor_slices(list(map(zlib.compress, blobs)))
    found = outcomes(minitf, ds.map(lambda x: minitf.io.decode_compressed(x, "ZLIB")))
    assert found == [*blobs[:2], minitf.errors.InvalidArgumentError, blobs[3]]
