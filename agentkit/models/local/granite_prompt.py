"""What Granite 3 is shown, and the form that its calls are held to.

The template in the model's file leaves out earlier calls, and drops its own advice on tools when
there are instructions. So the prompt is written here, in the format that Granite was trained on.
"""

import json
from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

from agentkit.models.history import JSON, Call, repair_history
from agentkit.models.protocol import Request, ToolSchema
from agentkit.models.schemas import with_schema

MARKERS = "<|start_of_role|><|end_of_role|><|end_of_text|><|tool_call|>"
MAX_CALLS = 5
MAX_REORDERED = 5
"""Up to this many optional fields are listed in every order. Five have 120 orders."""

# The first two sentences are the ones that the model was trained with. The marker goes between.
TOOL_USE = (
    "You have access to the following tools. "
    "When a tool is required to answer the user's query, respond only with ",
    " followed by a JSON list of tools used. Take arguments from the user's words, and never make "
    "one up. Tell the user what the tools returned, and claim nothing more. Keep answers short.",
)

DENIAL = "Error: not done. {} Now tell the user that it was not approved."
"""Told only that a human denied its call, Granite reports that the work was done."""

Pieces = list[str | int]
"""Text and markers. Text is tokenized as plain text, so no user or tool can write a marker."""


class Markers(NamedTuple):
    """The ids of the special tokens that give a prompt its structure."""

    start_of_role: int
    end_of_role: int
    end_of_text: int
    tool_call: int

    def message(self, role: str, *content: str | int) -> Pieces:
        return [self.start_of_role, role, self.end_of_role, *content, self.end_of_text, "\n"]

    def opening(self) -> Pieces:
        """Where the model begins to speak."""
        return [self.start_of_role, "assistant", self.end_of_role]


class WayOut(NamedTuple):
    """A tool that does nothing. Granite is eager to call something, so it is offered these."""

    description: str
    result: str


WAYS_OUT = {
    "ask_user": WayOut(
        "Ask for a required value that the user has not given.",
        "Now ask the user for what is missing, in one sentence.",
    ),
    "do_not_act": WayOut(
        "The user says not to do something.",
        "Nothing was done. Now answer the user briefly.",
    ),
    "reply": WayOut(
        "Small talk, thanks, general knowledge, and anything no other tool is for.",
        "Nothing was done. Now answer the user briefly.",
    ),
}


def ways_out(tools: Sequence[ToolSchema]) -> dict[str, WayOut]:
    """Those whose names the agent's own tools leave free."""
    taken = {tool.name for tool in tools}
    return {name: way for name, way in WAYS_OUT.items() if name not in taken}


def conversation(request: Request, markers: Markers) -> Pieces:
    """The instructions, the tools and the messages so far."""
    instructions = with_schema(request) if request.output_schema else request.instructions
    if request.tools:
        before, after = TOOL_USE
        system = f"{instructions} {before}".lstrip(), markers.tool_call, after
        pieces = markers.message("system", *system)
        pieces += markers.message("available_tools", _describe(request.tools))
    else:
        pieces = markers.message("system", instructions or "You are a helpful assistant.")
    for entry in repair_history(request.messages):
        if entry.text:
            pieces += markers.message(entry.role, entry.text)
        calls = [call for call in entry.calls if not _is_handoff(call)]
        if calls:
            listed = [{"name": c.name, "arguments": json.loads(c.arguments)} for c in calls]
            pieces += markers.message("assistant", markers.tool_call, _json(listed))
        for call in calls:
            result = DENIAL.format(call.result) if call.denied else call.result
            pieces += markers.message("tool_response", result)
    return pieces


def calls_schema(tools: Sequence[ToolSchema]) -> JSON:
    """A list of calls that each name a tool and fit its parameters, or of one way out."""
    calls = [
        {
            "type": "object",
            "properties": {
                "name": {"const": tool.name},
                "arguments": in_any_order(enforceable(tool.parameters)),
            },
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for tool in tools
    ]
    way_out = {
        "type": "object",
        "properties": {"name": {"enum": list(ways_out(tools))}},
        "required": ["name"],
        "additionalProperties": False,
    }
    lists = [{"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": MAX_CALLS}]
    if ways_out(tools):
        lists.append({"type": "array", "items": way_out, "minItems": 1, "maxItems": 1})
    return {"anyOf": lists}


def enforceable(schema: Any) -> Any:
    """A schema without the rules that llama.cpp may refuse. The loop still checks them all."""
    if isinstance(schema, list):
        return [enforceable(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept: JSON = {}
    for key, value in schema.items():
        if key == "properties":
            kept[key] = {name: enforceable(each) for name, each in value.items()}
        elif key in ("const", "enum"):  # Data, not schemas.
            kept[key] = value
        elif key not in ("pattern", "minLength", "maxLength", "minItems", "maxItems"):
            kept[key] = enforceable(value)
    # llama.cpp's time must have seconds and a zone, and a zone would be made up.
    if kept.get("format") in ("time", "date-time"):
        day = "[0-9]{4}-[0-9]{2}-[0-9]{2}T" if kept["format"] == "date-time" else ""
        del kept["format"]
        kept["pattern"] = (
            f"^{day}[0-9]{{2}}:[0-9]{{2}}(:[0-9]{{2}})?(Z|[+-][0-9]{{2}}:[0-9]{{2}})?$"
        )
    return kept


def in_any_order(schema: JSON) -> JSON:
    """An object's schema, changed so that its optional fields may come in any order.

    llama.cpp accepts fields only in the order of the schema. A model that wrote `time` first could
    not go back for `date`, and would drop it. With too many orders to list, any field is let
    through, and the loop reports a wrong one to the model.
    """
    fields = schema.get("properties", {})
    required = {name: fields[name] for name in fields if name in schema.get("required", ())}
    optional = [name for name in fields if name not in required]
    if len(optional) < 2:
        return schema
    if len(optional) > MAX_REORDERED:
        return schema | {"properties": required, "additionalProperties": True}
    orders = []
    for order in permutations(optional):
        swapped = dict(zip(optional, order, strict=True))  # Required fields keep their places.
        names = [swapped.get(name, name) for name in fields]
        orders.append(schema | {"properties": {name: fields[name] for name in names}})
    return {"anyOf": orders, "$defs": schema.get("$defs", {})}


def _is_handoff(call: Call) -> bool:
    """Shown a handoff's result, the agent that takes over believes that the work is done."""
    return call.name.startswith("transfer_to_") and call.result.startswith("Transferred to ")


def _describe(tools: Sequence[ToolSchema]) -> str:
    """The tools on one line: every token of a prompt takes a twentieth of a second to read."""
    listed = [
        {
            "name": tool.name,
            "description": tool.description,
            "parameters": {k: v for k, v in tool.parameters.items() if k != "additionalProperties"},
        }
        for tool in tools
    ]
    for name, way in ways_out(tools).items():
        listed.append({"name": name, "description": way.description, "parameters": {}})
    return _json(listed)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
