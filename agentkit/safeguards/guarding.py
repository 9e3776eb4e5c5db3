"""Where in a run the guardrails check, and how blocked text is kept from going any further.

Text is checked before it is stored or streamed, wherever that is possible. In two places it is
stored already, and has to be removed: a task in the caller's tool call, and the user's message at
a handoff.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace

from agentkit.conversion.json_text import NOT_JSON, find_json
from agentkit.errors import GuardrailTripped
from agentkit.messages import REMOVED, Message, ToolCall
from agentkit.models.protocol import Reply
from agentkit.run.events import Listener
from agentkit.run.scope import Scope
from agentkit.run.start import Run
from agentkit.run.team import ActiveAgent, Team
from agentkit.safeguards.guardrail import Guardrail


async def check_task(team: Team, run: Run) -> None:
    """Check a new message before it is stored, or a stored one that was never answered."""
    if run.task is None:
        await check_turn(team.active, run)
        return
    # The message was given to the entry, so its guardrails count even if another agent is active.
    for agent in {each.name: each for each in (team.entry, team.active.agent)}.values():
        if agent._input_checks:
            try:
                await _check(agent._input_checks, run.task, _as(agent.name, run.scope))
            except GuardrailTripped:
                run.scope.span.input = REMOVED
                raise


async def check_turn(agent: ActiveAgent, run: Run) -> None:
    """Check the user's latest message, for an agent that joins the turn after it was stored."""
    if not agent.agent._input_checks:
        return
    for message in reversed(run.conversation.messages):
        if message.agent == agent.name:
            return  # It has worked in this turn, so the message has passed before.
        if message.starts_turn:
            try:
                await _check(agent.agent._input_checks, message.text, _as(agent.name, run.scope))
            except GuardrailTripped:
                await withdraw_turn(run)
                raise
            return


async def withdraw_turn(run: Run) -> None:
    """Remove all that was said in this turn, since any of it may repeat the blocked message."""
    conversation = run.conversation
    for call in conversation.calls:
        if call.is_deferred:
            call.settle("denied", REMOVED)
            await conversation.save(call)
    await conversation.withdraw_turn()
    await conversation.add(Message("assistant", REMOVED, agent=run.scope.path[-1]))
    run.scope.span.input = REMOVED


async def check_reply(reply: Reply, active: ActiveAgent, run: Run) -> None:
    """Check what a model wrote, and then stream it: `call_model` has held it back."""
    if not (active.agent._output_checks and reply.text.strip()):
        return
    request_span = run.scope.span.children[-1]
    try:
        await _check_output(reply.text, active, run)
    except GuardrailTripped:
        request_span.reply = replace(reply, text=REMOVED, calls=(), private=None)
        request_span.output = REMOVED
        # This closes the turn. Otherwise the model would try to answer it again in the next one.
        await run.conversation.add(Message("assistant", REMOVED, agent=active.name))
        raise
    run.scope.emit("text", text=reply.text)


async def check_result(call: ToolCall, result: str, active: ActiveAgent, run: Run) -> None:
    """Check the result of an `ends_run` tool, because it is the agent's answer."""
    if _gives_guarded_answer(call, active):
        if not active.tools[call.name].gives_output:  # In a swarm, what goes on is the note.
            result = "\n".join(map(str, call.arguments.values()))
        await _check_output(result, active, run)


def remove_arguments(call: ToolCall, error: Exception, scope: Scope) -> None:
    """If a call failed at a guardrail, take out the arguments that may hold the blocked text."""
    if isinstance(error, GuardrailTripped) and (error.side == "input" or _is_own(error)):
        scope.span.input = call.arguments = dict.fromkeys(call.arguments, REMOVED)


def raise_if_result_blocked(active: ActiveAgent, run: Run) -> None:
    """Stop the run if `check_result` blocked. By now, the reply's other calls have finished."""
    if active.agent._output_checks:
        for span in run.scope.span.children:
            if span.kind == "tool" and span.error and _is_own(span.error):
                raise span.error


class Announcement:
    """The "tool_call" event of one call. It waits while a guardrail may block the arguments."""

    def __init__(self, call: ToolCall, active: ActiveAgent, scope: Scope) -> None:
        self.scope = scope
        """The scope to run the call in."""
        self._is_due = bool(scope.listeners)
        if not self._is_due:
            return
        self._call, self._before, self._outer = call, replace(call), scope
        tool = active.tools.get(call.name)
        specialist = tool and tool.specialist
        if _gives_guarded_answer(call, active):
            self.scope = replace(scope, listeners=())
        elif getattr(specialist, "input_guardrails", ()) or getattr(specialist, "prepare", None):
            # A specialist sends its first event once the task has passed. Ours goes just before.
            first = Listener(lambda _: self.send(), level=0)
            self.scope = replace(scope, listeners=(first, *scope.listeners))
        else:
            self.send()

    def send(self) -> None:
        """Tell the listeners of the call, unless they have been told."""
        if self._is_due:
            self._is_due = False
            self._before.arguments = self._call.arguments  # They may have been removed since.
            self._outer.emit("tool_call", call=self._before)


async def _check(guardrails: Iterable[Guardrail], text: str, scope: Scope) -> None:
    for guardrail in guardrails:
        await guardrail.check(text, scope)


async def _check_output(text: str, active: ActiveAgent, run: Run) -> None:
    await _check(active.agent._output_checks, text, run.scope)
    # JSON can spell "ü" as "\u00fc", which a guardrail would miss and `result.output` would show.
    if active.output_parser and "\\u" in text and (value := find_json(text)) is not NOT_JSON:
        await _check(active.agent._output_checks, json.dumps(value, ensure_ascii=False), run.scope)


def _gives_guarded_answer(call: ToolCall, active: ActiveAgent) -> bool:
    tool = active.tools.get(call.name)
    return bool(tool and tool.ends_run and active.agent._output_checks)


def _is_own(error: Exception) -> bool:
    """Whether this run's own answer was blocked. An error from a child run has a result."""
    return isinstance(error, GuardrailTripped) and error.side == "output" and not error.result


def _as(name: str, scope: Scope) -> Scope:
    """The same place in the trace, under the name of the agent whose guardrails check there."""
    return replace(scope, path=(*scope.path[:-1], name))
