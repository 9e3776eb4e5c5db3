"""What Granite 3 is shown, and the form that its calls are held to.

The template in the model's file leaves out earlier calls, and drops its own advice on tools when
there are instructions. So the prompt is written here, in the format that Granite was trained on.
"""

import json
from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

from agentkit.messages import UNKNOWN
from agentkit.models.history import JSON, Call, repair_history
from agentkit.models.protocol import Request, ToolSchema
from agentkit.models.schemas import with_schema

MARKERS = "<|start_of_role|><|end_of_role|><|end_of_text|><|tool_call|>"
MAX_CALLS = 5
MAX_REORDERED = 5
"""Up to this many optional fields are listed in every order. Five have 120 orders."""
QUOTE = "The user says: '"
MAX_ADDED, MAX_COUNTED = 300, 900
"""The characters that a task may add to the user's message, and the most that a grammar counts."""

# The first sentence is the one that the model was trained with. The marker goes between.
TOOL_USE = (
    "When a tool is required to answer the user's query, respond only with ",
    " followed by a JSON list of tools used, one for each thing that the user asks. "
    "8pm is 20:00. Tell the user what the tools returned, and claim nothing more. "
    "Keep answers short.\n\n",
)
"""This comes before an agent's own instructions, so the engine reads it once for all agents."""

DENIAL = "Error: not done. {} Now tell the user that it was not approved."
"""Told only that a human denied its call, Granite reports that the work was done."""
INTERRUPTED = "Error: {} Tell the user that you do not know whether it was done."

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


def way_out(tools: Sequence[ToolSchema]) -> str:
    """The name of a tool that does nothing. Granite is eager to call something, so it gets one."""
    name = "reply"
    while any(tool.name == name for tool in tools):
        name += "_"
    return name


def is_specialist(tool: ToolSchema) -> bool:
    """Whether a tool is an agent, which takes one task."""
    fields = tool.parameters.get("properties", {})
    return list(fields) == ["task"] and "specialist" in fields["task"].get("description", "")


def passes_work_on(tool: ToolSchema) -> bool:
    """Whether a tool is a specialist or a handoff. Either does nothing by itself."""
    return is_specialist(tool) or tool.name.startswith(("transfer_to_", "hand_to_"))


def conversation(request: Request, markers: Markers) -> Pieces:
    """The instructions, the tools and the messages so far."""
    instructions = with_schema(request) if request.output_schema else request.instructions
    if request.tools:
        before, after = TOOL_USE
        pieces = markers.message("system", before, markers.tool_call, after, instructions)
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
            result = INTERRUPTED.format(result) if result == UNKNOWN else result
            # After a result that is not JSON, Granite often makes the same call again.
            pieces += markers.message("tool_response", _json({"result": result}))
    return pieces


def calls_schema(request: Request, tools: Sequence[ToolSchema]) -> JSON:
    """A list of calls that each name one of these tools and fit its parameters, or the way out."""
    calls = [_object(name={"const": t.name}, arguments=_arguments(t, request)) for t in tools]
    nothing = _object(name={"const": way_out(request.tools)})
    return {
        "anyOf": [
            {"type": "array", "items": {"anyOf": calls}, "minItems": 1, "maxItems": MAX_CALLS},
            {"type": "array", "items": nothing, "minItems": 1, "maxItems": 1},
        ]
    }


def _arguments(tool: ToolSchema, request: Request) -> JSON:
    """Left to itself, Granite shrinks a specialist's task to a word. So the task is begun for it.

    An opening message can be quoted. A later one, such as "Yes, please", cannot stand alone.
    """
    roles = [message.role for message in request.messages]
    if not is_specialist(tool) or roles[-1:] != ["user"]:
        return in_any_order(enforceable(tool.parameters))
    start = "The user wants " if "assistant" in roles else QUOTE
    longest = len(request.messages[-1].text) + MAX_ADDED  # Or the 2B may never end it.
    length = f"{{1,{longest}}}" if longest < MAX_COUNTED else "+"
    return _object(task={"type": "string", "pattern": rf'^{start}[^"\\\x00-\x1f]{length}$'})


def _object(**fields: JSON) -> JSON:
    form = {"type": "object", "properties": fields, "required": list(fields)}
    return form | {"additionalProperties": False}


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
    """A line for each tool. Its JSON Schema would take longer to read."""
    lines = [f"{tool.name}({_parameters(tool)}): {tool.description}" for tool in tools]
    lines.append(f"{way_out(tools)}(): Small talk, thanks, and anything no other tool is for.")
    return "\n".join(lines)


def _parameters(tool: ToolSchema) -> str:
    """A tool's parameters, as in `order_id: string, note?: {"maxLength": 80, "type": "string"}`."""
    if is_specialist(tool):
        return "task"
    listed = []
    for name, field in tool.parameters.get("properties", {}).items():
        form = {key: value for key, value in field.items() if key != "description"}
        shown = form["type"] if list(form) == ["type"] else _json(form)
        optional = "" if name in tool.parameters.get("required", ()) else "?"
        about = f" ({field['description']})" if "description" in field else ""
        listed.append(f"{name}{optional}: {shown}{about}")
    if shared := tool.parameters.get("$defs"):
        listed.append(f"$defs: {_json(shared)}")
    return ", ".join(listed)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
