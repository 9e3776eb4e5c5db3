"""Figures and quotations as every view writes them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agentkit.conversion.results import to_data
from agentkit.models.recording import REPLAYED
from agentkit.models.settings import Settings
from agentkit.models.usage import Usage
from agentkit.tracing.span import Span

MAX_ANSWER = 20_000
MAX_ITEMS = 60
"""The most messages, tools or calls that one list shows."""
STAND_INS = {"practice": "practice model", "script": "script"}
# Control codes, which could drive a terminal; marks that reverse text; halves of characters.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """The text, with whatever cannot be shown safely spelled out as an escape."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def brief(text: str, limit: int) -> str:
    """The beginning of a text, on one line."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit and len(text) <= limit * 4 else f"{line[:limit].rstrip()}…"


def clip(text: str, limit: int) -> str:
    """A text as it is or, if it is too long, its beginning and how much is missing."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… [{count(len(text) - limit, 'more character')} left out]"


def count(number: int, thing: str) -> str:
    """As in "1 request" and "1,200 requests"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def left_out(number: int, thing: str) -> list[str]:
    """A line that says how many things a list does not show, if there are any."""
    return [f"… {count(number, thing)} left out"] if number > 0 else []


def percent(rate: float | None) -> str:
    """A share, where 100% means every one and 0% means none."""
    if rate is None:
        return "No score"
    return f"{rate if rate in (0, 1) else min(max(rate, 0.01), 0.99):.0%}"


def duration(seconds: float) -> str:
    """As in "12 ms" and "1.3 s"."""
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def tokens(number: int, usage: Usage) -> str:
    """A number of tokens from this bill, with a tilde if it is an estimate."""
    return f"{'~' if usage.estimated else ''}{number:,}"


def cost(usage: Usage) -> str:
    """Dollars, with enough digits that a small cost does not look like none."""
    if usage.cost is None:
        return "unknown"
    if 0 < usage.cost < 0.000001:
        return "<$0.000001"
    digits = 6 if 0 < usage.cost < 0.001 else 4 if 0 < usage.cost < 1 else 2
    return f"{'~' if usage.estimated else ''}${usage.cost:,.{digits}f}"


def price(usage: Usage, requests: Sequence[Span]) -> str:
    """The cost in a sentence. A stand-in and the local LLM have no price, and nobody bills them."""
    if usage.cost is not None:
        return cost(usage)
    is_free = all(each.name in STAND_INS or each.name.startswith("local:") for each in requests)
    return "free" if requests and is_free else "cost unknown"


def bill(usage: Usage, requests: Sequence[Span] = ()) -> str:
    """A whole bill on one line."""
    if not usage.requests:
        return "no requests"
    size = f"{tokens(usage.tokens, usage)} tokens{' (estimated)' if usage.estimated else ''}"
    size += f", {usage.cached_tokens:,} of them cached" if usage.cached_tokens else ""
    return f"{count(usage.requests, 'request')} · {size} · {price(usage, requests)}"


def models(requests: Span | Iterable[Span]) -> str:
    """The models of some requests, or of all those under a span, each once."""
    spans = requests.find("model") if isinstance(requests, Span) else requests
    return ", ".join(dict.fromkeys(map(model, spans)))


def footer(span: Span) -> str:
    """The bill of a span, and its models."""
    return " · ".join(filter(None, [bill(span.usage, span.find("model")), models(span)]))


def model(given: Span | str) -> str:
    """A stand-in or a recording is never shown without saying that it is one."""
    name = given if isinstance(given, str) else given.name
    label = f"{STAND_INS[name]} (not an LLM)" if name in STAND_INS else brief(name, 60)
    if isinstance(given, str):
        return label
    notes = given.reply.notes if given.reply else getattr(given.error, "__notes__", ())
    return f"a recording of {label}" if REPLAYED in notes else label


def as_json(value: Any) -> str:
    """Any value as JSON. What JSON cannot hold is named by its type, never by its address."""
    return json.dumps(to_data(value), ensure_ascii=False)


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else as_json(value)


def arguments(values: Mapping[str, Any]) -> str:
    """A call's arguments as they would stand between its brackets."""
    return ", ".join(f"{name}={as_json(value)}" for name, value in values.items())


def call(name: str, values: Mapping[str, Any], limit: int) -> str:
    """A call on one line, with the beginning of its arguments."""
    return f"{brief(name, 60)}({brief(arguments(values), limit)})"


def plain(value: Any) -> Any:
    """Structured output or state as dicts, lists and scalars; if it is huge, as clipped text."""
    data = to_data(value)
    text = as_json(data)
    return data if len(text) <= MAX_ANSWER else clip(text, MAX_ANSWER)


def settings(chosen: Settings) -> str:
    """Those that are set. Of `extra`, which may hold a secret, only the names."""
    values = {name: value for name, value in vars(chosen).items() if value is not None}
    extra = ", ".join(map(str, values.pop("extra")))
    return arguments(values) + (f", extra: {extra}" if extra else "")


def scores(options: Mapping[str, float]) -> str:
    """As in "billing 0.41, shipping 0.22"."""
    return ", ".join(f"{brief(name, 40)} {score:.2f}" for name, score in options.items())
