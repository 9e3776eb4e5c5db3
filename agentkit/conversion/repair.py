"""Read a model's near-misses by the schema that it was given.

A model may send the right value in the wrong form, such as the text `'["Ida"]'` for a list. There
is one rule: a value that does not fit its schema is replaced if it has exactly one reading that
does. All else is left as it is, for validation to accept or to refuse.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic_core import PydanticCustomError, ValidationError

from agentkit.conversion.fit import (
    FORMATS,
    Schema,
    choices,
    fits,
    is_closed,
    options,
    schema_at,
)
from agentkit.conversion.json_text import decode, decode_object
from agentkit.conversion.unions import KEY

T = TypeVar("T")
Path = tuple[str | int, ...]

ENVELOPES = {"arguments", "args", "kwargs", "parameters", "params", "properties", "input", "value"}
"""Keys under which a model may put the whole object, as in `{"arguments": {"city": "Oslo"}}`."""
BARE_NUMBER = re.compile(r"\s*-?\d+(\.\d+)?\s*")
NULL_WORDS = ("null", "none", "")
EXAMPLES = {"date": "2026-01-31", "time": "09:30", "date-time": "2026-01-31T09:30"}


def validate_repaired(sent: Any, schema: Schema, validate: Callable[[Any], T]) -> T:
    """Repair all the arguments, or a whole answer, and then validate."""
    meant = sent
    if isinstance(sent, dict) and len(sent) == 1 and is_closed(schema):
        ((key, inner),) = sent.items()
        inner = decode_object(inner) if isinstance(inner, str) else inner
        is_envelope = key in ENVELOPES and not _same_names(key, schema["properties"])
        if is_envelope and isinstance(inner, dict) and inner.keys() <= schema["properties"].keys():
            meant = inner
    repaired = repair(meant, schema)
    try:
        return validate(deepcopy(repaired))
    except Exception:
        if repaired != sent:
            with suppress(Exception):  # The user's own validator may expect the form that was sent.
                return validate(deepcopy(sent))
        raise


def repair(value: Any, schema: Any, path: Path = ()) -> Any:
    """The value in the form that the schema asks for, or as it was if that is in doubt."""
    if fits(value, schema):
        return value
    allowed = [option for option in options(schema) if option.get("type") != "null"]
    _refuse_misreading(value, allowed, path)
    readings = []
    for option in allowed:
        try:
            shaped = _reshape(value, option, path) if len(allowed) == 1 else value
            readings += [_inside(each, option, path) for each in _readings(shaped, option)]
        except ValidationError:
            if len(allowed) == 1:
                raise
    fitting = [each for each in readings if fits(each, schema)]
    if not fitting and _spelling(value) in NULL_WORDS and fits(None, schema):
        return None
    if fitting and fitting.count(fitting[0]) == len(fitting):
        return fitting[0]
    # A list or an object is passed on half repaired, so that the error names what is still wrong.
    half = len(allowed) == 1 and {"array": list, "object": dict}.get(allowed[0].get("type", ""))
    return readings[0] if half and readings and isinstance(readings[0], half) else value


def _readings(value: Any, schema: Schema) -> Iterator[Any]:
    """What the model may have meant, for one type that is not a union."""
    wanted = schema.get("type")
    if fits(value, schema):
        yield value
    elif choices(schema):
        yield from (each for each in choices(schema) if _spelling(each) == _spelling(value))
    elif wanted == "string":  # Free text is never changed, even if it holds JSON.
        if schema.get("format") in EXAMPLES and isinstance(value, str):
            yield _iso(value.strip())
        elif type(value) is int and schema.get("format") not in FORMATS:
            yield str(value)
    else:
        for _ in range(2):  # It may be encoded twice.
            if isinstance(value, str):
                value = decode(value.lower() if wanted == "boolean" else value)
        is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        yield int(value) if wanted == "integer" and is_whole else value


def _inside(value: Any, schema: Schema, path: Path) -> Any:
    """Repair each item of a list, or each name and value of an object."""
    if isinstance(value, list) and schema.get("type") == "array":
        return [repair(item, schema_at(schema, n), (*path, n)) for n, item in enumerate(value)]
    if not (isinstance(value, dict) and schema.get("type") == "object"):
        return value
    declared = schema["properties"] if is_closed(schema) else {}
    read = {}
    for key, item in value.items():
        names = [] if key in declared else _same_names(key, declared)
        name = names[0] if len(names) == 1 and len(_same_names(key, value)) == 1 else key
        its = schema_at(schema, name)
        # For `limit: int = None`, the schema shows a default that the type would refuse.
        if fits(item, its) or "default" not in its or item != its["default"]:
            read[name] = repair(item, its, (*path, name))
    if "const" in options(declared.get(KEY))[0] and KEY not in read:  # The fields may show it.
        return {KEY: declared[KEY]["const"]} | read
    return read


def _reshape(value: Any, schema: Schema, path: Path) -> Any:
    """Put one item into the list that is wanted, or take it out of a list that is not."""
    if schema.get("type") != "array":
        is_text = schema.get("type") == "string" and not (choices(schema) or "format" in schema)
        is_one = isinstance(value, list) and len(value) == 1 and not is_text
        return one if is_one and fits(one := repair(value[0], schema, path), schema) else value
    is_list = isinstance(decode(value) if isinstance(value, str) else value, list)
    if is_list or "prefixItems" in schema or _spelling(value) in NULL_WORDS:
        return value
    item = schema_at(schema, 0)
    one = repair(value, item, path)
    is_sure = fits(one, item) and not isinstance(one, list)
    if isinstance(one, dict):  # {"items": [...]} is no item, unless an item has that field.
        is_sure &= bool(one) and all(map(is_closed, options(item)))
    elif isinstance(one, str) and not any(map(choices, options(item))):
        is_sure &= bool(re.fullmatch(r"[\w.@:/#+-]+", one))  # "Ida, Tom" may be one name or two.
    return [one] if is_sure else value


def _refuse_misreading(value: Any, allowed: list[Schema], path: Path) -> None:
    """Refuse what pydantic would misread: `true` as 1, or 9 as nine seconds past midnight."""
    types, formats = ({each.get(key) for each in allowed} for key in ("type", "format"))
    if isinstance(value, bool) and types and types <= {"integer", "number"}:
        form = "a number, not true or false"
    elif formats and formats <= EXAMPLES.keys() and BARE_NUMBER.fullmatch(str(value)):
        form = f"written like {EXAMPLES[allowed[0]['format']]}"
    else:
        return
    problem = PydanticCustomError("ambiguous", "Input should be {form}", {"form": form})
    raise ValidationError.from_exception_data("", [{"type": problem, "loc": path, "input": value}])


def _iso(text: str) -> str:
    """A date that starts with its year, or a time, with two digits for each part."""
    if day := re.match(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)", text):
        text = f"{day[1]}-{day[3]:0>2}-{day[4]:0>2}{text[day.end() :]}"
    return re.sub(r"(^|[T ])(\d:\d\d)", r"\g<1>0\2", text)


def _same_names(key: str, among: dict[str, Any]) -> list[str]:
    """The names that are spelled with the same letters, as "orderId" and "order_id" are."""
    letters, *others = (re.sub(r"[\s_-]", "", str(each)).casefold() for each in (key, *among))
    return [name for name, other in zip(among, others, strict=True) if other == letters]


def _spelling(value: Any) -> str:
    """The same for "In Progress" and "in_progress", and for 2 and "2"."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return re.sub(r"(?<=[^\W\d_])[\s_-]+(?=[^\W\d_])", " ", text.strip().casefold())
