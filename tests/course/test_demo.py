"""A solution is shown at work on its recording, and its traces only when they spoil nothing."""

import pytest

from agentkit import Agent, RecordedModel, ScriptedModel
from exercises import Demo, NotYet, _recorded, exercise


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(_recorded, "FOLDER", tmp_path)
    monkeypatch.setenv("AGENTKIT_PROGRESS_FILE", str(tmp_path / "progress"))
    model = RecordedModel(tmp_path / "17-solution.json", ScriptedModel(["Good morning."]))
    Agent("secret_design", model=model).run("Hello")

    def play(solution):
        yield solution.desk.run("Hello")
        yield "Nothing changed."

    demo, source = Demo("17-solution", play, {"NAME": "secret_design"}), "desk = Agent(NAME)"

    @exercise(title="A", minutes=1, difficulty="easy", hints=["+"], solution=source, demo=demo)
    def lab(right):
        if not right:
            raise NotYet("No.")
        return "Yes."

    return lab


def test_a_demo_gives_the_answers_and_keeps_the_design_back(lab):
    assert "Good morning" not in repr(lab.check(False))
    for shown in repr(lab.demo()), lab.demo()._repr_html_():
        assert all(words in shown for words in ("Hello", "Good morning.", "Nothing changed."))
        assert "secret_design" not in shown


@pytest.mark.parametrize("reveal", [lambda lab: lab.check(True), lambda lab: lab.solution()])
def test_solving_it_or_opening_the_solution_shows_the_traces(lab, reveal):
    for card in reveal(lab), lab.demo():
        for shown in repr(card), card._repr_html_():
            assert "Good morning." in shown
            assert "secret_design" in shown


def test_a_lost_recording_does_not_hide_the_verdict(lab, tmp_path):
    (tmp_path / "17-solution.json").unlink()
    assert lab.check(True).outcome == "correct"
