"""Which tools the practice model calls, and when it calls none."""

import pytest

from tests.practice.desk import Desk, function, respond, specialists

CLINIC = specialists(
    appointments="Schedules a visit with a doctor.",
    pharmacy="Renews prescriptions for medicine and pills.",
    insurance="Says what a health plan covers and what the patient pays.",
)
GARAGE = [
    function("book_service", "Book a car in for a service.", date=str),
    function("change_service", "Change the date of a booked service.", job_id=str, date=str),
    function("cancel_service", "Cancel a booked service.", job_id=str),
    function("check_availability", "See which slots are free for a service.", date=str),
]
NEWSROOM = specialists(archivist="Finds old articles.", statistician="Computes figures.")


def chosen(text, tools, instructions=""):
    return [call.name for call in respond(text, tools=tools, instructions=instructions).calls]


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ("I need to see someone about my knee on Tuesday", "appointments"),
        ("I've run out of my blood pressure tablets", "pharmacy"),
        ("Thanks! Also, is physiotherapy covered?", "insurance"),
    ],
)
def test_routes_by_meaning(text, route):
    assert chosen(text, CLINIC) == [route]


@pytest.mark.parametrize("text", ["hiya", "Many thanks!", "how are you today?", "bye now", ""])
def test_small_talk_needs_no_tool(text):
    reply = respond(text, tools=CLINIC)
    assert not reply.calls
    assert reply.text


def test_a_good_name_does_not_rescue_a_vague_description():
    text = "The pharmacy says my tablets need renewing"
    vague = specialists(pharmacy="Handles requests.", appointments="Visits about your health.")
    assert chosen(text, CLINIC) == ["pharmacy"]
    assert chosen(text, vague) == ["appointments"]


def test_an_instruction_that_names_a_tool_counts_toward_it():
    text = "Where can I park my car?"
    for name in ("insurance", "pharmacy"):
        assert chosen(text, CLINIC, f"Send questions about parking to {name}.") == [name]


def test_what_a_description_rules_out_does_not_attract():
    tools = specialists(sales="Sells new bicycles. Not for flat tyres.", workshop="Repairs bikes.")
    assert chosen("My tyre is flat", tools) == ["workshop"]


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("I'd like a service on Friday", "book_service"),
        ("Move service J-12 to Friday", "change_service"),
        ("I no longer need service J-12", "cancel_service"),
        ("Are there any free slots on Friday?", "check_availability"),
    ],
)
def test_making_changing_cancelling_and_asking_are_told_apart(text, tool):
    assert chosen(text, GARAGE) == [tool]


def test_two_requests_give_two_calls():
    calls = respond("Renew my prescription and schedule a doctor's visit", tools=CLINIC).calls
    assert [(call.name, call.arguments["task"]) for call in calls] == [
        ("pharmacy", "Renew my prescription"),
        ("appointments", "schedule a doctor's visit"),
    ]


def test_a_list_of_values_gives_a_call_for_each():
    tools = [function("forecast", "Get the weather in a city.", city=str)]
    calls = respond("What's the weather in Oslo and Rome?", tools=tools).calls
    assert [call.arguments for call in calls] == [{"city": "Oslo"}, {"city": "Rome"}]


@pytest.mark.parametrize(
    "instructions",
    [
        "First ask the archivist. Then ask the statistician.",
        "You write features. Get quotes from the archivist and numbers from the statistician.",
    ],
)
def test_steps_run_in_order_and_see_what_came_before(instructions):
    desk = Desk(*NEWSROOM, instructions=instructions, results={"archivist": "It rained in 1953."})
    desk.say("A piece on the great flood")
    assert [name for name, _ in desk.calls] == ["archivist", "statistician"]
    assert "It rained in 1953." in desk.calls[1][1]["task"]


def test_routing_guidance_is_not_a_list_of_steps():
    desk = Desk(*NEWSROOM, instructions="Use archivist for articles and statistician for figures.")
    desk.say("Find the old article on the flood")
    assert [name for name, _ in desk.calls] == ["archivist"]


def test_looks_up_before_it_acts():
    desk = Desk(
        function("get_fine", "Find the fine on a library loan.", loan_id=str),
        function("pay_fine", "Pay a fine.", loan_id=str, amount=float),
        instructions="Always call get_fine before pay_fine.",
        results={"get_fine": "Loan L-7 owes $3.50."},
    )
    desk.say("Pay off loan L-7")
    assert desk.calls[1:] == [("pay_fine", {"loan_id": "L-7", "amount": 3.5})]


@pytest.mark.parametrize(
    ("status", "says"),
    [("denied", "not approved"), ("error", "No such job"), ("unknown", "do not know whether")],
)
def test_a_refused_or_failed_call_is_reported_not_retried(status, says):
    desk = Desk(*GARAGE, status=status, results={"cancel_service": "Error: No such job."})
    assert says in desk.say("Cancel service J-12")
    assert len(desk.calls) == 1


@pytest.mark.parametrize("text", ["yes, book it", "Is there a coffee machine?"])
def test_a_deed_is_not_done_twice(text):
    desk = Desk(GARAGE[0])
    desk.say("Book a service for Friday")
    assert len(desk.calls) == 1
    desk.say(text)
    assert desk.calls == []


def test_scores_are_rounded_and_best_first():
    scores = respond("I need more insulin", tools=CLINIC).scores
    assert next(iter(scores)) == "pharmacy"
    assert list(scores.values()) == sorted((round(s, 2) for s in scores.values()), reverse=True)


def test_new_values_for_what_was_just_made_change_it():
    desk = Desk(*GARAGE, results={"book_service": "Booked as J-12."})
    desk.say("Book a service for Friday")
    desk.say("Saturday, sorry")
    assert desk.calls == [("change_service", {"job_id": "J-12", "date": "2030-03-09"})]


@pytest.mark.parametrize(
    ("found", "cancelled"), [("Found J-12.", [{"job_id": "J-12"}]), ("Found J-12 and J-13.", [])]
)
def test_a_missing_id_is_looked_up_and_never_guessed(found, cancelled):
    find = function("find_service", "Find a customer's booked service.", name=str)
    desk = Desk(GARAGE[2], find, results={"find_service": found})
    desk.say("Cancel Priya's service")
    assert desk.calls[0] == ("find_service", {"name": "Priya"})
    assert [arguments for _, arguments in desk.calls[1:]] == cancelled
