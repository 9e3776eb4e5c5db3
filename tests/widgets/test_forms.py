"""A reason, an edit and an upload in the chat, and a chat that cannot decide."""

import asyncio
import json
from base64 import b64encode

import pytest

from agentkit import Agent, Approve, Attachment, Pipeline, ScriptedModel, Session, ToolCall, tool
from agentkit.widgets.controller import Controller
from tests.views.helpers import PDF, PNG
from tests.widgets.test_chat import User, scripted

CLAIM = {"amount": 90, "to": "007"}


@pytest.fixture
def paid():
    return []


@pytest.fixture(params=["agent", "pattern"])
def payer(request, paid):
    @tool(needs_approval=True)
    def pay(amount: float, to: str) -> str:
        paid.append((amount, to))
        return "Paid."

    if request.param == "agent":
        return scripted(ToolCall("pay", CLAIM), "Done.", tools=[pay])
    return Pipeline([scripted(json.dumps(CLAIM)), pay])


def waiting(agent):
    user = User(agent)
    user.say("Pay it")
    user.ran(1)
    return user


def test_a_reason_is_stored_with_a_denial(payer, paid):
    user = waiting(payer)
    user.decide(False, reason=" No receipt. ")
    user.ran(2)
    assert user.chat.session.decisions[0].reason == "No receipt." and not paid
    assert "No receipt." in user.page


def test_a_refused_edit_says_why_and_the_call_waits_for_a_better_one(payer, paid):
    user = waiting(payer)
    assert user.cards[0]["fields"] == [["amount", "90"], ["to", "007"]]
    user.decide(True, edits={"amount": "12,50"})
    user.ran(2)
    assert "still waits" in user.page and "valid number" in user.page
    assert "You " not in user.page and len(user.cards) == 1 and not paid
    user.decide(True, edits={"amount": "12.5", "to": "8"})
    user.ran(3)
    assert paid == [(12.5, "8")] and not user.cards
    assert 'You edited and approved pay(amount=12.5, to="8")' in user.page


def test_an_edit_made_elsewhere_is_shown_and_nothing_is_shown_twice(payer):
    user = waiting(payer)
    edit = Approve(CLAIM | {"amount": 5}, by="Ana")
    payer.run(session=user.chat.session, decisions={user.cards[0]["approval_id"]: edit})
    user.decide(False)
    assert 'pay(amount=5, to="007") was already approved by Ana' in user.page
    assert user.page.count("Pay it") == 1 and "amount=90" not in user.page


def test_a_chat_that_cannot_decide_leaves_the_call_waiting(payer, paid):
    session, sent = Session(), []
    [call] = payer.run("Pay it", session=session).pending

    async def try_everything():
        chat = Controller(payer, session, sent.append, can_decide=False)
        for approved in (True, False):
            chat.handle({"kind": "decide", "id": call.id, "approved": approved})
        chat.handle({"kind": "send", "text": "Never mind"})
        chat.handle({"kind": "retry"})
        assert chat.turn.task is None and len(chat.view["cards"]) == 1
        await payer.run_async(session=session, decisions={call.id: True})
        chat.refresh()

    asyncio.run(try_everything())
    assert all("someone else" in each["refusal"] for each in sent[:3])
    assert paid == [(90, "007")] and sent[-1]["cards"] == []


def test_files_reach_the_model_and_a_picture_goes_to_the_page_once():
    photo, model = PNG + bytes(100_000), ScriptedModel(["A receipt.", "Yes."])
    user = User(Agent("host", model=model))
    user.say("", photo=photo, terms=PDF)
    user.ran(1)
    user.say("Sure?")
    user.ran(2)
    files = model.requests[0].messages[0].attachments
    assert [(each.name, each.data) for each in files] == [("photo", photo), ("terms", PDF)]
    assert str(user.messages).count(b64encode(photo).decode()) == 1
    assert Attachment(photo).digest in user.source and "terms" in user.page


@pytest.mark.parametrize(
    ("files", "why"),
    [({"a": b"Hello"}, "not a PNG"), (dict.fromkeys("ab", PNG + bytes(10_000_000)), "in all")],
)
def test_a_wrong_file_is_refused_and_nothing_is_sent(files, why):
    user = User(scripted())
    assert why in user.say("Read it", **files)
    assert "base64" in user.act("send", text="Read it", files=["a"])
    assert "Read it" not in user.page and not user.chat.session.history


@pytest.mark.parametrize("wrap", [lambda agent: agent, lambda agent: Pipeline([agent])])
def test_a_model_that_cannot_see_says_so_and_the_text_comes_back(wrap):
    model = ScriptedModel(["Noted."])
    model.unreadable = ("image",)
    user = User(wrap(Agent("host", model=model)))
    user.say("Lunch, 12 euros", photo=PNG)
    user.ran(1)
    assert "cannot see" in user.page and user.view["draft"] == "Lunch, 12 euros"
    user.say("Lunch, 12 euros")
    user.ran(2)
    assert "Noted." in user.page and not user.view["draft"]
