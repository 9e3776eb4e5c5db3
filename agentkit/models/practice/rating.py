"""How well a value suits a parameter: points for each clue in the words around it."""

import re
from typing import Any, NamedTuple

from agentkit.models.practice import dates
from agentkit.models.practice.conversation import Source
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.parameters import Parameter
from agentkit.models.practice.values import Value, introduced, sort_of
from agentkit.models.practice.words import FILLER, negated, stem, stems, words

_PEOPLE = r"\b(?:party|people|guests?|persons?|seats?|passengers?|adults?|of us|pax|ppl"
_PEOPLE += r"|attendees|travell?ers|headcount|group|players|participants)\b"
_MONEY = r"amount|price|cost|budget|total|fee|salary|income|dollar|usd|eur|principal|value|bill"
_ORIGIN = r"\b(?:from|origin|source|start|depart\w*|pick ?up|old|current|in$|checkin|min\w*)\b"
_TARGET = r"\b(?:to|destination|target|end|return\w*|arriv\w*|drop ?off|new|out$|checkout|max\w*)\b"
_MINUTES = {"minut": 1, "hour": 60, "day": 1440, "night": 1440, "week": 10080}

Rating = tuple[float, Any] | None


class Clues(NamedTuple):
    """What the words around a value say about it."""

    last: str
    """The word just before it."""
    named: bool
    """Whether a word shortly before it is one of the parameter's own."""
    asked: bool
    """Whether the parameter was just asked for."""
    counted: bool
    """Whether it follows a number, and so is most likely a unit."""


def rate(wanted: Parameter, value: Value, source: Source) -> Rating:
    """The evidence that a value is meant for this parameter, and the argument it would be.

    Above 0 will do for a required parameter in the request in hand. An optional parameter,
    or an older text, needs 2.
    """
    before = words(re.split(r"\d", value.before)[-1])[-3:]
    clues = Clues(
        last="".join(before[-1:]),
        named=bool(wanted.stems & stems(" ".join(before))),
        asked=wanted.label in source.asked,
        counted=bool(re.search(r"\d $", value.before)),
    )
    rules = {"number": _as_number, "person": _as_person, "place": _as_place, "phrase": _as_phrase}
    rating = rules.get(wanted.kind, _as_its_kind)(wanted, value, source, clues)
    by_code = value.kind == "code" and wanted.kind in rules and clues.last == wanted.label
    if by_code and source.by_user:
        rating = 4, value.value  # "seat C14", "patient P-7"
    if rating is None:
        return None
    score = rating[0] + 2 * clues.named + 2 * clues.asked
    score += direction(wanted, value.before, value.after)
    argument = wanted.written(rating[1])
    return (score, argument) if score > 0 and wanted.accepts(argument) else None


def _as_number(wanted: Parameter, value: Value, source: Source, clues: Clues) -> Rating:
    if value.kind == "code" and re.search(r"\b(?:number|num|no)$", wanted.label):
        return 3, value.value
    if value.kind not in ("number", "money", "people"):
        return None
    after = words(re.split(r"\d", value.after.removeprefix(" more"))[0])[:2]
    unit = "".join(after[:1])
    counts_people = re.search(_PEOPLE, wanted.about.lower())
    score = 1.0 - 2 * clues.named * (not source.by_user and not _labels(wanted, value))
    if value.kind != "number":
        fits = counts_people if value.kind == "people" else re.search(_MONEY, wanted.about)
        score += 3 if fits else -2.5 * bool(counts_people or wanted.type == "integer")
    elif wanted.label.endswith("year"):
        score += 4 * (1900 <= value.value < 2100)
    elif stem(unit) in wanted.stems:
        score += 4 + (stem(unit) in stems(wanted.label))
    elif stem(unit) in _MINUTES and (own := stems(wanted.label) & _MINUTES.keys()):
        return score + 2, value.value * _MINUTES[stem(unit)] / _MINUTES[min(own)]
    elif value.after.startswith(("%", " percent")):
        score += 4 if re.search("percent|rate|pct|tip|discount", wanted.about) else -2
    elif counts_people and re.search(_PEOPLE, " ".join(after)):
        score += 3
    elif unit and unit not in FILLER and unit not in ("plus", "minus", "times", "divided"):
        # It counts something. Is that our thing?
        near = similarity(unit, [wanted.label])[0] if source.fresh else 0
        many = re.search("quantity|qty|count|limit|number|^[nk]$", wanted.label)
        score += near + (1.5 if near > 0.45 or many else -1.5 * bool(counts_people))
    elif counts_people and clues.last in ("for", "of", "are", "we're", "be", "it"):
        score += 2
    return score, value.value


def _as_person(wanted: Parameter, value: Value, source: Source, clues: Clues) -> Rating:
    if value.kind not in ("proper", "phrase"):
        return None
    name, proper = introduced(value), value.kind == "proper"
    if name:
        score = 4
    elif not source.by_user:
        score = 0 if source.personal and _labels(wanted, value) and proper else -9
    elif _own_word(wanted, value.said) or (clues.last in ("at", "in") and not clues.asked):
        return None
    else:
        person, for_whom = sort_of(value.said) == "person", clues.last in ("for", "with", "to")
        if clues.asked:
            bare = proper or (len(source.text.split()) <= 3 and not clues.counted)
            score = person - 2 * (len(value.said.split()) > 3 or not (bare or person))
        elif proper:
            score = 2 if person else for_whom
        else:
            score = 1 if person and for_whom else -9
    name = (name or value.said).removesuffix("'s")
    if wanted.label.startswith(("first", "last", "sur")):
        name = name.split()[0 if wanted.label[0] == "f" else -1]
    return score, name


def _as_place(wanted: Parameter, value: Value, source: Source, clues: Clues) -> Rating:
    if value.kind not in ("proper", "phrase") or introduced(value) or _own_word(wanted, value.said):
        return None
    if not source.by_user:
        return (0, value.said) if _labels(wanted, value) else None
    placed = clues.last in ("in", "to", "from", "at", "near", "for")
    if sort_of(value.said) == "place":
        return 3 + placed, value.said
    return (1, value.said) if clues.asked or (placed and value.kind == "proper") else None


def _as_phrase(wanted: Parameter, value: Value, source: Source, clues: Clues) -> Rating:
    if value.kind in ("date", "time") and wanted.label in ("start", "end", "since", "until"):
        return (1, value.value) if source.fresh else None
    if value.kind not in ("proper", "phrase", "code", "file", "currency"):
        return None
    if not source.by_user:
        return (0, value.said) if _labels(wanted, value) else None
    if "address" in wanted.label:  # it is read whole, or asked for
        return None
    # The tool's own words say what to do, so the rest says what to do it to.
    kept = value.said.split()
    example = value.said.lower() in wanted.description.lower() and not _own_word(wanted, value.said)
    for end in (0, -1):
        while kept and not example and _own_word(wanted, kept[end]):
            kept.pop(end)
    names = wanted.label.endswith("name") and value.kind == "proper" and source.fresh
    if names and max(similarity(clues.last, [wanted.label, "called", "named"])) > 0.5:
        return 5, value.said  # "my cat Luna", "it is called Luna"
    if not kept or introduced(value) or not (source.fresh or _labels(wanted, value)):
        return None
    near = similarity(" ".join(kept), [wanted.about])[0]
    score = 0.5 + 2 * near + 0.5 * (value.kind != "phrase") - 2 * clues.named
    score += 2 * (example or _labels(wanted, value) or near > 0.5)
    score += 0.5 * (clues.last in ("the", "a", "an", "my", "of", "for", "about", "any", "some"))
    if clues.counted:
        score += 1 if "unit" in wanted.label else -0.8
    elif clues.last in ("", "to", "i", "you", "please") and value.kind == "phrase":
        score -= 0.6  # a verb, most likely
    return score, " ".join(kept)


def _as_its_kind(wanted: Parameter, value: Value, source: Source, clues: Clues) -> Rating:
    """Ids, dates, emails and the like, which are known by their shape."""
    kinds = (wanted.kind, value.kind)
    if kinds == ("code", "number") and value.said.isdecimal():
        letters = re.search(rf"\b(?!ID|NO)([A-Z]{{2}}) {value.said}\b", source.text)  # "BA 249"
        if letters and wanted.type == "string" and letters[1].lower() not in wanted.stems:
            return 2, letters[0]
        if len(value.said) > 2:
            return 1, value.said
        return (0 if clues.asked or stem(clues.last) in wanted.stems else -2), value.said
    if kinds == ("code", "code"):
        reported = re.search(r"\b(?:error|says)\W+(?:code )?$", value.before)
        if reported and "error" not in wanted.about:
            return None
        shape = re.sub(r"\d+", r"\\d+", re.escape(value.value))
        if not source.by_user and len(set(re.findall(rf"\b{shape}\b", source.text))) > 1:
            return None  # one of several in a result: the user must say which
        like_example = re.search(rf"(?<![\w-]){shape}\b", wanted.description, re.I)
        trusted = source.by_user or bool(source.fields) or clues.named
        return 0.5 + 2 * trusted + 2 * bool(like_example), value.value
    if kinds == ("phone", "number") and len(value.said) >= 7:
        return 2, value.said
    if kinds == ("time", "number") and not words(value.after):
        hour = dates.read_time(value.said, source.text)
        return (0.5 if clues.asked else 2.5, hour) if clues.asked or clues.last == "to" else None
    if kinds == ("currency", "proper") and re.fullmatch("[A-Z]{3}", value.said):
        return 1, value.said
    if wanted.kind == value.kind:
        elsewhere = 0.5 * _labels(wanted, value) - 1.5 * (not clues.named)
        return 2 if source.by_user else elsewhere, value.value
    return (1, value.value) if set(kinds) == {"url", "file"} else None


def _own_word(wanted: Parameter, word: str) -> bool:
    """Whether the tool's name or summary has this word, or one like it: electric, electrical."""
    own = {each[:6] for each in stems(f"{wanted.tool} {wanted.label}")}
    return all(each[:6] in own for each in stems(word))


def _labels(wanted: Parameter, value: Value) -> bool:
    """Whether the value follows this parameter's name: "size: 4", "the size is 4"."""
    label = re.search(r"([a-z]+)\"?(?: is |: ?\"?|=| = )$", value.before)
    return bool(label and stem(label[1]) in stems(wanted.label))


def direction(wanted: Parameter, before: str, after: str = "") -> float:
    """Of "from A to B", an origin wants A, and any other parameter wants B."""
    near = " ".join([word for word in words(before) if word not in ("the", "my", "on", "a")][-1:])
    origin = near in ("from", "leaving", "between")
    target = near in ("to", "into", "until", "till", "returning", "back", "out")
    target = target or (near == "in" and bool(re.search("currency|unit", wanted.label)))
    if re.search(_ORIGIN, wanted.label) and (wanted.kind, wanted.label[:6]) != ("time", "start "):
        return 1.5 * origin - 1.5 * target + 0.5 * after.startswith(" to ")
    if re.search(_TARGET, wanted.label):
        return 1.5 * target - 1.5 * origin
    if negated(before, len(before)) and near in ("not", "of"):
        return -2
    return -0.4 * origin if wanted.kind in ("date", "time", "number") else 0
