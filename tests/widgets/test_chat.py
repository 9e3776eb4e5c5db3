"""The chat widget, driven by the messages that its buttons send, with no browser."""

import asyncio
import html
import json
import queue
import re
import subprocess
import sys
import threading
import time
from base64 import b64encode

import pytest

from agentkit import (
    Agent,
    Approve,
    Budget,
    Chat,
    Event,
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
from tests.servers import Server


class User:
    """Stands where chat.js does: it knows the first view, and the messages that follow."""

    def __init__(self, agent, **options):
        self.chat = Chat(agent, **options)
        self.front = self.chat.widget.children[0]
        self.answers, self.messages = queue.Queue(), []
        self.front.comm.send = lambda data, buffers: self.receive(data["content"])
        self.view = dict(self.front.value)
        self.log = dict(enumerate(self.view["log"]))

    def receive(self, message):
        self.messages.append(message)
        self.view, self.log = self.view | message, self.log | message["log"]
        if "refusal" in message:
            self.answers.put(message)

    @property
    def cards(self):
        return self.view["cards"]

    @property
    def traces(self):
        return [piece for piece in self.log.values() if piece.startswith("<details")]

    @property
    def source(self):
        """The HTML on screen, without the folded run views."""
        turns = [piece for piece in self.log.values() if not piece.startswith("<details")]
        cards = [card["html"] for card in self.cards]
        view = self.view
        return " ".join([view["head"], view["notice"], *turns, view["state"], *cards])

    @property
    def page(self):
        """The words on screen, without the folded run views."""
        text = re.sub(r"<[^>]*>", "", re.sub(r"(?s)<style>.*?</style>", " ", self.source))
        return html.unescape(text).replace("\n", " ")

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.page
            time.sleep(0.01)

    def sees(self, words):
        self.until(lambda: words in self.page)

    def act(self, kind, **details):
        """Send what the browser would, and return the refusal, if any."""
        piece = json.dumps({"kind": kind, **details})
        self.front._handle_custom_msg({"start": 0, "piece": piece, "is_last": True}, [])
        return self.answers.get(timeout=30)["refusal"]

    def say(self, text, **files):
        sent = [{"name": name, "data": b64encode(data).decode()} for name, data in files.items()]
        return self.act("send", text=text, files=sent)

    def decide(self, approved, card=None, **form):
        id = (card or self.cards[0])["approval_id"]
        return self.act("decide", id=id, approved=approved, **form)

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
    assert "Active agent: host" in user.page
    user.say("Starters?")
    user.ran(1)
    assert re.search("Active agent: menu.*Starters.*host hands off to menu.*Olives", user.page)
    [view] = user.traces
    assert user.chat.results[0]._repr_html_() in view


def test_a_reply_streams_and_stop_frees_the_session_and_a_message_meanwhile_is_refused():
    user = User(Agent("host", model=Halting()))
    user.say("Hello")
    user.sees("Let me think")
    assert "press Stop" in user.say("Again")
    user.act("stop")
    user.sees("Stopped.")
    user.say("Again")
    user.sees("Here I am.")
    assert [m.text for m in user.chat.session.history] == ["Hello", "Again", "Here I am."]


def test_a_call_that_is_stopped_is_shown_as_unknown():
    release = threading.Event()
    user = User(scripted(ToolCall("slow"), tools=[tool(lambda: release.wait(30), name="slow")]))
    user.say("Go")
    user.sees("running")
    user.act("stop")
    user.sees("outcome unknown")
    release.set()


def test_each_decision_reaches_its_own_call_and_a_double_click_counts_once(cancel, cancelled):
    calls = [ToolCall("cancel", {"booking": each}) for each in "AB"]
    user = User(scripted(calls, "Done.", tools=[cancel]))
    user.say("Cancel both")
    user.ran(1)
    assert cancelled == []
    card_b = user.cards[1]
    user.decide(True, card_b)
    user.ran(2)
    user.decide(True, card_b)
    user.decide(False)
    user.ran(3)
    assert cancelled == ["B"]
    assert "too late" in user.page
    assert "Done." in user.page and "Error" not in user.page
    assert not user.cards
    assert re.search(r'"A"\) denied.*"B"\) done.*You approved.*"B".*You denied.*"A"', user.page)
    assert user.page.count("calls") == 2 and "paused" not in user.page


def test_a_specialist_s_call_is_shown_as_waiting_and_can_be_approved(cancel, cancelled):
    script = ScriptedModel([ToolCall("cancel", {"booking": "A"}), "Off."])
    desk = Agent("desk", tools=[cancel], model=script)
    user = User(scripted(ToolCall("desk", {"task": "Cancel A"}), "It is off.", tools=[desk]))
    user.say("Cancel A")
    user.ran(1)
    assert "paused for approval" in user.page and "from host › desk" in user.page
    assert "unknown" not in user.page
    user.decide(True)
    user.sees("It is off.")
    assert cancelled == ["A"] and "paused" not in user.page


def test_after_a_restart_it_opens_on_the_history_and_the_waiting_call(tmp_path, cancel, cancelled):
    def stored():
        return Session("dana", state={"name": "Dana"}, store=SQLiteStore(tmp_path / "s.db"))

    script = [ToolCall("transfer_to_desk"), ToolCall("cancel", {"booking": "A"}), "It is off."]
    host = Agent("host", handoffs=[Agent("desk", tools=[cancel])])
    with use_model(ScriptedModel(script)):
        host.run("Call it off", session=stored())
        user = User(host, session=stored())
    for words in ["Active agent: desk", "Call it off", "host hands off to desk", "nameDana"]:
        assert words in user.page
    user.decide(True)
    user.sees("It is off.")  # From the script: use_model holds, though its block has ended.
    assert cancelled == ["A"] and "paused" not in user.page


def test_a_stored_handoff_that_waited_for_an_approval_is_marked_once(cancel):
    calls, session = [ToolCall("cancel", {"booking": "A"}), ToolCall("transfer_to_desk")], Session()
    host = scripted(calls, tools=[cancel], handoffs=[Agent("desk", model=ScriptedModel(["Hi."]))])
    host.run("Call it off", session=session)
    user = User(host, session=session)
    user.decide(True)
    user.ran(1)
    assert user.page.count("hands off to desk") == 1 and "transfer_to" not in user.page


def test_a_long_history_shows_its_end_and_says_so():
    history = [Message(role, f"{role} {n}.") for n in range(80) for role in ("user", "assistant")]
    page = User(scripted(), session=Session(history=history)).page
    assert "Older turns" in page and "user 30." in page and "user 29." not in page


def test_after_a_model_error_try_again_answers_without_repeating_the_message():
    user = User(scripted(ModelError("The line is down."), "Hello."))
    user.say("Anyone there?")
    user.sees("The line is down.")
    user.act("retry")
    user.ran(2)
    assert [m.text for m in user.chat.session.history] == ["Anyone there?", "Hello."]
    assert not user.view["retry"]


def test_a_message_that_a_busy_session_refused_is_kept_and_can_be_sent_again():
    session = Session()
    first = User(Agent("host", model=Halting()), session=session)
    second = User(scripted("Yes."), session=session)
    first.say("Hello")
    first.sees("Let me think")
    second.say("Me too")
    second.sees("Another run is using this session")
    assert "Me too" in second.page
    first.act("stop")
    first.sees("Stopped.")
    second.act("retry")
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
    assert user.page.count(text) == 6 and "<img" not in user.source
    user.decide(False)
    user.ran(2)
    assert "<img" not in user.source + "".join(user.traces)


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


def test_a_typed_message_decides_nothing_even_if_a_cell_made_the_call_wait(cancel, cancelled):
    agent = scripted(ToolCall("cancel", {"booking": "A"}), tools=[cancel])
    user = User(agent)
    agent.run("Cancel A", session=user.chat.session)
    assert "Approve or Deny" in user.say("yes")
    assert len(user.cards) == len(user.chat.session.pending) == 1 and cancelled == []


@pytest.mark.parametrize("clicked", [True, False])
@pytest.mark.parametrize(
    ("decided", "outcome"), [(True, "approved, and it ran"), (False, "denied, and it did not run")]
)
def test_a_late_decision_says_so_and_what_happened(cancel, cancelled, clicked, decided, outcome):
    agent = scripted(ToolCall("cancel", {"booking": "A"}), "That is all.", tools=[cancel])
    user = User(agent)
    user.say("Cancel A")
    user.ran(1)
    agent.run(session=user.chat.session, decisions={user.cards[0]["approval_id"]: decided})
    user.decide(clicked)
    assert cancelled == ["A"] * decided and not user.cards
    assert re.search(f'That is all.*too late.*booking="A".*{outcome}', user.page)
    assert "paused" not in user.page and "You " not in user.page and "Error" not in user.page


def test_a_late_decision_on_a_specialist_s_call_says_what_is_known(cancel, cancelled):
    calls = [ToolCall("cancel", {"booking": each}) for each in "AB"]
    desk = Agent("desk", tools=[cancel], model=ScriptedModel([calls, "Both are off."]))
    agent = scripted(ToolCall("desk", {"task": "Cancel"}), "Done.", tools=[desk])
    user = User(agent)
    user.say("Cancel both")
    user.ran(1)
    for booking in "AB":
        decisions = {user.cards[0]["approval_id"]: Approve(by="Ana")}
        agent.run(session=user.chat.session, decisions=decisions)
        user.decide(False)
        assert f'cancel(booking="{booking}") was already approved by Ana.' in user.page
    assert cancelled == ["A", "B"]


def test_a_call_that_a_cell_s_message_denied_is_not_approved_later(cancel, cancelled):
    agent = scripted(ToolCall("cancel", {"booking": "A"}), "As you wish.", tools=[cancel])
    user = User(agent)
    user.say("Cancel A")
    user.ran(1)
    agent.run("Never mind", session=user.chat.session)
    user.decide(True)
    assert re.search("denied.*Never mind.*As you wish.*too late.*no longer waits", user.page)
    assert cancelled == [] and len(user.traces) == 1


@pytest.mark.parametrize("wipe", [Session.delete, Session.clear])
def test_an_old_card_never_decides_a_call_of_the_next_conversation(cancel, cancelled, wipe):
    agent = scripted(*(ToolCall("cancel", {"booking": each}) for each in "AB"), tools=[cancel])
    user = User(agent)
    user.say("Cancel it")
    user.ran(1)
    wipe(user.chat.session)
    agent.run("Cancel it", session=user.chat.session)
    user.decide(True)
    assert re.search("too late.*no longer waits", user.page)
    assert cancelled == [] and "&#34;B&#34;" in user.cards[0]["html"]


def test_a_decision_that_a_busy_session_refused_is_not_shown_as_made(tmp_path, cancel, cancelled):
    store = SQLiteStore(tmp_path / "s.db")
    agent = scripted(ToolCall("cancel", {"booking": "A"}), tools=[cancel])
    user = User(agent, session=Session("dana", store=store))
    user.say("Cancel A")
    user.ran(1)
    with store.lock("dana"):
        user.decide(True)
        user.sees("Another run is using this session")
    assert "You approved" not in user.page and len(user.cards) == 1 and cancelled == []


@pytest.mark.parametrize("same_object", [True, False])
def test_a_new_chat_takes_over_the_turn_that_runs_on_its_session(tmp_path, same_object):
    def stored():
        return Session("dana", store=SQLiteStore(tmp_path / "s.db"))

    agent = Agent("host", model=Halting())
    old = User(agent, session=stored())
    old.say("Again")
    old.ran(1)
    old.say("Hello")
    old.sees("Let me think")
    new = User(agent, session=old.chat.session if same_object else stored())
    stranger = User(agent, session=Session("dana"))
    assert stranger.act("stop") == "" and "Hello" not in stranger.page
    new.sees("Let me think")
    assert new.page.count("Hello") == new.page.count("Here I am.") == 1 and new.view["working"]
    new.act("stop")
    for user in (old, new):
        user.sees("Stopped.")
    new.say("Again")
    new.ran(1)
    assert new.chat.results[0].text == "Here I am."


def test_text_that_is_streamed_before_a_retry_is_dropped():
    class Retrying(Agent):
        async def run_async(self, task, *, on_event, **options):
            on_event(Event("text", ("host",), text="A false start"))
            on_event(Event("retry", ("host",)))
            on_event(Event("retry", ("host",)))
            on_event(Event("text", ("host",), text="Well, "))
            on_event(Event("retry", ("host", "desk")))
            return await super().run_async(task, on_event=on_event, **options)

    user = User(Retrying("host", model=ScriptedModel(["yes."])))
    user.say("Hello")
    user.ran(1)
    assert re.search("Hello.*Well, yes", user.page) and "false start" not in user.page


def test_a_store_that_is_down_is_reported_and_the_message_can_be_sent_again(tmp_path):
    class Flaky(SQLiteStore):
        is_down = False

        def load(self, *arguments, **options):
            if self.is_down:
                raise ConnectionError("The store is down.")
            return super().load(*arguments, **options)

    store = Flaky(tmp_path / "s.db")
    user = User(scripted("Hi."), session=Session(store=store))
    store.is_down = True
    user.say("Hello")
    user.until(lambda: user.view["retry"])
    assert "The store is down." in user.page
    store.is_down = False
    user.act("retry")
    user.sees("Hi.")


def test_what_is_drawn_already_is_not_sent_again():
    user = User(scripted("First.", "Second."))
    user.say("One")
    user.ran(1)
    user.messages.clear()
    user.say("Two")
    user.ran(2)
    assert (
        "Second." in str(user.messages) and "First." not in str(user.messages).split("<details")[0]
    )


def test_the_controller_needs_no_notebook():
    code = "import sys, agentkit.widgets.controller; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"ipywidgets", "anywidget", "IPython"} & set(loaded)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("**Yes**, `x<y`", "<strong>Yes</strong>, <code>x&lt;y</code>"),
        ("- a\n- b", "<li>a</li>"),
        ("|a|\n|-|\n|1|", "<td>1</td>"),
        ("[menu](https://a.example/)", 'href="https://a.example/" title="https://a.example/"'),
        ("![<b>](https://a.example/p.png)", "[image: &lt;b&gt; https://a.example/p.png]"),
        ("[go](javascript:alert(1))", "[go](javascript:alert(1))"),
        ("[go](/api/shutdown)", "[go](/api/shutdown)"),
        ("<script>alert(1)</script>", "&lt;script&gt;"),
        ("[1]: https://a.example/", "[1]: https://a.example/"),
        ("a&#x202e;b", r"a\u202eb"),
        ('{"sum": "2*3*4 <b>"}', "2*3*4 &lt;b&gt;"),
    ],
)
def test_a_reply_is_rendered_as_markdown_in_which_nothing_can_run_or_load(reply, shown):
    user = User(scripted(reply))
    user.say("**Mine**")
    user.ran(1)
    assert shown in user.source and "**Mine**" in user.source
    assert "<img" not in user.source and "<script" not in user.source


def test_only_the_practice_model_is_introduced_and_a_change_of_setting_is_followed(monkeypatch):
    user = User(Agent("host", tools=[Agent("billing")]))
    for words in ["not an LLM", "can pick: billing.", "declines", "agentkit local use"]:
        assert words in user.page
    assert "lesson" not in user.page and not user.view["choose"]
    per_user = Agent("host", tools=[Agent("billing")], prepare=lambda agent, ctx: agent)
    assert "billing" not in User(per_user).page
    assert "practice" in User(Pipeline([Agent("host")])).page
    assert "practice" not in User(scripted()).page
    assert "practice" not in User(Agent("host", model="openai")).page  # With no key.
    with Server() as server:
        for name, value in (server.environ | {"AGENTKIT_MODEL": "compatible:x"}).items():
            monkeypatch.setenv(name, value)
        user.say("Hello")
        user.ran(1)
    assert "practice" not in user.page


def test_it_names_the_specialist_that_is_working_until_the_turn_ends():
    desk = Agent("desk", model=ScriptedModel(["Never."], delay=3600))
    user = User(scripted(ToolCall("desk", {"task": "Go"}), tools=[desk]))
    user.say("Go")
    user.until(lambda: user.view["working"] == "desk")
    user.act("stop")
    user.until(lambda: not user.view["working"])


def test_a_long_stream_is_not_drawn_for_each_piece():
    class Wordy:
        async def respond(self, request):
            for _ in range(20_000):
                request.on_text("word ")
            return Reply("word " * 20_000)

    user = User(Agent("host", model=Wordy()))
    user.say("Go")
    user.ran(1)
    assert user.page.count("word") == 20_000 and len(user.messages) < 10


def test_a_suggestion_is_offered_until_it_is_sent():
    user = User(scripted("Hi."), suggestions=["<b>Hello</b> ", "Bye"])
    assert user.view["suggestions"] == ["<b>Hello</b>", "Bye"]
    user.say("<b>Hello</b>")
    user.ran(1)
    assert user.view["suggestions"] == ["Bye"]


@pytest.mark.parametrize("wrong", ["Hello", [1]])
def test_suggestions_must_be_a_list_of_messages(wrong):
    with pytest.raises(SetupError, match="list of messages"):
        Chat(scripted(), suggestions=wrong)
