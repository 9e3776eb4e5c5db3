"""A function or a tool as a member of a pattern, so that it runs like an agent."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from agentkit.agent import Agent
from agentkit.calls import ToolCallError, plan_calls, resume_calls, run_calls
from agentkit.conversion.callbacks import Callback
from agentkit.conversion.json_text import decode_object
from agentkit.conversion.results import to_data
from agentkit.errors import AgentKitError
from agentkit.messages import REMOVED, UNKNOWN, Message, ToolCall
from agentkit.models.protocol import Reply
from agentkit.patterns.outcomes import NotStorable, decode, encode
from agentkit.result import Result
from agentkit.run.context import RunContext
from agentkit.run.run import Run
from agentkit.runnable import Runnable
from agentkit.team import Caller
from agentkit.tools import Tool, to_tool, wrapped_tool


class NotDone(AgentKitError):
    """A member that is a function or a tool was denied, or its outcome is unknown."""


class Function(Runnable):
    """A function of the text, which may also take a `RunContext`. Or a tool."""

    span_kind = "function"

    def __init__(self, function: Callable[..., Any] | Tool, position: int = 1) -> None:
        self.function: Callback | Tool
        if isinstance(function, Tool):
            self.function, name, about = function, function.name, function.schema.description
        else:
            is_tool = wrapped_tool(function) is not None
            self.function = to_tool(function) if is_tool else Callback(function, "member", "text")
            written = getattr(function, "func", function)  # Look inside a functools.partial.
            name = getattr(written, "__name__", type(written).__name__)
            if isinstance(self.function, Tool) and name == "<lambda>":
                name = self.function.given_name
            about = getattr(written, "__doc__", None) or ""
        self.name = f"function {position}" if name == "<lambda>" else name
        self.description = about.strip().partition("\n")[0]

    async def _take_turn(self, run: Run) -> Result:
        run.scope.emit("start")
        try:
            if isinstance(self.function, Tool):
                value = await self._call_tool(self.function, run)
            elif run.task is None:  # It was cut off, and to run it again might do something twice.
                raise NotDone(UNKNOWN)
            else:
                await run.conversation.add(Message("user"))
                value = await self.function.call(run.task, RunContext(run.scope))
        finally:
            if any(each.input == REMOVED for each in run.scope.span.walk()):
                run.scope.span.input = REMOVED  # It passed its task to an agent, which blocked it.

        if isinstance(value, Result):
            result = replace(value, trace=run.scope.span, last_agent=value.last_agent or self.name)
        elif isinstance(value, str):
            result = Result(run.scope.span, value, last_agent=self.name)
        else:
            text = "" if value is None else to_json(to_data(value, for_model=True)).decode()
            result = Result(run.scope.span, text, value, self.name)
        if result.text.strip():
            run.scope.emit("text", text=result.text)
        return result

    async def _call_tool(self, tool: Tool, run: Run) -> Any:
        """Make the call as a model would, so that it meets the same checks and approval."""
        conversation, values = run.conversation, []

        async def invoke(arguments: dict[str, Any], ctx: RunContext[Any]) -> Any:
            values.append(value := await tool.invoke(arguments, ctx))
            if conversation.can_pause:  # It is stored with the call, in the same write.
                with suppress(NotStorable):
                    kept = value.text if isinstance(value, Result) else value
                    conversation.calls[0].outcome = {"value": encode(kept, [])}
            return "Done." if isinstance(value, Result) else value

        caller = Caller(agent=Agent(self.name), tools={tool.name: replace(tool, invoke=invoke)})
        if run.task is None:
            jobs = resume_calls(caller, run)
        else:
            call = ToolCall(tool.name, _arguments(tool, run.task))
            jobs = await plan_calls(Reply(calls=[call]), caller, run)
            task = Message("user", attachments=run.scope.attachments)
            await conversation.add(task, Message("assistant", "", [jobs[0].call], self.name))
        await run_calls(jobs, caller, run)

        (call,) = conversation.calls
        if call.is_deferred:
            return Result(run.scope.span, pending=conversation.pending)
        if call.status != "ok":
            raised = next((each.error for each in run.scope.span.children), None)
            if raised and not isinstance(raised, ToolCallError):
                raise raised
            raise NotDone(call.result.removeprefix("Error: "))
        if values or call.outcome is None:
            return values[0] if values else call.result
        return decode(call.outcome["value"], call.attachments)


def _arguments(tool: Tool, task: str) -> dict[str, Any]:
    """A tool's arguments: a JSON object that has them, or else the text as its one argument."""
    properties = tool.schema.parameters.get("properties", {})
    needed = tool.schema.parameters.get("required") or list(properties)[:1]
    takes_only_text = [each.get("type", "string") for each in properties.values()] == ["string"]
    last_input = re.split(r"\n\n## .*\n", task)[-1]  # A graph puts the task before its inputs.
    given = None if takes_only_text or not needed else decode_object(last_input)
    if len(needed) > 1 or (given and given.keys() >= set(needed)):
        return given or {}
    return dict.fromkeys(needed, task)
