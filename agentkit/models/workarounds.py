"""What to change when a service rejects a request and says why.

Servers that speak one protocol still differ, and so do one server's models. We keep no list of
them. We send the ordinary request, and if the complaint is one of those below, we change the
request and send it again. Each workaround is tried once, and noted in the trace.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from agentkit.models.history import JSON
from agentkit.models.protocol import Request
from agentkit.models.schemas import with_aliases, with_schema

UNSUPPORTED = (
    r"unsupported|(not|n't) (\w+ )?support|unavailable|deprecated|unknown|unrecognized|"
    r"not (permitted|allowed)|only \S+ is allowed"
)
"""Ways to say that a model lacks a feature. A value that is merely wrong stays an error."""
MISSING = r"missing|passed back|required"
INVALID = r"invalid\b|corrupt|different conversation|not be verified"
SIGNED = "signature|thinking|encrypted"
FORMAT = (
    r"(response|output|text|output_config)[ ._]format|json_schema|output_config:|"
    r"schema is too complex|compiled grammar"
)


class Workaround(NamedTuple):
    """One change, to the request or to the body that is made from it."""

    note: str
    subject: str
    complaint: str
    """It applies if both of these patterns are found in what the service said."""
    request: Callable[[Request], Request] = lambda request: request
    body: Callable[[JSON], object] = lambda body: None
    lasts: bool = True
    """Whether later requests need it too."""

    def answers(self, said: str) -> bool:
        """Whether this may help with what a service said."""
        return all(re.search(pattern, said, re.I) for pattern in (self.subject, self.complaint))


@lru_cache(maxsize=1024)
def remembered(*situation: object) -> list[Workaround]:
    """The workarounds that have helped in this situation. The caller adds to the list."""
    return []


def _set(**settings: Any) -> Callable[[Request], Request]:
    return lambda request: replace(request, settings=replace(request.settings, **settings))


def _private(change: Callable[[JSON], JSON | None]) -> Callable[[Request], Request]:
    return lambda request: replace(
        request, messages=[replace(m, private=change(m.private or {})) for m in request.messages]
    )


def _schema_in_instructions(request: Request) -> Request:
    return replace(request, instructions=with_schema(request), output_schema=None)


def _rename_max_tokens(body: JSON) -> None:
    if "messages" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")


def _unmark(body: JSON) -> None:
    messages = body.get("messages") or body["input"]
    blocks = [b for m in messages if isinstance(m.get("content"), list) for b in m["content"]]
    for each in (body, *blocks, *(body.get("system") or body["tools"] or ())):
        each.pop("cache_control", None)
        each.pop("prompt_cache_breakpoint", None)


def _stand_in_reasoning(body: JSON) -> None:
    for message in body.get("messages", ()):
        if message["role"] == "assistant" and not message.get("reasoning_content"):
            message["reasoning_content"] = " "


def _stand_in_signatures(body: JSON) -> None:
    # Google documents this value, for calls that another model made.
    stand_in = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    for message in body.get("messages", ()):
        if message.get("tool_calls"):
            message["tool_calls"][0].setdefault("extra_content", stand_in)


WORKAROUNDS = [
    Workaround(
        "max_tokens was sent as max_completion_tokens",
        "max_tokens",
        "max_completion_tokens",
        body=_rename_max_tokens,
    ),
    Workaround("temperature was left out", "temperature", UNSUPPORTED, _set(temperature=None)),
    Workaround("effort was left out", "effort|output_config:", UNSUPPORTED, _set(effort=None)),
    Workaround("Cache markers were left out", "cach", UNSUPPORTED, body=_unmark),
    Workaround(
        "The output schema was sent only in the instructions",
        FORMAT,
        f"{UNSUPPORTED}|too complex|too large",
        _schema_in_instructions,
    ),
    Workaround(
        "stream_options was left out",
        "stream_options|include_usage",
        UNSUPPORTED,
        body=lambda body: body.pop("stream_options", None),
    ),
    Workaround(
        "The reply was not streamed",
        r"\bstream(ing)?\b",
        UNSUPPORTED,
        lambda request: replace(request, on_text=None),
    ),
    Workaround("Some parameters were given aliases", "property keys", "pattern", with_aliases),
    Workaround("Blank reasoning was added", "reasoning_content", MISSING, body=_stand_in_reasoning),
    Workaround("Calls got a signature", "thought.signature", MISSING, body=_stand_in_signatures),
    Workaround(
        "Reasoning from before a handoff or a trim was left out",
        SIGNED,
        INVALID,
        _private(lambda private: private | {"origin": None}),  # See `expire_private`.
    ),
    Workaround("All reasoning was left out", SIGNED, INVALID, _private(lambda _: {}), lasts=False),
    Workaround(
        "The server's fields were left out", "messages", UNSUPPORTED, _private(lambda _: {})
    ),
]
