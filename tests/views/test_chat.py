"""The chat widget, driven through its buttons and its text box, with no browser."""

import asyncio
import html
import re
import threading
import time

import ipywidgets as w
import pytest

from agentkit import (
    Agent,
    Budget,
    Chat,
    Message,
    ModelError,
    Pipeline,
    Reply,
    RunContext,
    ScriptedModel,
    Session,
    SetupError,
    SQLiteStore,
    ToolCall,
    tool,
    use_model,
)


class User:
    def __init__(self, agent, **options):
        self.chat = Chat(agent, **options)
        [self.box] = self.find(w.Text)

    def find(self, kind, under=None):
        widget = under or self.chat.widget
        if widget.layout is None or widget.layout.display == "none":
            return []
        inner = [x for child in getattr(widget, "children", ()) for x in self.find(kind, child)]
        return [widget, *inner] if isinstance(widget, kind) else inner

    def buttons(self, label):
        return [b for b in self.find(w.Button) if b.description == label and not b.disabled]

    @property
    def page(self):
        """The words on screen, without the folded run views."""
        source = " ".join(each.value for each in self.find(w.HTML) if "<details" not in each.value)
        text = re.sub(r"<[^>]*>", "", re.sub(r"(?s)<style>.*?</style>", " ", source))
        return html.unescape(text)

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.page
            time.sleep(0.01)

    def sees(self, words):
        self.until(lambda: words in self.page)

    def click(self, label, number=0):
        self.until(lambda: self.buttons(label))
        self.buttons(label)[number].click()

    def say(self, text):
        self.until(lambda: self.buttons("Send"))
        self.box.value = text
        self.click("Send")

    def ran(self, count):
        self.until(lambda: len(self.chat.results) == count)


def scripted(*replies, **fields):
    return Agent("host", model=ScriptedModel(replies), **fields)


@pytest.fixture
def cancelled():
    return []


@pytest.fixture
def cancel(cancelled):
    @tool(needs_approval=True)
    def cancel(booking: str) -> str:
        cancelled.append(booking)
        return "Cancelled."

    return cancel


class Halting:
    """Says a few words, and then nothing until it is cancelled."""

    async def respond(self, request):
        if request.messages[-1].text == "Again":
            return Reply("Here I am.")
        request.on_text("Let me think")
        await asyncio.Event().wait()


def test_a_handoff_is_marked_and_each_turn_has_its_run_view():
    menu = Agent("menu", model=ScriptedModel(["Olives."]))
    user = User(scripted(ToolCall("transfer_to_menu"), handoffs=[menu]))
    assert "On the line: host" in user.page
    user.say("Starters?")
    user.ran(1)
    assert re.search("On the line: menu.*Starters.*host hands off to menu.*Olives", user.page)
    assert user.box.value == ""
    [view] = [each.value for each in user.find(w.HTML) if "<details" in each.value]
    assert user.chat.results[0]._repr_html_() in view


def test_a_reply_streams_and_stop_frees_the_session_and_keeps_what_was_typed_meanwhile():
    user = User(Agent("host", model=Halting()))
    user.say("Hello")
    user.sees("Let me think")
    user.box.value = "Again"
    user.find(w.Button)[0].click()  # Send, though it is greyed out.
    user.click("Stop")
    user.sees("Stopped.")
    assert user.box.value == "Again"
    user.click("Send")
    user.sees("Here I am.")
    assert [m.text for m in user.chat.session.history] == ["Hello", "Again", "Here I am."]


def test_a_call_that_is_stopped_is_shown_as_unknown():
    release = threading.Event()
    user = User(scripted(ToolCall("slow"), tools=[tool(lambda: release.wait(30), name="slow")]))
    user.say("Go")
    user.sees("running")
    user.click("Stop")
    user.sees("outcome unknown")
    release.set()


def test_each_decision_reaches_its_own_call_and_a_double_click_counts_once(cancel, cancelled):
    calls = [ToolCall("cancel", {"booking": each}) for each in "AB"]
    user = User(scripted(calls, "Done.", tools=[cancel]))
    user.say("Cancel both")
    user.ran(1)
    assert cancelled == []
    approve_b = user.buttons("Approve")[1]
    approve_b.click()
    user.ran(2)
    approve_b.click()
    user.click("Deny")
    user.ran(3)
    assert cancelled == ["B"]
    assert "Done." in user.page and "Error" not in user.page
    assert not user.buttons("Approve")


def test_a_specialist_s_call_is_shown_as_waiting_and_can_be_approved(cancel, cancelled):
    script = ScriptedModel([ToolCall("cancel", {"booking": "A"}), "Off."])
    desk = Agent("desk", tools=[cancel], model=script)
    user = User(scripted(ToolCall("desk", {"task": "Cancel A"}), "It is off.", tools=[desk]))
    user.say("Cancel A")
    user.ran(1)
    assert "paused for approval" in user.page and "from host › desk" in user.page
    assert "unknown" not in user.page
    user.click("Approve")
    user.sees("It is off.")
    assert cancelled == ["A"]


def test_after_a_restart_it_opens_on_the_history_and_the_waiting_call(tmp_path, cancel, cancelled):
    def stored():
        return Session("dana", state={"name": "Dana"}, store=SQLiteStore(tmp_path / "s.db"))

    script = [ToolCall("transfer_to_desk"), ToolCall("cancel", {"booking": "A"}), "It is off."]
    host = Agent("host", handoffs=[Agent("desk", tools=[cancel])])
    with use_model(ScriptedModel(script)):
        host.run("Call it off", session=stored())
        user = User(host, session=stored())
    for words in ["On the line: desk", "Call it off", "host hands off to desk", "nameDana"]:
        assert words in user.page
    user.click("Approve")
    user.sees("It is off.")  # From the script: use_model holds, though its block has ended.
    assert cancelled == ["A"]


def test_a_long_history_shows_its_end_and_says_so():
    history = [Message(role, f"{role} {n}.") for n in range(80) for role in ("user", "assistant")]
    page = User(scripted(), session=Session(history=history)).page
    assert "Older turns" in page and "user 30." in page and "user 29." not in page


def test_after_a_model_error_try_again_answers_without_repeating_the_message():
    user = User(scripted(ModelError("The line is down."), "Hello."))
    user.say("Anyone there?")
    user.sees("The line is down.")
    user.click("Try again")
    user.ran(2)
    assert [m.text for m in user.chat.session.history] == ["Anyone there?", "Hello."]
    assert not user.buttons("Try again")


def test_a_message_that_a_busy_session_refused_is_kept_and_can_be_sent_again():
    session = Session()
    first = User(Agent("host", model=Halting()), session=session)
    second = User(scripted("Yes."), session=session)
    first.say("Hello")
    first.sees("Let me think")
    second.say("Me too")
    second.sees("Another run is using this session")
    assert "Me too" in second.page
    first.click("Stop")
    first.sees("Stopped.")
    second.click("Try again")
    second.ran(1)
    assert [m.text for m in session.history] == ["Hello", "Me too", "Yes."]


def test_two_chats_keep_their_own_context_state_and_words():
    def note(ctx: RunContext[str]) -> str:
        ctx.update(lambda state: state.update(table=ctx.context))
        return ctx.context

    def respond(request):
        calls = request.messages[-1].calls
        return calls[0].result if calls else ToolCall("note")

    agent = Agent("host", tools=[note], model=ScriptedModel([respond] * 4, delay=0.02))
    north, south = User(agent, context="north"), User(agent, context="south")
    north.say("Hello")
    south.say("Hello")
    for user, own, other in [(north, "north", "south"), (south, "south", "north")]:
        user.ran(1)
        assert f"table{own}" in user.page and other not in user.page


def test_text_from_users_models_and_tools_stays_text(cancel):
    text = "<img src=x onerror=alert(1)> $5 and $6"
    agent = scripted(Reply(text, [ToolCall("cancel", {"booking": text})]), tools=[cancel])
    user = User(agent.replace(name="<img>"), session=Session(state={text: text}))
    user.say(text)
    user.ran(1)
    assert user.page.count(text) == 6
    assert not any("<img" in each.value for each in user.find(w.HTML))


def test_the_budget_holds_for_each_turn():
    agent = scripted(ToolCall("look"), "Never.", tools=[tool(lambda: "", name="look")])
    user = User(agent, budget=Budget(requests=1))
    user.say("Go")
    user.sees("Budget")


def test_a_pattern_answers_too():
    user = User(Pipeline([scripted("Quiet."), str.upper]))
    user.say("Go")
    user.sees("QUIET.")


def test_its_text_form_never_changes_and_a_wrong_argument_names_the_fix():
    user = User(scripted("Hi."))
    before = user.chat._repr_mimebundle_()["text/plain"]
    user.say("Hello")
    user.ran(1)
    assert repr(user.chat) == before and "host" in before
    with pytest.raises(SetupError, match="takes an agent"):
        Chat("host")
