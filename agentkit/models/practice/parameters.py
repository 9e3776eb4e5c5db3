"""What a parameter wants, judged from its schema."""

import re
from datetime import date, time
from typing import Any

from agentkit.models.practice.words import plain, stems

_PERSON = "guest|customer|client|patient|passenger|person|user|employee|contact|owner|member"
PERSONAL = f"{_PERSON}|whose|profile|account|booking|reserv|appoint"  # a name here is a person's
_FORMATS = {"date": "date", "time": "time", "date-time": "moment", "email": "email", "uri": "url"}
# The first pattern that a string parameter's name matches says what it wants.
_KINDS = {
    "email": r"e ?mail(?: address)?$",
    "url": r"\b(?:url|uri|link|website)$",
    "phone": r"\b(?:phone|telephone|mobile|tel)\b",
    "currency": r"\bcurrency(?: code)?$",
    "file": r"\b(?:file|path|filename)(?: name)?$",
    "code": r"\b(?:id|number|no|num|code|ref|reference|sku|order|invoice|ticket|zip|digits"
    r"|last four|last ?4)$",
    "moment": r"\b(?:date ?time|timestamp|when)$|. at$",
    "date": r"\b(?:date|day|deadline|due|dob|birthday|check ?in|check ?out)\b",
    "time": r"\b(?:time|slot|hour)$",
    "person": rf"^(?!username)(?:(?:{_PERSON}|full|first|last|sur|your) ?)?name$|^(?:{_PERSON}"
    r"|recipient|payee|assignee|author|who|doctor|attendee)(?: name)?$",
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
        choices = [s for s in schema.get("anyOf") or schema.get("oneOf") or [] if type(s) is dict]
        real = [choice for choice in choices if choice.get("type") != "null"]
        self.schema: dict[str, Any] = (real[0] if real else {}) | schema
        items = (self.schema.get("prefixItems") or [self.schema.get("items")])[0]
        self.items = items if isinstance(items, dict) else {}  # a tuple is a list of its first type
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
            if isinstance(option, str | int | float)
        ]
        self.looks_up = bool(re.match("(?:get|find|look|search|check|describe|show)", tool))
        self.kind = self._kind()

    def _kind(self) -> str:
        if self.options:
            return "option"
        if self.type in ("integer", "number"):
            return "code" if re.search(r"\bid$", self.label) else "number"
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
            if owner and not re.match(f"{PERSONAL}|the|full|first|last|your", owner[1] or owner[2]):
                return "phrase"
            if self.looks_up and not re.search(PERSONAL, self.tool):
                return "phrase"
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
