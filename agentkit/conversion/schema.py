"""What a provider is sent besides tools' parameters: an answer's schema, and legal names."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic import create_model

from agentkit.conversion.json_text import NOT_JSON, find_json, without_thinking
from agentkit.conversion.signature import choices, fits

MAX_NAME = 64


class OutputParser:
    """An agent's `output_type`: the schema to ask for, and the way to read the answer."""

    def __init__(self, output_type: Any, agent: str) -> None:
        from agentkit.conversion.annotations import describe_type, for_pydantic

        owner = f"The output_type of {agent}"
        self.schema, self._validator = describe_type(lambda: for_pydantic(output_type), owner)
        self._wrapped = "properties" not in self.schema  # Providers take only an object at the top.
        if self._wrapped:
            answer = create_model("Answer", value=(for_pydantic(output_type), ...))
            self.schema, self._validator = describe_type(lambda: answer, owner)

    def parse(self, reply: str) -> tuple[str, Any]:
        """The JSON in a reply, and an instance of the type. Raises `ValidationError`."""
        from agentkit.conversion.repair import repair, validate_repaired

        def validate(value: Any) -> tuple[str, Any]:
            text = reply if value is NOT_JSON else json.dumps(value, ensure_ascii=False)
            with suppress(ValueError, RecursionError):
                text = reply if json.loads(reply) == value else text  # As the model wrote it.
            output = self._validator.validate_json(text)
            return text, output.value if self._wrapped else output

        found = find_json(reply)
        if self._wrapped and not (isinstance(found, dict) and "value" in found):
            # Take `[1, 2]` for `{"value": [1, 2]}`, and a bare word if it is one of the choices.
            is_word = found is NOT_JSON and choices(self.schema["properties"]["value"])
            bare = {"value": without_thinking(reply).strip() if is_word else found}
            if bare["value"] is not NOT_JSON and fits(repair(bare, self.schema, ()), self.schema):
                found = bare
        if found is NOT_JSON:
            return validate(found)  # Pydantic says where the JSON goes wrong.
        return validate_repaired(found, self.schema, validate)


def legal_name(name: str) -> str:
    """A tool name that every provider takes."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME]


def legal_names(names: Iterable[str]) -> dict[str, str]:
    """Each name by a legal, distinct spelling of it. A name that is legal already is kept."""
    plain = {name: legal_name(name) or "_" for name in names}
    legal: dict[str, str] = {}
    for name, spelling in plain.items():
        numbers = count(2)
        while spelling != name and (spelling in plain or spelling in legal):
            spelling = f"{plain[name][: MAX_NAME - 6]}_{next(numbers)}"
        legal[spelling] = name
    return legal
