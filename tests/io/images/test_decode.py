import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from corvet.errors import BadFileError
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.io.images.storage import store_image

EIGHT = np.add.outer(np.arange(60), 2 * np.arange(90)).astype(np.uint8)
TWELVE = EIGHT.astype(np.uint16) * 16 + 3


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize(
    ("suffix", "pixels"),
    [("png", EIGHT), ("tif", EIGHT), ("bmp", EIGHT), ("png", TWELVE), ("tif", TWELVE)],
)
def test_lossless_files_keep_every_grey_value(tmp_path, suffix, pixels, channels):
    opaque = np.full_like(pixels, np.iinfo(pixels.dtype).max)
    cv2.imwrite(path := tmp_path / f"a.{suffix}", np.dstack([*[pixels] * 3, opaque][:channels]))
    assert np.array_equal(decode(path).pixels, pixels)
    stored = store_image(path, decode(path), tmp_path / "store")
    assert np.array_equal(Image.open(tmp_path / "store" / f"{stored.image}.png"), pixels)


def test_twelve_bits_look_as_eight_do():
    assert np.abs(stretch(TWELVE).astype(int) - stretch(EIGHT)).max() <= 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_rotation_is_applied_once(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(EIGHT).save(
        path := tmp_path / f"a.{suffix}", exif=exif, **({"quality": 98} if suffix == "jpg" else {})
    )
    turned = [
        EIGHT,
        EIGHT[:, ::-1],
        EIGHT[::-1, ::-1],
        EIGHT[::-1],
        EIGHT.T,
        EIGHT.T[:, ::-1],
        EIGHT.T[::-1, ::-1],
        EIGHT.T[::-1],
    ]
    assert np.abs(decode(path).pixels.astype(int) - turned[orientation - 1]).max() <= 2


@pytest.mark.parametrize("pixels", [EIGHT, TWELVE])
def test_a_white_is_zero_tiff_is_shown_inverted(tmp_path, pixels):
    Image.fromarray(pixels).save(path := tmp_path / "a.tif")
    black_is_zero = b"\x06\x01\x03\x00\x01\x00\x00\x00\x01"
    assert path.read_bytes().count(black_is_zero) == 1
    path.write_bytes(path.read_bytes().replace(black_is_zero, black_is_zero[:-1] + b"\x00"))
    assert np.array_equal(decode(path).pixels, ~pixels)


def test_content_decides_and_not_the_name(tmp_path):
    Image.fromarray(EIGHT).save(path := tmp_path / "a.jpg", "PNG")
    assert np.array_equal(decode(path).pixels, EIGHT)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
def test_a_truncated_file_is_refused_and_not_padded(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(BadFileError, match="again"):
        decode(path)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_bytes(b""), "empty"),
        (lambda path: path.write_bytes(b"\0" * 128 + b"DICM"), "again"),
        (lambda path: path.write_text("notes"), "not a readable"),
        (lambda path: Image.new("1", (9000, 9000)).save(path), "more than 64,000,000"),
        (lambda path: Image.new("L", (16, 16)).save(path), "16 x 16"),
        (lambda path: Image.new("L", (64, 64)).save(path, dpi=(300, 150)), "not square"),
        (lambda path: Image.new("F", (64, 64)).save(path), "32-bit"),
        (
            lambda path: (page := Image.new("L", (64, 64))).save(path, append_images=[page]),
            "several pages",
        ),
    ],
)
def test_a_refusal_names_file_and_cause(tmp_path, make, message):
    make(path := tmp_path / "a.tif")
    with pytest.raises(BadFileError, match=f"a.tif.*{message}"):
        decode(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
@given(damage=st.lists(st.tuples(st.integers(0, 150), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_header_gives_an_image_or_a_refusal(tmp_path_factory, suffix, damage):
    Image.fromarray(EIGHT).save(path := tmp_path_factory.getbasetemp() / f"damaged.{suffix}")
    content = bytearray(path.read_bytes())
    for place, value in damage:
        content[place % len(content)] = value
    path.write_bytes(content)
    try:
        outcome = decode(path).pixels.ndim
    except BadFileError as error:
        outcome = error.file
    assert outcome in (2, str(path))
