import io
import os
import re
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import SetupError
from agentkit.integrations.documents import Documents
from tests.integrations.office import LOCK, PICTURE, docx, heading, paragraph, pdf, run, table

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")


def read(folder, name, content, **options):
    """A folder with one good file, and the file to be tried."""
    (folder / "~good.txt").write_bytes(b"Good.")
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Documents(folder, **options)


def passages(folder, name, content, **options):
    documents = read(folder, name, content, **options)
    assert documents.skipped == {}
    return {each.source.removeprefix(name): each.text for each in documents.passages[:-1]}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "The code is 4471\n---\nRing first.", ["The code is 4471 Ring first."]),
        ("a.txt", "# of seats: 40\n\nRing first.", ["# of seats: 40", "Ring first."]),
        ("a.txt", "---\nowner: Ida\n---\nRing first.", ["owner: Ida Ring first."]),
        ("a.md", "# Closed on Monday", ["Closed on Monday"]),
        ("a.md", "# A\n## Gone\n## B\nText.\n# End", ["Gone", "Text.", "End"]),
        ("a.md", "The code is 4471.\n---\nRing first.", ["The code is 4471.", "Ring first."]),
        ("a.md", "---\nNote: shut\n\nAll week.\n---\nRing.", ["Note: shut", "All week.", "Ring."]),
        ("a.md", "~~~\n# a comment\n~~~\nRing.", ["~~~\n# a comment\n~~~", "Ring."]),
        ("a.md", "```x``` is code.\n# Prices\nLow.", ["```x``` is code.", "Low."]),
    ],
)
def test_text_that_looks_like_markup_is_not_lost(tmp_path, name, text, expected):
    assert list(passages(tmp_path, name, text).values()) == expected


STARTS = ["", "", "# ", "## ", "- ", "1. ", "| ", "  ", "> ", "```", "\n", "\n---\n", "\n===\n"]
LINES = st.tuples(st.sampled_from(STARTS), st.sampled_from([1, 3, 200]), st.sampled_from(":. "))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(LINES, min_size=1, max_size=8), st.sampled_from(["a.md", "a.txt"]))
def test_every_word_is_in_a_passage_of_limited_length(tmp_path_factory, lines, name):
    text = "\n".join(
        start + " ".join(f"w{row}x{n}" for n in range(count)) + end
        for row, (start, count, end) in enumerate(lines)
    )
    found = read(tmp_path_factory.mktemp("words"), name, text).passages
    kept = " ".join(each.text + f" {each.heading}" * (name == "a.md") for each in found)
    assert set(re.findall(r"w\w+", kept)) == set(re.findall(r"w\w+", text))
    assert max(len(each.text) for each in found) <= 800


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "Bring these:\n\n- boots\n- a torch",
        "Bring these.\n\n* boots\n\n* a torch",
        "Bring these\n\n1. boots\n\n   good ones\n\n2) a torch",
        "Bring these:\n\n• boots\n  ◦ dry\n\n(a) a torch",
        "Bring these:\n\nboots\na torch",
        "Bring these:\n\n| what | count |\n| boots | 2 |",
    ],
)
def test_a_list_stays_with_its_lead_in(tmp_path, name, text):
    found = passages(tmp_path, name, f"Hello.\n\n{text}\n\nGoodbye.")
    assert list(found.values()) == ["Hello.", " ".join(text.split()), "Goodbye."]


@pytest.mark.parametrize(("lead_in", "item"), [("Bring:", "- thing {}"), ("| what |", "| {} |")])
def test_each_part_of_a_long_list_or_table_repeats_its_lead_in(tmp_path, lead_in, item):
    items = [item.format(n) for n in range(200)]
    parts = list(passages(tmp_path, "a.md", "\n".join([lead_in, *items])).values())
    assert len(parts) > 1
    assert all(part.startswith(f"{lead_in} {item[0]}") for part in parts)
    assert "".join(part.removeprefix(lead_in) for part in parts) == " " + " ".join(items)


@pytest.mark.parametrize(
    "code",
    [
        "```python\nif slow:\n\n    # Wait for ever.\n    get(url,  timeout=None)\n```",
        "````md\n```\n# Not a heading\n\n- not a list\n```\n````",
        "    if (slow) {\n\n        # Wait for ever.\n    }",
        "> ~~~\n>   wait\n> ~~~",
    ],
)
@pytest.mark.parametrize("sentence", ["To disable timeouts:", "You can disable timeouts."])
def test_code_stays_as_written_with_its_sentence(tmp_path, sentence, code):
    found = passages(tmp_path, "a.md", f"Hello.\n\n{sentence}\n\n{code}\n\nGoodbye.")
    assert list(found.values()) == ["Hello.", f"{sentence}\n{code}", "Goodbye."]


def test_long_code_is_cut_between_lines_and_each_part_has_its_sentence(tmp_path):
    code = "\n".join(["```", *(f"    step({n})  # Next. Go on." for n in range(90)), "```"])
    parts = list(passages(tmp_path, "a.md", f"Run this.\n\n{code}").values())
    assert len(parts) > 1
    assert "\n".join(part.removeprefix("Run this.\n") for part in parts) == code
    assert all(part.startswith("Run this.\n") for part in parts)


def test_a_pdf_is_cited_by_page(tmp_path):
    first = "The ferry sails at nine on every day of the\nweek.\nDogs travel free of any charge."
    documents = read(tmp_path, "a.PDF", pdf(first, "Bring these:\n• boots\n• a torch"))
    assert [(each.source, each.page, each.text) for each in documents.passages[:-1]] == [
        ("a.PDF#page1-1", 1, "The ferry sails at nine on every day of the week."),
        ("a.PDF#page1-2", 1, "Dogs travel free of any charge."),
        ("a.PDF#page2-1", 2, "Bring these: • boots • a torch"),
    ]
    assert documents.citations("Yes [a.PDF#page1-2].") == {"a.PDF#page1-2": documents.passages[1]}


def test_a_pdf_keeps_each_hyphen_that_ends_a_line(tmp_path):
    page = "The café's \ufb01rst manage-\nment plan for COVID-\n19 cost €3 in 2020-\n2021. "
    page += "Ask help-\ndesk@a.org"
    assert passages(tmp_path, "a.pdf", pdf(page)) == {
        "#page1-1": "The café's first manage-ment plan for COVID-19 cost €3 in 2020-2021. "
        "Ask help-desk@a.org"
    }


def test_a_page_number_is_no_passage_of_its_own(tmp_path):
    file = pdf("The ferry sails at nine on every day of the\nweek.\n16")
    assert list(passages(tmp_path, "a.pdf", file)) == ["#page1-1"]


def test_pages_and_form_fields_that_are_not_read_are_named(tmp_path):
    pages = ["Typed.", PICTURE, f"{PICTURE}\nScanned by Scanco", "Also typed."]
    documents = read(tmp_path, "a.pdf", pdf(*pages, catalog="/AcroForm << /Fields [] >>"))
    assert re.search("no text on pages 2, 3\\..*form fields", documents.skipped["a.pdf"])
    assert documents.passage("a.pdf#page4-1").text == "Also typed."


def test_several_threads_can_read_pdf_files(tmp_path):
    expected = read(tmp_path, "a.pdf", pdf(*["Some text."] * 20)).passages
    with ThreadPoolExecutor(4) as threads:
        assert all(each.passages == expected for each in threads.map(Documents, [tmp_path] * 8))


def test_a_word_file_is_cited_by_heading(tmp_path):
    body = [paragraph("Draft."), paragraph("Plan", "Titel"), heading("Travel & hotels")]
    body += [paragraph("Bring these."), paragraph(""), paragraph("boots", "Liste")]
    body += [paragraph("Go by train."), heading("Empty", 2), heading("Travel hotels")]
    documents = read(tmp_path, "a.docx", docx(*body, paragraph("Book early.")))
    assert [(each.source, each.heading, each.text) for each in documents.passages[:-1]] == [
        ("a.docx#1", "", "Draft."),
        ("a.docx#Travel-hotels-1", "Plan: Travel & hotels", "Bring these. - boots"),
        ("a.docx#Travel-hotels-2", "Plan: Travel & hotels", "Go by train."),
        ("a.docx#Travel-hotels-3", "Plan: Travel & hotels", "Empty"),
        ("a.docx#Travel-hotels-4", "Plan: Travel hotels", "Book early."),
    ]


BOX = "<w:r><w:pict><v:shape><v:textbox><w:txbxContent>{}</w:txbxContent></v:textbox></v:shape>"
DROP_DOWN = (
    '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/>'
    '<w:listEntry w:val="now"/><w:listEntry w:val="later"/></w:ddList></w:ffData></w:fldChar>'
    '<w:fldChar w:fldCharType="end"/></w:r>'
)


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (f"<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{run('7')}</w:ins>", "Pay 7"),
        (f"<w:sdt><w:sdtContent>{run('Ida')}</w:sdtContent></w:sdt>", "Pay Ida"),
        (f'<w:hyperlink w:anchor="a">{run("here")}</w:hyperlink>', "Pay here"),
        (f"{run('1')}<w:r><w:tab/></w:r>{run('2')}<w:r><w:br/></w:r>{run('3')}", "Pay 1 2 3"),
        (f'{run("7")}<w:r><w:footnoteReference w:id="2"/></w:r>', "Pay 7 (With tax.)"),
        (run("5", "<w:strike/>") + run("7"), "Pay ~~5~~7"),
        (run("10") + run("3", '<w:vertAlign w:val="superscript"/>'), "Pay 10^3"),
        (BOX.format(paragraph("today")) + "</w:pict></w:r>", "Pay today"),
        (f'<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>{run("5")}', "Pay ≤5"),
        (DROP_DOWN, "Pay later"),
    ],
    ids=lambda value: value[:20],
)
def test_word_text_is_read_wherever_it_is_kept(tmp_path, inside, expected):
    file = docx(f"<w:p>{run('Pay ')}{inside}</w:p>", footnote="With tax.")
    assert " ".join(passages(tmp_path, "a.docx", file).values()) == expected


def field(code, result):
    marks = [f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in FIELD_MARKS]
    return f"{marks[0]}{code}{marks[1]}{result}{marks[2]}"


FIELD_MARKS = ("begin", "separate", "end")


@pytest.mark.parametrize(
    "forty",
    [
        f'<w:fldSimple w:instr="REF fee">{run("40")}</w:fldSimple>',
        field("<w:r><w:instrText>IF</w:instrText></w:r>" + field("", run("yes")), run("40")),
        f"<w:moveFrom>{run('30')}</w:moveFrom><w:moveTo>{run('40')}</w:moveTo>",
        f"<w:customXml><w:dir><w:smartTag>{run('40')}</w:smartTag></w:dir></w:customXml>",
        run("30", "<w:vanish/>") + run("40", '<w:vanish w:val="0"/>'),
        run("30", '<w:rStyle w:val="Secret"/>') + run("40"),
        f"<v:Choice>{run('40')}</v:Choice><v:Fallback>{run('40')}</v:Fallback>",
    ],
    ids=["field", "nested field", "moved", "wrapped", "hidden", "hidden by style", "two copies"],
)
def test_word_text_is_what_a_reader_of_the_page_sees(tmp_path, forty):
    file = docx(f"<w:p>{run('The fee is ')}{forty}{run(' euros.')}</w:p>")
    assert passages(tmp_path, "a.docx", file) == {"#1": "The fee is 40 euros."}


@pytest.mark.parametrize(("switch", "count"), [("", 1), ("<w:titlePg/>", 2)])
def test_a_word_footer_that_is_turned_off_is_not_read(tmp_path, switch, count):
    section = f'<w:sectPr><w:footerReference w:type="first" w:id="r1"/>{switch}</w:sectPr>'
    file = docx(paragraph("Text."), section, footer="Draft")
    assert len(passages(tmp_path, "a.docx", file)) == count


def test_a_word_footer_is_read_and_an_equation_is_named(tmp_path):
    equation = '<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math"/>'
    file = docx(heading("Step 1: pay"), f"<w:p>{run('Now.')}{equation}</w:p>", footer="1 Quay Road")
    documents = read(tmp_path, "a.docx", file)
    assert list(map(str, documents.passages[:-1])) == [
        "[a.docx#Step-1-pay-1] Now.\ufffd",
        "[a.docx#header-or-footer-1] 1 Quay Road",
    ]
    assert "equations" in documents.skipped["a.docx"]


def test_a_word_table_keeps_its_columns_in_line(tmp_path):
    file = docx(table(["Shop", "Day", "Opens"], ["Mill", "Mon", "9"], ["^", "Tue", "10"]))
    assert passages(tmp_path, "a.docx", file) == {
        "#1": "| Shop | Day | Opens | | Mill | Mon | 9 | | Mill | Tue | 10 |"
    }


def test_the_rows_of_a_csv_file_are_searched_if_asked_for(tmp_path, recwarn):
    staff = "name;room;pay\nIda;B;1.200\nTom;C;1.500\n"
    assert "csv=True" in read(tmp_path, "a.csv", staff).skipped["a.csv"]
    assert not recwarn
    assert passages(tmp_path, "a.csv", staff, csv=True) == {
        "#1": "name: Ida; room: B; pay: 1.200",
        "#2": "name: Tom; room: C; pay: 1.500",
    }
    long = read(tmp_path, "a.csv", "name,pay\n" + "Ida,1\n" * 501, csv=True)
    assert "over 500 rows" in long.skipped["a.csv"]
    assert long.passages[0].text == "A table of 501 rows with the columns name, pay."


def bomb(*, declared=None):
    """A Word file of 20 kB that unpacks to 20 MB, and may lie about that."""
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 20_000_001)
        if declared:
            archive.infolist()[0].file_size = declared
    return file.getvalue()


UNREADABLE = {
    "scan.pdf": (lambda: pdf(PICTURE, PICTURE), "no text on pages 1, 2.*OCR"),
    "locked.pdf": (lambda: pdf("Secret.", trailer=LOCK), "locked"),
    "cut.pdf": (lambda: pdf("Text.")[:200], "damaged"),
    "empty.pdf": (lambda: b"", "damaged"),
    "page.pdf": (lambda: b"<html>Please sign in</html>", "not a PDF file"),
    "long.pdf": (lambda: pdf(*[""] * 2_001), "limit of 2,000 pages"),
    "locked.docx": (lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "locked"),
    "cut.docx": (lambda: docx(paragraph("Text."))[:300], "damaged"),
    "broken.docx": (lambda: docx("<w:p>"), "damaged"),
    "deep.docx": (lambda: docx("<w:sdt>" * 5_000, "</w:sdt>" * 5_000), "damaged"),
    "bzip.docx": (lambda: docx(paragraph("Text."), compression=zipfile.ZIP_BZIP2), "damaged"),
    "bomb.docx": (bomb, "limit of 20,000,000 bytes"),
    "liar.docx": (lambda: bomb(declared=100), "damaged"),
    "blank.docx": (lambda: docx(paragraph("")), "no text"),
    "old.doc": (lambda: b"Text.", "kind of file is not read"),
    "big.md": (lambda: b"x" * 1_000_001, "limit of 1,000,000 bytes"),
    "binary.txt": (lambda: bytes(range(256)), "UTF-8"),
    "empty.txt": (lambda: b"", "no text"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_with_its_cause(tmp_path, name):
    content, cause = UNREADABLE[name]
    with pytest.warns(UserWarning, match=f"{name}: .*{cause}"):
        documents = read(tmp_path, name, content())
    assert documents.files == ["~good.txt"]
    assert list(documents.skipped) == [name]
    assert re.search(cause, documents.skipped[name])


def test_a_huge_file_is_skipped_unopened(tmp_path):
    with (tmp_path / "huge.pdf").open("wb") as file:
        file.truncate(50_000_001)
    assert "limit of 50,000,000 bytes" in read(tmp_path, "a.txt", "Text.").skipped["huge.pdf"]


def test_a_file_or_subfolder_that_may_not_be_opened_is_named(tmp_path, monkeypatch):
    def refusing(function):
        def call(path, *args, **kwargs):
            if "private" in os.path.basename(path):
                raise PermissionError(13, "Permission denied", os.fspath(path))
            return function(path, *args, **kwargs)

        return call

    (tmp_path / "private").mkdir()
    read(tmp_path, "private.pdf", pdf("Text."))
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing(os.scandir))
        patch.setattr(Path, "read_bytes", refusing(Path.read_bytes))
        skipped = Documents(tmp_path).skipped
    assert list(skipped) == ["private.pdf", "private"]
    assert all("Permission denied" in cause for cause in skipped.values())


def test_without_the_extra_a_pdf_file_is_skipped_with_the_fix(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert "[documents]" in read(tmp_path, "a.pdf", "Text.").skipped["a.pdf"]


def test_a_folder_of_nothing_but_scans_says_so(tmp_path):
    (tmp_path / "scan.pdf").write_bytes(pdf(PICTURE))
    with pytest.raises(SetupError, match=r"holds no text.*\n  scan\.pdf: .*OCR"):
        Documents(tmp_path)


def test_every_label_is_distinct_and_can_be_cited(tmp_path):
    names = ["a[1].md", "a(1).md", "v1.2#3 notes.md", " cafe\u0301\u202f2.md", "C# notes.md"]
    for name in names:
        documents = read(tmp_path, name, f"About {name}.")
    cited = documents.citations(" ".join(f"[{each.source}]" for each in documents.passages))
    assert list(cited.values()) == documents.passages
    assert "café 2.md#1" in cited
