"""What a parameter wants, judged from its schema, and how well a value suits it."""

import re
from datetime import date, time
from typing import Any

from agentkit.models.practice import dates
from agentkit.models.practice.conversation import Source
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.values import Value, introduced, sort_of
from agentkit.models.practice.words import FILLER, negated, plain, stem, stems, words

_PERSON = "guest|customer|client|patient|passenger|person|user|employee|contact|owner|member"
_PEOPLE = r"\b(?:party|people|guests?|persons?|seats?|passengers?|adults?|diners|covers|of us|pax"
_PEOPLE += r"|attendees|travell?ers|headcount|group|players|participants)\b"
_MONEY = r"amount|price|cost|budget|total|fee|salary|income|dollar|usd|eur|principal|value|bill"
_ORIGIN = r"\b(?:from|origin|source|start|depart\w*|pick ?up|old|current|in$|checkin|min\w*)\b"
_TARGET = r"\b(?:to|destination|target|end|return\w*|arriv\w*|drop ?off|new|out$|checkout|max\w*)\b"
_FORMATS = {"date": "date", "time": "time", "date-time": "moment", "email": "email", "uri": "url"}
# The first pattern that a string parameter's name matches says what it wants.
_KINDS = {
    "email": r"e ?mail(?: address)?$",
    "url": r"\b(?:url|uri|link|website)$",
    "phone": r"\b(?:phone|telephone|mobile|tel)\b",
    "currency": r"\bcurrency(?: code)?$",
    "file": r"\b(?:file|path|filename)(?: name)?$",
    "code": r"\b(?:id|number|no|num|code|ref|reference|sku|isbn|order|invoice|ticket|zip)$",
    "moment": r"\b(?:date ?time|timestamp|when)$|. at$",
    "date": r"\b(?:date|day|deadline|due|dob|birthday|check ?in|check ?out)\b",
    "time": r"\b(?:time|slot|hour)$",
    "person": rf"^(?:(?:{_PERSON}|full|first|last|sur|your) ?)?name$|^(?:{_PERSON}|recipient"
    r"|payee|assignee|author|who|doctor|attendee)(?: name)?$",
    "place": r"\b(?:city|town|country|location|place|origin|destination|airport|station)\b",
    "error": r"\b(?:error|exception|traceback)\b",
    "text": r"\b(?:task|query|q|question|text|message|request|prompt|input|description|summary"
    r"|reason|note|issue|problem|detail|content|body|symptom|comment|feedback|complaint|answer"
    r"|preference|instruction|brief|draft|diff|explanation|response|reply|fact|claim)s?$",
    "sum": r"\b(?:expression|formula|equation)$",
}


class Parameter:
    """One property of a JSON Schema."""

    def __init__(self, name: str, schema: Any, *, required: bool, tool: str = "") -> None:
        schema = schema if isinstance(schema, dict) else {}
        choices = [s for s in schema.get("anyOf") or schema.get("oneOf") or [] if s is not True]
        real = [choice for choice in choices if choice.get("type") != "null"]
        self.schema: dict[str, Any] = (real[0] if real else {}) | schema
        types = self.schema.get("type", "string")
        types = types if isinstance(types, list) else [types]
        self.type: str = next((each for each in types if each != "null"), "null")
        self.nullable = "null" in types or len(real) < len(choices)
        self.name, self.label, self.required, self.tool = name, plain(name), required, tool
        self.description = str(self.schema.get("description", ""))[:1000]
        self.about = f"{self.label} {self.description}".strip()
        self.stems = stems(self.about)
        self.options: list[Any] = [
            option
            for each in real or [self.schema]
            for option in each.get("enum", [each["const"]] if "const" in each else [])
            if option is not None
        ]
        self.kind = self._kind()

    def _kind(self) -> str:
        if self.options:
            return "option"
        if self.type in ("integer", "number"):
            return "code" if re.search(r"\b(?:id|. number)$", self.label) else "number"
        if self.type != "string":
            return self.type
        if self.schema.get("format") in _FORMATS:
            return _FORMATS[self.schema["format"]]
        kind = next((k for k, name in _KINDS.items() if re.search(name, self.label)), "phrase")
        described = self.description.lower()
        if kind == "code" and re.search("currency|country|language|airport|source", self.about):
            return "text" if "source" in self.about else "phrase"
        if self.label in ("to", "recipient") and re.search("e-?mail", self.tool, re.I):
            return "email"
        if self.label == "name":  # of a person, unless it says "name of the X" or "the X's name"
            owner = re.search(r"name of (?:the |an? )?(\w+)|(\w+?)(?:'s)? name", described)
            if owner and not re.match(
                f"{_PERSON}|the|full|first|last|who|your|their", owner[1] or owner[2]
            ):
                return "person" if re.match("book|reserv", owner[1] or owner[2]) else "phrase"
        if kind in ("phrase", "moment"):  # a name that says little: the description may say more
            hints = {
                "moment": r"date and time|yyyy-mm-dd.hh",
                "date": r"yyyy|\bdate\b",
                "time": r"hh:mm|\btime\b(?! ?zone)",
                "email": r"e-?mail",
                "url": r"\burl\b",
                "code": r"\b(?:id|number|reference)\b",
                "place": r"\b(?:city|airport|station)\b",
            }
            return next((k for k, hint in hints.items() if re.search(hint, described)), kind)
        return kind

    def accepts(self, value: Any) -> bool:
        """Whether a value is within the schema's type, bounds and pattern."""
        get = self.schema.get
        if self.options:
            return value in self.options
        if self.type in ("integer", "number"):
            return (
                type(value) in (int, float)
                and (self.type == "number" or value % 1 == 0)
                and get("minimum", value) <= value <= get("maximum", value)
                and get("exclusiveMinimum", value - 1) < value < get("exclusiveMaximum", value + 1)
            )
        if self.type == "string":
            return (
                isinstance(value, str)
                and get("minLength", 1) <= len(value) <= get("maxLength", len(value))
                and self.fits_pattern(value)
            )
        return type(value) is {"boolean": bool, "array": list, "object": dict}.get(self.type)

    def fits_pattern(self, text: str) -> bool:
        """Whether a text matches the schema's pattern, if it has one that Python can read."""
        try:
            return bool(re.search(self.schema.get("pattern", ""), text))
        except re.error:
            return True

    def written(self, value: Any) -> Any:
        """A value in the form that the schema asks for."""
        if isinstance(value, time):
            return value.isoformat("seconds" if "format" in self.schema else "minutes")
        if isinstance(value, date):
            return value.isoformat()
        if isinstance(value, str) and self.type in ("integer", "number"):
            return int(value) if value.isdecimal() and len(value) < 30 else None
        if isinstance(value, str) and not self.fits_pattern(value):
            return next(filter(self.fits_pattern, (value.upper(), f"#{value}")), None)
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def rate(self, value: Value, source: Source) -> tuple[float, Any] | None:
        """The evidence that a value is meant for this parameter, and the argument it would be.

        Above 0 will do for a required parameter in the request in hand. An optional parameter,
        or an older text, needs 2.
        """
        before, after = words(value.before)[-3:], words(value.after)[:2]
        last, unit = "".join(before[-1:]), "".join(after[:1])
        named = bool(self.stems & stems(" ".join(before)))
        asked = self.label in source.asked
        score, argument = (
            2.0 * named + 2.0 * asked + self.direction(value.before, value.after),
            value.value,
        )
        kinds = (self.kind, value.kind)

        if self.kind == "number" and value.kind in ("number", "money", "people"):
            counts_people = re.search(_PEOPLE, self.about.lower())
            if value.kind != "number":
                wanted = counts_people if value.kind == "people" else re.search(_MONEY, self.about)
                score += 3 if wanted else -2.5 * bool(counts_people or self.type == "integer")
            elif stem(unit) in self.stems:
                score += 4 + (stem(unit) in stems(self.label))
            elif value.after.startswith(("%", " percent")):
                score += 4 if re.search("percent|rate|pct|tip|discount", self.about) else -2
            elif counts_people and re.search(_PEOPLE, " ".join(after)):
                score += 3
            elif unit and unit not in FILLER:  # it counts something: is that our thing?
                near = similarity(unit, [self.label])[0] if source.fresh else 0
                many = re.search("quantity|qty|count|limit|number|^[nk]$", self.label)
                score += near + (1.5 * (near > 0.45 or bool(many)) or -1.5 * bool(counts_people))
            elif counts_people and last in ("for", "of", "are", "we're", "be", "it"):
                score += 2
            score += 1 - 2 * named * (not source.by_user and not self._labels(value))
        elif kinds == ("code", "number") and value.said.isdecimal():
            argument = value.said
            score += 1 if len(argument) > 2 else 0 if last in FILLER or asked else -0.5
            score -= 2 * (len(argument) <= 2 and not asked and stem(last) not in self.stems)
        elif kinds == ("code", "code"):
            score += 2 * (source.by_user or bool(source.fields) or named) + 0.5
            shape = re.sub(r"\d+", r"\\d+", re.escape(argument))
            score += 2 * bool(re.search(rf"(?<![\w-]){shape}\b", self.description, re.I))
        elif kinds == ("phone", "number") and len(value.said) >= 7:
            score, argument = score + 2, value.said
        elif kinds == ("time", "number") and not after and (asked or last == "to"):
            score, argument = 2.5, dates.read_time(value.said, source.text)
        elif kinds == ("currency", "proper") and re.fullmatch("[A-Z]{3}", value.said):
            score += 1
        elif self.kind == value.kind and self.kind != "phrase":
            score += 2 if source.by_user else 0.5 * self._labels(value) - 1.5 * (not named)
        elif kinds in (("url", "file"), ("file", "url")):
            score += 1
        elif self.kind == "person" and value.kind in ("proper", "phrase"):
            if name := introduced(value):
                score, argument = score + 4, name
            elif not source.by_user:
                score *= source.personal and self._labels(value) and value.kind == "proper"
            elif asked and not self._echoes(value):
                bare = value.kind == "proper" or len(source.text.split()) <= 3
                person = sort_of(value.said) == "person"
                score += person - 2 * (len(value.said.split()) > 3 or not (bare or person))
            elif last in ("at", "in") or self._echoes(value):
                return None
            elif value.kind == "proper":
                sort = sort_of(value.said)
                score += 2 if sort == "person" else 1 * (last in ("for", "with", "to"))
            else:
                score = 1.0 * (last in ("for", "to", "with") and sort_of(value.said) == "person")
            if self.label.startswith(("first", "last", "sur")):
                argument = argument.split()[0 if self.label[0] == "f" else -1]
        elif self.kind == "place" and value.kind in ("proper", "phrase") and source.by_user:
            if introduced(value) or self._echoes(value):
                return None
            placed = last in ("in", "to", "from", "at", "near", "for")
            if sort_of(value.said) == "place":
                score += 2 + placed
            elif not (asked or (placed and value.kind == "proper")):
                return None
            score += 1
        elif self.kind == "phrase" and value.kind in ("proper", "phrase", "code", "file"):
            if not source.by_user:
                return (2, argument) if self._labels(value) else None
            # The tool's own words say what to do, so the rest says what to do it to.
            kept, own = value.said.split(), stems(f"{self.tool} {self.label}")
            example = value.said.lower() in self.description.lower() and not self._echoes(value)
            while kept and not example and stems(kept[0]) <= own:
                kept.pop(0)
            while kept and not example and stems(kept[-1]) <= own:
                kept.pop()
            if not kept or introduced(value) or not (source.fresh or self._labels(value)):
                return None
            argument = " ".join(kept)
            near = similarity(argument, [self.about])[0]
            score += 0.5 + 2 * near + 0.5 * (value.kind != "phrase") - 2 * named
            score += 2 * (example or self._labels(value) or near > 0.5)
            score += 0.5 * (last in ("the", "a", "an", "my", "of", "for", "about", "any", "some"))
            score -= 0.8 * bool(re.search(r"\d $", value.before))  # a unit, most likely
            score -= 0.6 * (last in ("", "to", "i", "you", "please") and value.kind == "phrase")
        else:
            return None
        argument = self.written(argument)
        return (score, argument) if score > 0 and self.accepts(argument) else None

    def _echoes(self, value: Value) -> bool:
        return stems(value.said) <= stems(f"{self.tool} {self.label}")

    def _labels(self, value: Value) -> bool:
        """Whether the value follows this parameter's name: "size: 4", "the size is 4"."""
        label = re.search(r"([a-z]+)\"?(?: is |: ?\"?|=| = )$", value.before)
        return bool(label and stem(label[1]) in stems(self.label))

    def direction(self, before: str, after: str = "") -> float:
        """Of "from A to B", an origin wants A, and any other parameter wants B."""
        near = " ".join(
            [word for word in words(before) if word not in ("the", "my", "on", "a")][-1:]
        )
        origin = near in ("from", "leaving", "between")
        target = near in ("to", "into", "until", "till", "returning", "back", "out")
        target = target or (near == "in" and self.kind == "currency")
        if re.search(_ORIGIN, self.label) and (self.kind, self.label[:6]) != ("time", "start "):
            return 1.5 * origin - 1.5 * target + 0.5 * after.startswith(" to ")
        if re.search(_TARGET, self.label):
            return 1.5 * target - 1.5 * origin
        if negated(before, len(before)) and near in ("not", "of"):
            return -2
        return -0.4 * origin if self.kind in ("date", "time", "number") else 0
