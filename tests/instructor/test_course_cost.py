import course_cost
import nbformat
import pytest
from course_cost import AS_COUNTED, Asked, Assumed, dollars, measure
from nbformat.v4 import new_code_cell, new_notebook

from agentkit import Usage, estimate_cost
from tests.course.notebooks import ROOT


def notebook(folder, source):
    nbformat.write(new_notebook(cells=[new_code_cell(source)]), folder / "lesson.ipynb")
    return folder / "lesson.ipynb"


def test_only_requests_to_the_learners_own_model_are_counted(tmp_path):
    lesson = """
from agentkit import Agent, RecordedModel, ScriptedModel, get_model, use_model

Agent("a", instructions="word " * 800).run("Hello")
Agent("a", model="smart").run("Hello")
Agent("a", model=get_model("cheap")).run("Hello")
Agent("a", model=RecordedModel("saved.json", "smart")).run("Hello")

Agent("a", model=RecordedModel("saved.json")).run("Hello")
Agent("a", model="practice").run("Hello")
Agent("a", model=ScriptedModel(["Hi"])).run("Hello")
with use_model("practice"):
    Agent("a", model="smart").run("Hello")
"""
    requests = measure(notebook(tmp_path, lesson))
    assert [each.tier for each in requests] == [None, "smart", "cheap", "smart"]
    assert requests[0].input_tokens == pytest.approx(1000, abs=20)


def test_a_lessons_recording_is_counted_unless_the_cell_is_pinned_to_it(tmp_path):
    lesson = f"""
import sys; sys.path.append({str(ROOT / "notebooks")!r})
from agentkit import Agent, RecordedModel, ScriptedModel
from exercises import _recorded, recorded, use_recording

_recorded.FOLDER = _recorded.Path()
Agent("a", model=RecordedModel("saved.json", ScriptedModel(["Hi"]))).run("Hello")
use_recording("saved")
Agent("a").run("Hello"), Agent("a", model="cheap").run("Hello")
with recorded("saved"):
    Agent("a").run("Hello")
"""
    assert [each.tier for each in measure(notebook(tmp_path, lesson))] == [None, "cheap"]


def test_a_notebook_that_fails_is_not_counted_short(tmp_path):
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        measure(notebook(tmp_path, "1 / 0"))


@pytest.mark.parametrize(
    ("named", "chosen", "billed"),
    [(None, "smart", "smart"), ("smart", "cheap", "smart"), ("cheap", "smart", "cheap")],
)
def test_an_agent_that_names_a_tier_is_billed_at_it(named, chosen, billed):
    bill = dollars([Asked(named, 1000, 50)], "openai", chosen, AS_COUNTED)
    assert bill == pytest.approx(estimate_cost(Usage(1, 1000, 50), f"openai:{billed}"))


def test_the_estimate_applies_every_assumption():
    assumed = Assumed(runs=3, own_requests=7, input_factor=2, reply_tokens=100, smart_reasoning=400)
    ten_requests = estimate_cost(Usage(10, 20_000, 5_000), "anthropic:smart")
    bill = dollars([Asked(None, 1000, 50)], "anthropic", "smart", assumed)
    assert bill == pytest.approx(ten_requests)


@pytest.mark.parametrize(("given", "says"), [("99", "no notebook 99"), ("--runs=-1", "zero or")])
def test_bad_input_is_refused_before_anything_runs(given, says, capsys):
    with pytest.raises(SystemExit):
        course_cost.main([given])
    assert says in capsys.readouterr().err
