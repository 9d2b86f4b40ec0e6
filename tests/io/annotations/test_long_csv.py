import numpy as np
import pytest

from corvet.errors import BadFileError
from corvet.io.annotations.detect import holds_reads, read_annotations
from corvet.io.protocols.load import load_protocol

VHS = load_protocol("vhs")
POINTS = [(50, 50), (50, 110), (30, 80), (70, 80), (20, 10), (80, 10)]
HEADER = "image,reader,landmark,x,y,shown,time\n"


def rows(image="a.png", reader="ann", shown="", time=""):
    places = zip(VHS.landmarks, POINTS, strict=True)
    return "".join(f"{image},{reader},{name},{x},{y},{shown},{time}\n" for name, (x, y) in places)


@pytest.fixture
def read(tmp_path):
    def read(text, header=HEADER):
        (tmp_path / "points.csv").write_text(header + text)
        assert holds_reads(tmp_path / "points.csv")
        return read_annotations(tmp_path / "points.csv", VHS)

    return read


def test_order_and_spelling_do_not_matter(read):
    text = rows(reader="Dr  Ann", shown="Pre-label", time="2024-03-04 10:00Z")
    text = text.replace("short_", "Short ").replace("t4_", "T4-").replace("Dr  Ann", "dr ann", 1)
    found = read("".join(reversed(text.splitlines(keepends=True))))
    (one,) = found.annotations
    np.testing.assert_array_equal(one.points, POINTS)
    assert (one.reader, one.shown, one.time) == ("dr ann", "prelabel", "2024-03-04T10:00:00+00:00")
    assert found.refusals == found.notes == []


def test_with_no_reader_column_the_reader_is_none(read):
    (one,) = read(rows(), HEADER.replace("reader", "comment")).annotations
    assert (one.reader, one.shown, one.time) == (None, "unknown", None)


def test_a_read_is_blind_only_where_every_row_says_so(read):
    blind = rows(shown="nothing")
    texts = [blind, blind.replace("nothing", "", 1), blind.replace("nothing", "prelabel", 1)]
    assert [read(text).annotations[0].shown for text in texts] == ["nothing", "unknown", "prelabel"]


def test_unsigned_proposals_are_not_reads(read):
    found = read(rows() + rows("b.png", "") + rows("c.png", " "))
    assert [one.image for one in found.annotations] == ["a.png"]
    (note,) = found.notes
    assert "2 images" in note
    assert not found.refusals


def test_rows_that_are_repeated_exactly_are_one_read(read):
    assert len(read(rows() * 2).annotations) == 1


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (rows().replace("ann", "", 5), "lines 2-6: image 'a.png' is only partly signed"),
        (rows().split("\n", 1)[1], "lines 2-6, image 'a.png' by 'ann': the read lacks carina"),
        (rows().replace("50,110", ",110"), "apex on line 3 lacks x or y"),
        (rows() + "a.png,ann,apex,1,2,,\n", "different values on lines 3 and 8"),
        (rows().replace("apex", "apx"), "'apx' on line 3 is not a landmark"),
        (rows().replace("80,10", "20,10"), "t4_cranial and t9_caudal are at one place"),
        (rows().replace("50,110", "50,50"), "carina and apex are at one place"),
        (rows(shown="maybe"), "shown is 'maybe' on line 2"),
        (rows(time="01/02/2024"), "not ISO 8601"),
        (rows(image=""), "lines 2-7: the image is blank"),
    ],
)
def test_a_fault_costs_one_read(read, text, reason):
    found = read(text + rows("b.png"))
    assert [one.image for one in found.annotations] == ["b.png"]
    (refusal,) = found.refusals
    assert reason in refusal


def test_a_file_with_no_x_or_no_rows_says_so(read):
    with pytest.raises(BadFileError, match="no column named x"):
        read(rows(), HEADER.replace(",x,", ",across,"))
    with pytest.raises(BadFileError, match="no rows"):
        read("")
