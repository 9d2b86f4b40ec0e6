import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from corvet.errors import BadFileError
from corvet.io.images.decode import decode
from support import dicom

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RAMP = (np.add.outer(np.arange(64) * 16, np.arange(96) * 32)).astype(np.uint16)
LOSSLESS = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.RLELossless,
    uid.JPEGLSLossless,
    uid.JPEG2000Lossless,
    uid.JPEGLosslessSV1,
]


def lossless_jpeg(pixels):
    """Process 14 with predictor 1, in which each size of difference has a code of 5 bits."""
    values = pixels.astype(int)
    guesses = np.c_[np.r_[2048, values[:-1, 0]], values[:, :-1]]
    codes = {}
    for gap in range(-4095, 4096):
        size = abs(gap).bit_length()
        codes[gap] = f"{size:05b}" + (
            f"{gap if gap > 0 else gap + 2**size - 1:0{size}b}" * bool(size)
        )
    bits = "".join(map(codes.get, (values - guesses).ravel().tolist()))
    scan = int(bits + "1" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8)
    frame = struct.pack(">HHBHHB3B", 0xFFC3, 11, 12, *pixels.shape, 1, 1, 0x11, 0)
    lengths = bytes([0, 0, 0, 0, 13, *[0] * 11, *range(13)])
    start = b"\xff\xd8" + frame + b"\xff\xc4\0\x20\0" + lengths + b"\xff\xda\0\x08\1\1\0\1\0\0"
    return start + scan.replace(b"\xff", b"\xff\0") + b"\xff\xd9"


def encoded(source, target, syntax):
    dataset = pydicom.dcmread(source)
    if syntax == uid.JPEGLosslessSV1:
        dataset.PixelData = encapsulate([lossless_jpeg(dataset.pixel_array)])
    elif syntax == uid.JPEGLSLossless:
        dataset.PixelData = encapsulate([imagecodecs.jpegls_encode(dataset.pixel_array)])
    elif syntax.is_compressed:
        dataset.compress(syntax)
    elif not syntax.is_little_endian:
        dataset.PixelData = dataset.pixel_array.byteswap().tobytes()
    dataset.file_meta.TransferSyntaxUID = syntax
    list(dataset.iterall())  # or unparsed values would be written in their old byte order
    pydicom.dcmwrite(target, dataset, enforce_file_format=True)
    return target


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda one: one.keyword)
def test_the_dog_is_the_same_in_each_transfer_syntax(shared, tmp_path, syntax):
    source = shared / "dicom" / "dog.dcm"
    found = decode(encoded(source, tmp_path / "IM1", syntax))
    assert np.array_equal(found.pixels, pydicom.dcmread(source).pixel_array)


def test_the_dog_is_the_same_inverted_or_in_baseline_jpeg(shared, tmp_path):
    dataset = pydicom.dcmread(shared / "dicom" / "dog.dcm")
    dog, jpeg = dataset.pixel_array, io.BytesIO()
    dataset.set_pixel_data(4095 - dog, "MONOCHROME1", 12)
    for shape in ("IDENTITY", "INVERSE"):
        dataset.PresentationLUTShape = shape
        dataset.save_as(tmp_path / "a")
        assert np.array_equal(decode(tmp_path / "a").pixels, dog)
    Image.fromarray(eight := (dog >> 4).astype(np.uint8)).save(jpeg, "JPEG", quality=95)
    dataset = pydicom.dcmread(dicom(tmp_path / "b", eight))
    dataset.PixelData = encapsulate([jpeg.getvalue()])
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.save_as(tmp_path / "b")
    assert np.abs(decode(tmp_path / "b").pixels - eight.astype(int)).mean() < 2


def lut(entries, first, bits):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [len(entries), first, bits])
    table.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [table]


@pytest.mark.parametrize(
    ("stored", "tags", "wanted"),
    [
        (RAMP.astype(np.int16) - 2048, {}, RAMP),
        (RAMP, {"WindowCenter": 0, "WindowWidth": 0}, RAMP),
        (RAMP, {"RescaleSlope": -2, "RescaleIntercept": 100}, 4095 - RAMP),
        (
            RAMP,
            {"RescaleSlope": 2, "RescaleIntercept": -1000}
            | {"WindowCenter": [2000, 5], "WindowWidth": [2001, 5]},
            ((RAMP * 2.0 - 1000 - 999.5) / 2000).clip(0, 1) * 4095,
        ),
        (RAMP, {"ModalityLUTSequence": lut(np.arange(4096)[::-1], 0, 16)}, 4095 - RAMP),
        (
            RAMP,
            {"VOILUTSequence": lut(np.arange(2048) // 8, 1000, 8)},
            (RAMP.astype(int) - 1000).clip(0, 2047) // 8 * 4095 / 255,
        ),
        (np.dstack([(RAMP >> 4).astype(np.uint8)] * 3), {}, RAMP >> 4),
    ],
)
def test_greys_follow_the_standards_formulas(tmp_path, stored, tags, wanted):
    assert np.abs(decode(dicom(tmp_path / "a", stored, **tags)).pixels - wanted).max() <= 0.51


@pytest.mark.parametrize("tag", ["PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio"])
def test_a_disc_is_round_though_its_pixels_are_not_square(tmp_path, tag):
    rows, columns = np.indices((50, 120))
    disc = (np.hypot(2 * (rows - 25), columns - 60) < 40).astype(np.uint16) * 4000
    found = decode(dicom(tmp_path / "a", disc, **{tag: [2, 1]})).pixels > 2000
    assert (found.any(0).sum(), found.any(1).sum()) == pytest.approx((79, 79), abs=1)


def test_a_file_with_no_preamble_is_read(tmp_path):
    dataset = Dataset(pydicom.dcmread(dicom(tmp_path / "a", RAMP)))
    dataset.save_as(tmp_path / "b", implicit_vr=True, little_endian=True)
    assert b"DICM" not in (tmp_path / "b").read_bytes()
    assert np.array_equal(decode(tmp_path / "b").pixels, RAMP)


def outcome(path):
    try:
        return decode(path).pixels.ndim
    except BadFileError as error:
        return error.file


def test_each_of_pydicoms_samples_decodes_or_is_refused():
    files = [*(Path(pydicom.__file__).parent / "data" / "test_files").glob("*.dcm")]
    found = {path.name: outcome(path) for path in files}
    assert all(found[path.name] in (2, str(path)) for path in files)
    decoded = {name for name, one in found.items() if one == 2}
    assert decoded >= {"CT_small.dcm", "MR_small_jp2klossless.dcm", "examples_palette.dcm"}
    assert "MR_truncated.dcm" not in decoded


@pytest.mark.parametrize(
    "name",
    [
        "MR_small_jpeg_ls_lossless",  # signed
        "SC_rgb_jls_lossy_line",
        "SC_rgb_jls_lossy_sample",
    ],
)
def test_jpeg_ls_that_others_encoded_is_read_as_another_decoder_reads_it(name, tmp_path):
    path = Path(pydicom.__file__).parent / "data" / "test_files" / f"{name}.dcm"
    dataset = pydicom.dcmread(path)
    dataset.decompress(decoding_plugin="pylibjpeg")
    dataset.save_as(tmp_path / "plain")
    assert np.array_equal(decode(path).pixels, decode(tmp_path / "plain").pixels)


def test_jpeg_ls_is_read_past_other_headers_and_fill_bytes(tmp_path):
    dataset = pydicom.dcmread(dicom(tmp_path / "a", RAMP))
    dataset.file_meta.TransferSyntaxUID = uid.JPEGLSLossless
    stream = imagecodecs.jpegls_encode(RAMP)
    comment = b"\xff\xfe\0\4\xff\xf7"  # its text looks like the frame's header
    dataset.PixelData = encapsulate([stream[:2] + comment + b"\xff" + stream[2:]])
    dataset.save_as(tmp_path / "a")
    assert np.array_equal(decode(tmp_path / "a").pixels, RAMP)


def test_jpeg_ls_of_8_bits_is_read_though_the_tags_allot_16(tmp_path):
    grey = (RAMP >> 4).astype(np.uint8)
    dataset = pydicom.dcmread(
        encoded(dicom(tmp_path / "a", grey), tmp_path / "b", uid.JPEGLSLossless)
    )
    dataset.BitsAllocated = 16
    dataset.save_as(tmp_path / "b")
    assert np.array_equal(decode(tmp_path / "b").pixels, grey)


def test_one_picture_is_the_same_in_each_of_pydicoms_encodings():
    files = (Path(pydicom.__file__).parent / "data" / "test_files").glob("MR_small*.dcm")
    pictures = [decode(path).pixels for path in files]
    assert len(pictures) > 6
    assert all(np.array_equal(one, pictures[0]) for one in pictures)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda one: one.keyword)
def test_a_file_that_is_cut_short_or_lies_of_its_size_is_refused(tmp_path, syntax):
    path = encoded(dicom(tmp_path / "a", RAMP), tmp_path / "b", syntax)
    dataset, content = pydicom.dcmread(path), path.read_bytes()
    path.write_bytes(content[:-100])
    assert outcome(path) == str(path)
    for side, why in ((9000, "more than 64,000,000"), (200, "again")):
        dataset.Rows = dataset.Columns = side
        dataset.save_as(path)
        with pytest.raises(BadFileError, match=why):
            decode(path)


@pytest.mark.parametrize("syntax", LOSSLESS, ids=lambda one: one.keyword)
@given(
    damage=st.lists(st.tuples(st.integers(128, 900), st.integers(0, 255)), min_size=1, max_size=3)
)
def test_a_damaged_file_gives_an_image_or_a_refusal(tmp_path_factory, syntax, damage):
    if not (sound := tmp_path_factory.getbasetemp() / syntax).exists():
        encoded(dicom(sound, RAMP, PatientAge="007Y", StudyDate="20240102"), sound, syntax)
    content = bytearray(sound.read_bytes())
    for place, value in damage:
        content[place % len(content)] = value
    (path := sound.with_name("damaged")).write_bytes(content)
    assert outcome(path) in (2, str(path))
