"""A second look at a call that Granite has written, before the call is passed on.

Shown a tool, Granite calls it: on a mere mention, and with any value made up that it lacks. Asked
one plain question about that call, with no tool in sight, it mostly knows better.
"""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from agentkit.messages import Message, ToolCall
from agentkit.models.history import read_call
from agentkit.models.local.granite_prompt import is_specialist, passes_work_on
from agentkit.models.protocol import Request, ToolSchema

Ask = Callable[[str], Awaitable[float]]
"""Puts a question to the model, and gives the probability that the answer is yes."""

MAX_WORDS = 5
"""A longer value is text that the model is meant to write, such as the body of an email."""

LOOK_UP = re.compile(
    r"(look(up)?|list|get|search|find|check(?!.(in|out)\b)|track|explain|read|fetch)s?(\b|_)", re.I
)
"""How a harmless tool's description begins. The model is asked about any other tool."""
CODE = re.compile(r"(?<![\d-])(?!\d{4}-\d\d-\d\d)\d{3,}|(?<=[A-Za-z]-)\d{3,}")
"""The digits of an id. Unlike a date or an amount, they cannot be given in other words."""
WANTED = (
    "Does this action still need to be done now? Answer no if it was done already, "
    "or if the user only asks what would happen."
)
ONLY_ASKS = (
    "Is the user only asking for information about this action, such as its price, "
    "without asking you to do it?"
)
GIVEN = 'Is there enough here to fill in the field "{}", without making it up?'
MIN_WANTED, MAX_ONLY_ASKS, MIN_GIVEN = 0.18, 0.7, 0.02
"""The chance of a yes at which each question stops a call. The model leans to no."""


@dataclass
class Review:
    """The calls that may run, and what to do about the others."""

    calls: list[ToolCall] = field(default_factory=list)
    unasked: bool = False
    notes: list[str] = field(default_factory=list)
    advice: str = "Nothing more was done. Now answer the user briefly."
    opening: str = ""
    """How the answer begins. Advice alone does not keep Granite from saying that it has acted."""


async def review_calls(written: str, request: Request, ask: Ask) -> Review:
    """Sort the calls that the model has written."""
    review, tools = Review(), {tool.name: tool for tool in request.tools}
    for each in json.loads(written, strict=False):
        call = read_call(each["name"], each.get("arguments", {}), "")
        if (tool := tools.get(call.name)) is None:
            continue  # It took the way out.
        if _is_repeat(call, review.calls, request.messages):
            review.notes.append(f"The model repeated its call of {call.name}, which was not run.")
        elif await _is_unasked(call, tool, request, ask) and await _changes_something(tool, ask):
            review.unasked, review.opening = True, "I have not changed anything."
            review.notes.append(f"Nobody had asked for {call.name}, so it was not run.")
        elif missing := " and the ".join(await _invented(call, tool, request, ask)):
            review.opening = "Could you"
            review.advice = f"Now ask the user for the {missing}, in one sentence."
            review.notes.append(f"Nobody had given the {missing}, so {call.name} was not run.")
        else:
            review.calls.append(call)
    return review


def _is_repeat(call: ToolCall, kept: list[ToolCall], messages: Sequence[Message]) -> bool:
    """Whether it was made already in this turn. A call that failed may be tried once more."""
    same = [
        each.status
        for each in (*_this_turn(messages), *kept)
        if (each.name, each.arguments) == (call.name, call.arguments)
    ]
    return same not in ([], ["error"])


def looks_up(tool: ToolSchema) -> bool:
    """Whether a tool says that it only looks something up."""
    return bool(LOOK_UP.match(tool.description or tool.name))


def only_looked_up(request: Request) -> bool:
    """Whether every call since the user's last message was a look-up."""
    harmless = {tool.name for tool in request.tools if looks_up(tool)}
    return all(call.name in harmless for call in _this_turn(request.messages))


def _this_turn(messages: Sequence[Message]) -> list[ToolCall]:
    start = max((at for at, message in enumerate(messages) if message.starts_turn), default=0)
    return [call for message in messages[start:] for call in message.calls]


async def _is_unasked(call: ToolCall, tool: ToolSchema, request: Request, ask: Ask) -> bool:
    """Whether nobody wants this call now."""
    if passes_work_on(tool) or looks_up(tool):
        return False
    action = tool.description or tool.name
    said = next((m.text for m in reversed(request.messages) if m.role == "user"), "")
    verb = re.split(r"[\W_]", action.lower())[0]
    question = f'User: "{said}"\nAction: {action}\n{ONLY_ASKS}'
    if "?" in said and verb in said.lower() and await ask(question) > MAX_ONLY_ASKS:
        return True
    if any(each.name == call.name for message in request.messages for each in message.calls):
        action += f" This time for {json.dumps(call.arguments, ensure_ascii=False)}."
    return await ask(f"{_so_far(request)}\nAction: {action}\n{WANTED}") < MIN_WANTED


async def _changes_something(tool: ToolSchema, ask: Ask) -> bool:
    """Denied a look-up, the model would make up its result. Each size knows by one question."""
    what = f"{tool.name}: {tool.description}"
    for_8b = f"Tool: {what}\nDoes it change something, rather than only give information?"
    for_2b = f"Does this tool create, change or delete anything? Answer yes or no.\n{what}"
    return await ask(for_8b) > 0.5 or await ask(for_2b) > 0.08


async def _invented(call: ToolCall, tool: ToolSchema, request: Request, ask: Ask) -> list[str]:
    """The required arguments for which nobody has given a value."""
    so_far, names = _so_far(request), []
    values = [str(each).strip().lower() for each in call.arguments.values()]
    for name in () if is_specialist(tool) else tool.parameters.get("required", ()):
        form = tool.parameters["properties"].get(name, {})
        if form.get("type") not in ("string", "integer", "number") or "enum" in form:
            continue
        given = str(call.arguments.get(name, "")).strip()
        value = given.lower()
        # A plain word of the conversation, or a number that fills two fields, may be a stopgap.
        # A look-up can risk that.
        is_quoted = value and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", so_far.lower())
        is_name = given.istitle() and re.search(rf" {re.escape(given)}(?!\w)", so_far)
        is_unique = (is_name or re.search(r"\d", value)) and values.count(value) == 1
        is_safe = is_quoted and (looks_up(tool) or is_unique)
        if is_safe or len(value.split()) > MAX_WORDS:
            continue
        is_placeholder = not is_quoted and "_" in value and name in value  # As in "user_account".
        name = name.replace("_", " ")
        codes = CODE.findall(value) if form["type"] == "string" else []
        is_new_code = any(code not in re.sub(r"[ ,.-]", "", so_far) for code in codes)
        question = f"{so_far}\n{GIVEN.format(name)}"
        if is_placeholder or is_new_code or await ask(question) < MIN_GIVEN:
            names.append(name)
    return names


def _so_far(request: Request) -> str:
    """The conversation as plain text. It only grows, so the engine reads each line once."""
    lines = [f"Instructions: {request.instructions}"] if request.instructions else []
    for message in request.messages:
        if message.text:
            lines.append(f'{message.role.title()}: "{message.text}"')
        lines += [f"Result of {call.name}: {call.result}" for call in message.calls]
    return "\n".join(lines) + "\n"
