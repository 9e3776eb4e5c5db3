"""Each test runs twice, once on each library. The model's replies are scripted."""

from functools import partial

import agents
import desk_agentkit
import desk_openai
import pytest
import restaurant_agentkit
import restaurant_openai

import agentkit
from agentkit.scenarios.restaurant import Restaurant
from agentkit.scenarios.shop import Shop
from conftest import call
from tests.servers import Say, Status

FRIDAY = {"party_size": 4, "date": "2030-05-17", "time": "19:00"}


def conversation(request):
    """Without the instructions, which agentkit sends as a message so that they can be cached."""
    return [(role, text) for role, text in request.said if role != "developer"]


@pytest.fixture(params=["agentkit", "openai"])
def library(request):
    return request.param


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def desk(library, shop):
    program, session = {
        "agentkit": (desk_agentkit, agentkit.Session()),
        "openai": (desk_openai, agents.SQLiteSession("customer")),
    }[library]
    return partial(program.answer, shop=shop, session=session, approve=lambda question: False)


@pytest.fixture
def ask(library):
    """A call to a specialist. Each library has its own name for the argument."""
    return lambda name, text: call(name, **{"task" if library == "agentkit" else "input": text})


@pytest.fixture
def restaurant():
    return Restaurant()


@pytest.fixture
def host(library, restaurant, tmp_path):
    program = {"agentkit": restaurant_agentkit, "openai": restaurant_openai}[library]
    return partial(program.answer, restaurant=restaurant, guest_id="dana", database=tmp_path / "db")


@pytest.mark.parametrize(
    ("specialist", "lookup", "found"),
    [
        ("billing", call("lookup_charges", order_id="4471"), "charged $249 twice"),
        ("shipping", call("track_parcel", order_id="4502"), "arrives on 17 March"),
        ("technical", call("explain_error", message="E-204"), "the sign-in has expired"),
        ("billing", call("lookup_charges", order_id="9"), "There is no order 9."),
        ("billing", call("made_up_tool"), "made_up_tool"),
    ],
)
async def test_a_specialist_gets_only_its_task_and_reports_back(
    server, desk, ask, specialist, lookup, found
):
    server.script(ask(specialist, "The task."), lookup, "The report.", "The answer.")
    assert await desk("Help!") == "The answer."
    assert conversation(server.requests[1]) == [("user", "The task.")]
    assert found in server.requests[2].results[0]
    assert server.requests[3].results == ["The report."]


async def test_only_the_approved_refund_is_paid(server, desk, ask, shop):
    questions = []

    def approve(question):
        assert shop.refunds == []
        questions.append(question)
        return "4471" in question

    refunds = call("refund", order_id="4471").calls + call("refund", order_id="4502").calls
    server.script(ask("billing", "Refund both."), Say(calls=refunds), "Paid one.", "One is paid.")
    assert await desk("Refund 4471 and 4502.", approve=approve) == "One is paid."
    assert len(questions) == 2
    assert shop.refunds == ["$249 for order 4471"]


async def test_a_card_number_reaches_no_model_and_the_conversation_goes_on(server, desk):
    server.script("Hello.", "Goodbye.")
    await desk("Hi.")
    assert "without your card number" in await desk("My card is 4111 1111 1111 1111.")
    assert await desk("Bye.") == "Goodbye."
    said = conversation(server.requests[1])
    assert said == [("user", "Hi."), ("assistant", "Hello."), ("user", "Bye.")]


async def test_a_booking_stays_with_reservations_until_it_is_made(server, host, restaurant):
    server.script(call("transfer_to_reservations"), "In what name?")
    assert await host("A table for 4 on Friday at 7pm.") == "In what name?"
    server.script(call("book_table", name="Dana", **FRIDAY), "Booked.")
    assert await host("Dana") == "Booked."
    assert "book_table" in server.requests[2].tools
    assert ("user", "A table for 4 on Friday at 7pm.") in server.requests[2].said
    assert "Dana, party of 4, Friday 17 May at 19:00" in str(restaurant.bookings[-1])


async def test_every_agent_can_hand_over_to_the_other_two(server, host):
    route = ["menu", "reservations", "triage", "reservations", "menu", "triage"]
    server.script(*[call(f"transfer_to_{name}") for name in route], "At five.")
    assert await host("When do you open?") == "At five."
    for name, request in zip(route, server.requests[:-1], strict=True):
        assert f"transfer_to_{name}" in request.tools


async def test_a_diet_is_kept_for_that_guest_only(server, host):
    server.script(call("remember_diet", diet="nut-free"), "Noted.")
    await host("I am allergic to nuts.")
    for guest_id, offered in [("dana", False), ("o'neill", True)]:
        server.script(call("transfer_to_menu"), call("list_menu", course="desserts"), "Here.")
        await host("Desserts?", guest_id=guest_id)
        [desserts] = server.requests[-1].results
        assert "Lemon sorbet" in desserts
        assert ("Almond cake" in desserts) == offered


async def test_a_diet_is_kept_when_the_run_fails(server, host):
    server.script(call("remember_diet", diet="nut-free"), Status(400, "No reply."))
    with pytest.raises(Exception, match="No reply"):
        await host("I am allergic to nuts.")
    server.script(call("transfer_to_menu"), call("list_menu", course="desserts"), "Here.")
    await host("Desserts?")
    assert server.requests[-1].results[0].startswith("Nut-free desserts")
