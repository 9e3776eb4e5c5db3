"""What a run really did and said. The ready checks and the judge read a trace only through this.

So one place keeps the rule: a check agrees with what the tools received and what the user saw.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import to_json

from agentkit.conversion.schema import legal_name
from agentkit.messages import REMOVED
from agentkit.models.protocol import ToolSchema
from agentkit.result import Result
from agentkit.tracing.span import Span

RUNS = ("agent", "pattern", "function")


@dataclass(frozen=True)
class Call:
    """A try to use a tool, a specialist, a handoff or a member of a pattern."""

    name: str
    span: Span
    arguments: dict[str, Any]
    """As the tool gets them. If the call was not valid, as the model sent them."""
    ran: bool
    asked_at: float
    """When the request began whose reply held this call."""
    is_valid: bool = True
    offered: Mapping[str, ToolSchema] = field(default_factory=dict)

    def lacks(self, names: Collection[str]) -> set[str]:
        """Those of the names that are not parameters of this tool."""
        schema = self.offered[self.name].parameters if self.name in self.offered else {}
        if schema.get("additionalProperties") or not self.is_valid:
            return set()
        return set(names) - {*schema.get("properties", ()), *self.arguments}

    def is_named(self, tool: str) -> bool:
        if self.span.kind == "handoff":
            return tool in spellings(self.name)
        if self.span.kind in RUNS:
            return tool == self.name
        return self.name in spellings(tool, self.offered)


def turns(result: Result) -> list[Span]:
    """The run of each turn, whether the case had one message or several."""
    return result.trace.children if "turns" in result.trace.details else [result.trace]


def calls(runs: Sequence[Span], *, guardrails: bool = False) -> list[Call]:
    """Every call in these runs. Those that a guardrail or a summarizer made count only if asked."""
    found: list[Call] = []
    stack = list(reversed(runs))
    while stack:
        parent = stack.pop()
        if guardrails or parent.kind not in ("guardrail", "summary"):
            found += _calls_by(parent)
            stack += reversed(parent.children)
    return found


def shown(turn: Span) -> list[str]:
    """All the text that a user can have seen in a turn, and not only its answer.

    A chat also shows what a model writes beside its calls, and a typed answer that is retried.
    """
    texts: list[str] = []
    for run in turn.walk() if turn.details.get("all_text") else [turn]:
        hooked = run.details.get("said", {})  # Each agent's replies, as its hooks left them.
        texts += [text for said in hooked.values() for text in said]
        texts += [s.reply.text for s in run.children if s.reply and s.agent not in hooked]
    if answer := turn.result:
        texts.append(answer.text)
        if answer.output is not None:  # A default or a validator may have added to it.
            texts.append(to_json(answer.output, fallback=str, bytes_mode="hex").decode())
    return [text for text in texts if text.strip() and text != REMOVED]


def spellings(tool: str, offered: Collection[str] = ()) -> set[str]:
    """The names under which a model may be offered this tool or agent."""
    legal = {legal_name(tool), legal_name(f"transfer_to_{tool}")}
    # A model gets "café" as "caf_". If it also has "caf__2", we cannot tell which was meant.
    return {tool} | {name for name in legal if f"{name}_2" not in offered}


def _calls_by(parent: Span) -> Iterator[Call]:
    model: Span | None = None
    tools: dict[str, ToolSchema] = {}
    handed_to = [spellings(span.name) for span in parent.children if span.kind == "handoff"]
    for span in parent.children:
        asked_at = (model or span).start
        if span.kind == "model":
            model = span
            tools = {tool.name: tool for tool in span.request.tools} if span.request else {}
            for call in span.reply.calls if span.reply else ():
                # A handoff that was refused, or still waits, has no span of its own.
                is_done = any(call.name in names for names in handed_to)
                if call.name.startswith("transfer_to_") and not is_done:
                    yield Call(call.name, span, {}, False, span.start, offered=tools)
        elif span.kind == "handoff":
            yield Call(span.name, span, {}, True, asked_at)
        elif span.kind == "tool":
            is_valid = span.arguments is not None
            arguments = span.arguments if span.arguments is not None else span.input or {}
            yield Call(span.name, span, arguments, span.ran, asked_at, is_valid, tools)
        elif _is_call(span, parent):
            arguments = {} if span.input is None else {"task": span.input}  # None if it resumes.
            yield Call(span.agent, span, arguments, _has_run(span), span.start, bool(arguments))


def _is_call(span: Span, parent: Span) -> bool:
    """Whether this is a run that took place, and that no tool's span stands for already."""
    if span.kind not in RUNS or span.status == "skipped" or span.details.get("restored"):
        return False
    tools = [parent, *span.children] if span.kind == "function" else [parent]
    return all((each.kind, each.name) != ("tool", span.agent) for each in tools)


def _has_run(span: Span) -> bool:
    """An agent may get no further than its guardrails, and a member that is a tool may wait."""
    if span.kind == "agent":
        return any(child.kind != "guardrail" for child in span.children)
    return all(child.ran for child in span.children if child.kind == "tool")
