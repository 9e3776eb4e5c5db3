"""Fill a JSON Schema from a conversation: the latest text with a suitable value wins."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agentkit.models.practice.conversation import Source
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.parameters import Parameter
from agentkit.models.practice.rating import direction, rate
from agentkit.models.practice.values import quotations, scan
from agentkit.models.practice.words import (
    ANY_FILLER,
    FILLER,
    listed,
    mention,
    negated,
    plain,
    sentences,
    stem,
    stems,
    words,
)

MAX_SOURCES = 60
MAX_OPTIONS = 100
# Options that mean little until they are spelt out.
_GLOSSES = {"high": "urgent", "low": "minor", "positive": "happy", "negative": "angry"}
_STREET = r"\b\d+\w? (?:[A-Z]|[a-z]+ (?:street|st|road|rd|avenue|ave|lane|drive)\b)[^.?!\n]*"
EVIDENCE = 2  # what a value must score when it is optional, or comes from an older text


@dataclass
class Filled:
    """Arguments, and what could not be found."""

    arguments: dict[str, Any] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    """Required values, named as a question would name them."""
    evidence: int = 0
    """How many arguments the latest message clearly gave."""


def parameters(schema: dict[str, Any], tool: str = "") -> list[Parameter]:
    """The properties of an object's schema."""
    required = schema.get("required", ())
    return [
        Parameter(name, each, required=name in required, tool=tool)
        for name, each in schema.get("properties", {}).items()
    ]


def fill(schema: dict[str, Any], sources: Sequence[Source], today: date, tool: str = "") -> Filled:
    """Find each property of a schema in the sources, which come latest first."""
    wanted = parameters(schema, tool)
    filled = Filled()
    found = filled.arguments
    for source in [*sources[:-1][:MAX_SOURCES], *sources[-1:]]:
        # An old value is no evidence that an option is wanted now, unless it says who the user is.
        lasting = ("person", "email", "phone", "code")
        empty = [
            each
            for each in wanted
            if each.name not in found and (each.required or source.fresh or each.kind in lasting)
        ]
        for each in empty:
            value = _labelled(each, source)
            if value is None:
                value = _read(each, source, sources, today, wanted)
            if value is not None and each.accepts(value):
                found[each.name] = value
        if not (empty := [each for each in empty if each.name not in found]):
            continue

        # Each value goes to one parameter, and the surest pairs are settled first.
        pairs = [
            (*rating, each, value)
            for value in scan(source.text, today)[:80]
            if not any(value.said.lower() == str(taken).lower() for taken in found.values())
            or value.kind == "number"
            for each in empty
            if (rating := rate(each, value, source))
        ]
        used = set()
        for score, argument, each, value in sorted(pairs, key=lambda pair: -pair[0]):
            sure = score >= EVIDENCE or (each.required and source.fresh)
            shared = each.label.startswith(("last", "sur")) and " " in value.said
            if sure and each.name not in found and (value.start not in used or shared):
                found[each.name] = argument
                used.add(value.start)
                filled.evidence += source is sources[0] and score >= 2 and each.kind != "phrase"

    for each in wanted:
        if each.type == "object" and each.name not in found:
            fresh = [source for source in sources if source.fresh or each.required]
            inner = fill(each.schema, fresh, today, tool)
            if each.required or (inner.arguments and not inner.missing):
                found[each.name] = inner.arguments
                filled.missing += inner.missing
        elif each.required and each.name not in found:
            if each.nullable or each.type == "boolean":
                found[each.name] = None if each.nullable else False
            else:
                options = listed([str(option) for option in each.options[:12]], "or")
                label = re.sub(r"\bid$", "ID", each.label)
                counted = each.kind == "number" and re.fullmatch(r"\w+[^su]s|people", label)
                label = f"number of {label}" if counted else label
                filled.missing.append(f"{label} ({options})" if options else label)
    filled.arguments = {each.name: found[each.name] for each in wanted if each.name in found}
    return filled


def variations(arguments: dict[str, Any], text: str, today: date) -> list[dict[str, Any]]:
    """One set of arguments for each item of a list, as in "the weather in Oslo and Rome"."""
    used = {str(each).lower() for each in arguments.values()}
    values = scan(text, today)
    for name, argument in arguments.items():
        run = [v for v in values if v.said.lstrip("#") == str(argument)][:1]
        if not run or not isinstance(argument, str) or run[0].kind == "phrase" or "name" in name:
            continue
        for value in values[values.index(run[0]) + 1 :][:10]:
            pair = rf"{re.escape(run[-1].said)}(?:,| and|, and) {re.escape(value.said)}"
            joined = re.search(pair, text)
            if joined and value.kind == run[0].kind and value.said.lower() not in used:
                run.append(value)
        if len(run) > 1 and re.search(rf" and {re.escape(run[-1].said)}(?! [a-z]+s\b)", text):
            return [arguments | {name: value.said.lstrip("#")} for value in run]
    return [arguments]


def likeliest(wanted: Parameter, text: str) -> tuple[Any, float]:
    """The option nearest in meaning to a text or to one of its words, and by how much it leads."""
    options = wanted.options[:MAX_OPTIONS]
    names = [plain(str(option)) for option in options]
    clauses = re.split(r"[;\n]|\. |, (?=\W?\w+\W?(?: for| if|:| \(| when))", wanted.description)
    glosses = [  # "high: work has stopped; low: it can wait" explains each option
        next((c for c in clauses if [n for n in names if mention(n, c)] == [name]), name)
        for name in names
    ]
    names = [_GLOSSES.get(name, name) for name in names]
    content = [word for word in words(text) if word not in FILLER][:16]
    by_word = [similarity(word, names) for word in content] or [[0.0] * len(names)]
    whole = similarity(text, glosses)
    scores = [whole[i] + max(row[i] for row in by_word) for i in range(len(names))]
    best, second = [*sorted(scores, reverse=True), 0][:2]
    return options[scores.index(best)], (best - second) * (best > 0.45)


def _labelled(wanted: Parameter, source: Source) -> Any:
    """A value that an earlier call, or its result, gave under this parameter's name."""
    if wanted.kind in ("text", "error", "boolean"):
        return None
    for key, value in source.fields.items():
        label = plain(key)
        loose = wanted.kind in ("code", "person") and label in ("id", "name")
        if label == wanted.label or (loose and wanted.label.endswith(label)):
            if wanted.kind == "person" and label == "name" and not source.personal:
                continue
            return wanted.written(str(value) if wanted.kind == "code" else value)
    return None


def _read(
    wanted: Parameter,
    source: Source,
    sources: Sequence[Source],
    today: date,
    siblings: Sequence[Parameter],
) -> Any:
    """The kinds of argument that are read from a text as a whole."""
    text, asked = source.text, wanted.label in source.asked
    if not source.by_user:
        return None
    if wanted.kind == "option":
        return _option(wanted, source, siblings)
    if wanted.kind == "moment":
        halves = {"date": {"format": "date"}, "time": {"format": "time"}}
        both = fill({"properties": halves, "required": list(halves)}, sources, today).arguments
        if "time" in both and (wanted.required or any(v.kind == "time" for v in scan(text, today))):
            return f"{both.get('date', today)}T{both['time']}"
        return both.get("date") if "format" not in wanted.schema and source.fresh else None
    if wanted.kind == "error":
        told = re.search(r"(?i)(?:error|says|saying|message|shows)(?: is)?(?::| says) +(.+)", text)
        whole = text if wanted.required and source.fresh else None
        return next(iter(quotations(text)), told[1] if told else whole)
    if not source.fresh:
        return None
    label = re.search(rf"\b{re.escape(wanted.label)}s? ?[:=] *([^\n;]+)", text, re.I)
    quoted = _quoted(wanted, text, siblings)
    if wanted.kind == "text":
        if asked or (label and wanted.name != "task"):
            return label[1] if label else text
        if because := "reason" in wanted.label and re.search(r"\b(?:because|since) (.+)", text):
            return because[1]
        if wanted.required or re.search("task|query|question", wanted.label):
            request = [each.text for each in sources if each.fresh][-1]
            verbatim = re.search("text|message|body|content", wanted.label)
            if source.whole and not re.search("query|question|^q$", wanted.label):
                request, quoted = source.whole, None
            return ((verbatim and quoted) or request)[: wanted.schema.get("maxLength")]
    if wanted.kind == "sum":
        for word, sign in {"plus": "+", "minus": "-", "times": "*", "divided by": "/"}.items():
            text = text.replace(word, sign)
        return max(re.findall(r"[(\d][\d\s.+*/()^%-]*[\d)]", text), key=len, default=None)
    if wanted.kind == "phrase":
        street_like = "address" in wanted.label
        if street_like and (street := re.search(_STREET, text)):
            return re.sub(rf"(?:,? (?:instead|please|for)|, (?:{ANY_FILLER}))\b.*", "", street[0])
        if asked and " and the " not in source.asked and len(text.split()) <= 4 + 8 * street_like:
            return re.sub(r"(?i)^(?:it's |it is )?(?:the |an? )?|,? please|[.!]$", "", text)
        if label and "," not in label[1]:
            return label[1].rstrip(".")
        about = re.search(r"\b(?:about|on|into) ([^.?\n]+)", text)
        if about and wanted.label == "topic":
            return quoted or about[1]
        heads = re.search("title|subject|headline", wanted.label) and not wanted.looks_up
        if wanted.required and not quoted and heads:
            return sentences(text.split(": ", 1)[-1] or text)[0][:80] if text.strip() else None
        return quoted if wanted.required else None
    if wanted.kind == "boolean":
        return _boolean(wanted, text, asked=asked)
    if wanted.kind == "array":
        return _items(wanted, label[1] if label else text, today) or None
    return None


def _quoted(wanted: Parameter, text: str, siblings: Sequence[Parameter]) -> str | None:
    """A quotation belongs to the parameter named just before it, or else to the first free text."""
    takers = sorted(siblings, key=lambda each: each.kind != "text")
    takers = [each for each in takers if each.kind in ("text", "phrase")]
    for quotation in quotations(text):
        lead = stems(" ".join(text[: text.index(quotation)].split()[-3:]))
        owners = [each for each in takers if stems(each.label) & lead] or takers
        if owners and owners[0] is wanted:
            return quotation
        takers = [each for each in takers if each not in owners[:1]]
    return None


def _option(wanted: Parameter, source: Source, siblings: Sequence[Parameter]) -> Any:
    text = source.text
    said = {stem(match[0].lower()): match.start() for match in re.finditer(r"\w+", text)}
    named = {}
    for option in wanted.options:
        name = plain(str(option))
        # An option such as "a" or "in" counts only as it is spelt.
        match = mention(name, text) if name not in FILLER else re.search(rf"\b{option}\b", text)
        if match or (stems(name) and stems(name) <= said.keys()):
            named[option] = match.start() if match else min(said[each] for each in stems(name))
    if wished := [option for option in named if not negated(text, named[option])]:
        wished.sort(key=lambda option: (-len(stems(str(option))), named[option]))
        wished.sort(key=lambda option: -direction(wanted, text[: named[option]].lower()))
        return wished[0]
    if not source.fresh or not isinstance(wanted.options[0], str):
        return None
    if source.asked and wanted.label not in source.asked:
        return None
    if not wanted.required and wanted.options[0][:1].isupper():
        return None  # a proper name has no synonyms
    for other in (each for each in siblings if each is not wanted):
        for hit in filter(None, (mention(str(each), text) for each in other.options)):
            text = text.replace(hit[0], "")  # it names that argument, so says nothing of this one
    option, lead = likeliest(wanted, text)
    if not wanted.required:  # a wrong filter is worse than none, so it takes a near synonym
        name = plain(str(option))
        content = [word for word in words(text) if word not in FILLER][:16]
        lead *= lead > 0.15 and max(similarity(_GLOSSES.get(name, name), content), default=0) > 0.55
    return option if option not in named and lead > 0.03 else None


def _boolean(wanted: Parameter, text: str, *, asked: bool) -> bool | None:
    if asked and (reply := re.match(r"(?i)(yes|yeah|sure)|no\b", text)):
        return bool(reply[1])
    own = stems(wanted.label) - stems(f"{wanted.tool} include") or stems(wanted.label)
    matches = [m for m in re.finditer(r"[^\W\d]+", text) if m[0].lower() not in FILLER][:40]
    for match in matches:
        if stem(match[0].lower()) in own:
            return not negated(text, match.start())
    for match in matches[:12]:
        if similarity(match[0].lower(), [wanted.label])[0] > 0.6:
            return not negated(text, match.start())
    return None


def _items(wanted: Parameter, text: str, today: date) -> list[Any]:
    """A list is read by cutting the text at its commas and "and"s, and reading each piece."""
    name, schema = wanted.name.removesuffix("s"), wanted.items
    item = Parameter(name, schema, required=True, tool=wanted.tool)
    if item.kind == "option":
        hits = [(mention(str(option), text), option) for option in item.options]
        return [option for hit, option in hits if hit and not negated(text, hit.start())]
    if item.kind == "text":
        return sentences(text)[: wanted.schema.get("maxItems", 20)] if wanted.required else []
    if item.kind == "phrase" and quotations(text):
        return quotations(text)
    if item.kind == "phrase" and not wanted.required and not stems(text) & wanted.stems:
        return []
    found: list[Any] = []
    for piece in re.split(r",\s|;|\n|\band\b|&", text.split(": ", 1)[-1])[:20]:
        piece = re.sub(r"\ban? ", "1 ", piece) if item.type == "object" else piece
        one = {"properties": {name: schema}, "required": [name]}
        filled = fill(one, [Source(piece.strip(), fresh=True)], today, wanted.tool)
        if not filled.missing:
            found.append(filled.arguments[name])
    unique = list({json.dumps(each): each for each in found}.values())
    return (found if item.kind == "number" else unique)[: wanted.schema.get("maxItems")]
