"""An answer as a JSON object. It is filled like arguments, except that nobody can be asked."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agentkit.models.practice.arguments import fill, likeliest, parameters
from agentkit.models.practice.conversation import MAX_READ, Conversation, Source, clip, from_json
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.parameters import Parameter
from agentkit.models.practice.quoting import NOTHING, relevant
from agentkit.models.practice.words import sentences

_HEADING = re.compile(r"^(#+ .{1,60}$|\[.{1,60}\]:?$|\w.{0,60}:$|\w+ \d+(?: \(.{1,40}\))?:)", re.M)
_WINNER = re.compile(r"\b(?:winner|winning|best|choice|chosen|pick)\b")
_REASONS = ("reasoning", "rationale", "why", "justification")


def structured(schema: dict[str, Any], talk: Conversation, answer: str) -> dict[str, Any]:
    """Fill a schema from the tools' results first, and then from the conversation."""
    answer = clip(answer if talk.results or answer != NOTHING else talk.text)
    sources = talk.sources(talk.text)
    if talk.results:
        results = [each for each in sources[1 : 1 + len(talk.results)] if not each.by_user]
        labelled = [replace(each, text="", fresh=True) for each in results]
        sources = [*labelled, sources[0], Source(answer, fresh=True), *sources[1:]]
    return _object(schema, sources, talk, answer) | _verdict(schema, talk)


def _verdict(schema: dict[str, Any], talk: Conversation) -> dict[str, Any]:
    """Asked for a winner among labelled sections, pick the one nearest to what was wanted."""
    fields = parameters(schema)
    winner = next((each for each in fields if _WINNER.search(each.label)), None)
    if not winner:
        return {}
    case, _, last = clip(talk.input, 5 * MAX_READ).rpartition("\n\n")
    closing = "?" in last and not _HEADING.search(last)  # the question put to the judge
    task, *pieces = _HEADING.split(case if closing else f"{case}\n\n{last}")
    entries: dict[Any, str] = {}
    for heading, body in list(zip(pieces[::2], pieces[1::2], strict=True))[:100]:
        heading = heading.strip("#[]: ")
        numbers = [int(number) for number in re.findall(r"\b\d{1,3}$", heading)]
        named = [each for each in winner.options if f" {heading}".endswith(f" {each}")]
        keys = filter(winner.accepts, [*named, *numbers, *([heading] if numbers else [])])
        if (key := next(keys, None)) is not None and key not in entries:
            entries[key] = body
        elif entries:
            entries[list(entries)[-1]] += body
        else:
            task += body
    if len(entries) < 2:
        return {}
    goal = f"{talk.instructions} {task}".strip()
    rows = [similarity(each, list(entries.values())) for each in (task, talk.instructions) if each]
    near = [sum(row[i] for row in rows) for i in range(len(entries))]
    best = list(entries)[near.index(max(near))]
    quote = "".join(relevant(goal, sentences(entries[best]), 1))
    reason = f'It is the nearest in meaning to what was asked: "{quote}"'
    reasons = [each for each in fields if each.kind == "text" or each.label in _REASONS]
    return {winner.name: best} | {each.name: reason for each in reasons if each.accepts(reason)}


def _object(
    schema: dict[str, Any], sources: Sequence[Source], talk: Conversation, answer: str
) -> dict[str, Any]:
    found = fill(schema, sources, talk.today).arguments
    for each in parameters(schema):
        given = [source.fields[each.name] for source in sources if each.name in source.fields]
        prose = each.kind == "text" or (each.kind == "phrase" and talk.results)
        if given and each.accepts(given[0]) and each.type not in ("object", "array"):
            found[each.name] = given[0]
        elif each.type == "object" and each.name in found:
            found[each.name] = _object(each.schema, sources, talk, answer)
        elif each.required and (each.name not in found or prose or _lists_results(each, talk)):
            found[each.name] = _guess(each, sources, talk, answer)
    return {name: found[name] for name in schema.get("properties", {}) if name in found}


def _lists_results(wanted: Parameter, talk: Conversation) -> bool:
    plain_items = "enum" not in wanted.items
    return wanted.type == "array" and plain_items and (bool(talk.results) or "\n" in talk.text)


def _guess(wanted: Parameter, sources: Sequence[Source], talk: Conversation, answer: str) -> Any:
    """A value that fits the schema: quoted where it can be, and plainly empty where not."""
    get = wanted.schema.get
    if wanted.options:
        return likeliest(wanted, talk.text)[0]
    if wanted.type == "object":
        return _object(wanted.schema, sources, talk, answer)
    if wanted.type == "array":
        item = Parameter(wanted.name, wanted.items, required=True)
        lines = [line.removeprefix("- ") for line in sentences(answer)][:5]
        results = [from_json(call.result) for call in talk.results]
        rows = [row for data in results if isinstance(data, list) for row in data[:20]]
        items: list[Any] = [row for row in rows if item.type != "object" and item.accepts(row)]
        if item.type == "object":
            each = [Source("", fresh=True, fields=row) for row in rows if isinstance(row, dict)]
            each = each or [Source(line, fresh=True) for line in lines]
            items = [_object(item.schema, [one], talk, one.text or answer) for one in each]
        elif re.search("source|citation|reference", wanted.label) and not items:
            labels = dict.fromkeys(re.findall(r"\[([^\[\]\n]+)\]", answer))
            items = list(filter(item.accepts, labels))
        elif not items:
            items = list(filter(item.accepts, lines))
        while len(items) < min(get("minItems", 0), 100):
            items.append(_guess(item, sources, talk, answer))
        return items[: get("maxItems")]
    if wanted.type in ("integer", "number"):
        low, high = get("minimum", get("exclusiveMinimum")), get("maximum", get("exclusiveMaximum"))
        edges = [edge + step for edge in (low, high) if edge is not None for step in (0, 1, -1)]
        middle = [(low + high) / 2] if low is not None and high is not None else []
        tries = [0, *map(math.ceil, edges), *middle]
        return next(filter(wanted.accepts, tries), 0)
    if wanted.type != "string":
        return False if wanted.type == "boolean" else None
    if get("format") in ("date", "time", "date-time"):
        blanks = {"date": str(talk.today), "time": "00:00:00"}
        return blanks.get(get("format", ""), f"{talk.today}T00:00:00")
    if wanted.kind == "text":
        text = answer
    elif wanted.kind == "phrase":
        text = "".join(relevant(wanted.about, sentences(answer), 1))
    else:
        text = ""
    if not text and wanted.nullable:
        return None
    return (text or "unknown")[: get("maxLength")].ljust(get("minLength", 0), ".")
