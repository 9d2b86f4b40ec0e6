"""Grey-level tags as machines really write them."""

import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.datadict import dictionary_VR
from pydicom.dataelem import RawDataElement
from pydicom.pixels import apply_modality_lut, apply_voi_lut
from pydicom.tag import Tag

from corvet.errors import BadFileError
from corvet.io.images.decode import decode
from corvet.io.images.dicom_tags import read_tags
from corvet.io.images.film import stretch
from support import dicom

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RAMP = np.add.outer(np.arange(64) * 16, np.arange(96) * 24).astype(np.uint16) + 100
WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}
SIXTEEN = {"BitsStored": 16, "HighBit": 15}
RAW = {"PresentationIntentType": "FOR PROCESSING"}
FRAME = np.pad(np.zeros((48, 80), bool), 8, constant_values=True)


@pytest.fixture
def written(tmp_path):
    """Write a file with these pixel cells. A tag that is given as bytes is written unchecked."""

    def write(cells=RAMP, **tags):
        dataset = pydicom.dcmread(dicom(tmp_path / "a", np.zeros_like(cells)))
        dataset.PixelData = cells.tobytes()
        for keyword, value in tags.items():
            if isinstance(value, bytes):
                value, tag = value + b" " * (len(value) % 2), Tag(keyword)
                kind = dictionary_VR(tag)[:2]
                dataset[tag] = RawDataElement(tag, kind, len(value), value, 0, False, True)
            elif keyword.startswith("PixelPadding"):
                dataset.add_new(keyword, "SS" if value < 0 else "US", value)
            else:
                setattr(dataset, keyword, value)
        dataset.save_as(tmp_path / "a")
        return tmp_path / "a"

    return write


def lut(descriptor, data):
    table = Dataset()
    table.add_new("LUTDescriptor", "US", descriptor)
    table.add_new("LUTData", "OW", data.tobytes())
    return [table]


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_the_shared_faults_give_their_right_results(shared):
    if not (faults := shared.parent / "faults").is_dir():
        pytest.skip("no sample faults")
    for folder in (faults / "dicom-high-bit", faults / "dicom-negative-slope"):
        film, same = (decode(folder / name).pixels for name in ("film.dcm", "same.png"))
        assert correlation(film, same) > 0.9995
    comma = decode(faults / "dicom-decimal-comma" / "spacing.dcm")
    assert (comma.pixels.shape, comma.pixel_spacing_mm) == ((260, 280), 0.139)
    empty = faults / "dicom-grey-tags" / "empty-intercept.dcm"
    assert np.array_equal(decode(empty).pixels, pydicom.dcmread(empty).pixel_array)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (0.7, -310.5)])
def test_a_sound_file_keeps_its_pixels_and_so_its_id(written, function, slope, intercept):
    tags = {"RescaleSlope": slope, "RescaleIntercept": intercept, "VOILUTFunction": function}
    dataset = pydicom.dcmread(path := written(WindowCenter=1300, WindowWidth=1639, **tags))
    shown = apply_voi_lut(apply_modality_lut(np.arange(4096), dataset), dataset)
    tones = np.rint((shown - shown.min()) / np.ptp(shown) * 4095)
    assert np.array_equal(decode(path).pixels, tones[RAMP])


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_a_negative_slope_is_applied_before_the_window(written, function, photometric):
    tags = {"WindowCenter": 1800, "WindowWidth": 2500, "VOILUTFunction": function}
    tags["PhotometricInterpretation"] = photometric
    plain = decode(written(**tags)).pixels.astype(int)
    turned = decode(written(4095 - RAMP, RescaleSlope=-1, RescaleIntercept=4095, **tags)).pixels
    assert np.abs(turned - plain).max() <= 1


@pytest.mark.parametrize(
    ("cells", "tags"),
    [
        (RAMP << 4, {"HighBit": 15} | WINDOW),
        (RAMP << 2 | 3 | 2**15, {"HighBit": 13}),
        ((RAMP.astype(np.int16) - 2048) << 4, {"HighBit": 15}),
        (RAMP, {"HighBit": 15}),  # The tag is wrong, as the high bits are never used.
        (RAMP, {"HighBit": 12}),
        (RAMP, {"HighBit": None}),
        (RAMP | FRAME.astype(np.uint16) << 12, {}),  # An old overlay lies in a spare bit.
        (RAMP, {"BitsStored": 10, "HighBit": 9}),
        (RAMP, {"PixelRepresentation": None, "SamplesPerPixel": None, "NumberOfFrames": None}),
        (RAMP, {"PhotometricInterpretation": b"monochrome2"}),
        (4095 - RAMP, {"PhotometricInterpretation": None, "PresentationLUTShape": "INVERSE"}),
        (RAMP, {"RescaleSlope": 1, "RescaleIntercept": None} | WINDOW),
        (RAMP, {"RescaleSlope": 0, "RescaleIntercept": 0} | WINDOW),
        (RAMP, {"RescaleSlope": b"NaN", "RescaleIntercept": b"none"} | WINDOW),
        (RAMP, {"RescaleSlope": b"1\\1", "RescaleIntercept": b"0\\0"} | WINDOW),
        (RAMP, WINDOW | {"RescaleSlope": None, "RescaleIntercept": -48, "WindowCenter": 2000}),
        (4095 - RAMP, {"RescaleSlope": b"-1,0", "RescaleIntercept": b"4095,0"} | WINDOW),
        (RAMP, WINDOW | {"WindowCenter": None}),
        (RAMP, WINDOW | {"WindowWidth": b"inf"}),
        (RAMP, WINDOW | {"WindowWidth": b"\\"}),
        (RAMP, WINDOW | {"VOILUTFunction": "NONE"}),
        (RAMP, {"WindowCenter": 0, "WindowWidth": 1}),
        (RAMP, {"WindowCenter": 2000, "WindowWidth": 0.5}),
        (RAMP, {"WindowCenter": 32768, "WindowWidth": 1000}),
        (RAMP, {"VOILUTSequence": [Dataset()], "ModalityLUTSequence": [Dataset()]}),
        (RAMP, {"VOILUTSequence": lut([4096, 0, 16], np.arange(10, dtype="u2"))} | WINDOW),
        (RAMP, {"VOILUTSequence": lut([4096, 0], np.arange(4096, dtype="u2"))}),
        (
            4095 - RAMP,
            {"ModalityLUTSequence": lut([4096, 0, 12], np.arange(4096, dtype="u2")[::-1])},
        ),
        (RAMP, {"PixelPaddingValue": b""}),
        (RAMP, {"PixelPaddingValue": b"\xff\x0f"}),  # No pixel has this value.
    ],
)
def test_odd_or_flawed_tags_leave_the_picture_right(written, cells, tags):
    assert np.array_equal(decode(written(cells, **tags)).pixels, RAMP)


@pytest.mark.parametrize(
    ("cells", "tags"),
    [
        (RAMP, {"BitsStored": None}),
        (RAMP, {"BitsStored": 20}),
        (RAMP, {"VOILUTSequence": lut([4096, 0, 8], (np.arange(4096) // 16).astype("u1"))}),
        (
            RAMP.astype(np.int16) - 2048,
            {"VOILUTSequence": lut([4096, 2**16 - 2048, 12], np.arange(4096, dtype="u2"))},
        ),
    ],
)
def test_other_odd_tags_change_only_the_scale(written, cells, tags):
    assert correlation(decode(written(cells, **tags)).pixels, RAMP) > 0.9999


@pytest.mark.parametrize(
    ("cells", "tags", "named"),
    [
        (RAMP, {"Rows": None}, "Rows"),
        (RAMP, {"BitsAllocated": None}, "BitsAllocated"),
        (RAMP, {"NumberOfFrames": b"1A"}, "NumberOfFrames"),
        (RAMP, {"PhotometricInterpretation": None}, "PhotometricInterpretation"),
        (RAMP.astype(np.int16) - 2048, {"PixelRepresentation": None}, "PixelRepresentation"),
        (RAMP, {"ModalityLUTSequence": lut([4096, 0, 16], RAMP[0])}, "ModalityLUTSequence"),
        (RAMP, RAW, "FOR PROCESSING"),
        (RAMP, {"SOPClassUID": uid.DigitalXRayImageStorageForProcessing}, "FOR PROCESSING"),
        (RAMP, {"Rows": 70}, "cut short"),
        (RAMP, {"PhotometricInterpretation": "PALETTE COLOR"}, r"read \(it is damaged"),
    ],
)
def test_what_cannot_be_known_is_refused_in_plain_words(written, cells, tags, named):
    with pytest.raises(BadFileError, match=f"{named}.*[Ee]xport"):
        decode(written(cells, **tags))


def test_decimal_commas_are_read(written):
    points = decode(written(WindowCenter=1500.5, WindowWidth=2000.5, PixelSpacing=[0.2, 0.1]))
    window = {"WindowCenter": b"1500,5\\7", "WindowWidth": b"2000,5\\7"}
    path = written(PixelSpacing=b"0,2\\0,1", PatientWeight=b"12,5", **window)
    assert np.array_equal(decode(path).pixels, points.pixels)
    assert read_tags(pydicom.dcmread(path)).traits.weight_kg == 12.5


def test_a_scanned_films_spacing_is_the_last_resort(written):
    scanned = {"NominalScannedPixelSpacing": [0.2, 0.1]}
    image = decode(written(PixelSpacing=b"n/a", **scanned))
    assert (image.pixels.shape, image.pixel_spacing_mm) == ((128, 96), 0.1)
    assert decode(written(ImagerPixelSpacing=[0.15, 0.15], **scanned)).pixel_spacing_mm == 0.15


@pytest.mark.parametrize(
    ("kind", "padding", "tags"),
    [
        ("u2", 65535, SIXTEEN | {"PixelPaddingValue": 65535}),
        ("u2", 65535, {"PixelPaddingValue": 65535}),
        ("u2", 4095, WINDOW | {"PixelPaddingValue": 4095}),
        ("i2", -32768, SIXTEEN | {"PixelPaddingValue": -32768}),
        ("i2", -32768, SIXTEEN | {"PixelPaddingValue": b"\x00\x80"}),
        (
            "u2",
            60000 + RAMP,
            SIXTEEN | {"PixelPaddingValue": 65535, "PixelPaddingRangeLimit": 60000},
        ),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_padding_is_black_and_leaves_the_anatomy_its_greys(written, kind, padding, tags, sign):
    cells = np.where(FRAME, padding, RAMP.astype(int)).astype(kind)
    photometric = "MONOCHROME2" if sign > 0 else "MONOCHROME1"
    pixels = decode(written(cells, PhotometricInterpretation=photometric, **tags)).pixels
    assert not pixels[FRAME].any()
    assert np.ptp(stretch(pixels)[~FRAME]) > 128
    assert sign * correlation(pixels[~FRAME], RAMP[~FRAME]) > 0.9999


def test_padding_that_was_already_black_changes_nothing(written):
    cells = np.where(FRAME, 0, RAMP)
    assert np.array_equal(decode(written(cells, PixelPaddingValue=0)).pixels, cells)


def test_metal_as_white_as_the_padding_stays_white(written):
    cells = np.where(FRAME, 4095, RAMP)
    cells[30:34, 40:44] = 4095
    pixels = decode(written(cells, PixelPaddingValue=4095)).pixels
    assert np.array_equal(pixels, np.where(FRAME, 0, cells))


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize("relationship", ["LIN", "LOG"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_raw_image_shows_dense_parts_white(written, photometric, relationship, sign):
    beam = 4095 * np.exp(RAMP / -900) if relationship == "LIN" else 4095 - RAMP
    cells = np.rint(beam if sign > 0 else 4095 - beam).astype(np.uint16)
    tags = {"PixelIntensityRelationship": relationship, "PixelIntensityRelationshipSign": sign}
    pixels = decode(written(cells, PhotometricInterpretation=photometric, **RAW, **tags)).pixels
    assert correlation(pixels, RAMP) > 0.999


def test_a_processed_image_is_not_developed_again(written):
    tags = {"PixelIntensityRelationship": "LIN", "PixelIntensityRelationshipSign": 1}
    path = written(PresentationIntentType="FOR PRESENTATION", **tags)
    assert np.array_equal(decode(path).pixels, RAMP)
