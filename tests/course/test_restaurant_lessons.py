"""Validation shows that saved outputs are current. These show that they still fit the prose."""

import nbformat
import pytest

from agentkit import Agent, ScriptedModel, Session, ToolCall
from tests.course.notebooks import ROOT


def code_cells(lesson):
    (path,) = ROOT.glob(f"notebooks/{lesson}_*.ipynb")
    return [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]


@pytest.mark.parametrize(
    ("lesson", "code", "shown"),
    [
        ("06", "bookings[-1]", "Dana, party of 4, Friday 17 May at 19:00"),
        ("06", "phone(triage, whole_call)", "active agent reservations"),
        ("06", "phone(team, whole_call)", "Lemon sorbet for"),
        ("07", "result = host.run(question", 'diet="vegan"'),
        ("07", "forgetful = ", "Lamb ragu"),
        ("07", "carded = ", "Guest(name='Dana', diets=['vegan'])"),
        ("07", "run(question, session=carded)", "Stuffed peppers"),
        ("07", "dana_again.state", "Guest(name='Dana', diets=['vegan'])"),
        ("07", "bookings[-1]", "Dana, party of 4, Friday 17 May at 19:00"),
        ("08", "manager_says(Approve(), session)", "Cancelled: booking R-102"),
        ("08", "Deny(), session", "[denied]"),
        ("08", "Deny(reason)", "555-0142"),
        ("08", '"Paid:"', "[('5512', 27)]"),
        ("18", "earlier = ", "member ID"),
        ("18", "booking_assistant.demo()", "B-55 The Late Trains, Thursday 19 March at 20:00"),
        ("23", "history=party_history(), max_turns=4))", "almond cake"),
        ("23", "vague = ", "almond cake"),
        ("23", "noted = ", "lemon sorbet"),
        ("23", "facts = ", "Large LLM, form: lost nothing"),
        ("23", '"june", dessert', "lemon sorbet"),
        ("23", "def on_disk", "True"),
        ("23", ".delete()", "(False, {'dana'"),
    ],
)
def test_each_planned_failure_fails_and_each_fix_works(lesson, code, shown):
    (cell,) = [cell for cell in code_cells(lesson) if code in cell.source]
    texts = [output.get("text") or output.data["text/plain"] for output in cell.outputs]
    if texts[-1].startswith("<Session"):  # Only its HTML view shows the conversation.
        texts.append(cell.outputs[-1].data["text/html"])
    assert shown in "".join(texts)


@pytest.fixture
def names():
    """Lesson 07's card and tools."""
    names = {}
    for cell in code_cells("07"):
        if cell.source.startswith(("import datetime", "class Guest", "async def")):
            exec(cell.source.replace('use_recording("07-guest")', ""), names)
    return names


def test_one_reply_can_write_the_card_and_read_it(names):
    calls = [
        ToolCall("remember_guest", {"name": "Tom", "diets": ["vegan"]}),
        ToolCall("suggest_dish", {"course": "mains"}),
        ToolCall("book_table", {"party_size": 2, "day": "Friday", "time": "19:00"}),
    ]
    host = Agent("host", tools=[names[call.name] for call in calls], model=ScriptedModel([calls]))
    result = host.run("I am Tom, a vegan.", session=Session(state=names["Guest"]()))
    assert "Stuffed peppers" in result.trace.find("tool")[1].output
    assert "R-104 for Tom" in result.text


def test_no_call_overwrites_the_guests_name_or_allergy(names):
    session = Session(state=names["Guest"](name="Dana", diets=["nut-free"]))
    call = ToolCall("remember_guest", {"name": "Tom", "diets": ["vegan"]})
    host = Agent("host", tools=[names["remember_guest"]], model=ScriptedModel([call, "Done."]))
    host.run("My friend Tom is vegan.", session=session)
    assert (session.state.name, session.state.diets) == ("Dana", ["nut-free", "vegan"])
