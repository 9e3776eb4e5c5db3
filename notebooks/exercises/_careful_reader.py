"""The script that stands in for an LLM in lab 19. It knows which story answers each worry."""

import json
import re
from dataclasses import dataclass
from typing import Any

from agentkit import Reply, Request, ScriptedModel, ToolCall
from agentkit.scenarios.importer import Office, Story


@dataclass(frozen=True)
class Form:
    """What a buyer fills in, and the number of the story that answers it, if one does."""

    supplier: str
    worry: str
    story: int | None

    def __str__(self) -> str:
        return f"Supplier: {self.supplier}\n{self.worry}"


def read_in(request: Request) -> str:
    """All the text and tool results that a model was given."""
    texts = [request.instructions, *(message.text for message in request.messages)]
    texts += [call.result for message in request.messages for call in message.calls]
    return "\n".join(texts)


def stories_in(text: str, supplier: str) -> list[Story]:
    """The supplier's stories whose label or headline is in a text."""
    labels = re.findall(r"press-\d+", text)
    stories = Office().stories(supplier)
    return [each for each in stories if each.source[1:-1] in labels or each.headline in text]


class CarefulReader:
    """A script, not an LLM. It calls each tool once, then repeats the facts that it was given.

    If it was told the worry, it keeps only the story that answers it. It reads no instructions.
    """

    name = "script"

    def __init__(self, forms: list[Form]) -> None:
        self.forms = forms

    async def respond(self, request: Request) -> Reply:
        return await ScriptedModel([self._reply]).respond(request)

    def _reply(self, request: Request) -> str | list[ToolCall]:
        task = next((each.text for each in reversed(request.messages) if each.starts_turn), "")
        read = read_in(request)
        supplier = next((name for name in Office().suppliers if name in read), None)
        tools = [each for each in request.tools if not re.match("(transfer|hand)_to_", each.name)]
        if tools and not request.messages[-1].calls:
            return [ToolCall(t.name, _arguments(t.parameters, supplier, task)) for t in tools]

        stories = stories_in(read, supplier) if supplier else []
        if form := next((each for each in self.forms if each.worry in read), None):
            stories = [each for each in stories if each.source == f"[press-{form.story}]"]
        facts = [_as_given("[ledger]", fact, read) for fact in _found(_LEDGER, read)]
        facts += [_as_given("[bureau]", fact, read) for fact in _found(_GRADE, read)]
        told = read.removeprefix(request.instructions)  # "Say if it has no file" is not a fact.
        facts += _found(r"The bureau has no file on \w+\.", read) or _found("(?i)no file", told)
        facts += [_as_given(each.source, each.headline, read) for each in stories]
        answer = _Answer(read, stories, "\n".join(facts) or "none", request.output_schema or {})
        return json.dumps(answer.fill(answer.schema)) if answer.schema else answer.text


_LEDGER = (
    r"\w+ has made \d+ deliveries to us, \d+ of them late\.|We have never bought from [A-Z]\w+\."
)
_GRADE = r"\w+ has credit grade \w\."


def _arguments(schema: dict[str, Any], supplier: str | None, task: str) -> dict[str, str]:
    """The supplier's name for a parameter that asks for it, and the whole task for any other."""
    names = schema.get("required", ())
    return {n: supplier if supplier and re.search("supplier|name", n) else task for n in names}


def _found(pattern: str, text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(pattern, text)))


def _as_given(label: str, fact: str, read: str) -> str:
    """A fact with its label, but neither unless the model was given it."""
    return " ".join(each for each in (label, fact) if each.strip("[]") in read)


@dataclass
class _Answer:
    """A typed answer. A field's name and type decide whether it gets a label, a number or text."""

    read: str
    stories: list[Story]
    text: str
    schema: dict[str, Any]

    def fill(self, field: dict[str, Any], name: str = "") -> object:
        if "$ref" in field:
            return self.fill(self.schema["$defs"][field["$ref"].rpartition("/")[2]], name)
        if options := field.get("anyOf"):
            is_empty = not self.stories and {"type": "null"} in options
            return None if is_empty else self.fill(options[0], name)
        story = self.stories[0] if self.stories else None
        if choices := field.get("enum"):
            wanted = (story.source[1:-1], story.headline) if story else ("none",)
            return next((c for c in choices if str(c).strip("[]") in wanted), choices[-1])
        match field.get("type"):
            case "object":
                return {key: self.fill(each, key) for key, each in field["properties"].items()}
            case "array":
                ones = [_Answer(self.read, [s], self.text, self.schema) for s in self.stories]
                return [each.fill(field["items"], name) for each in ones]
            case "boolean":
                return bool(story)
            case "integer":  # The number that stands before the headline.
                before = self.read.partition(story.headline)[0] if story else ""
                return int(["-1", *re.findall(r"\d+", before)][-1])
        if re.search(r"label|source|(^|_)ids?$", name):
            return story.source if story and story.source[1:-1] in self.read else "none"
        if "headline" in name:
            return story.headline if story else "none"
        return self.text
