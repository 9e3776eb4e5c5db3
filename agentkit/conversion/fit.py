"""Whether a JSON value has the shape that a schema asks for, leaving aside limits and patterns."""

import re
from typing import Any

Schema = dict[str, Any]

TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
FORMATS = {
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d",
    "date-time": r"\d{4}-\d\d-\d\d(?![T ]\d:)",
    "duration": r"[-+]?[Pp\d]",
    "uuid": r"\S{32}",
}
"""How a text in each format starts."""


def fits(value: Any, schema: Any) -> bool:
    """Whether the value, and all that is in it, has a form that the schema allows."""
    return any(_fits_option(value, option) for option in options(schema))


def _fits_option(value: Any, schema: Schema) -> bool:
    wanted, actual = schema.get("type"), TYPES.get(type(value))
    if allowed := choices(schema):
        return any(value == each and type(value) is type(each) for each in allowed)
    if wanted != actual:
        return wanted is None or (wanted, actual) == ("number", "integer")
    if wanted == "string" and schema.get("format") in FORMATS:
        return bool(re.match(FORMATS[schema["format"]], value))
    if wanted == "array":
        return all(fits(item, schema_at(schema, n)) for n, item in enumerate(value))
    if wanted == "object":
        if is_closed(schema) and value.keys() - schema["properties"].keys():
            return False
        is_whole = all(name in value for name in schema.get("required") or ())
        return is_whole and all(fits(item, schema_at(schema, key)) for key, item in value.items())
    return True


def options(schema: Any) -> list[Schema]:
    """One schema for each member of a union. Any other schema is its own only option."""
    if not isinstance(schema, dict):  # `true`, or nothing, allows any value.
        return [{}]
    for key in ("anyOf", "oneOf"):
        if schema.get(key):
            shared = {name: value for name, value in schema.items() if name != key}
            members = [each for member in schema[key] for each in options(member)]
            return [each for member in members for each in options(shared | member)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def choices(schema: Schema) -> list[Any]:
    """The only values that are allowed, if the schema lists them."""
    return [schema["const"]] if "const" in schema else schema.get("enum") or []


def schema_at(schema: Schema, key: int | str) -> Any:
    """The schema of one item of an array, or of one value of an object."""
    if schema.get("type") == "array":
        return dict(enumerate(schema.get("prefixItems") or ())).get(int(key), schema.get("items"))
    return (schema.get("properties") or {}).get(key, schema.get("additionalProperties"))


def is_closed(schema: Schema) -> bool:
    """Whether this is an object that lists all of its keys."""
    takes_more = schema.get("additionalProperties", False) is not False
    is_listed = isinstance(schema.get("properties"), dict)
    return is_listed and not takes_more and "patternProperties" not in schema
