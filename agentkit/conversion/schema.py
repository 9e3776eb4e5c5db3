"""What a provider is sent besides tools' parameters: an answer's schema, and legal names."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic import create_model

from agentkit.conversion.json_text import NOT_JSON, find_json, without_thinking
from agentkit.conversion.signature import read_by_schema

MAX_NAME = 64


class OutputParser:
    """An agent's `output_type`: the schema to ask for, and the way to read the answer."""

    def __init__(self, output_type: Any, agent: str) -> None:
        from agentkit.conversion.annotations import describe_type, for_pydantic

        owner = f"The output_type of {agent}"
        self.schema, self._validator = describe_type(lambda: for_pydantic(output_type), owner)
        self._wrapped = "properties" not in self.schema  # Providers take only an object at the top.
        if self._wrapped:
            self.schema, self._validator = describe_type(
                lambda: create_model("Answer", value=(for_pydantic(output_type), ...)), owner
            )

    def parse(self, reply: str) -> tuple[str, Any]:
        """The JSON in a reply, and an instance of the type. Raises `ValidationError`."""

        def validate(value: Any) -> tuple[str, Any]:
            text = reply if _spells(reply, value) else json.dumps(value, ensure_ascii=False)
            output = self._validator.validate_json(text)
            return text, output.value if self._wrapped else output

        found = find_json(reply)
        if self._wrapped and not (isinstance(found, dict) and "value" in found):
            found = self._wrap(found, reply)
        if found is NOT_JSON:
            return validate(found)  # Pydantic says where the JSON goes wrong.
        return read_by_schema(found, self.schema, validate)

    def _wrap(self, found: Any, reply: str) -> Any:
        """Take `[1, 2]` for `{"value": [1, 2]}`, and a bare word if it is one of the choices."""
        from agentkit.conversion.fit import choices, fits

        is_word = found is NOT_JSON and choices(self.schema["properties"]["value"])
        bare = without_thinking(reply).strip() if is_word else found
        if bare is NOT_JSON:
            return found
        wrapped = read_by_schema({"value": bare}, self.schema, dict)
        return wrapped if fits(wrapped, self.schema) else found


def _spells(reply: str, value: Any) -> bool:
    """Whether the reply can be validated without changes."""
    with suppress(ValueError, RecursionError):
        return value is NOT_JSON or bool(json.loads(reply) == value)
    return False


def legal_name(name: str) -> str:
    """A tool name that every provider takes."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME]


def legal_names(names: Iterable[str]) -> dict[str, str]:
    """Each name by a legal, distinct spelling of it. A name that is legal already is kept."""
    names = list(dict.fromkeys(names))
    plain = {name: legal_name(name) or "_" for name in names}
    kept = {name for name in names if plain[name] == name}
    legal: dict[str, str] = {}
    for name in names:
        spelling, number = plain[name], count(2)
        while name not in kept and (spelling in kept or spelling in legal):
            spelling = f"{plain[name][: MAX_NAME - 6]}_{next(number)}"
        legal[spelling] = name
    return legal
