"""Validation shows that saved outputs are current. These show that they still fit the prose."""

from pathlib import Path

import nbformat
import pytest

from agentkit import Agent, ScriptedModel, Session, ToolCall

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(
    ("lesson", "code", "shown"),
    [
        ("00", "\ndesk.run(complaint)", "desk chooses billing"),
        ("00", "result = confused_desk.run", "was delivered"),
        ("00", "with no_keys()", "OPENAI_API_KEY"),
        ("01", "Request(instructions, messages))", "I cannot help with that"),
        ("01", "for schemas in", "calls: [('lookup_charges', {'order_id': '4471'})]"),
        ("01", "for number in", "For order #4471, you were charged $249 twice."),
        ("01", "for number in", "Could you please confirm"),
        ("02", "ScriptedModel([wrong_pick", "Refunded $140"),
        ("02", "import recorded", "everything chooses lookup_charges"),
        ("02", "show_picks(everything)", "4 of 12"),
        ("02", "fill(reply.text", "exact error code"),
        ("02", "fill(reply.text", "March 15th"),
        ("02", "show_picks(shipping)", "9 of 12"),
        ("02", "instructions=shipping.instructions", "8 of 12"),
        ("02", "input_tokens", "11 tools  877 tokens"),
        ("02", "input_tokens", "4 tools  430 tokens"),
        ("02", 'show_picks(everything, "practice")', "✗ lookup_charges    Where are my boots"),
        ("02", 'show_picks(everything, "practice")', "✗ search_products   Where is the gear"),
        ("03", "result = desk.run(report)", 'technical ← "E-204: sync failed"'),
        ("03", "result = desk.run(report)", "I didn't get a response"),
        ("03", "in desk.run(complaint)", "technical {"),
        ("03", "in reports:", "[{'task': 'E-101 error'}]"),
        ("03", "forgetful_desk.run", "What does the screen say?"),
        ("03", "careful_desk.run", 'problem="Using the app", error_message="E-204: sync failed"'),
        ("03", "careful_desk.run", "a sync issue"),
        ("03", "where is my parcel", "desk chooses billing, shipping"),
        ("03", "tools=[ask_shipping]", "What is the order ID?"),
        ("04", "before = ", "My card was declined. (expected billing 0.20, chose shipping"),
        ("04", "after = ", "100%"),
        ("04", "import recorded", "overlapping descriptions: 64%"),
        ("04", "import recorded", "10 of 14"),
        ("04", "numbers = ", "overlapping: 50%, clear: 100%"),
        ("04", "new_name = ", "13 of 14"),
        ("04", "held_out, new_name", "With the name billing: 50%"),
        ("04", "held_out, new_name", "5 of 6"),
        ("04", "returns, new_name", "without the rule: payments, with the rule: shipping"),
        ("04", "cases | returns", "100%"),
        ("04", "With the contract", "{'task': 'charges, card payments"),
        ("05", "runaway_desk().run(impatient)", "110 requests"),
        ("05", "boss.run(complaint)\n", "Budget(depth=5)"),
        ("05", "Budget(tokens=600)", "2 requests · 611 tokens"),
        ("05", "usage = result.usage", "input_tokens=1253, output_tokens=116"),
        ("06", "receiver = ", "reservations: Confirmed"),
        ("06", "llm:\n    hold_call(linked_triage", "Restaurant A, party of 4, Saturday"),
        ("06", "hold_call(careful_triage", "Dana, party of 4, Friday"),
        ("06", "hold_call(careful_triage", "John Doe"),
        ("06", "stuck = ", "I cannot help with that"),
        ("06", "\nask_about_parking(triage)", "Parking is free"),
        ("07", "max_turns=1", "Vegan mains: Stuffed peppers"),
        ("07", "two_at_once(add_request)", "['cake']"),
        ("07", "ask_for_both(add_request)", "['cake']"),
        ("07", "two_at_once(add_safely)", "['high chair', 'cake']"),
        ("07", "first_triage.run", "noted that you are vegan"),
        ("07", "dana.active_agent", "('menu', Guest(name='Dana', diet='vegan'"),
        ("07", "And a dessert?", "you might enjoy the Lemon sorbet"),
        ("08", "result = make_host(cancel_booking)", "Cancelled: booking R-102"),
        ("08", "decide(host, paused, True)", "Cancelled: booking R-102"),
        ("08", "denied = decide", "[denied]"),
        ("08", "denied = decide", "R-102 was not approved"),
        ("08", "def refused", "R-101 has been cancelled"),
        ("08", "def refused", "I've cancelled booking R-102"),
        ("08", "for message in messages", "R-102 was not approved"),
        ("08", "for message in messages", "R-101 was not"),
        ("08", "for message in messages", "R-103 was not"),
        ("08", "next_morning = ", "Cancelled: booking R-103"),
    ],
)
def test_each_planned_failure_fails_and_each_fix_works(lesson, code, shown):
    (path,) = NOTEBOOKS.glob(f"{lesson}_*.ipynb")
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    (cell,) = [cell for cell in cells if code in f"\n{cell.source}"]
    texts = [
        output.get("text") or output.get("evalue") or output.data.get("text/plain", "")
        for output in cell.outputs
    ]
    if texts[-1].startswith("<Session"):  # Only its HTML view shows the conversation.
        texts.append(cell.outputs[-1].data["text/html"])
    assert shown in "".join(texts)


@pytest.fixture
def lesson07():
    """The restaurant, the guest's card and the tools, as the notebook defines them."""
    cells = nbformat.read(NOTEBOOKS / "07_sessions_and_state.ipynb", 4).cells
    wanted = ("Restaurant()", "class Guest", "def remember_guest", "def list_menu", "def book_")
    names = {}
    for cell in cells:
        if cell.cell_type == "code" and any(each in cell.source for each in wanted):
            exec(cell.source, names)
    return names


def call_as_dana(lesson07, name, arguments):
    """Make one call for a guest with a nut allergy, and return its result and her card."""
    session = Session(state=lesson07["Guest"](name="Dana", diet="nut-free"))
    model = ScriptedModel([ToolCall(name, arguments), "Done."])
    result = Agent("host", tools=[lesson07[name]], model=model).run("Hello", session=session)
    return result.trace.find("tool")[0].output, session.state


@pytest.mark.parametrize(
    ("name", "arguments", "diet"),
    [
        ("remember_guest", {"name": "Tom", "diet": "vegan"}, "nut-free"),
        ("remember_guest", {"diet": "vegan"}, "nut-free and vegan"),
        (
            "book_table",
            {"name": "Tom", "party_size": 2, "date": "2030-05-17", "time": "19:00"},
            "nut-free",
        ),
    ],
)
def test_no_call_overwrites_the_guests_name_or_allergy(lesson07, name, arguments, diet):
    _, card = call_as_dana(lesson07, name, arguments)
    assert (card.name, card.diet) == ("Dana", diet)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("list_menu", {"diet": "vegan"}),
        ("recommend_dish", {"diet": "vegan"}),
        ("search_menu", {"query": "rice"}),
    ],
)
def test_every_menu_tool_keeps_a_remembered_allergy(lesson07, name, arguments):
    output, _ = call_as_dana(lesson07, name, arguments)
    assert "Stuffed peppers" not in output
    assert "nut-free" in output or "risotto" in output
