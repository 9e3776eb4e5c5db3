"""The exercise machinery. Each real exercise is proved in its notebook, as that is validated."""

import os
import subprocess
import sys
from itertools import pairwise
from textwrap import dedent

import nbformat
import pytest

from agentkit import Agent, SetupError
from exercises import NotYet, exercise, progress, scorecard
from exercises._overview import by_lesson
from nbcheck.answers import FOLDER, answers_in, answers_to
from run_notebooks import run_notebook
from tests.course.notebooks import ROOT, cell, write

LESSONS = by_lesson()
NOTEBOOKS = sorted(ROOT.glob("notebooks/[0-9][0-9]_*.ipynb"))


@pytest.fixture(autouse=True)
def record(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTKIT_PROGRESS_FILE", str(tmp_path / "progress"))
    return tmp_path / "progress"


@pytest.fixture
def call():
    @exercise(
        title="Call it",
        minutes=1,
        difficulty="easy",
        hints=["first", "second"],
        solution="answer = str",
    )
    def call(answer):
        return answer()

    return call


def raising(error):
    def answer():
        raise error

    return answer


@pytest.mark.parametrize(
    ("answer", "outcome", "says"),
    [
        ([...], "not attempted", "call.hint()"),
        ([], "not attempted", "call.check(answer)"),
        ([raising(NotImplementedError())], "not attempted", "Edit the starter"),
        ([raising(NotYet("billing was never called"))], "not yet", "billing was never called"),
        ([raising(SystemExit(1))], "not yet", "SystemExit"),
        ([None], "not yet", "TypeError"),
        ([lambda: scorecard([(True, "a"), (False, "b")])], "not yet", "1 of 2 passed.\n✓ a\n✗ b"),
        ([lambda: "well done"], "correct", "well done"),
    ],
)
def test_a_check_has_three_outcomes_and_never_raises(call, record, answer, outcome, says):
    verdict = call.check(*answer)
    assert verdict.outcome == outcome
    assert says in repr(verdict)
    assert record.exists() == (outcome == "correct")


def test_a_check_needs_no_key_whatever_model_the_answer_names(call):
    agent = Agent("desk", model="openai:smart")
    assert call.check(lambda: agent.run("Hello").text).outcome == "correct"


def test_progress_that_cannot_be_saved_does_not_spoil_a_right_answer(call, record):
    record.mkdir()
    verdict = call.check(lambda: "well done")
    assert verdict.outcome == "correct"
    assert "could not be saved" in verdict.message
    assert "could not be read" in repr(progress())


def test_hints_come_one_at_a_time_and_then_point_to_the_solution(call):
    first, second = repr(call.hint()), repr(call.hint())
    assert "first" in first
    assert "second" not in first
    assert "call.solution()" in second
    assert "answer = str" in repr(call.solution())


def test_a_card_shows_markup_and_prices_as_text(call):
    page = call.check(lambda: "<script>x</script> $5 and $6")._repr_html_()
    assert "<script>" not in page
    assert "$5 and $6" not in page  # JupyterLab would typeset what is between the two.


def test_progress_outlives_the_process_and_a_damaged_line(record):
    record.write_bytes(b"\xff\xfe torn")
    solve = """if True:
        from exercises._overview import by_lesson
        first = next(iter(by_lesson().values()))[0]
        right = lambda: "well done"
        right.__name__, right.__module__ = first.judge.__name__, first.judge.__module__
        first.judge = right
        first.check()
    """
    assert ": 0 of" in repr(progress())
    subprocess.run([sys.executable, "-c", solve], cwd=ROOT / "notebooks", check=True)
    assert ": 1 of" in repr(progress())
    assert f"✓ {next(iter(LESSONS.values()))[0].title}" in repr(progress())


def test_progress_in_one_lesson_lists_only_that_lesson_and_counts_the_rest(record):
    first, second = LESSONS["lesson03"]
    record.write_text(f"{first.key}\n{LESSONS['lesson05'][0].key}\nlesson99.withdrawn")
    card = progress(3)
    assert ": 1 of 2 exercises" in repr(card)
    assert f"✓ {first.title}   ○ {second.title}" in repr(card)
    assert "Lesson 05" not in repr(card)
    assert "whole course you have solved 2." in card._repr_html_()
    assert "there is no lesson 99" in repr(progress(99))


def test_the_proof_catches_each_kind_of_broken_exercise_and_leaves_progress_alone(
    tmp_path, record, validate
):
    define = f"""
        import sys; sys.path.append({str(ROOT / "notebooks")!r})
        from exercises import NotYet, exercise
        from exercises._solved import solved
        import nbcheck.answers, pathlib
        nbcheck.answers.FOLDER = pathlib.Path.cwd()
        def make(name, solution="x = 4"):
            def judge(x):
                if x != 4:
                    raise NotYet(f"{{x}} is not 2 + 2")
                return "Yes."
            judge.__module__, judge.__name__ = "sums", name
            return exercise(
                title=name, minutes=1, difficulty="easy", hints=["+"], solution=solution
            )(judge)
        good, given, unsolved = make("good"), make("given"), make("unsolved", "x = 3")
        lenient, vague, strict, bare = map(make, ["lenient", "vague", "strict", "bare"])
        x = ...
    """
    answers = """
        from nbcheck.answers import Answers, Wrong
        good = Answers(wrong=[Wrong("x = 5", "5 is not")], also_right=["x = 2 + 2"])
        lenient = Answers(wrong=[Wrong("x = 4.0", "not")])
        vague = Answers(wrong=[Wrong("x = 5", "too big")])
        strict = Answers(also_right=["x = 'four'"])
    """
    (tmp_path / "sums.py").write_text(dedent(answers))
    names = ("good", "bare", "unsolved", "lenient", "vague", "strict")
    checks = [cell(f"{name}.check(x)") for name in names]
    cells = [cell(define), *checks, cell("x, solved()"), cell("given.check(4)")]
    record.write_text("lesson01.mine")
    path = write(tmp_path / "n.ipynb", *cells)
    assert run_notebook(path) == []
    assert "(Ellipsis, set())" in path.read_text(encoding="utf-8")

    code, report = validate(path, env=dict(os.environ))
    assert code == 1
    assert "5 failed" in report
    assert "strict: right answer 1 must be 'correct'" in report
    assert "given: the starter must be 'not attempted'" in report
    assert "unsolved: solution 1 must be 'correct'" in report
    assert "lenient: wrong answer 1 must be 'not yet'" in report
    assert "vague: wrong answer 1 must be 'not yet' with the words 'too big'" in report
    assert record.read_text() == "lesson01.mine"


def code_of(path):
    cells = nbformat.read(path, as_version=4).cells
    return [line for each in cells if each.cell_type == "code" for line in each.source.splitlines()]


@pytest.mark.parametrize("module", LESSONS)
def test_every_exercise_is_checked_in_a_notebook_and_so_is_proved(module):
    codes = [
        [line.partition("#")[0] for line in code]
        for code in map(code_of, ROOT.glob("notebooks/*.ipynb"))
        if any(f"exercises.{module} " in line for line in code)
    ]
    for each in LESSONS[module]:
        assert any(f"{each.judge.__name__}.check(" in line for code in codes for line in code), each
        assert len(each.solutions) >= (2 if module.startswith("lab") else 1), each


@pytest.mark.parametrize("module", sorted({*LESSONS, *(path.stem for path in FOLDER.glob("*.py"))}))
def test_every_exercise_has_a_wrong_answer_and_every_answer_has_its_exercise(module):
    answers = answers_in(module)
    assert answers.keys() == {each.judge.__name__ for each in LESSONS[module]}
    assert all(each.wrong for each in answers.values())


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_lesson_has_two_exercises_and_every_lab_has_one(path):
    checks = sum(".check(" in line.partition("#")[0] for line in code_of(path))
    assert checks >= (1 if "_lab" in path.stem else 2)


def test_progress_lists_every_notebook_in_the_order_of_the_course():
    checked_in = [
        path
        for module, exercises in LESSONS.items()
        for path in NOTEBOOKS
        if f"from exercises.{module} import" in (code := "\n".join(code_of(path)))
        if f"{exercises[0].judge.__name__}.check(" in code
    ]
    assert checked_in == NOTEBOOKS


def test_each_notebook_links_to_the_next():
    for path, following in pairwise(NOTEBOOKS):
        assert f"]({following.name})" in path.read_text(encoding="utf-8"), path.name


@pytest.mark.parametrize("number", range(17))
def test_each_core_lesson_ends_with_progress_and_proves_three_right_answers(number):
    *_, shown, last = nbformat.read(NOTEBOOKS[number], as_version=4).cells
    assert shown.source.endswith(f"progress({number})")
    assert f"]({NOTEBOOKS[number + 1].name})" in last.source
    for each in LESSONS[f"lesson{number:02}"]:
        assert len({*each.solutions, *answers_to(each.key).also_right}) >= 3, each


def test_a_missing_practice_model_is_not_blamed_on_the_answer(call, monkeypatch):
    def missing(text):
        raise SetupError("Download it.")

    monkeypatch.setattr("agentkit.models.embedding._vector", missing)
    verdict = call.check(raising(NotYet("billing was never asked.")))
    assert verdict.outcome == "not checked"
    assert "Download it." in verdict.message and "billing" not in verdict.message
