"""The loop. Everything else in the package is this, composed.

1. Ask the active agent's model, given its instructions, history and tools.
2. No tool calls: that is the answer.
3. Otherwise run the calls at once and record each result.
4. If one was a handoff, switch agent. Go to 1.

Streaming, blocking and resuming after a pause all go through this one function.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import ValidationError

from agentkit.approval import Decisions, deny_pending, pending_in
from agentkit.asking import ask
from agentkit.calls import receive, resume_calls, run_calls
from agentkit.conversation import Conversation
from agentkit.errors import LimitExceeded, ModelError, SetupError, problems
from agentkit.messages import Message
from agentkit.models.protocol import Reply
from agentkit.result import Result
from agentkit.scope import Scope
from agentkit.team import Active, Team

if TYPE_CHECKING:
    from agentkit.agent import Agent


async def run_loop(
    entry: Agent, task: str | None, scope: Scope, chat: Conversation, decisions: Decisions
) -> Result:
    """Run one turn: on a new task, or with none, from where the conversation paused."""
    team = Team(entry, scope)
    active = await team.pick_up(chat)
    scope = _speaking(active, scope)
    scope.span.name, scope.span.path = active.agent.name, scope.path
    scope.emit("start")
    if task is None:
        _check_same_agent(active, chat)
        await resume_calls(active, chat, scope, decisions)
    else:
        deny_pending(chat)
        chat.add(Message("user", task))

    steps = 0
    while not (pending := pending_in(chat.messages)):
        active = await _hand_off(active, team, chat, scope)  # 4. Only if the last step asked to.
        scope, name = _speaking(active, scope), active.agent.name
        reply = _last_word(active, chat, scope)
        if reply is None:
            if steps == team.max_steps:
                raise _out_of_steps(steps, chat.messages[-1], scope)
            steps += 1
            reply = await ask(active, chat, scope)  # 1. Ask the model.

        _check_ending(reply, name)
        calls = receive(reply, active, chat)
        if calls or reply.text.strip():  # Saved before any tool runs, so a crash hides nothing.
            chat.add(Message("assistant", reply.text, calls, name, reply.private))

        if calls:
            await run_calls(active, chat, scope)  # 3. Run the calls.
        elif result := _answer(reply, active, chat, scope):  # 2. That is the answer.
            return result
    return Result(scope.span, last_agent=active.agent.name, pending=pending)


def _answer(reply: Reply, active: Active, chat: Conversation, scope: Scope) -> Result | None:
    """The result; or, if the reply does not fit `output_type`, `None` and a note to the model."""
    agent = active.agent
    try:
        output = agent._output.parse(reply.text) if agent._output else None
    except ValidationError as error:
        note = f"That does not fit the schema ({problems(error)}). Reply with only the JSON."
        chat.add(Message("user", note, agent=agent.name))
        return None
    return Result(scope.span, reply.text, output, agent.name)


def _last_word(active: Active, chat: Conversation, scope: Scope) -> Reply | None:
    """If the agent has just used a tool marked `ends_run`, its result stands in for a reply."""
    for call in chat.calls if chat.messages[-1].agent == active.agent.name else ():
        tool = active.agent._toolbox.get(call.name)
        if tool and tool.ends_run and call.status == "ok" and call.result.strip():
            scope.emit("text", text=call.result)
            return Reply(call.result)
    return None


async def _hand_off(active: Active, team: Team, chat: Conversation, scope: Scope) -> Active:
    """Carry out the first transfer in the latest step, now that its other calls are done."""
    waiting = [(at, call) for at, call in enumerate(chat.calls) if call.status == "pending"]
    winner = next((call for _, call in waiting if call.name in active.handoffs), None)
    target = await team.activate(active.handoffs[winner.name]) if winner else active
    name = target.agent.name
    for position, call in sorted(waiting, key=lambda each: each[1] is winner):  # The winner last.
        if call is winner:
            call.settle("ok", f"Transferred to {name}.")
            chat.active = name
        else:
            why = "only the first handoff in a reply counts" if winner else "it is not offered now"
            call.settle("error", f"Not transferred: {why}. {name} has the conversation.")
        chat.save(position)
    if winner:
        with scope.open("handoff", name):
            scope.emit("handoff", to=name)
    return target


def _speaking(active: Active, scope: Scope) -> Scope:
    """The same scope, with what happens next put down to this agent."""
    path = (*scope.path[:-1], active.agent.name)
    return scope if path == scope.path else replace(scope, path=path)


def _check_ending(reply: Reply, name: str) -> None:
    """Half an answer, or a refusal, must not pass for the answer."""
    if reply.stop == "refusal":
        raise ModelError(f"The model of {name} declined. Reword the request. {reply.text}".strip())
    if reply.stop == "length" and not reply.calls:
        raise LimitExceeded(
            f"The answer of {name} was cut off at the token limit. Raise Settings(max_tokens=...), "
            "ask for less, or shorten the history with Session(max_turns=...).",
            limit="max_tokens",
        )


def _check_same_agent(active: Active, chat: Conversation) -> None:
    """What was approved is one agent's call, not any tool of that name."""
    caller = chat.messages[-1].agent
    if pending_in(chat.messages) and caller != active.agent.name:
        raise SetupError(
            f"The waiting calls are those of {caller}, not {active.agent.name}. Run the agent "
            "that paused, or send a new message to deny them."
        )


def _out_of_steps(steps: int, last: Message, scope: Scope) -> LimitExceeded:
    run = scope.span
    path = [run.name, *(span.name for span in run.children if span.kind == "handoff")]
    fix = "Look at error.result to see if it went in circles; if not, raise max_steps."
    if last.role == "user":  # The note from _answer.
        fix = "Its reply did not fit output_type. Simplify the type, or use a more capable model."
    message = f"{' → '.join(path)} reached max_steps={steps} with no answer. {fix}"
    return LimitExceeded(message, limit="max_steps")
