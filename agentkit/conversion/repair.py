"""Read a model's near-misses, such as the text `'["Ida"]'` for a list.

There is one rule: a value that does not fit its schema is replaced if it has exactly one reading
that does. Pydantic's errors cannot guide this, as it skips an unknown name and reads `true` as 1.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic_core import ValidationError

from agentkit.conversion.json_text import decode, decode_object
from agentkit.conversion.signature import STARTS, Schema, choices, fits, options, refusal, schema_at

T = TypeVar("T")
Path = tuple[str | int, ...]

ENVELOPES = {"arguments", "args", "kwargs", "parameters", "params", "properties", "input", "value"}
"""Keys under which a model may put the whole object, as in `{"arguments": {"city": "Oslo"}}`."""
NULL_WORDS = ("null", "none", "")
NUMBER = re.compile(r"\s*-?\d+(\.\d+)?\s*")
EXAMPLES = {"date": "2026-01-31", "time": "09:30", "date-time": "2026-01-31T09:30"}


def validate_repaired(sent: Any, schema: Schema, validate: Callable[[Any], T]) -> T:
    """Repair all the arguments, or a whole answer, and then validate. `sent` is never changed."""
    meant, names = sent, schema.get("properties") or {}
    if isinstance(sent, dict) and len(sent) == 1 and (key := next(iter(sent))) in ENVELOPES:
        inner = decode_object(sent[key]) if isinstance(sent[key], str) else sent[key]
        is_unknown = schema_at(schema, key) is False and not _same_names(key, names)
        meant = inner if is_unknown and isinstance(inner, dict) and {*inner} <= {*names} else sent
    repaired = repair(meant, schema, ())
    try:
        return validate(deepcopy(repaired))
    except Exception:
        if repaired != sent:
            with suppress(Exception):  # The user's own validator may expect the form that was sent.
                return validate(deepcopy(sent))
        raise


def repair(value: Any, schema: Any, path: Path) -> Any:
    """The value in the form that the schema asks for, or as it was if that is in doubt."""
    allowed = [option for option in options(schema) if option.get("type") != "null"]
    if not allowed or fits(value, schema):
        return value
    # Pydantic would read `true` as 1, and 9 as nine seconds past midnight.
    if type(value) is bool and all(each.get("type") in ("integer", "number") for each in allowed):
        raise refusal("Input should be a number, not true or false", path)
    if all(each.get("format") in EXAMPLES for each in allowed) and NUMBER.fullmatch(str(value)):
        raise refusal(f"Input should be written like {EXAMPLES[allowed[0]['format']]}", path)
    readings = []
    for option in allowed:
        try:
            readings += [_inside(each, option, path) for each in _readings(value, option)]
        except ValidationError:
            if len(allowed) == 1:
                raise
    fitting = [each for each in readings if fits(each, schema)]
    if not fitting and _spelling(value) in NULL_WORDS:
        return None if fits(None, schema) else value
    if len(allowed) > 1 or choices(allowed[0]):
        readings = fitting
    if readings and readings.count(readings[0]) == len(readings):
        return readings[0]  # It may be only half repaired. Then the error names what is wrong.
    return _rewrapped(value, allowed[0], path) if len(allowed) == 1 else value


def _readings(value: Any, schema: Schema) -> Iterator[Any]:
    """What the model may have meant, for one type that is not a union."""
    wanted = schema.get("type")
    if choices(schema):
        yield from (each for each in choices(schema) if _spelling(each) == _spelling(value))
    elif schema.get("format") in EXAMPLES and isinstance(value, str):
        if day := re.match(r"\s*(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)", value):
            value = f"{day[1]}-{day[3]:0>2}-{day[4]:0>2}{value[day.end() :]}"
        yield re.sub(r"(^|[T ])(\d:\d\d)", r"\g<1>0\2", value.strip())
    elif wanted == "string":  # Free text is never changed, even if it holds JSON.
        yield from [str(value)] if type(value) is int and schema.get("format") not in STARTS else []
    else:
        for _ in range(2):  # It may be encoded twice.
            if isinstance(value, str):
                value = decode(value.lower() if wanted == "boolean" else value)
        yield from [value] if fits(value, {"type": wanted}) else []


def _inside(value: Any, schema: Schema, path: Path) -> Any:
    """Repair each item of a list, or each name and value of an object."""
    if isinstance(value, list):
        return [repair(item, schema_at(schema, n), (*path, n)) for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    # If a look-alike class (see unions.py) has no name, its fields may show which it is.
    tag = schema_at(schema, "class")
    read = {"class": tag["const"]} if isinstance(tag, dict) and "const" in tag else {}
    for key, item in value.items():
        names = _same_names(key, schema["properties"]) if schema_at(schema, key) is False else []
        name = names[0] if len(names) == 1 and len(_same_names(key, value)) == 1 else key
        its = schema_at(schema, name)
        # For `limit: int = None`, the schema shows a default that the type would refuse.
        if not isinstance(its, dict) or fits(item, its) or item != its.get("default", ...):
            read[name] = repair(item, its, (*path, name))
    return read


def _rewrapped(value: Any, schema: Schema, path: Path) -> Any:
    """Put one item into the list that is wanted, or take it out of a list that is not."""
    if schema.get("type") == "array" and "prefixItems" not in schema:
        item = schema.get("items")
        meant: Any = [one := repair(value, item, path)]
        # "Ida, Tom" may be one name or two, and {"items": [...]} may be the list itself.
        is_text = isinstance(one, str) and not all(map(choices, options(item)))
        is_unsure = is_text and not re.fullmatch(r"[\w.@:/#+-]+", one)
        if isinstance(one, list | dict):
            is_unsure = not one or not all("properties" in each for each in options(item))
    elif isinstance(value, list) and len(value) == 1:
        is_unsure = fits("any text", schema) and "format" not in schema
        meant = repair(value[0], schema, path)
    else:
        return value
    return meant if fits(meant, schema) and not is_unsure else value


def _same_names(key: str, among: dict[str, Any]) -> list[str]:
    """The names that are spelled with the same letters, as "orderId" and "order_id" are."""
    letters, *others = (re.sub(r"[\s_-]", "", str(each)).casefold() for each in (key, *among))
    return [name for name, other in zip(among, others, strict=True) if other == letters]


def _spelling(value: Any) -> str:
    """The same for "In Progress" and "in_progress", and for 2 and "2"."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", " ", text.strip().casefold())
