"""Images and PDFs reach each service in its own form. The server rejects any other."""

import asyncio
import base64
import json
import struct
from unittest import mock

import anthropic
import openai
import pytest

from agentkit import (
    Agent,
    AnthropicModel,
    Attachment,
    FallbackModel,
    Message,
    ModelError,
    OpenAIModel,
    ScriptedModel,
    Session,
    SetupError,
    Span,
    ToolCall,
)
from tests.models.asking import ask, said, user
from tests.servers import KEY, Call, Say, Status, problems
from tests.servers.dialects import DeepSeek, Gemini, Lacks, Mistral


def png(width=640, height=480, more=b""):
    header = struct.pack(">I4sII", 13, b"IHDR", width, height)
    return Attachment(b"\x89PNG\r\n\x1a\n" + header + bytes(9) + more)


def jpeg(width, height):
    return Attachment(b"\xff\xd8\xff\xc0" + struct.pack(">HBHH", 17, 8, height, width) + bytes(12))


PHOTO, PDF = png(), Attachment(b"%PDF-1.7 a bill")
OTHERS = [jpeg(9, 9), Attachment(b"GIF89a"), Attachment(b"RIFF\0\0\0\0WEBPVP8 ")]


def times_sent(file, seen):
    return json.dumps(seen.body).count(base64.b64encode(file.data).decode())


def today() -> str:
    return "Friday"


def scan() -> list[Attachment]:
    """Scan the receipts."""
    return [PHOTO, PDF]


@pytest.mark.parametrize("text", ["Total?", ""])
def test_a_tasks_files_are_sent_and_sent_again_in_the_next_turn(server, model, text, on_event):
    agent, session, files = Agent("a", model=model), Session(), [PHOTO, PDF, *OTHERS]
    agent.run(text, attachments=files, session=session, on_event=on_event)
    agent.run("And the date?", session=session, on_event=on_event)
    assert [times_sent(file, seen) for seen in server.requests for file in files] == [1] * 10
    assert server.requests[0].said == ([("user", text)] if text else [])


def test_a_tools_files_go_with_its_result_and_reasoning_still_goes_back(server, model, on_event):
    server.script(Say(calls=[Call("scan"), Call("scan")], think=True))
    Agent("a", model=model, tools=[scan]).run("Scan", on_event=on_event)
    seen = server.requests[1]
    assert (times_sent(PHOTO, seen), times_sent(PDF, seen)) == (2, 2)
    assert any(word in str(seen.body) for word in ("sealed-", "Let me see"))
    results = [result for role, result in seen.said if role == "tool"]
    assert [type(r) for r in results] == [str if model.provider == "compatible" else list] * 2


@pytest.mark.parametrize("dialect", [DeepSeek, Gemini, Mistral])
def test_a_strict_server_takes_a_tools_files(server, dialect):
    server.dialect = dialect()
    server.script(Say(calls=[Call("scan")]), "12")
    assert Agent("a", model=server.model("compatible"), tools=[scan]).run("Scan").text == "12"
    assert times_sent(PHOTO, server.requests[-1]) == 1


def test_reasoning_does_not_go_back_with_another_picture(server):
    model = server.script(Say("Hm.", think=True)).model("anthropic")
    first, other = (Message("user", "Hi", attachments=(file,)) for file in (PHOTO, png(1, 1)))
    reply = said(ask(model, first))
    ask(model, first, reply, user("More")), ask(model, other, reply, user("More"))
    assert ["signed-" in str(seen.body) for seen in server.requests[1:]] == [True, False]


def test_a_client_of_your_own_sends_files(server):
    async def main():
        async with (
            openai.AsyncOpenAI(api_key=KEY, base_url=f"{server.url}/v1") as first,
            anthropic.AsyncAnthropic(api_key=KEY, base_url=server.url) as second,
        ):
            for model in OpenAIModel("cheap", client=first), AnthropicModel("cheap", client=second):
                await Agent("a", model=model).run_async("", attachments=[PHOTO, PDF])

    asyncio.run(main())
    assert [times_sent(file, seen) for seen in server.requests for file in (PHOTO, PDF)] == [1] * 4


def test_a_run_encodes_a_photo_once_and_does_not_count_it_as_text(server, model):
    server.script(Say(calls=[Call("today")], tokens=None), Say("ok", tokens=None))
    agent, photo = Agent("a", model=model, tools=[today]), png(more=bytes(300_000))
    with mock.patch("agentkit.attachments.b64encode", wraps=base64.b64encode) as encode:
        usage = agent.run("Is it in date?", attachments=[photo]).usage
    assert (encode.call_count, times_sent(photo, server.requests[1])) == (1, 1)
    assert 3000 < usage.input_tokens < 3200


@pytest.mark.parametrize(
    ("provider", "files", "limit"),
    [
        ("anthropic", lambda: [png(more=bytes(12_500_000))] * 2, "32 MB"),
        ("openai", lambda: [Attachment(b"%PDF-" + bytes(17_000_000))] * 3, "50 MB"),
    ],
)
def test_too_much_is_refused_unsent_and_the_conversation_goes_on(server, model, files, limit):
    agent, session, good = Agent("a", model=model), Session(), png(8000, 8000)
    with pytest.raises(ModelError, match=f"{limit}.*Send smaller") as caught:
        agent.run("Total?", attachments=files(), session=session)
    assert (caught.value.outage, server.requests) == (False, [])
    agent.run("This one?", attachments=[good], session=session)
    [seen] = server.requests
    assert (times_sent(good, seen), "You cannot see" in seen.task) == (1, True)


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
        (400, "this model does not support image input"),
        (404, "No endpoints found that support image input"),
        (400, "messages[0]: unknown variant `image_url`, expected `text`"),
        (400, "messages[0].content must be a string"),
        (400, "tiny is not a multimodal model"),
        (400, "image exceeds 5 MB maximum"),
        (400, "At least one of the image dimensions exceed max allowed size: 8000 pixels"),
        (413, "Request Entity Too Large"),
    ],
)
def test_a_server_that_refuses_a_file_says_so_and_the_conversation_goes_on(server, status, words):
    server.respond = lambda seen: Status(status, words) if times_sent(PHOTO, seen) else "ok"
    model = FallbackModel(server.model("compatible"), ScriptedModel([]))
    agent, session = Agent("a", model=model), Session()
    with pytest.raises(ModelError, match="cannot see the attached files") as caught:
        agent.run("Total?", attachments=[PHOTO], session=session)
    assert (words in str(caught.value), caught.value.outage) == (True, False)
    assert len(server.requests) == 1
    assert agent.run("It was 12.", session=session).text == "ok"
    assert "You cannot see <image" in server.requests[-1].task


def test_a_blind_server_takes_over_a_conversation_and_others_still_send_files(server, model):
    history = [Message("user", "Total?", attachments=(PHOTO,)), Message("assistant", "12")]
    server.dialect = Lacks("image/png", "this model does not support image input")
    assert "Files of earlier turns" in ask(model, *history, user("Thanks")).notes[0]
    server.dialect.sent = "nothing"
    ask(model, *history, user("Thanks"))
    assert times_sent(PHOTO, server.requests[-1]) == 1


def test_a_file_is_sent_again_after_an_outage(server, model):
    ask(model, Message("user", attachments=(PHOTO,)), user("Try again"))
    assert times_sent(PHOTO, server.requests[0]) == 1


@pytest.mark.parametrize(
    ("provider", "right", "wrong"),
    [
        ("openai", '"input_image"', '"image_url"'),
        ("openai", ', "detail": "auto"', ""),
        ("openai", "data:application/pdf;base64,", ""),
        ("openai", ".pdf", ""),
        ("anthropic", '"document"', '"image"'),
        ("anthropic", "image/png", "image/jpeg"),
        ("anthropic", '"data": "', '"data": "data:image/png;base64,'),
        ("compatible", '"type": "file"', '"type": "input_file"'),
        ("compatible", '"user", "content": [', '"tool", "tool_call_id": "", "content": ['),
    ],
)
def test_the_server_would_notice_a_file_in_another_form(server, model, provider, right, wrong):
    call = ToolCall("scan", result="", status="ok", attachments=(PHOTO, PDF))
    ask(model, user("Scan"), Message("assistant", calls=[call]))
    assert problems(provider, json.loads(json.dumps(server.requests[0].body).replace(right, wrong)))


def test_a_saved_trace_holds_each_file_once_and_shows_as_before():
    script = ScriptedModel([ToolCall("scan"), ToolCall("scan"), "12"])
    trace = Agent("a", model=script, tools=[scan]).run("", attachments=[PHOTO]).trace
    text = trace.to_json()
    assert [text.count(base64.b64encode(file.data).decode()) for file in (PHOTO, PDF)] == [1, 1]
    opened = Span.from_json(text)
    files = opened.find("model")[-1].request.attachments
    assert [file.data for file in files] == [PHOTO.data, *[PHOTO.data, PDF.data] * 2]
    assert opened._repr_html_() == trace._repr_html_()
    for spoiled in ({}, [], {PHOTO.digest: 1}):
        with pytest.raises(SetupError, match="damaged"):
            Span.from_json(json.dumps(json.loads(text) | {"files": spoiled}))
