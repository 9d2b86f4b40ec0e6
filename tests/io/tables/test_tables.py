import csv
import zipfile
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from corvet.errors import BadFileError
from corvet.io.tables import has_columns, layouts, read_table, write_table

CLEAN = "image,reader,vhs\n007,Zoë,10.5\n008,NA,\n"
COLUMNS = ["image", "reader", "vhs"]


@pytest.fixture
def read(tmp_path):
    def read(content, columns=COLUMNS):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns=columns)

    return read


def workbook(folder, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(folder / "table.xlsx")
    return book, folder / "table.xlsx"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        "Audit, spring 2024\n\n,,\n" + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("vhs,", "vhs"),
        CLEAN + "image,reader,vhs\n",
        'VHS , File Name,RATER\n"10,5", 007 , "Zoë"\nN/A,008,NA',
        ",image,reader,vhs,note,note\n0,007,Zoë,10.5,a;b,\n1,008,NA,,,\n",
    ],
)
def test_a_file_as_saved_reads_as_the_clean_one(read, text):
    table = read(text)
    assert table.text("image") == ["007", "008"]
    assert table.text("reader") == ["Zoë", "NA"]
    np.testing.assert_array_equal(table.numbers("vhs"), [10.5, np.nan])
    assert "patient" not in table


def test_lines_are_those_of_the_file(read):
    assert read('sep=,\nTitle\nimage,reader,vhs\n\n1,"a\nb",9\n2,a,9\n').lines == [5, 7]


def test_a_columns_own_name_comes_before_an_alias(read):
    assert read("file,image\na,b\n", ["image"]).text("image") == ["b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,x\na,1.234\nb,987", [1.234, 987]),
        ("id;x\na;1,234", [1.234]),
        ("id\tx\na\t1.234", [1.234]),
        ("id;x\na;1.234\nb;2.5", [1.234, 2.5]),
        ("id;x;y\na;1.234;2.5", [1.234]),
        ('id,x\na,"1,234"\nb,"0,125"', [1.234, 0.125]),
        ("id;x\na;1.234,5\nb;1\u00a0234,5\nc;\u22121e2", [1234.5, 1234.5, -100]),
        ('id,x\na,"1,234.5"\nb,"1,234,567"', [1234.5, 1234567]),
    ],
)
def test_numbers_follow_what_the_file_shows(read, text, expected):
    assert read(text, ["x"]).numbers("x").tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        'id,x\na,"1,234"',
        'id,x\na,"1,234"\nb,2.5',
        "id;x\na;1.234",
        "id;x\na;1.234\nb;2,5",
        "id\tx\na\t1,234",
        "id\tx\na\t1.234\nb\t987",
    ],
)
def test_possible_thousands_are_refused(read, text):
    with pytest.raises(BadFileError, match=r"line 2, column x: '1.234' is ambiguous. Write 1.2340"):
        read(text, ["x"]).numbers("x")


@pytest.mark.parametrize("value", ["ten", "10 v", "inf", "1e999", "1_0", "1.2.3", "<5", "#DIV/0!"])
def test_a_bad_number_is_named(read, value):
    with pytest.raises(BadFileError, match=f"line 4, column vhs: '{value}'"):
        read(f"{CLEAN}9,a,{value}").numbers("vhs")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("image;reader\n1;a", "no column named vhs: line 1 has 'image', 'reader'"),
        ("image,reader,vhs,VHS\n1,a,9,9", "'vhs' and 'VHS' each mean vhs"),
        ("file,filename,reader,vhs\n1,1,a,9", "each mean image"),
        (CLEAN + "9,a,10,5", "line 4: '9,a,10,5' has 4 cells"),
        (CLEAN + "9,10.5", "line 4: '9,10.5' has 2 cells"),
        ("image,reader,vhs,note\n1,a,9,\n2,a,10,5,", "line 3"),
        ("image,reader,vhs,note\n1,a,9,5,\n2,a,10,5,", "line 2"),
        (CLEAN + '9,"a,10\n10,b,9\n', "line 4: .* quotation marks"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("image,reader,vhs".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(BadFileError, match=message):
        read(content)


def test_the_size_limit_holds_for_text_and_for_unpacked_workbooks(read, tmp_path, monkeypatch):
    monkeypatch.setattr(layouts, "MAX_TABLE_BYTES", 1000)
    with pytest.raises(BadFileError, match="more than 1,000 bytes"):
        read(CLEAN * 100)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", " " * 2000)
    with pytest.raises(BadFileError, match="more than 1,000 bytes"):
        read_table(tmp_path / "a.xlsx", columns=COLUMNS)


def test_has_columns_looks_at_the_header_alone(read, tmp_path):
    path = read("patient,coat\n1,point\n", ["patient"]).path
    assert has_columns(path, ["Patient ID", "coat"])
    assert not has_columns(path, ["landmark"])
    with pytest.raises(BadFileError, match="No such file"):
        has_columns(tmp_path / "absent.csv", ["patient"])


def test_a_workbook_reads_as_it_is_displayed(tmp_path):
    rows = [["Audit"], [], ["Image", "Rater", "VHS", "time"], [7, "a", 1.234, datetime(2024, 3, 4)]]
    book, path = workbook(tmp_path, [["Read me"]], [*rows, ["008", "a", "9,5"]])
    book.worksheets[-1]["A4"].number_format = "000"
    book.save(path)
    table = read_table(path, columns=COLUMNS)
    assert (table.lines, table.text("image")) == ([4, 5], ["007", "008"])
    assert table.numbers("vhs").tolist() == [1.234, 9.5]
    assert table.text("time") == ["2024-03-04", ""]


def test_a_formula_with_no_value_is_not_a_blank(tmp_path):
    _, path = workbook(tmp_path, [COLUMNS, [1, "a", "=5+5"]])
    with pytest.raises(BadFileError, match=r"line 2, column vhs: '=5\+5'"):
        read_table(path, columns=COLUMNS).numbers("vhs")


def test_no_sheet_is_dropped_silently(tmp_path):
    _, path = workbook(tmp_path, [COLUMNS, [1, "a", 9]], [COLUMNS, [1, "b", 9]])
    with pytest.raises(BadFileError, match="2 sheets"):
        read_table(path, columns=COLUMNS)


def test_a_damaged_workbook_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_text(CLEAN)
    with pytest.raises(BadFileError, match="not a readable workbook"):
        read_table(tmp_path / "a.xlsx", columns=COLUMNS)


def test_written_text_cannot_run_as_a_formula(tmp_path):
    texts = ["=1", "+1", "-1", "@a", "\ta", "\ra", " =1", "'=1"]
    path = tmp_path / "out.csv"
    write_table(path, ["text", "n", "none"], [[text, np.float32(-1.5), None] for text in texts])
    with path.open(newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"'{text}", "-1.5", ""] for text in texts]
    assert read_table(path, columns=["text"]).text("text") == texts


@given(
    st.lists(st.text("=+-@'\",;\t\r\n é1").map(str.strip), min_size=1),
    st.floats(-1e9, 1e9),
)
def test_what_is_written_reads_back(tmp_path_factory, texts, number):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_table(path, ["text", "n"], [[text, number] for text in texts])
    table = read_table(path, columns=["text", "n"])
    assert table.text("text") == texts
    assert set(table.numbers("n")) == {number}


def test_a_long_table_keeps_what_one_row_says_of_the_patient(tmp_path):
    text = "patient,weight_kg,breed,measure,value\n1,8,,la_ao,1.7\n1,{},Pug,lvidd,3\n"
    (path := tmp_path / "echo.csv").write_text(text.format(""))
    found = read_table(path, columns=["la_ao"])
    assert (found.text("weight_kg"), found.text("breed")) == (["8"], ["Pug"])
    path.write_text(text.format(9))
    with pytest.raises(BadFileError, match="lines 2 and 3 give two values of 'weight_kg'"):
        read_table(path, columns=["la_ao"])
