"""Decoding and encoding, on files that Pillow writes."""

import io
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, PngImagePlugin
from sklearn.datasets import load_sample_image

import minitf
from minitf._src.formats.images.checks import MOST_PIXELS

PIXELS = load_sample_image("china.jpg")[100:137, 200:243]
PHOTO = Image.fromarray(PIXELS)
WITH_ALPHA = Image.fromarray(np.dstack([PIXELS, PIXELS[::-1, :, 0]]))

pytestmark = pytest.mark.filterwarnings("error")


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def by_pillow(file, mode):
    return np.atleast_3d(Image.open(io.BytesIO(file)).convert(mode))


JPEG, PNG, BMP = (saved(PHOTO, format) for format in ("JPEG", "PNG", "BMP"))
GIF = saved(PHOTO, "GIF")
ANIMATION = saved(PHOTO, "GIF", save_all=True, append_images=[PHOTO.rotate(180)])
WEBP = saved(PHOTO, "WEBP", lossless=True)
WEBP_FILM = saved(PHOTO, "WEBP", lossless=True, save_all=True, append_images=[PHOTO.rotate(180)])


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"progressive": True}], ids=str)
def test_jpeg_equals_pillow_with_the_accurate_transform(tf, options):
    file = saved(PHOTO, "JPEG", **options)
    accurate = tf.image.decode_jpeg(file, dct_method="INTEGER_ACCURATE").numpy()
    assert_array_equal(accurate, by_pillow(file, "RGB"))
    assert 0 < np.abs(tf.image.decode_jpeg(file).numpy().astype(int) - accurate).mean() < 2


def test_jpeg_channels_ratio_and_window(tf):
    grey = saved(PHOTO.convert("L"), "JPEG")
    whole = tf.image.decode_jpeg(grey).numpy()
    assert whole.shape == tf.image.decode_jpeg(JPEG, channels=1).shape == (37, 43, 1)
    assert_array_equal(tf.image.decode_jpeg(grey, channels=3), whole.repeat(3, -1))
    assert tf.image.decode_jpeg(JPEG, ratio=4).shape == (10, 11, 3)
    assert_array_equal(tf.image.decode_and_crop_jpeg(grey, [3, 5, 20, 9]), whole[3:23, 5:14])
    assert_array_equal(tf.image.extract_jpeg_shape(JPEG), [37, 43, 3])
    assert tf.image.is_jpeg(JPEG) and not tf.image.is_jpeg(PNG)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.image.decode_and_crop_jpeg(JPEG, [30, 0, 20, 9])


def test_a_cmyk_jpeg_becomes_rgb(tf):
    decoded = tf.image.decode_jpeg(saved(PHOTO.convert("CMYK"), "JPEG", quality=95))
    assert np.abs(decoded.numpy().astype(int) - PIXELS).mean() < 4


@pytest.mark.parametrize(
    "untidy",
    [
        JPEG[:20] + b"abc" + JPEG[20:],
        JPEG[:-2] + b"some stray bytes" + JPEG[-2:],
        JPEG + b"a trailer",
        JPEG[:11] + b"\0\0" + JPEG[13:],
        JPEG[:20] + b"\xff\xe1\0\x0cExif\0\0junk" + JPEG[20:],
    ],
    ids=["in the header", "before the end", "after the end", "JFIF version", "bad Exif"],
)
def test_harmless_faults_in_a_jpeg_change_nothing(tf, untidy):
    assert_array_equal(tf.image.decode_jpeg(untidy), tf.image.decode_jpeg(JPEG))


def test_a_jpeg_with_rare_subsampling_is_read(tf):
    place = JPEG.index(b"\xff\xc0") + 11
    file = JPEG[:place] + b"\x31" + JPEG[place + 1 :]
    decoded = tf.image.decode_jpeg(file, dct_method="INTEGER_ACCURATE")
    assert_array_equal(decoded, by_pillow(file, "RGB"))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("channels", [3, 4])
def test_png_in_every_mode(tf, mode, channels):
    file = saved(WITH_ALPHA.convert(mode), "PNG")
    expected = by_pillow(file, "RGBA")[..., :channels]
    assert_array_equal(tf.image.decode_png(file, channels), expected)


def test_png_greys_follow_the_stated_gamma(tf):
    primaries = Image.fromarray(np.eye(3, dtype=np.uint8)[np.newaxis] * 255)
    srgb = PngImagePlugin.PngInfo()
    srgb.add(b"sRGB", b"\0")
    plain, tagged = saved(primaries, "PNG"), saved(primaries, "PNG", pnginfo=srgb)
    assert tf.image.decode_png(plain, channels=1).numpy().ravel().tolist() == [76, 149, 29]
    assert tf.image.decode_png(tagged, channels=1).numpy().ravel().tolist() == [147, 200, 95]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_round_trip(tf, channels, dtype):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (5, 7, channels), dtype)
    file = tf.image.encode_png(tf.constant(pixels))
    assert_array_equal(tf.image.decode_png(file, dtype=tf.as_dtype(dtype)), pixels)


def test_jpeg_encoding_equals_pillow(tf):
    file = tf.image.encode_jpeg(PIXELS, quality=75).numpy()
    assert_array_equal(by_pillow(file, "RGB"), by_pillow(JPEG, "RGB"))
    assert_array_equal(tf.image.adjust_jpeg_quality(PIXELS, 75), tf.image.decode_jpeg(JPEG))


def test_gif_frames(tf):
    first = by_pillow(GIF, "RGB")
    assert_array_equal(tf.image.decode_gif(ANIMATION), [first, first[::-1, ::-1]])
    assert tf.image.decode_image(GIF).shape == (1, 37, 43, 3)
    assert_array_equal(tf.image.decode_image(ANIMATION, expand_animations=False), first)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.image.decode_png(ANIMATION)


def test_bmp(tf):
    assert_array_equal(tf.image.decode_bmp(BMP), PIXELS)
    assert_array_equal(tf.image.decode_bmp(saved(WITH_ALPHA, "BMP")), WITH_ALPHA)


def test_webp(tf):
    assert_array_equal(tf.io.decode_image(WEBP, 3, expand_animations=False), PIXELS)
    assert_array_equal(tf.io.decode_image(WEBP), [PIXELS])
    clear = saved(WITH_ALPHA, "WEBP", lossless=True, exact=True)
    assert_array_equal(tf.io.decode_webp(clear), [WITH_ALPHA])
    lossy = saved(PHOTO, "WEBP")
    assert_array_equal(tf.io.decode_webp(lossy), [by_pillow(lossy, "RGB")])


def test_webp_frames_have_alpha(tf):
    frames = tf.io.decode_webp(WEBP_FILM).numpy()
    assert_array_equal(frames[..., :3], [PIXELS, PIXELS[::-1, ::-1]])
    assert (frames[..., 3] == 255).all()


def test_what_a_cut_jpeg_lacks_may_be_grey(tf):
    file = saved(PHOTO.resize((64, 160)), "JPEG")
    image = tf.io.decode_jpeg(file[: len(file) // 2], try_recover_truncated=True)
    assert_array_equal(image[:30], tf.io.decode_jpeg(file)[:30])
    assert_array_equal(image[-32:], np.full((32, 64, 3), 128))


def test_what_a_cut_jpeg_lacks_may_be_black(tf):
    cut = JPEG[: len(JPEG) * 3 // 4]
    image = tf.io.decode_jpeg(cut, acceptable_fraction=0.3)
    assert_array_equal(image[:14], tf.io.decode_jpeg(JPEG)[:14])
    assert not image[14:].numpy().any()
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.decode_jpeg(cut, acceptable_fraction=0.9)


def test_a_cut_progressive_jpeg_is_recovered_blurred(tf):
    file = saved(PHOTO, "JPEG", progressive=True)
    image = tf.io.decode_jpeg(file[: len(file) * 3 // 4], try_recover_truncated=True)
    assert 0 < np.abs(np.int32(image) - by_pillow(file, "RGB")).mean() < 15


def test_the_bytes_tell_the_format(tf):
    assert_array_equal(tf.image.decode_jpeg(PNG), PIXELS)
    assert_allclose(tf.image.decode_image(BMP, dtype=tf.float32), PIXELS / 255, rtol=1e-6)


@pytest.mark.parametrize(
    "file", [JPEG, PNG, GIF, BMP, WEBP], ids=["JPEG", "PNG", "GIF", "BMP", "WebP"]
)
def test_half_a_file_is_refused(tf, file):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.image.decode_image(file[: len(file) * 2 // 3])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><p>Not found", "HTML"),
        (b"photos/cat.jpg", "read_file"),
        (saved(PHOTO, "TIFF"), "TIFF"),
    ],
    ids=["empty", "page", "name", "TIFF"],
)
def test_the_error_says_what_the_bytes_are(contents, cause):
    with pytest.raises(minitf.errors.InvalidArgumentError, match=cause):
        minitf.image.decode_image(contents)


def claiming(format, side):
    """A small file whose header says that it is `side` pixels each way."""
    if format == "JPEG":
        place = JPEG.index(b"\xff\xc0") + 5
        return JPEG[:place] + struct.pack(">HH", side, side) + JPEG[place + 4 :]
    if format == "PNG":
        header = b"IHDR" + struct.pack(">II", side, side) + PNG[24:29]
        return PNG[:12] + header + zlib.crc32(header).to_bytes(4) + PNG[33:]
    if format == "GIF":
        return GIF[:6] + struct.pack("<HH", side, side) + GIF[10:]
    if format == "WebP":
        return WEBP_FILM[:24] + (side - 1).to_bytes(3, "little") * 2 + WEBP_FILM[30:]
    return BMP[:18] + struct.pack("<II", side, side) + BMP[26:]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "WebP"])
def test_too_many_pixels_are_refused_from_the_header(format):
    with pytest.raises(minitf.errors.InvalidArgumentError, match=f"limit is {MOST_PIXELS:,}"):
        minitf.image.decode_image(claiming(format, 16_385))


def with_right_checksums(png):
    """Otherwise damage to a PNG would hardly ever reach the decoder."""
    png, start = bytearray(png), 8
    while (end := start + 8 + int.from_bytes(png[start : start + 4])) + 4 <= len(png):
        png[end : end + 4] = zlib.crc32(png[start + 4 : end]).to_bytes(4)
        start = end + 4
    return bytes(png)


def damage(file, random):
    place = int(random.integers(min(len(file), random.choice([40, 700, len(file)]))))
    noise = random.bytes(random.integers(1, 4))
    after = [file[place + len(noise) :], file[place:], file[place + 9 :], b""]
    damaged = file[:place] + noise + after[random.choice(4, p=[0.7, 0.1, 0.1, 0.1])]
    return with_right_checksums(damaged) if file.startswith(b"\x89PNG") else damaged


WHOLE_FILES = {
    "JPEG": JPEG,
    "progressive JPEG": saved(PHOTO, "JPEG", progressive=True),
    "CMYK JPEG": saved(PHOTO.convert("CMYK"), "JPEG"),
    "PNG": PNG,
    "palette PNG": saved(WITH_ALPHA.quantize(9), "PNG"),
    "16-bit PNG": minitf.image.encode_png(PIXELS * np.uint16(255)).numpy(),
    "GIF": ANIMATION,
    "WebP": WEBP_FILM,
    "BMP": BMP,
    "palette BMP": saved(PHOTO.quantize(9), "BMP"),
}


@pytest.mark.parametrize("kind", WHOLE_FILES)
def test_damage_gives_an_image_or_an_error_that_names_the_cause(kind, monkeypatch):
    # A damaged size is often legal but huge, which would only make this slow.
    monkeypatch.setattr("minitf._src.formats.images.checks.MOST_PIXELS", 10**6)
    random, failures = np.random.default_rng(0), 0
    for _ in range(200):
        try:
            image = minitf.image.decode_image(damage(WHOLE_FILES[kind], random), channels=3)
        except minitf.errors.InvalidArgumentError as error:
            assert any(cause in error.message for cause in ("damaged", "limit", "Expected a"))
            failures += 1
        else:
            assert (image.dtype, image.shape[-1]) == (minitf.uint8, 3)
    assert 0 < failures < 200
