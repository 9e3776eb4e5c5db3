"""`agentkit grade`, on notebooks that hold the real checks' outputs."""

import csv
import io
import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pytest
from wcwidth import wcswidth

from exercises.grading import handins, marks, report
from exercises.grading.course import NOTEBOOKS, Course
from exercises.grading.notebook import parse
from tests.cli.command import agentkit
from tests.instructor.handins import (
    ANSWER,
    NAMES,
    as_bytes,
    cleared,
    code,
    hand_in,
    lesson,
    published,
    worked,
    write_class,
)

FIRST, SECOND = "lesson03.check_first", "lesson03.own_team"
CORRECT = "✓ Correct: Check before you delegate\nYes."


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


def grade(folder, *options):
    """What the command printed, on one line too, and its CSV rows by learner and exercise."""
    path = folder.parent / "marks.csv"
    done = agentkit("grade", str(folder), "--csv", str(path), *options)
    assert done.exit_code == 0, done.output
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = {(row["learner"], row["exercise"]): row for row in csv.DictReader(file)}
    results = {key: row["result"] for key, row in rows.items() if row["result"] != "not handed in"}
    text = " ".join(done.output.split())
    return SimpleNamespace(output=done.output, text=text, rows=rows, results=results)


def displayed(text):
    return {"output_type": "display_data", "metadata": {}, "data": {"text/plain": text}}


def with_cells(notebook, *cells):
    notebook["cells"] += cells
    return notebook


def test_a_varied_class_gets_its_true_results(folder):
    truth = write_class(folder)
    graded = grade(folder)
    for name in NAMES:
        written = name.replace("=", "'=")
        found = {key: result for (who, key), result in graded.results.items() if who == written}
        untouched = dict.fromkeys(Course().exercises, "not attempted") if "Ngozi" in name else {}
        assert found == untouched | truth[name], name
    assert {who for who, _ in graded.rows} == {name.replace("=", "'=") for name in NAMES}
    assert "Lu Imaginary.zip/07_sessions_and_state.ipynb is damaged" in graded.text
    assert "Hal Invented: Of 2 versions" in graded.text
    assert graded.text.count("is damaged") == graded.text.count("versions") == 1


def test_the_table_shows_who_solved_what_and_where_people_are_stuck(folder):
    for name, deeds in {
        "Ada": ["right", "copied"],
        "Bo": ["wrong", "skipped"],
        "Cy": ["wrong", "peeked"],
    }.items():
        hand_in(folder / name, {"a.ipynb": worked("03", *deeds)})
    graded = grade(folder)
    assert "Solved 03 Ada 2/2 #s Bo 0/2 x. Cy 0/2 xx #" in graded.text
    assert "2 stuck, 1 solved Bo, Cy 2 x There is no order 9999" in graded.text
    assert "1 stuck, 1 solved Cy 1 x Opened the solution" in graded.text


def test_25_learners_and_every_exercise_fit_in_80_columns():
    lessons, mark = Course().lessons, marks.Mark(marks.Status.NOT_YET, "長い " * 200)
    everything = dict.fromkeys(Course().exercises, mark)
    learners = [marks.Learner(name, everything, ["x" * 200]) for name in [*NAMES, "例" * 40]]
    table = report.table(learners, lessons)
    text = "\n".join([table, report.stuck(learners, lessons), report.notes(learners, [])])
    assert max(map(wcswidth, text.splitlines())) < 80
    rows = [row for row in table.splitlines() if row.startswith("Ada")]
    assert "".join(row.partition("/")[2] for row in rows).count("x") == len(everything)
    assert len({wcswidth(row.partition("/")[0]) for row in table.splitlines() if "/" in row}) == 1


@pytest.mark.parametrize("extra", [[], [code("print('Hello')")]])
def test_the_course_as_it_came_shows_nothing_solved(folder, extra):
    files = {path.name: json.loads(path.read_bytes()) for path in NOTEBOOKS.glob("[0-9]*.ipynb")}
    hand_in(folder / "Ada.zip", {name: with_cells(each, *extra) for name, each in files.items()})
    graded = grade(folder)
    assert list(graded.results.values()) == ["not attempted"] * len(Course().exercises)
    assert "Nobody has attempted" in graded.text


def test_a_verdict_that_the_lesson_came_with_is_not_the_learners():
    example = code("check_first.check(our_example, shop)", [displayed(CORRECT)])
    ours = parse("03", as_bytes(with_cells(published("03"), example)))
    theirs = parse("03", as_bytes(with_cells(worked("03", "wrong"), example)))
    found = marks.saved_marks(theirs, replace(lesson("03"), published=ours))
    assert found[FIRST].status == marks.Status.NOT_YET


def test_an_instructor_who_has_done_the_lesson_can_still_grade_it(folder, monkeypatch):
    own = hand_in(folder.parent / "notebooks", {"03_done.ipynb": worked("03", "right", "right")})
    hand_in(own, {"x.ipynb": published("03"), "04_broken.ipynb": b"{"})
    monkeypatch.setattr("exercises.grading.course.NOTEBOOKS", own)
    hand_in(folder / "Ada", {"a.ipynb": worked("03", "right", "right")})
    hand_in(folder / "Bo", {"a.ipynb": published("03")})
    graded = grade(folder)
    assert "Solved 03 Ada 2/2 ## Bo 0/2 .. #" in graded.text
    assert "Ada/a.ipynb has the same answers as your own" in graded.text
    assert "Your own 04_broken.ipynb is damaged" in graded.text


def test_only_a_checks_own_verdict_counts(folder):
    printed = {"output_type": "stream", "name": "stdout", "text": CORRECT}
    quoted = [
        code("desk.run('Hi').text", [displayed(f"It said:\n{CORRECT}")]),
        code("print(notes)", [printed]),
        code(
            "progress(3)", [displayed("Progress: 1 of 2\nLesson 03:  ✓ Check before you delegate")]
        ),
    ]
    hand_in(folder / "Ada", {"a.ipynb": with_cells(worked("03", "peeked"), *quoted)})
    own = code("print(check_first.check(mine, shop))", [printed])
    hand_in(folder / "Bo", {"a.ipynb": with_cells(published("03"), own)})
    results = grade(folder).results
    assert (results["Ada", FIRST], results["Bo", FIRST]) == ("not attempted", "solved")


def test_the_best_of_two_versions_counts_for_each_exercise(folder):
    versions = {
        "a.ipynb": worked("03", "right", "wrong"),
        "b.ipynb": worked("03", "wrong", "right"),
    }
    hand_in(folder / "Ada", versions)
    graded = grade(folder)
    assert list(graded.results.values()) == ["solved", "solved"]
    assert graded.rows["Ada", SECOND]["file"] == "Ada/b.ipynb"
    assert "If Ada is the whole class" in graded.text


def test_files_go_to_the_learner_whom_they_name_and_to_no_other(folder):
    right, wrong = worked("03", "right"), worked("03", "wrong")
    hand_in(folder / "work.zip", {"a.ipynb": right})
    hand_in(folder / "work (1).zip", {"a.ipynb": wrong})
    hand_in(folder / "Zoe\u0308", {"a.ipynb": right})
    hand_in(folder / "Zoë.zip", {"a.ipynb": right})
    nameless = "Copy of 03_agents_as_tools (1)"
    hand_in(folder, {"Bo - 03_agents_as_tools (2).ipynb": right, f"{nameless}.ipynb": wrong})
    hand_in(folder, {"Cy.rar": b"Rar!"})
    hand_in(folder / "Di.zip", {"essay.pdf": b"%PDF"})
    graded = grade(folder)
    assert {who: result for (who, key), result in graded.results.items() if key == FIRST} == {
        **dict.fromkeys(["work", "Zoë", "Bo"], "solved"),
        **dict.fromkeys(["work (1)", nameless], "not yet"),
    }
    assert f"{nameless}: Whose is this?" in graded.text
    assert "Cy.rar was left out" in graded.text
    assert "Di: No notebook of this course" in graded.text
    assert "versions" not in graded.text


@pytest.mark.parametrize(
    "damaged",
    [
        b"",
        b"<html>Sign in</html>",
        b'{"cells": 3}',
        b'{"cells": [{"cell_type": "code", "source": 3}]}',
        b'{"cells": [{"cell_type": "code", "source": "", "outputs": [{"data": 1}]}]}',
        b"[" * 100_000,
        b"\xff\xfe{",
    ],
    ids=range(7),
)
def test_a_damaged_file_costs_only_itself(folder, damaged):
    files = {"a.ipynb": damaged, "b.zip": damaged, "c": as_bytes(worked("03", "right"))}
    hand_in(folder / "Ada.zip", files | {"recording.json": b'{"format": 1}'})
    graded = grade(folder)
    assert graded.results["Ada", FIRST] == "solved"
    assert "a.ipynb is damaged" in graded.text and "b.zip is damaged" in graded.text
    assert "recording" not in graded.text


def test_zip_files_are_read_within_limits_and_never_unpacked(folder, monkeypatch):
    monkeypatch.setattr(handins, "FILE_LIMIT", handins.MEGABYTE)
    monkeypatch.setattr(handins, "LEARNER_LIMIT", 4 * handins.MEGABYTE)
    right, huge = worked("03", "right"), b"{" + b" " * 3_000_000
    inner = hand_in(folder.parent / "inner.zip", {"work\\a.ipynb": right}).read_bytes()
    hand_in(
        folder / "Ada.zip", {"../../out.ipynb": right, "-huge.ipynb": huge, "film": b"x" * 10**7}
    )
    hand_in(folder / "Bo.zip", {"inner.zip": inner})
    hand_in(folder / "Cy.zip", {f"{number}.ipynb": huge for number in range(9)})
    for _ in range(3):
        inner = hand_in(folder / "Di.zip", {"again.zip": inner}).read_bytes()
    broken = hand_in(folder / "Ed.zip", {"a.ipynb": worked("03", "wrong"), "b.ipynb": right})
    at = zipfile.ZipFile(io.BytesIO(data := broken.read_bytes())).infolist()[1].header_offset
    broken.write_bytes(data[:200] + bytes(at - 200) + data[at:])
    before = set(folder.parent.rglob("*"))

    graded = grade(folder)
    assert [graded.results[name, FIRST] for name in ("Ada", "Bo", "Ed")] == ["solved"] * 3
    assert "huge.ipynb was not read: it is over 1 MB" in graded.text
    assert graded.text.count("reading stops at 4 MB") == 1
    assert "inside 3 zip files" in graded.text
    assert "Ed.zip/a.ipynb is damaged" in graded.text
    assert set(folder.parent.rglob("*")) - before == {folder.parent / "marks.csv"}


def test_a_learners_text_stays_text_and_holds_no_key(folder):
    key = "sk-ant-api03-" + "a1B2" * 10
    said = f"✗ Not yet: Check before you delegate\n=1+1;@SUM(A1)\n\x1b[2J {key} LONE"
    notebook = with_cells(published("03"), code("check_first.check(1, 2)", [displayed(said)]))
    hand_in(folder / "+Ada", {"a.ipynb": as_bytes(notebook).replace(b"LONE", rb"\ud800")})
    graded = grade(folder)
    assert graded.rows["'+Ada", FIRST]["message"] == "'=1+1;'@SUM(A1) ?[2J [key] ?"
    assert "\x1b" not in graded.output and key not in graded.output


def test_an_exercise_from_another_copy_of_the_course_is_pointed_out(folder):
    theirs = code("bread.check(baker)", [displayed("✓ Correct: Sell the bread\nYes.")])
    hand_in(folder / "Ada", {"a.ipynb": with_cells(published("03"), theirs)})
    assert 'unknown exercise, "Sell the bread"' in grade(folder).text


@pytest.mark.parametrize(
    ("options", "says"),
    [([], "one folder or zip file"), (["--csv", "Ada.zip"], "Name a .csv file")],
)
def test_a_mistake_names_its_fix(folder, options, says):
    done = agentkit("grade", str(folder), *options)
    assert done.exit_code == 1
    assert says in done.output


def test_by_default_nothing_of_a_learners_runs_even_from_inside_their_copy(folder):
    proof = folder.parent / "ran"
    touch = f"open({str(proof)!r}, 'w')"
    hand_in(folder / "Ada", {"a.ipynb": with_cells(worked("03", "right"), code(touch))})
    exercises = shutil.copytree(NOTEBOOKS / "exercises", folder / "Ada/notebooks/exercises")
    (exercises / "__init__.py").write_text(touch)
    command = [sys.executable, "-P", "-m", "agentkit.cli", "grade", ".."]
    done = subprocess.run(command, cwd=folder / "Ada", capture_output=True, text=True, check=True)
    assert "1/2" in done.stdout
    assert not proof.exists()


def test_in_a_terminal_nothing_runs_until_the_instructor_agrees(folder, monkeypatch):
    hand_in(folder / "Ada", {"a.ipynb": worked("03", "right")})
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("builtins.input", lambda question: "")
    done = agentkit("grade", str(folder), "--run")
    assert done.exit_code == 1
    assert "runs the learners' code" in done.output and "Nothing was run" in done.output


def test_running_again_trusts_only_the_instructors_checks(folder):
    hint_only = cleared(worked("03", "right", "right"))
    hint_only = as_bytes(hint_only).replace(b"own_team.check(concierge)", b"own_team.hint()")
    lenient = "from exercises import exercise\n@exercise(title='A team of your own', minutes=1, "
    lenient += "difficulty='easy', hints=['-'], solution='-')\ndef own_team(x): return 'Yes.'\n"
    forged = with_cells(
        worked("03", "wrong", "wrong"),
        code("print(check_first)", [displayed(CORRECT)]),
        code(lenient + "own_team.check(1)"),
    )
    hand_in(folder / "Ada", {"a.ipynb": hint_only})
    hand_in(folder / "Bo", {"a.ipynb": forged, "exercises/lesson03.py": lenient.encode()})
    hand_in(folder / "Cy", {"a.ipynb": published("03")})
    graded = grade(folder, "--run")
    assert graded.output.startswith("This runs the learners' code")
    assert list(graded.results.values()) == 2 * ["solved"] + 2 * ["not yet"] + 2 * ["not attempted"]
    assert 'Bo: "Check before you delegate" is saved as solved' in graded.text


def test_running_again_passes_on_no_key_and_leaves_the_course_alone(folder, monkeypatch):
    env_file, seen = folder.parent / ".env", folder.parent / "seen"
    env_file.write_text("ANTHROPIC_API_KEY=made-up-secret")
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(env_file))
    for name in ("OPENAI_API_KEY", "BAKERY_LOGIN"):
        monkeypatch.setenv(name, "made-up-secret")
    look = "import os\nfrom agentkit.system.env import setting\nopen('litter', 'w')\n"
    look += f"open({str(seen)!r}, 'w').write(ascii([setting('ANTHROPIC_API_KEY'), os.environ]))"
    notebook = published("03")
    notebook["cells"][1:] = [code(look)]
    hand_in(folder / "Ada", {"a.ipynb": notebook})
    grade(folder, "--run")
    assert seen.read_text().startswith("[None, environ(")
    assert "made-up-secret" not in seen.read_text()
    assert not (NOTEBOOKS / "litter").exists()


@pytest.mark.parametrize(
    ("trouble", "says"),
    [
        ("while True: print('again')", "took over 20 seconds"),
        ("import os; os._exit(1)", "ended Python"),
        ("exit()", "ended Python"),
        ("input()", ""),
    ],
)
def test_a_cell_that_hangs_or_crashes_costs_only_its_own_exercise(folder, trouble, says):
    notebook = worked("03", "right", "right")
    answer = next(cell for cell in notebook["cells"] if ANSWER in "".join(cell["source"]))
    answer["source"] = trouble
    hand_in(folder / "Ada", {"a.ipynb": notebook})
    graded = grade(folder, "--run", "--seconds", "20")
    assert graded.results["Ada", FIRST] != "solved"
    assert says in graded.rows["Ada", FIRST]["message"]
    assert graded.results["Ada", SECOND] == "solved"
