"""Read a model's near-misses by the schema that it was given.

A model may send the right value in the wrong form, such as the text `'["Ida"]'` for a list. A value
is changed only if it does not fit its schema and has one reading that does. All else is left as it
is, for validation to accept or to refuse.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from agentkit.conversion.fit import (
    NULL_WORDS,
    Schema,
    choices,
    fits,
    is_closed,
    item_schema,
    json_type,
    options,
    property_schema,
)
from agentkit.conversion.json_text import decode

T = TypeVar("T")
Path = tuple[str | int, ...]

ENVELOPES = {"arguments", "args", "kwargs", "parameters", "params", "properties", "input", "value"}
"""Keys under which a model may put the whole object, as in `{"arguments": {"city": "Oslo"}}`."""
ONLY_A_TYPE = {"type", "description", "default"}
EXAMPLES = {"date": "2026-01-31", "time": "09:30", "date-time": "2026-01-31T09:30"}


def read_by_schema(sent: Any, schema: Schema, validate: Callable[[Any], T]) -> T:
    """Repair what a model sent, and validate it. `sent` itself is never changed."""
    repaired = repair(_outer_object(sent, schema), schema)
    try:
        return validate(deepcopy(repaired))
    except Exception:
        if repaired != sent:
            with suppress(Exception):  # The user's own validator may expect the form that was sent.
                return validate(deepcopy(sent))
        raise


def repair(value: Any, schema: Schema, path: Path = ()) -> Any:
    """The value in the form that the schema asks for, or as it was if that is in doubt."""
    if schema.keys() <= ONLY_A_TYPE and schema.get("type") == json_type(value):
        return value  # The usual case, kept quick.
    allowed = options(schema)
    not_null = [option for option in allowed if option.get("type") != "null"]
    _refuse_misreading(value, not_null, path)
    if len(not_null) == 1:
        if len(allowed) > 1 and _is_null_word(value, not_null[0]) and not fits(value, schema):
            return None
        return _read_as(_reshape(value, not_null[0]), not_null[0], path)
    if fits(value, schema):
        return value
    readings = []
    for option in allowed:
        with suppress(ValidationError):
            if fits(reading := _read_as(value, option, path), option):
                readings.append(reading)
    return readings[0] if readings and readings.count(readings[0]) == len(readings) else value


def _read_as(value: Any, schema: Schema, path: Path) -> Any:
    """Read a value as one type, which is not a union."""
    wanted = schema.get("type")
    if allowed := choices(schema):
        alike = [] if value in allowed else _alike(value, allowed)
        return alike[0] if len(alike) == 1 else value
    if wanted == "string":
        return _read_text(value, schema)
    if isinstance(value, str) and wanted:
        value = _read_json(value, wanted)
    if wanted == "array" and isinstance(value, list):
        return [repair(item, item_schema(schema, n), (*path, n)) for n, item in enumerate(value)]
    if wanted == "object" and isinstance(value, dict):
        return _read_object(value, schema, path)
    return value


def _read_text(value: Any, schema: Schema) -> Any:
    """Free text is never changed, even if it holds JSON. A date or a time gets its ISO spelling."""
    if json_type(value) == "integer":
        return str(value)
    if not isinstance(value, str) or not _is_date_or_time(schema):
        return value
    text = value.strip()
    if day := re.match(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)", text):  # The year comes first.
        text = f"{day[1]}-{day[3]:0>2}-{day[4]:0>2}{text[day.end() :]}"
    return re.sub(r"(^|[T ])(\d:\d\d)", r"\g<1>0\2", text)


def _read_json(text: str, wanted: str) -> Any:
    """Decode a value that was sent as text, if it then has the type that is wanted."""
    if wanted == "null":
        return None if text.strip().lower() in NULL_WORDS else text
    value = decode(text.lower() if wanted == "boolean" else text)
    if isinstance(value, str):  # It was encoded twice.
        value = decode(value)
    if wanted == "integer" and isinstance(value, float) and abs(value) >= 2**53:
        return text  # A float has lost digits by now.
    return value if fits(value, {"type": wanted}) else text


def _read_object(sent: dict[str, Any], schema: Schema, path: Path) -> dict[str, Any]:
    names, read = _declared_names(sent, schema), {}
    for key, value in sent.items():
        name = names.get(key, key)
        declared = property_schema(schema, name)
        # For `limit: int = None`, the schema shows a default that the type would refuse.
        if "default" in declared and value == declared["default"] and not fits(value, declared):
            continue
        read[name] = repair(value, declared, (*path, name))
    return read


def _declared_names(sent: dict[str, Any], schema: Schema) -> dict[str, str]:
    """For a key such as "orderId", the one missing property that it spells, such as "order_id"."""
    if not is_closed(schema) or sent.keys() <= schema["properties"].keys():
        return {}

    def letters(name: str) -> str:
        return re.sub(r"[\s_-]", "", str(name)).casefold()

    unknown = [key for key in sent if key not in schema["properties"]]
    missing = {letters(name): name for name in schema["properties"] if name not in sent}
    counts = Counter(map(letters, [*unknown, *schema["properties"]]))
    return {
        key: missing[letters(key)]
        for key in unknown
        if letters(key) in missing and counts[letters(key)] == 2  # This key and that property.
    }


def _reshape(value: Any, schema: Schema) -> Any:
    """Put one item into the list that is wanted, or take it out of a list that is not."""
    wanted = schema.get("type")
    if wanted == json_type(value):
        return value
    if wanted == "array" and "prefixItems" not in schema and _is_one_item(value, schema):
        return [value]
    is_scalar = wanted in ("integer", "number", "boolean") or choices(schema) or "format" in schema
    if isinstance(value, list) and len(value) == 1 and (is_scalar or wanted == "object"):
        with suppress(ValidationError):
            if not fits(value, schema) and fits(repair(value[0], schema), schema):
                return value[0]
    return value


def _is_one_item(value: Any, schema: Schema) -> bool:
    item = item_schema(schema, 0)
    if value is None or isinstance(value, list) or _is_null_word(value, {}):
        return False
    try:
        reading = repair(value, item)
    except ValidationError:
        return False
    if isinstance(reading, dict):  # {"items": [...]} is no item, unless an item has that field.
        return bool(reading) and all(map(is_closed, options(item))) and fits(reading, item)
    if isinstance(reading, str) and not choices(item):  # "Ida, Tom" may be one name or two.
        return re.fullmatch(r"[\w.@:/#+-]+", reading) is not None
    return json_type(reading) is not None and not isinstance(reading, list) and fits(reading, item)


def _outer_object(sent: Any, schema: Schema) -> Any:
    """Take the whole object out of an envelope, or give it the one that the schema has."""
    if not (isinstance(sent, dict) and sent and is_closed(schema)):
        return sent
    declared = schema["properties"]
    if sent.keys() & declared.keys() or _declared_names(sent, schema):
        return sent
    if len(declared) == 1:  # {"hour": 9}, where the only parameter is a `slot` with an `hour`.
        ((name, only),) = declared.items()
        if any(
            is_closed(each) and sent.keys() <= each["properties"].keys() for each in options(only)
        ):
            return {name: sent}
    if len(sent) == 1 and sent.keys() <= ENVELOPES:
        (inner,) = sent.values()
        inner = decode(inner) if isinstance(inner, str) else inner
        if isinstance(inner, dict) and inner.keys() <= declared.keys():
            return inner
    return sent


def _refuse_misreading(value: Any, allowed: list[Schema], path: Path) -> None:
    """Refuse what pydantic would misread: `true` as 1, or 9 as nine seconds past midnight."""
    if not (allowed and isinstance(value, str | int | float)):
        return
    if isinstance(value, bool) and all(s.get("type") in ("integer", "number") for s in allowed):
        form = "a number, not true or false"
    elif all(map(_is_date_or_time, allowed)) and re.fullmatch(r"\s*-?\d+(\.\d+)?\s*", str(value)):
        form = f"written like {EXAMPLES[allowed[0]['format']]}"
    else:
        return
    problem = PydanticCustomError("ambiguous", "Input should be {form}", {"form": form})
    raise ValidationError.from_exception_data("", [{"type": problem, "loc": path, "input": value}])


def _is_date_or_time(schema: Schema) -> bool:
    return schema.get("type") == "string" and schema.get("format") in EXAMPLES


def _is_null_word(value: Any, otherwise: Schema) -> bool:
    """Whether this is a word such as "null", and could not be one of the choices."""
    is_word = isinstance(value, str) and value.strip().lower() in NULL_WORDS
    return is_word and not _alike(value, choices(otherwise))


def _alike(value: Any, allowed: list[Any]) -> list[Any]:
    spelling = _spelling(value)
    return [each for each in allowed if _spelling(each) == spelling]


def _spelling(choice: Any) -> str:
    """The same for "In Progress" and "in_progress", and for 2 and "2"."""
    text = choice if isinstance(choice, str) else json.dumps(choice, default=str)
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", " ", text.strip().casefold())
