"""tools/nbcheck/unseen.py: a lesson's design must score what its file says."""

import pytest

from agentkit import Agent, RecordedModel, ScriptedModel
from agentkit.models.choose import stand_ins
from nbcheck import unseen

desk = Agent("desk", instructions="Be brief.")
JUDGE = """
CASES = ["one", "two"]
def judge(lesson, case):
    answer = lesson.desk.run(case).text
    assert case in answer, answer
"""


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(unseen, "FOLDER", tmp_path)
    recorder = RecordedModel(tmp_path / "31-unseen.json", ScriptedModel(["one", "three"]))
    for case in ("one", "two"):
        desk.replace(model=recorder).run(case)

    def evaluate(right, agent=desk, judge=JUDGE):
        (tmp_path / "lesson31.py").write_text(f"{judge}\nRIGHT = {right}")
        unseen.evaluate("31_desk.ipynb", {"desk": agent})

    return evaluate


def test_it_replays_whatever_model_is_chosen_and_shows_the_wrong_answer(
    evaluate, monkeypatch, capsys
):
    monkeypatch.setenv("AGENTKIT_MODEL", "openai")
    evaluate(1)
    assert "wrong: 'two': three" in capsys.readouterr().out
    assert not stand_ins


@pytest.mark.parametrize("right", [0, 2])
def test_the_stated_count_must_be_the_real_one(evaluate, right):
    with pytest.raises(AssertionError, match="1 unseen inputs were right"):
        evaluate(right)


def test_a_changed_design_is_not_judged_on_the_practice_model(evaluate):
    with pytest.raises(AssertionError, match="record it again"):
        evaluate(0, desk.replace(instructions="Be kind."))


def test_a_judge_that_brings_its_own_model_needs_no_recording(evaluate, tmp_path):
    (tmp_path / "31-unseen.json").unlink()
    evaluate(1, judge="CASES = [1]\ndef judge(lesson, case): pass")
