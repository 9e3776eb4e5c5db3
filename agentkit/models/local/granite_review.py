"""A second look at the calls that Granite has written, before they are passed on.

Shown a tool, Granite calls it: on a mere mention, and with any value made up that it lacks. Asked
about that call afterwards, it mostly knows better. The questions are in granite_questions.py.
"""

import json
import re

from agentkit.messages import Message, ToolCall
from agentkit.models.history import JSON, read_call
from agentkit.models.local.granite_prompt import QUOTE, is_specialist, passes_work_on
from agentkit.models.local.granite_questions import Questions
from agentkit.models.protocol import Request, ToolSchema

ASKING = "Could you"
MAX_WORDS = 5
"""A longer value is text that the model is meant to write, such as the body of an email."""
CODE = re.compile(r"(?<![\d-])(?!\d{4}-\d\d-\d\d)\d{3,}|(?<=[A-Za-z]-)\d{3,}")
"""The digits of an id. Unlike a date or an amount, they cannot be given in other words."""


class Review:
    """Sorts the calls of one reply, and says how to answer if none is left."""

    def __init__(self, request: Request, ask: Questions) -> None:
        self.request, self.ask = request, ask
        self.tools = {tool.name: tool for tool in request.tools}
        self.actions = {tool.name: False for tool in request.tools if passes_work_on(tool)}
        """Whether a tool changes something, once that is known."""
        self.conversation = _as_text(request)
        self.made = _this_turn(request)
        self.notes: list[str] = []
        self.unasked = False
        what = "tell the user what the tools returned" if self.made else "answer the user briefly"
        self.advice = f"Nothing more was done. Now {what}."
        self.opening = ""
        """How the answer begins. Advice alone does not keep Granite from saying that it acted."""
        if self.made and all(call.result.startswith(ASKING) for call in self.made):
            self._begin(ASKING)  # A specialist lacks something, and only the user can give it.

    async def keep(self, written: str) -> list[ToolCall]:
        """The calls that may run."""
        kept: list[ToolCall] = []
        for each in self._quoted(json.loads(written, strict=False)):
            call = read_call(each["name"], each.get("arguments", {}), "")
            if (tool := self.tools.get(call.name)) is None:
                continue  # It took the way out.
            if _is_repeat(call, [*self.made, *kept], is_specialist(tool)):
                self.notes.append(f"The model repeated its call of {call.name}, which was not run.")
            elif await self._acts(tool) and not await self._is_wanted(call, tool, kept):
                self.unasked = True
                self.notes.append(f"Nobody had asked for {call.name}, so it was not run.")
                if not any([await self._may_have_acted(made) for made in self.made]):
                    self._begin("I have not changed anything.")
            elif missing := " and the ".join(await self._invented(call, tool)):
                self.notes.append(f"Nobody had given the {missing}, so {call.name} was not run.")
                self.advice = f"{call.name} was not done. Ask the user for the {missing}."
                if not self.made:
                    self._begin(ASKING)
            else:
                kept.append(call)
        return kept

    async def instead(self, tools: list[ToolSchema]) -> list[ToolSchema]:
        """The tools to offer again. In place of an unwanted action, a look-up may be right."""
        again, self.unasked = self.unasked, False
        return [tool for tool in tools if again and not await self._acts(tool)]

    def _quoted(self, calls: list[JSON]) -> list[JSON]:
        """A specialist that is the only one asked gets the whole message, not the model's copy."""
        tool = self.tools.get(calls[0]["name"])
        if len(calls) == 1 and tool and is_specialist(tool):
            task, last = calls[0]["arguments"]["task"], self.request.messages[-1]
            if last.role == "user" and task.startswith(QUOTE) and last.text not in task:
                return [{"name": tool.name, "arguments": {"task": f"{QUOTE}{last.text}'"}}]
        return calls

    def _begin(self, opening: str) -> None:
        self.opening = "" if self.request.output_schema else opening

    async def _acts(self, tool: ToolSchema) -> bool:
        if tool.name not in self.actions:
            self.actions[tool.name] = await self.ask.acts(tool.name, tool.description)
        return self.actions[tool.name]

    async def _may_have_acted(self, call: ToolCall) -> bool:
        tool = self.tools.get(call.name)  # It may be a tool of the agent that handed off.
        return tool is None or is_specialist(tool) or await self._acts(tool)

    async def _is_wanted(self, call: ToolCall, tool: ToolSchema, before: list[ToolCall]) -> bool:
        """The question is what to do next, so the calls before this one are shown as done."""
        so_far = "\n".join([self.conversation, *(f"Result of {c.name}: Done." for c in before)])
        action = tool.description or tool.name
        if f"Result of {call.name}:" in so_far:
            action += f" This time for {json.dumps(call.arguments, ensure_ascii=False)}."
        return await self.ask.is_wanted(action, so_far)

    async def _invented(self, call: ToolCall, tool: ToolSchema) -> list[str]:
        """The required arguments for which nobody has given a value."""
        said, missing = self.conversation.lower(), []
        for name in () if passes_work_on(tool) else tool.parameters.get("required", ()):
            form = tool.parameters["properties"].get(name, {})
            kind, value = form.get("type"), str(call.arguments.get(name, "")).strip().lower()
            is_plain = kind in ("string", "integer", "number") and "enum" not in form
            is_quoted = bool(value and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", said))
            if not is_plain or len(value.split()) > MAX_WORDS:
                continue
            if is_quoted and not await self._acts(tool):
                continue  # It may be a stopgap, as in pet="cat", but a look-up can risk that.
            field = name.replace("_", " ")
            asked = tool.description, self.conversation, field
            if kind != "string" and not is_quoted:
                is_known = await self.ask.comes_to(*asked, value)
            else:
                may_be_real = is_quoted or not _is_made_up(name, value, said)
                is_known = may_be_real and await self.ask.is_given(*asked)
            if not is_known:
                missing.append(field)
        return missing


def _is_made_up(name: str, value: str, said: str) -> bool:
    """Whether a value is empty, a placeholder such as "your_order_id", or an id from nowhere."""
    digits = re.sub(r"[ ,.-]", "", said)
    is_placeholder = not value or ("_" in value and name in value)
    return is_placeholder or any(code not in digits for code in CODE.findall(value))


def _is_repeat(call: ToolCall, earlier: list[ToolCall], is_task: bool) -> bool:
    """Whether it was made already. A call that failed may be tried once more."""
    same = [
        each.status
        for each in earlier
        if each.name == call.name
        and (_words(call) <= _words(each) if is_task else each.arguments == call.arguments)
    ]
    return same not in ([], ["error"])


def _words(call: ToolCall) -> set[str]:
    """The words that matter in a task. Given one twice, a specialist does the work twice."""
    words = re.findall(r"\w+", str(call.arguments.get("task")))
    return {
        word.lower() for word in words if len(word) > 3 or not (word.islower() and word.isalpha())
    }


def _this_turn(request: Request) -> list[ToolCall]:
    messages = request.messages
    start = max((at for at, message in enumerate(messages) if message.starts_turn), default=0)
    return [call for message in messages[start:] for call in _work(message)]


def _work(message: Message) -> list[ToolCall]:
    """A message's calls, but for handoffs, which do nothing."""
    return [call for call in message.calls if not call.name.startswith("transfer_to_")]


def _as_text(request: Request) -> str:
    lines = [f"Instructions: {request.instructions}"] if request.instructions else []
    for message in request.messages:
        if message.text:
            lines.append(f'{message.role.title()}: "{message.text}"')
        lines += [f"Result of {call.name}: {call.result}" for call in _work(message)]
    return "\n".join(lines)
