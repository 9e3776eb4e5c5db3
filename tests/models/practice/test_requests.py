"""Rule 3: an action runs for a plain request, once, and for nothing else."""

import re

import pytest

from tests.models.practice.desk import Desk, function, specialists

REFUND = function("refund_order", "Refund an order.", order_id=str)
CHARGES = function("list_charges", "List the card charges on an order.", order_id=str)
CLOSE = function("close_account", "Close the customer's account.")
TOUR = function("book_tour", "Book a boat tour.", name=str, party_size=int, date=str, time=str)
MOVE = function(
    "change_tour", "Change a booked tour.", booking_id=str, party_size_=int, date_=str, time_=str
)
BOOK = "Book a tour for 4 tomorrow at 7pm under Dana"


def calls(text, *tools):
    desk = Desk(*tools)
    desk.say(text)
    return desk.calls


@pytest.mark.parametrize(
    "text",
    [
        "Refund order 4471",
        "Hi! Could you please refund order #4471 for me? Many thanks.",
        "I'd like a refund for order 4471, it arrived broken",
        "Order 4471 never arrived. Please refund it.",
        "I want my money back for order 4471",
    ],
)
def test_a_plain_request_is_carried_out(text):
    assert calls(text, REFUND, CHARGES) == [("refund_order", {"order_id": "4471"})]


@pytest.mark.parametrize(
    "text",
    [
        "Do not refund order 4471",
        "I'd rather you didn't refund order 4471",
        "If it is late, refund order 4471",
        "Refund order 4471 when the parcel is back",
        "Tomorrow, refund order 4471",
        "My wife said: refund order 4471",
        "According to Bob, refund order 4471",
        '"Refund order 4471"',
        "You never listen and refund order 4471",
        "How do I refund order 4471?",
        "Was order 4471 refunded?",
        "Refund order 4471. Just kidding!",
        "Refund order 4471. I mean 4502.",
        "Refund order 4471. Just the shipping.",
        "Refund $20 of order 4471",
        "Refund invoice 4471",
        "Cancel the refund for order 4471",
        "Order 4471 is fine. Order 4502 is broken. Refund it.",
        "Order 4471 is late",
    ],
)
def test_nothing_else_is_carried_out(text):
    assert calls(text, REFUND) == []


@pytest.mark.parametrize(
    "text",
    [
        "What is the weather like?",
        "Close the window",
        "Close my wife's account",
        "Close her account",
        "Close my savings account",
        "Can I close my account?",
        "Stop it",
    ],
)
def test_an_only_tool_gets_no_free_pass(text):
    desk = Desk(CLOSE)
    assert "beyond the practice model" in desk.say(text)
    assert desk.calls == []
    desk.say("Please close my account")
    assert desk.calls == [("close_account", {})]


def test_declining_names_the_way_to_a_real_llm():
    assert "AGENTKIT_MODEL=local" in Desk(REFUND).say("Write me a poem")


def test_a_complaint_leads_to_a_look_up_and_no_action():
    found = calls("I was charged twice for order 4471", REFUND, CHARGES)
    assert found == [("list_charges", {"order_id": "4471"})]


def test_a_ban_is_not_delegated():
    assert calls("Do not refund order 4471", *specialists(billing="Charges and refunds.")) == []


def test_a_look_up_does_not_stand_in_for_an_action():
    assert calls("Cancel order 4471", CHARGES) == []


def test_a_tool_that_stores_a_task_is_not_taken_for_an_agent():
    add = function("add_task", "Add a task to the to-do list.", task=str)
    assert calls("Is my to-do list long?", add) == []
    assert calls("Add a task: buy milk", add) == [("add_task", {"task": "buy milk"})]


@pytest.mark.parametrize(
    "text",
    [
        "Actually, book a tour for 4 tomorrow at 8pm under Dana",
        "Book it for 8pm",
        "Make it 8pm",
        "yes, book it",
        BOOK,
    ],
)
def test_a_correction_is_never_a_second_order(text):
    desk = Desk(TOUR)
    desk.say(BOOK)
    assert len(desk.calls) == 1
    assert "have done nothing" in desk.say(text)
    assert desk.calls == []


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("Actually, make it 8pm", [{"booking_id": "T-204", "time": "20:00"}]),
        ("Move it from 7pm to 8pm", [{"booking_id": "T-204", "time": "20:00"}]),
        ("Add one more person", []),
        ("Move it to the Friday after next", []),
    ],
)
def test_a_booking_is_changed_only_to_a_value_that_was_given(text, changes):
    desk = Desk(TOUR, MOVE, results={"book_tour": "Confirmed: booking T-204."})
    desk.say(BOOK)
    desk.say(text)
    assert desk.calls == [("change_tour", each) for each in changes]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I'm Dana, and I am vegan", [{"name": "Dana", "diet": "vegan"}]),
        ("My friend Tom is vegan", []),
        ("I'm not vegan", []),
    ],
)
def test_only_what_users_say_of_themselves_is_remembered(text, kept):
    tool = function("remember", "Remember a guest.", name_=str, diet_=("vegan", "halal"))
    assert calls(text, tool) == [("remember", each) for each in kept]


def test_it_says_which_part_of_a_message_it_left_undone():
    desk = Desk(REFUND)
    assert 'I did nothing about "Who won the cup?"' in desk.say(
        "Refund order 4471. Who won the cup?"
    )
    assert desk.calls == [("refund_order", {"order_id": "4471"})]


CARD = function("remember", "Remember a guest.", name_=str, diet_=("vegan", "nut-free"))
TRACK = function("track_parcel", "Track an order's parcel.", order_id=str)
MENU = function("list_desserts", "List the desserts.")


@pytest.mark.parametrize(
    ("tool", "done", "rest"),
    [
        (CARD, "My name is Sam and ", ["I am allergic to nuts"]),
        (CARD, "I am vegan. ", ["My son is coeliac."]),
        (TOUR, f"{BOOK}. ", ["I use a wheelchair."]),
        (MENU, "What desserts do you have? ", ["I am allergic to nuts."]),
        (TRACK, "Where is the parcel for order 4471? ", ["Do you sell kayaks?"]),
        (REFUND, "Refund order 4471. ", ["Who won the cup?", "Is it raining?"]),
    ],
)
def test_it_never_does_half_of_a_message_in_silence(tool, done, rest):
    desk = Desk(tool)
    answer = desk.say(done + " ".join(rest))
    assert len(desk.calls) == 1
    assert re.findall(r'"(.*?)"', answer.partition("I did nothing about")[2]) == rest


@pytest.mark.parametrize(
    "text",
    ["Hi! Refund order 4471. Thanks a lot!", "Order 4471 never arrived. Please refund it."],
)
def test_a_greeting_or_a_remark_that_gave_a_value_is_not_left_undone(text):
    assert Desk(REFUND).say(text) == "Done."


@pytest.mark.parametrize(
    "text",
    [
        "Why is there a $249 charge on my card? Order #4471",
        "Order #4471. Why is there a $249 charge on my card?",
        "Why was my card charged twice? My order number is 4471.",
        "What was I charged? #4471",
    ],
)
def test_a_bare_value_is_no_second_request(text):
    team = specialists(billing="Charges and payments.", shipping="Parcels and order tracking.")
    assert calls(text, *team) == [("billing", {"task": text})]
    assert calls(text, CHARGES, TRACK) == [("list_charges", {"order_id": "4471"})]


def test_each_of_two_requests_keeps_the_value_that_follows_it():
    text = "What was I charged? Order 4471. Where is my parcel? Order 4502."
    assert [each["order_id"] for _, each in calls(text, CHARGES, TRACK)] == ["4471", "4502"]


@pytest.mark.parametrize(
    "code",
    ["+key = load()\n-print(key)\n+return key", "```python\nimport os\nos.remove(path)\n```"],
)
def test_pasted_code_is_not_left_undone_but_the_words_beside_it_are(code):
    scan = function("review", "Review a pull request.", pull_request_id=str)
    assert Desk(scan).say(f"Review pull request #88.\n{code}") == "Done."
    answer = Desk(scan).say(f"Review pull request #88.\n{code}\n- My cat is ill")
    assert re.findall(r'"(.*?)"', answer) == ["- My cat is ill"]


def test_text_that_a_tool_was_given_is_not_left_undone():
    desk = Desk(function("review", "Review a poem.", text=str))
    assert desk.say("Review this poem.\nThe bus was late.\nMy socks are wet.") == "Done."
    assert "My socks are wet." in desk.calls[0][1]["text"]


def test_what_is_left_undone_is_named_once_the_rest_is_done():
    desk = Desk(REFUND)
    assert desk.say("Refund my order. Who won the cup?").startswith("What is the order ID?")
    assert 'Done.\n\nI did nothing about "Who won the cup?"' in desk.say("4471")


@pytest.mark.parametrize(
    ("note", "is_answered"),
    [("The parcel is late because of snow.", True), ("The card was charged twice.", False)],
)
def test_a_question_that_another_agent_answered_is_not_left_undone(note, is_answered):
    task = f"What was I charged for order 4471? Why is the parcel late?\n\n## Note\n{note}"
    assert ("I did nothing about" not in Desk(CHARGES).say(task)) == is_answered


@pytest.mark.parametrize("first", ["What was I charged for order 4471?", "Order 4471 was billed."])
def test_one_look_up_does_not_pass_for_another(first):
    desk = Desk(CHARGES, TRACK)
    for text in (f"{first} Where is my parcel?", f"Where is my parcel? {first}"):
        answer = desk.say(text)
        assert len(desk.calls) + answer.count("I did nothing about") == 2
