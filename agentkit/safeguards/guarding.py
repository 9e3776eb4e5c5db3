"""Where in a run the guardrails check, and how blocked text is kept from going any further.

The rule: text that a guardrail blocks, or has not yet passed, reaches no model, listener or history
that the guardrail guards. So text is checked before it is stored or streamed. Where it is stored
already, it is blanked. A run whose task did not pass blanks `span.input`, and that tells its
caller to blank the task too.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python

from agentkit.conversion.json_text import NOT_JSON, find_json
from agentkit.errors import GuardrailTripped
from agentkit.messages import REMOVED, Message, ToolCall
from agentkit.models.protocol import Reply
from agentkit.run.run import Run
from agentkit.safeguards.guardrail import Guardrail
from agentkit.sessions.conversation import readers

if TYPE_CHECKING:
    from agentkit.agent import Agent
    from agentkit.team import Caller, Team

ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+')


async def check_task(team: Team, run: Run) -> dict[str, bool]:
    """Check a new message before it is stored, and return who has passed it."""
    # The message was given to the entry, so its guardrails count even if another agent is active.
    agents = {each.name: each for each in (team.entry, team.active.agent) if each.input_guardrails}
    run.scope.span.input = REMOVED
    for agent in agents.values():
        await _check_input(agent, run.task, run)
    run.scope.span.input = run.task
    return dict.fromkeys(agents, True)


async def check_latest(agent: Agent, run: Run) -> None:
    """Check the user's latest message, for an agent that joins the turn after it was stored."""
    turn = run.conversation.turn
    if agent.name not in readers(turn):
        try:
            await _check_input(agent, turn[0].text, run)
        except GuardrailTripped:
            await withdraw_turn(run)
            raise
        await run.conversation.save_check(turn[0], agent.name, True)


async def readable(messages: Sequence[Message], agent: Agent, run: Run) -> tuple[Message, ...]:
    """The messages, with each earlier turn blanked that this agent's guardrails would block."""
    starts = [n for n, message in enumerate(messages) if n == 0 or message.starts_turn]
    seen = list(messages)
    for start, end in pairwise(starts):
        if not await _may_read(messages[start:end], agent, run):
            seen[start:end] = [each.withdrawn() for each in messages[start:end]]
            seen[end:] = [  # Another agent's reasoning may repeat what was said in that turn.
                each if each.agent == agent.name else replace(each, private=None)
                for each in seen[end:]
            ]
    return tuple(seen)


async def _may_read(turn: Sequence[Message], agent: Agent, run: Run) -> bool:
    """Check an earlier turn, or the summary, unless the agent's guardrails have seen it."""
    summary = None if turn[0].starts_turn else run.conversation.summary
    checked_by = summary.checked_by if summary else readers(turn)
    if checked_by is None or agent.name in checked_by:
        return turn[0].checked.get(agent.name, True)
    # If the message itself has been blanked, the answer to it may still repeat it.
    text = next((each.text for each in turn if each.text not in ("", REMOVED)), "")
    if text and (agent.name, text) not in run.passed:
        try:
            await _check_input(agent, text, run)
            passed, is_final = True, True
        except GuardrailTripped as error:
            passed, is_final = False, error.__cause__ is None  # One that raised is asked again.
        run.passed[agent.name, text] = passed
        if is_final and not summary:
            await run.conversation.save_check(turn[0], agent.name, passed)
    return run.passed.get((agent.name, text), True)


async def withdraw_turn(run: Run) -> None:
    """Blank all that was said in this turn, since any of it may repeat the blocked message."""
    conversation = run.conversation
    run.scope.span.input = REMOVED
    for call in conversation.calls:
        if call.is_deferred:
            call.settle("denied", REMOVED)
            await conversation.save(call)
    await conversation.withdraw_turn()
    await conversation.add(Message("assistant", REMOVED, agent=run.scope.path[-1]))


async def check_reply(reply: Reply, caller: Caller, run: Run) -> None:
    """Check what a model wrote, and only then stream it."""
    if not reply.text.strip():
        return
    try:
        await check_output(reply.text, caller, run)
    except GuardrailTripped:
        for span in run.scope.span.children:
            if span.reply and span.reply.text == reply.text:
                span.reply = replace(span.reply, text=REMOVED, calls=(), private=None)
                span.output = REMOVED
        # This closes the turn. Otherwise the model would try to answer it again in the next one.
        await run.conversation.add(Message("assistant", REMOVED, agent=caller.name))
        raise
    run.scope.emit("text", text=reply.text)


async def check_output(text: str, caller: Caller, run: Run) -> None:
    """Check a reply, or a result that is the answer, in each form that the user may see."""
    readings = [text, _decoded(text)]
    if caller.output_parser:
        with suppress(ValueError):
            output = to_jsonable_python(caller.output_parser.parse(text)[1], fallback=str)
            fields = list(_strings(output))
            if "\\" in text or not all(each in text for each in fields):
                readings[1] = "\n".join(fields)
    await _check(caller.agent._output_checks, readings, run, caller.name)


def is_answer(call: ToolCall, caller: Caller) -> bool:
    """Whether a call's result would be the agent's answer, and so is for its output guardrails."""
    return call.name in caller.tools and caller.tools[call.name].ends_run


async def _check_input(agent: Agent, text: str, run: Run) -> None:
    await _check(agent._input_checks, [text, _decoded(text)], run, agent.name)


async def _check(guardrails: Sequence[Guardrail], texts: list[str], run: Run, owner: str) -> None:
    scope = run.scope.but(path=(*run.scope.path[:-1], owner))
    for text in dict.fromkeys(texts):
        for guardrail in guardrails:
            await guardrail.check(text, scope)


def _decoded(text: str) -> str:
    """The text as a reader of the JSON in it sees it: with a line break, and not with "\\n"."""
    if "\\" not in text or find_json(text) is NOT_JSON:
        return text
    return ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case str(text):
                yield text
            case list(items):
                waiting += items[::-1]
            case dict(fields):
                waiting += [each for pair in fields.items() for each in pair][::-1]
