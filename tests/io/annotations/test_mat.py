import numpy as np
import pytest
from scipy.io import savemat

from corvet.errors import BadFileError
from corvet.io.annotations.detect import holds_reads, read_annotations
from corvet.io.protocols.load import load_protocol

VHS = load_protocol("vhs")
POINTS = np.array([[50, 50], [50, 110], [30, 80], [70, 80], [20, 10], [80, 10]], float)  # VHS 10


@pytest.fixture
def path(tmp_path):
    return tmp_path / "012.v2.MAT"


def read(path, protocol=VHS, **variables):
    savemat(path, variables, appendmat=False)
    return read_annotations(path, protocol)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_six_points_are_one_read_of_the_files_stem(path, dtype):
    found = read(path, six_points=POINTS.astype(dtype), VHS=10.004)
    (annotation,) = found.annotations
    assert (annotation.image, annotation.reader, found.notes) == ("012.v2", None, [])
    assert VHS.measure(annotation.points) == {"vhs": 10}
    assert holds_reads(path)


def test_a_stored_value_that_disagrees_is_noted(path):
    (note,) = read(path, six_points=POINTS, VHS=10.9).notes
    assert "stored VHS is 10.90, but the points give 10.00" in note


def test_points_follow_the_protocols_order(path):
    backwards = VHS.model_copy(update={"landmarks": dict(reversed(VHS.landmarks.items()))})
    (annotation,) = read(path, backwards, six_points=POINTS).annotations
    np.testing.assert_array_equal(annotation.points, POINTS[::-1])


def test_other_landmarks_are_refused(path):
    vlas = VHS.model_copy(update={"landmarks": VHS.landmarks | {"atrium": ""}})
    for protocol in (vlas, load_protocol("ceph")):
        with pytest.raises(BadFileError, match="six VHS points"):
            read(path, protocol, six_points=POINTS)


@pytest.mark.parametrize("points", [POINTS * 0, POINTS * np.nan])
def test_points_that_measure_nothing_are_a_refusal(path, points):
    found = read(path, six_points=points)
    assert (found.annotations, len(found.refusals)) == ([], 1)


@pytest.mark.parametrize(
    "variables", [{"VHS": 9}, {"six_points": POINTS.T}, {"six_points": "text"}]
)
def test_six_points_must_be_six_by_two(path, variables):
    with pytest.raises(BadFileError, match="six_points"):
        read(path, **variables)


def test_damaged_and_hdf5_files_are_refused(path):
    read(path, six_points=POINTS)
    whole = path.read_bytes()
    version_73 = whole[:124] + b"\x00\x02IM" + bytes(400)
    for content, message in [(b"", "damaged"), (whole[:-20], "damaged"), (version_73, "v7.3")]:
        path.write_bytes(content)
        with pytest.raises(BadFileError, match=message):
            read_annotations(path, VHS)


@pytest.mark.parametrize("position", [145, 192, 193])  # the complex flag, and the type code
def test_damage_that_would_crash_scipy_is_refused(path, position):
    read(path, six_points=POINTS, VHS=10.0)
    content = bytearray(path.read_bytes())
    content[position] = 200
    path.write_bytes(content)
    with pytest.raises(BadFileError, match="damaged"):
        read_annotations(path, VHS)


def test_compressed_files_and_other_variables_are_fine(path):
    variables = {"who": {"name": "ann"}, "film": np.eye(99), "six_points": POINTS, "VHS": "ten"}
    savemat(path, variables, appendmat=False, do_compression=True)
    found = read_annotations(path, VHS)
    np.testing.assert_array_equal(found.annotations[0].points, POINTS)
    assert "not one number" in found.notes[0]


@pytest.mark.parametrize(("name", "vhs"), [("1420", 11.2233), ("1479", 9.3344), ("1530", 9.8765)])
def test_dogheart_labels(shared, name, vhs):
    found = read_annotations(shared / "dogheart" / "Labels" / f"{name}.mat", VHS)
    assert VHS.measure(found.annotations[0].points)["vhs"] == pytest.approx(vhs, abs=1e-4)
    assert not found.notes
