"""A real vision model behind llama.cpp. It is a tiny one, so it only has to name a colour."""

import os
import struct
import zlib

import pytest
from record_vision_lesson import serve

from agentkit import Agent, Attachment, ModelError, RecordedModel, Session, Settings

pytestmark = pytest.mark.vision

COLOURS = {"red": b"\xe0\0\0", "blue": b"\0\0\xe0"}
QUESTION = "What color is this image? Answer in one word."


def square(colour):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + COLOURS[colour] * 64) * 64))
    return Attachment(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


def llama(projector=""):
    return serve(os.environ["AGENTKIT_TEST_VISION"], projector)


@pytest.fixture(scope="module")
def seeing():
    with llama("mmproj.gguf") as url:
        yield url


def looker(provider, url, monkeypatch):
    for name in ("AGENTKIT", "OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{name}_BASE_URL", url if name == "ANTHROPIC" else f"{url}/v1")
        monkeypatch.setenv(f"{name}_API_KEY", "unused")
    return Agent(
        "looker",
        model=f"{provider}:smolvlm",
        settings=Settings(max_tokens=60, extra={"temperature": 0}),
    )


@pytest.mark.parametrize("colour", COLOURS)
def test_it_sees_a_picture_over_each_protocol(seeing, provider, colour, monkeypatch, tmp_path):
    agent, path, files = (
        looker(provider, seeing, monkeypatch),
        tmp_path / "take.json",
        [square(colour)],
    )
    recorded = agent.replace(model=RecordedModel(path, agent.model))
    text = recorded.run(QUESTION, attachments=files, on_event=lambda event: None).text
    assert [each for each in COLOURS if each in text.lower()] == [colour]
    assert agent.replace(model=RecordedModel(path)).run(QUESTION, attachments=files).text == text


@pytest.mark.parametrize("content", [b"%PDF-1.7", b"\xff\xd8\xff damaged"])
def test_a_file_that_it_refuses_does_not_end_the_conversation(seeing, content, monkeypatch):
    agent, session = looker("compatible", seeing, monkeypatch), Session()
    with pytest.raises(ModelError, match="cannot see the attached files"):
        agent.run(QUESTION, attachments=[Attachment(content)], session=session)
    assert agent.run("What is the capital of France?", session=session).text


def test_without_its_projector_it_says_that_it_cannot_see(provider, monkeypatch):
    with llama() as url, pytest.raises(ModelError, match="cannot see the attached files") as caught:
        looker(provider, url, monkeypatch).run(QUESTION, attachments=[square("red")])
    assert not caught.value.outage
