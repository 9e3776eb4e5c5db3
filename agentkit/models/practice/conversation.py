"""What a request says about where things stand.

The practice model remembers nothing. Even "I am waiting for a date" is read back from the
question that it asked, so a conversation survives a restart.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit.messages import Message, ToolCall
from agentkit.models.practice import dates
from agentkit.models.practice.parameters import PERSONAL
from agentkit.models.practice.words import listed
from agentkit.models.protocol import Request

MAX_MESSAGES = 200
MAX_ASIDES = 2  # messages that may come between a question and its answer
MAX_READ = 4000  # characters of one text that are searched for values
MAX_QUOTED = 200_000  # characters of one text that are searched for something to quote

TRANSFER = "transfer_to_"
EARLIER = "\n\nEarlier in the conversation:\n"
QUESTION = re.compile(r"What (?:is|are) (the [^?\n]{1,600})\? I need (?:it|them) for ([\w-]+)\.")
_ABOUT_PEOPLE = re.compile(f"{PERSONAL}|who|remember|name|book|order")


def question(tool: str, missing: Sequence[str]) -> str:
    """Ask for missing values, in the words that `QUESTION` recognises a turn later."""
    verb, pronoun = ("is", "it") if len(missing) == 1 else ("are", "them")
    return (
        f"What {verb} {listed([f'the {name}' for name in missing])}? I need {pronoun} for {tool}."
    )


def from_json(text: str) -> Any:
    """The object or list that a text holds, if it is JSON."""
    if text.lstrip()[:1] not in ("{", "[") or len(text) > 10 * MAX_QUOTED:
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def clip(text: str, limit: int = MAX_READ) -> str:
    """The start and the end of a long text, which is where people put what they want."""
    text = text if len(text) <= limit else f"{text[: limit // 2]}\n{text[-limit // 2 :]}"
    return text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


@dataclass(frozen=True)
class Source:
    """A text that values may come from."""

    text: str
    by_user: bool = True
    fresh: bool = False
    """Whether it is part of the request in hand. Older texts need better evidence."""
    asked: str = ""
    """What it is an answer to, such as "the date and the name"."""
    fields: dict[str, Any] = field(default_factory=dict)
    """Values that come with a label, such as the arguments of a call."""
    whole: str = ""
    """The text together with any sections that came after it."""
    personal: bool = True
    """Whether a "name" in it would be a person's. Things have names too."""


class Conversation:
    """A request, sorted into the turn in hand and what came before."""

    def __init__(self, request: Request) -> None:
        self.instructions = clip(request.instructions, 5 * MAX_READ)
        self.today = dates.today(self.instructions)
        messages = list(request.messages[-MAX_MESSAGES:])
        start = max((i for i, m in enumerate(messages) if m.starts_turn), default=-1)
        self.input = messages[start].text if start >= 0 else ""
        """The user's latest message, whole."""
        self.turn = messages[start + 1 :]

        # A task from another practice agent may carry earlier talk, and answers to questions.
        task, _, self.background = self.input.partition(EARLIER)
        if not self.background and (section := re.search(r"\S\n\n(?=## )", task)):
            task, self.background = task[: section.end()], task[section.end() :]  # others' work
        self.before = messages[: max(start, 0)]
        parts = re.split(rf"\n({QUESTION.pattern})\n", clip(task))
        for said, asked in zip(parts[:-1:4], parts[1::4], strict=True):
            self.before += [Message("user", said), Message("assistant", asked)]
        self.text = parts[-1].strip()
        """What the user wants now."""

        self.calls = [call for message in self.turn for call in message.calls]
        self.results = [call for call in self.calls if not call.name.startswith(TRANSFER)]
        self.waiting: re.Match[str] | None = None
        """A question that the user was asked, and that no call has settled."""
        self.asker: str | None = None
        self.asides = 0
        """How many messages the user has sent since that question."""
        for message in self.before:
            self.asides += message.starts_turn
            needer = self.waiting[2] if self.waiting else ""
            settled = any(call.name == needer or "task" in call.arguments for call in message.calls)
            if match := _question_in(message):
                self.waiting, self.asker, self.asides = match, message.agent, 0
            elif settled or self.asides > MAX_ASIDES:
                self.waiting = None
        self.said = [clip(message.text) for message in self.before if message.starts_turn]
        """The user's earlier messages."""
        earlier = [call for message in self.before for call in message.calls]
        self.last_call = next((c for c in earlier[::-1] if not c.name.startswith(TRANSFER)), None)

    def sources(self, text: str, *, answering: bool = False) -> list[Source]:
        """Everything that values may come from, the latest first."""
        found = [Source(dates.STATED_TODAY.sub("", self.instructions), by_user=False)]
        found += [Source(line) for line in clip(self.background).splitlines()[-30:]]
        asked, opening, since = "", 0, MAX_ASIDES
        for message in self.before:
            if message.starts_turn:
                aside = self.waiting and since < self.asides and message.text.endswith("?")
                opening = opening if asked or aside else len(found)
                found.append(Source(clip(message.text), asked=asked))
                since += 1
            match = _question_in(message)
            asked, since = (match[1], 0) if match else ("", since)
            found += _from_calls(message.calls)
        if answering:  # all since the message that led to the first question is one request
            found[opening:] = [replace(source, fresh=source.by_user) for source in found[opening:]]
            asked = self.waiting[1] if self.waiting else ""
        if text != self.text:
            found.append(Source(self.text))
        found += _from_calls(self.calls)
        whole = clip(self.input) if self.background.startswith("## ") else ""
        found.append(Source(text, fresh=True, asked=asked if answering else "", whole=whole))
        return found[::-1]


def _question_in(message: Message) -> re.Match[str] | None:
    return QUESTION.search(message.text[-MAX_READ:]) if message.role == "assistant" else None


def _from_calls(calls: Sequence[ToolCall]) -> list[Source]:
    found = []
    for call in calls:
        if call.status == "ok" and not call.name.startswith(TRANSFER):
            data = from_json(call.result)
            data = data[0] if isinstance(data, list) and len(data) == 1 else data
            fields = call.arguments | (data if isinstance(data, dict) else {})
            personal = bool(_ABOUT_PEOPLE.search(call.name))
            found.append(Source(clip(call.result), False, fields=fields, personal=personal))
        elif call.arguments:  # what the user asked for still holds, though the call failed
            found.append(Source("", by_user=False, fields=call.arguments))
    return found
