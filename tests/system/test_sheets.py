"""The CSV reader that `Table` and `load_cases` share."""

import pytest

from agentkit import SetupError
from agentkit.system.sheets import read_sheet


@pytest.fixture
def read(tmp_path):
    def header(rows):
        return next((row for row in rows if "town" in row.cells), None)

    def make(data):
        (tmp_path / "a.csv").write_bytes(data)
        return read_sheet(tmp_path / "a.csv", 1000, header)

    return make


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_each_row_has_the_line_on_which_it_starts(read, separator, ending):
    text = '"Big" towns\n\ntown,n\n"a\nb", 1\n,\ntown,n\nc,2'
    sheet = read(text.replace(",", separator).replace("\n", ending).encode())
    assert (sheet.header.line, sheet.header.cells) == (3, ["town", "n"])
    assert [(row.line, row.cells) for row in sheet.rows] == [(4, ["a\nb", "1"]), (8, ["c", "2"])]


@pytest.mark.parametrize(
    ("town", "encoding"),
    [
        *[("Zürich £3", each) for each in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]],
        ("Москва", "cp1251"),
        ("Θεσσαλονίκη", "cp1253"),
        ("東京の売上", "cp932"),
    ],
)
def test_a_file_is_read_in_the_encoding_that_excel_saved(read, town, encoding):
    assert read(f"town,n\n{town},1".encode(encoding)).rows[0].cells == [town, "1"]


@pytest.mark.parametrize(
    ("first", "encoding", "others"),
    [
        ("Zürich", "utf-8", 1),
        ("Zürich", "utf-8-sig", 1),
        ("東京", "utf-8", 1),
        ("Köln", "utf-8", 9),
    ],
)
def test_a_file_in_two_encodings_is_refused_with_the_line(read, first, encoding, others):
    data = f"town,n\n{first},4\n".encode(encoding) + "Zürich,3\n".encode("cp1252") * others
    with pytest.raises(SetupError, match=r"mixes two encodings.*line 3 is not"):
        read(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'town,n\na,1\n"b,2\nc,3', "line 3: This is not valid CSV"),
        (b"a,1", "no line that names every column"),
        (b"PK\x03\x04\0\0", "not plain text"),
        (b"x" * 1001, "over the limit of 1,000 bytes"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, data, cause):
    with pytest.raises(SetupError, match=cause):
        read(data)
