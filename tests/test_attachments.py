"""Pictures and PDFs are part of the task, and a session stores each once."""

from contextlib import closing

import pytest

from agentkit import (
    Agent,
    Attachment,
    Graph,
    GuardrailTripped,
    Map,
    Parallel,
    Pipeline,
    RunContext,
    Session,
    SetupError,
    SQLiteStore,
    tool,
)
from tests.helpers import Rule, call, relay, scripted

PNG = b"\x89PNG\r\n\x1a\n" + b"pixels" * 50_000
PHOTO, PDF = Attachment(PNG), Attachment(b"%PDF-1.7 a bill")


def looker(name, **fields):
    return Agent(name, model=Rule(lambda request: "I see."), **fields)


def seen(agent):
    return [file for message in agent.model.requests[-1].messages for file in message.attachments]


@pytest.fixture
def store(tmp_path):
    with closing(SQLiteStore(tmp_path / "s.db")) as store:
        yield store


def test_the_type_comes_from_the_bytes_and_not_from_the_name(tmp_path):
    (path := tmp_path / "receipt.JPG").write_bytes(PNG)
    assert Attachment(path) == Attachment(str(path), "image/png") == PHOTO
    assert (Attachment(path).name, PHOTO.media_type, PDF.kind) == (
        "receipt.JPG",
        "image/png",
        "pdf",
    )


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ([b""], "not a PNG"),
        ([b"<svg onload=x>", "image/png"], "not a PNG"),
        ([PNG, "application/pdf"], "is image/png"),
        ([PNG * 70], "over 20,000,000 bytes"),
        (["missing.png"], "Check the path"),
        ([7], "a path or bytes"),
    ],
)
def test_anything_else_is_refused(arguments, fix):
    with pytest.raises(SetupError, match=fix):
        Attachment(*arguments)


@pytest.mark.parametrize("given", [PHOTO, ["photo.png"], "photo.png"])
def test_a_run_takes_a_list_of_them(given):
    with pytest.raises(SetupError, match="takes a list"):
        looker("a").run("Look.", attachments=given)


def test_a_handoff_keeps_them_and_a_specialist_gets_them_only_from_a_wrapper():
    plain, wrapped, after = looker("plain"), looker("wrapped"), looker("after")

    @tool(specialist=wrapped)
    def show(ctx: RunContext) -> str:
        return wrapped.run("Look.", attachments=ctx.attachments).text

    replies = [call("plain", task="Look."), call("show"), call("transfer_to_after")]
    scripted("a", replies, tools=[plain, show], handoffs=[after]).run(attachments=[PHOTO, PDF])
    assert (seen(plain), seen(wrapped), seen(after)) == ([], [PHOTO, PDF], [PHOTO, PDF])


def test_a_pattern_gives_them_to_the_members_that_get_its_task():
    a, b, c, d, e, f = map(looker, "abcdef")
    Pipeline([Parallel([a, Graph([(b, c)]), Map(d)]), e]).run("I see.", attachments=[PHOTO])
    Map(f).run(["One.", "Two."], attachments=[PDF])
    assert list(map(seen, [a, b, c, d, e, f])) == [[PHOTO]] * 4 + [[], [PDF]]


def test_a_stage_passes_on_those_that_it_returns():
    reader = looker("reader")
    Pipeline([lambda text: {"scan": PDF}, reader]).run("Scan it.", attachments=[PHOTO])
    assert seen(reader) == [PDF]


def test_they_are_there_after_a_pause(store):
    @tool(needs_approval=True)
    def file_it(ctx: RunContext) -> str:
        return str([each.data == PNG for each in ctx.attachments])

    for top in (Agent("a", model=Rule(relay("file_it")), tools=[file_it]), Pipeline([file_it])):
        [pending] = top.run("go", attachments=[PHOTO], session=Session("s", store=store)).pending
        assert (
            top.run(session=Session("s", store=store), decisions={pending.id: True}).text
            == "[True]"
        )


@pytest.mark.parametrize("value", [PHOTO, ["The scan:", PHOTO], {"pages": [PHOTO]}])
def test_a_tool_may_return_one(value, store):
    agent = scripted("a", call("scan"), "ok", tools=[tool(lambda: value, name="scan")])
    agent.run("go", session=Session("s", store=store))
    for messages in (agent.model.requests[1].messages, Session("s", store=store).history):
        [made] = messages[1].calls
        assert [each.data for each in made.attachments] == [PNG]
        assert "attachment.png" in made.result
        assert len(made.result) < 100


def test_each_is_stored_once_and_goes_with_the_session(store):
    def size():
        store.close()
        return store.path.stat().st_size

    agent = looker("a")
    agent.run("Look.", attachments=[PHOTO], session=Session("s", store=store))
    first = size()
    for _ in range(3):
        agent.run("Again.", attachments=[Attachment(PNG)], session=Session("s", store=store))
    assert [each.data for each in seen(agent)] == [PNG] * 4
    assert size() - first < 20_000
    Session("s", store=store).clear()
    Session("s", store=store).delete()
    assert size() < 40_000


def test_a_model_that_cannot_see_says_so_before_anything_is_sent_or_stored():
    agent, session = looker("a"), Session()
    agent.model.unreadable = {"pdf"}
    with pytest.raises(SetupError, match="cannot see <pdf attachment"):
        agent.run("Look.", attachments=[PDF], session=session)
    assert (agent.model.requests, session.history) == ([], [])

    looker("a").run("Look.", attachments=[PDF, PHOTO], session=session)
    agent.run("And now?", session=session)
    assert seen(agent) == [PHOTO]
    assert "cannot see <pdf" in agent.model.requests[0].messages[0].text


def test_a_blocked_turn_loses_its_attachments():
    vault, session = looker("vault", input_guardrails=[lambda text: "No."]), Session()
    with pytest.raises(GuardrailTripped):
        desk = scripted("a", call("transfer_to_vault"), handoffs=[vault])
        desk.run("Look.", attachments=[PHOTO], session=session)
    assert not any(message.attachments for message in session.history)
