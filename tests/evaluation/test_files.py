"""Test sets in JSON Lines and CSV, as people and spreadsheets save them."""

import pytest

from agentkit import SetupError, evaluate_agent
from agentkit.evaluation import load_cases
from tests.helpers import scripted

CSV = 'name,message,called,says\ncafé,"Hello, £3",refund,Done\n'


@pytest.fixture
def load(tmp_path):
    def load(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_cases(tmp_path / name, **options)

    return load


def test_both_formats_give_the_same_checks(load):
    (from_json,) = load(
        "a.jsonl",
        '{"message": ["Hi", "Go", true], "called": "pay", "arguments": {"id": 7}, "says": ["a, b",'
        ' "c"], "not_called": ["x", "y"], "called_before": ["look", "pay"], "rubric": "Kind."}',
    )
    (from_csv,) = load(
        "a.csv",
        "Message,Called,Arguments,Says,Not called,Called before,Rubric,Notes\n"
        '"[""Hi"", ""Go"", true]",pay,"{""id"": 7}","a, b\nc","x, y","look, pay",Kind.,from May',
    )
    expected = (
        "<Case 'Hi → Go → (approve)': called pay(id=7), did not call x, did not call y, "
        'called look before pay, says "a, b", says "c", judge "Kind.">'
    )
    assert repr(from_json) == repr(from_csv) == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CSV.replace("\n", "\r\n"), "utf-8-sig"),
        (CSV.replace("\n", "\r"), "utf-8"),
        (CSV, "cp1252"),
        ("name\tmessage\tcalled\tsays\ncafé\tHello, £3\trefund\tDone", "utf-16"),
        ("sep=;\nname;message;called;says;\n;;;;\ncafé;Hello, £3;refund;Done;\n;;;;\n", "utf-8"),
        (f"Our tests,,,\n\n{CSV}", "utf-8"),
    ],
)
def test_a_spreadsheets_ways_of_saving_make_no_difference(load, text, encoding):
    (case,) = load("a.CSV", text, encoding)
    assert case.messages == "Hello, £3"
    assert repr(case) == "<Case 'café': called refund, says \"Done\">"


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        (
            "a.jsonl",
            '{"message": "a", "says": "b"}\n\n{"message"',
            "line 3: This is not valid JSON",
        ),
        ("a.jsonl", "[1]", "line 1: Write one object"),
        ("a.jsonl", '{"message": "a", "sais": "b"}', "line 1: A case has no 'sais'"),
        ("a.jsonl", '{"message": "a", "says": "b", "says": "c"}', "line 1: .* given twice"),
        ("a.jsonl", '{"message": "a"}', "line 1: This case has no check"),
        ("a.jsonl", '{"message": 3, "says": "b"}', "line 1: Each message"),
        ("a.jsonl", '{"message": "a", "arguments": {"b": 1}}', 'line 1: "arguments" must be'),
        ("a.jsonl", '{"message": "a", "called_before": "b"}', "line 1: called_before"),
        ("a.csv", 'message,says\n"a\nb",c\n,"d\ne"', "line 4: There is no message"),
        ("a.csv", "message,says\nHello, you,c", "line 2: A cell has no column name"),
        ("a.csv", 'message,says\na,b\n"c,d\ne,f', "line 3: This is not valid CSV"),
        ("a.csv", "message,called,arguments\na,b,{c}", "line 2: .* not valid JSON"),
        ("a.csv", "name,message,says\nn,a,b\nn,c,d", "line 3: Line 2 has this name"),
        ("a.csv", "message,expected\na,b", "A case has no 'expected'"),
        ("a.csv", "a,b\nc,d", "The first row must name the columns"),
        ("a.csv", "message,never_says\na,['b']", "line 2: .* straight double quotes"),
        ("a.csv", "message,never_says\na,[“b”]", "line 2: .* straight double quotes"),
        ("a.csv", "message,never_says\na,4.24242E+15", "line 2: A spreadsheet has changed"),
        ("a.csv", "message,never_says,Never says\na,b,c", "line 2: .* given twice"),
        ("a.csv", "message,says,says\na,b,c", "line 2: .* given twice"),
        ("a.csv", "message,says\n", "has no cases"),
        ("a.xlsx", "PK", "Save them as .jsonl or .csv"),
    ],
)
def test_a_bad_row_is_named_by_its_line(load, name, text, problem):
    with pytest.raises(SetupError, match=problem):
        load(name, text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"Cannot read .*gone\.csv"):
        load_cases(tmp_path / "gone.csv")


def test_a_path_can_stand_for_the_cases_and_each_try_gets_a_copy_of_a_rows_context(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"message": "Hi", "says": "Dana", "context": {"user": "Dana"}}')
    report = evaluate_agent(lambda context: scripted("desk", context.pop("user")), path, repeats=2)
    assert report.passed
