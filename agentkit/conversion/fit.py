"""Whether a JSON value has the shape that a schema asks for, leaving aside limits and patterns."""

from typing import Any

Schema = dict[str, Any]

NULL_WORDS = ("null", "none", "")
TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def fits(value: Any, schema: Schema) -> bool:
    """Whether the value, and all that is in it, has a type that the schema allows."""
    return any(_fits_option(value, option) for option in options(schema))


def _fits_option(value: Any, schema: Schema) -> bool:
    wanted, actual = schema.get("type"), json_type(value)
    if allowed := choices(schema):
        return any(value == each and actual == json_type(each) for each in allowed)
    if wanted is None or (wanted, actual) == ("number", "integer"):
        return True
    if (wanted, actual) == ("integer", "number"):
        return bool(value.is_integer())
    if wanted != actual:
        return False
    if wanted == "array":
        return all(fits(item, item_schema(schema, n)) for n, item in enumerate(value))
    if wanted == "object":
        if is_closed(schema) and value.keys() - schema["properties"].keys():
            return False
        is_whole = all(name in value for name in schema.get("required") or ())
        return is_whole and all(fits(value[key], property_schema(schema, key)) for key in value)
    if schema.get("format") in ("date", "time", "date-time", "duration", "uuid"):
        return value.strip().lower() not in NULL_WORDS and not value.startswith(("[", "{"))
    return True


def json_type(value: Any) -> str | None:
    """What JSON Schema calls the type of a value, or `None` if JSON has no such type."""
    return TYPES.get(type(value))


def options(schema: Schema) -> list[Schema]:
    """One schema for each member of a union. Any other schema is its own only option."""
    for key in ("anyOf", "oneOf"):
        if schema.get(key):
            shared = {name: value for name, value in schema.items() if name != key}
            return [each for member in schema[key] for each in options(shared | _schema(member))]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    return [schema]


def choices(schema: Schema) -> list[Any]:
    """The only values that are allowed, if the schema lists them."""
    return [schema["const"]] if "const" in schema else schema.get("enum") or []


def item_schema(schema: Schema, position: int) -> Schema:
    """The schema of one item of an array."""
    first = schema.get("prefixItems") or []
    return _schema(first[position] if position < len(first) else schema.get("items"))


def property_schema(schema: Schema, name: str) -> Schema:
    """The schema of one value of an object."""
    return _schema(_schema(schema.get("properties")).get(name, schema.get("additionalProperties")))


def is_closed(schema: Schema) -> bool:
    """Whether this is an object that lists all of its keys."""
    takes_more = schema.get("additionalProperties", False) is not False
    is_listed = isinstance(schema.get("properties"), dict)
    return is_listed and not takes_more and "patternProperties" not in schema


def _schema(given: Any) -> Schema:
    return given if isinstance(given, dict) else {}  # `true`, or nothing, allows any value.
