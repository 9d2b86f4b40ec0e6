import json

import numpy as np
import pytest
from scipy.io import savemat

from corvet.audit.loose_ratings import load_ratings
from corvet.errors import BadFileError, CorvetError
from corvet.io.protocols.load import load_protocol
from support import first_reads

POINTS = np.array([[50, 50], [50, 110], [30, 80], [70, 80], [20, 10], [80, 10]], float)  # VHS 10


@pytest.fixture
def load(tmp_path):
    def load(text, protocol=None, **options):
        (tmp_path / "Ann.csv").write_text(text)
        return load_ratings([tmp_path / "Ann.csv"], protocol, **options)

    return load


def mat_folder(folder):
    folder.mkdir(parents=True)
    savemat(folder / "12.mat", {"six_points": POINTS})
    return folder


def test_a_known_index_is_used_alone(load):
    found = load("image,reader,VHS,age\n1,Ann,9,3\n2,ANN,10,4\n2,ann,10,4\n3,ann,,5\n")
    assert first_reads(found) == {"vhs": {"ann": {"1": 9, "2": 10}}}
    assert "1 of the 4 rows left out" in found.notes[0].reason


def test_otherwise_every_numeric_column_is_an_index(load):
    text = "image,reader,mlad,rlad,remark\n1,2,2.1,0.5,fine\n"
    assert list(first_reads(load(text))) == ["mlad", "rlad"]
    with pytest.raises(BadFileError, match="no column of ratings"):
        load(text, load_protocol("vhs"))
    with pytest.raises(BadFileError, match="line 3, column mlad: 'two'"):
        load(text + "2,2,two,0.5,\n")


def test_duplicates_are_never_averaged(load):
    with pytest.raises(CorvetError, match=r"of 9 \(.*line 2\) and of 10 \(.*line 3\)"):
        load("image,reader,vhs\n1,ann,9\n1,Ann,10\n")


def test_a_rating_needs_its_reader(load):
    with pytest.raises(BadFileError, match="line 2, column reader"):
        load("image,reader,vhs\n1,,9\n")


def test_paths_name_their_readers_and_images_match_across_formats(tmp_path):
    ann, bob = (mat_folder(tmp_path / name / "Labels") for name in ("ann", "bob"))
    (tmp_path / "cy.csv").write_text("file,vhs\nfilms\\12.PNG,9\n")
    readers = first_reads(load_ratings([ann, bob, tmp_path / "cy.csv"]))["vhs"]
    assert list(readers)[:2] == ["ann/labels", "bob/labels"]
    assert list(readers.values()) == [{"films/12.png": vhs} for vhs in (10, 10, 9)]


def test_a_file_given_twice_is_not_two_readers(tmp_path):
    ann = mat_folder(tmp_path / "ann")
    found = load_ratings([ann, ann / ".." / "ann", ann / "12.mat"])
    assert first_reads(found) == {"vhs": {"ann": {"12": 10}}}


def test_a_name_that_fits_two_images_is_refused(load):
    with pytest.raises(CorvetError, match=r"could be 'a/1.png' or 'b/1.png'"):
        load("image,reader,vhs\na/1.png,ann,9\nb/1.png,ann,10\n1,bob,9\n")


def test_a_bad_file_in_a_folder_costs_that_file(tmp_path):
    ann = mat_folder(tmp_path / "ann")
    for name in ("13.mat", "._12.mat"):
        (ann / name).write_text("junk")
    found = load_ratings([ann])
    assert first_reads(found) == {"vhs": {"ann": {"12": 10}}}
    assert [refusal.file for refusal in found.refusals] == [str(ann / "13.mat")]


def test_the_protocol_is_inferred_from_the_landmarks(load):
    rows = "".join(f"1,{name},{x},{y}\n" for name, (x, y) in load_protocol("ceph").sketch.items())
    values = first_reads(load("image,landmark,x,y\n" + rows))
    assert values == {"fhi": {"ann": {"1": pytest.approx(0.655, abs=0.001)}}}
    with pytest.raises(BadFileError, match="--protocol"):
        load("image,landmark,x,y\n1,nose,1,1\n")


def test_nothing_to_compare_is_an_error(tmp_path):
    with pytest.raises(CorvetError, match="no ratings"):
        load_ratings([tmp_path])


def test_coordinates_are_never_taken_for_indices(load):
    with pytest.raises(BadFileError, match="no column named landmark"):
        load("image,reader,x,y\n1,ann,5,6\n")


@pytest.mark.parametrize(
    "text",
    [
        "image,Ann,Bob,Mean,Weight (kg)\n1,9,10,9.5,4\n",
        "Readings 2024\n\nDog ID;VHS (Ann);Bob VHS;Age\n1;9,0;10,0;3\n",
        "No,image,Ann,Bob\n1,1,9,10\n,Mean,9,10\n",
        "image,reader,measure,value\n1,ann,VHS,9\n1,bob,vhs,10\n",
        "Film,Vet,VHS,Age,Region\n1,Ann,9,3,north\n1,Bob,10,3,north\nRead in March\n",
        "image,VHS Ann (session 1),VHS Ann (session 2),VHS Bob (session 1)\n1,9,8,10\n",
        "patient,vet,Ann,Bob\n1,Smith,9,10\n",
        "image,Ann 1,Ann 2,Bob 1,Bob 2,VHS cutoff\n1,9,9.2,10,11,10.5\n",
    ],
)
def test_wide_and_long_tables_say_the_same(load, text):
    assert first_reads(load(text)) == {"vhs": {"ann": {"1": 9}, "bob": {"1": 10}}}


@pytest.mark.parametrize(
    ("header", "readers"),
    [
        ("Vet 1,Vet 2", ["vet 1", "vet 2"]),
        ("Radiologist,Resident", ["radiologist", "resident"]),
        ("Obs1,Obs2", ["obs1", "obs2"]),
        ("VHS Ann,VHS Dr Low", ["ann", "dr low"]),
    ],
)
def test_each_of_these_columns_is_a_reader(load, header, readers):
    assert list(first_reads(load(f"image,{header}\n1,9.5,10\n"))["vhs"]) == readers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,Ann,Bob,HR\n1,9,10,120\n", "'Ann' and 'HR' have medians .* --column"),
        ("image,Ann,Bob,Cy\n1,9,10,10.5v\n", "line 2, column Cy"),
        ("image,vhs\n1,9\n2,9\n3,9\n4,9\n5,105\n", "line 6, column vhs: '105' cannot be a VHS"),
        ("image,vhs\n1,9\n2,9\n3,9\n4,9\n5,-99\n", "'-99' cannot be"),
    ],
)
def test_a_column_or_value_that_would_ruin_the_icc_is_an_error(load, text, message):
    with pytest.raises(BadFileError, match=message):
        load(text)


def test_readers_columns_can_be_named(load):
    found = load("image,Ann,Bob,HR\n1,9,10,120\n", columns=["ann", "bob"])
    assert first_reads(found) == {"vhs": {"ann": {"1": 9}, "bob": {"1": 10}}}


def test_sites_tell_patients_apart_across_files(tmp_path):
    (ann := tmp_path / "ann.csv").write_text("site,patient,vhs\nn,1,9\ns,1,11\n")
    (bob := tmp_path / "bob.csv").write_text("site,patient,vhs\nn,1,10\n")
    found = first_reads(load_ratings([ann, bob]))["vhs"]
    assert found == {"ann": {"n: 1": 9, "s: 1": 11}, "bob": {"n: 1": 10}}


def test_two_peoples_exports_in_one_folder_are_two_readers(tmp_path):
    size = {"type": "keypointlabels", "original_width": 100, "original_height": 200}
    result = [
        size | {"value": {"x": x, "y": y / 2, "keypointlabels": [name]}}
        for name, (x, y) in zip(load_protocol("vhs").landmarks, POINTS, strict=True)
    ]
    for account in (1, 2):
        task = {
            "data": {"image": "1.png"},
            "annotations": [{"completed_by": account, "result": result}],
        }
        (tmp_path / f"{account}.json").write_text(json.dumps([task]))
    assert len(first_reads(load_ratings([tmp_path]))["vhs"]) == 2


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"","Ann","Bob"', '"{0}",9.5,10'),
        ("Readings\n;Ann;Bob", "{0};9,5;10"),
        (",,Ann,Bob", ",{0},9.5,10"),
        (",Unnamed: 0,Ann,Bob", "7{0},{0},9.5,10"),
        ('"","X","Ann","Bob"', "{0},{0},9.5,10"),
        ("Unnamed: 0,image,Ann,Bob", "7{0},{0},9.5,10"),
        ("Bob,Ann,", "10,9.5,{0}"),
        (",Ann,Bob,remark", "{0},9.5,10,fine"),
    ],
)
def test_row_names_from_r_or_pandas(load, header, row):
    loose = load("\n".join([header, *map(row.format, "1234")]))
    ann, bob = dict.fromkeys("1234", 9.5), dict.fromkeys("1234", 10)
    assert first_reads(loose) == {"vhs": {"ann": ann, "bob": bob}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"Ann","Bob"\n"1",9,10\n"2",9,10\n', "add a heading for it on line 1"),
        (",landmark,x,y\na,apex,1,2\n", "line 1 has a blank first heading"),
        ("Ann,Bob\n9,10\n", "no column named image: line 1 has 'Ann'"),
    ],
)
def test_rows_with_no_heading_or_no_name_are_explained(load, text, message):
    with pytest.raises(BadFileError, match=message):
        load(text)
