"""The agent loop. Delegation, handoffs, patterns and streaming all call this one function.

1. Ask the active agent's model, given its instructions, the history and its tools.
2. If the reply has no tool calls, that is the answer.
3. Otherwise run the calls, all at once, and record each result.
4. If one of the calls was a handoff, switch to that agent. Then go back to 1.

The loop works with two objects. The `Run` has the task, the conversation, and the `Scope`: this
run's place in the trace, with its budget and listeners. The `Team` knows which agent is active.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import ValidationError

from agentkit.calls import Job, plan_calls, resume_calls, run_calls
from agentkit.errors import LimitExceeded, ModelError, NoAnswer, SetupError, list_problems
from agentkit.messages import Message, ToolCall
from agentkit.models.protocol import Reply
from agentkit.models.sight import check_readable
from agentkit.result import Result
from agentkit.run.run import Run
from agentkit.run.summaries import update_summary
from agentkit.safeguards import guarding
from agentkit.team import ActiveAgent, Team

if TYPE_CHECKING:
    from agentkit.agent import Agent


async def run_loop(agent: Agent, run: Run) -> Result:
    """Take one turn of the conversation, and return the answer or the calls that need approval."""
    team = await Team.restore(agent, run)  # After a handoff, another agent may be the active one.
    if result := await begin(team, run):
        return result

    for _ in range(team.max_steps):
        # 1. Ask the model.
        reply = await ask_model(team.active, run)
        calls = await record_reply(reply, team.active, run)

        # 2. No tool calls: that is the answer.
        if not calls:
            if result := await final_output(reply.text, team.active, run):
                return result
            continue  # It did not fit `output_type`, so the model tries again.

        # 3. Run the calls.
        if result := await act(calls, team.active, run):
            return result

        # 4. If one was a handoff, switch agent.
        await hand_off(team, run)

    raise out_of_steps(team, run)


async def begin(team: Team, run: Run) -> Result | None:
    """Add the user's message. With none, finish steps 3 and 4 of a turn that had stopped."""
    conversation, agent, files = run.conversation, team.active.agent, run.scope.attachments
    if run.task is not None:
        is_guarded = team.entry.input_guardrails or agent.input_guardrails
        checked = await guarding.check_task(team, run) if is_guarded else {}
        if files:
            check_readable(team.active.model, files)
        if run.loan and run.loan.on_start:
            await run.loan.on_start()
        run.scope.emit("start")
        await conversation.start_turn(Message("user", run.task, attachments=files, checked=checked))
    else:
        caller = conversation.messages[-1].agent
        if conversation.pending and caller != agent.name:
            raise SetupError(
                f"The waiting calls are those of {caller}, not {agent.name}. Run the agent that "
                "paused, or send a new message to deny them."
            )
        if conversation.messages[-1].task is not None:
            await conversation.add()  # A pattern left this turn unfinished. Drop its work.
        if agent.input_guardrails:
            await guarding.check_latest(agent, run)
        run.scope.emit("start")
        if result := await act(resume_calls(team.active, run), team.active, run):
            return result
        await hand_off(team, run)
    if conversation.summarizer:
        if agent.input_guardrails:  # First, so that no turn that they block gets into it.
            await guarding.readable(conversation.window(), agent, run)
        await update_summary(conversation.summarizer, run)
    return None


async def ask_model(active: ActiveAgent, run: Run) -> Reply:
    """Send the history to the active agent's model, with its guardrails on either side."""
    messages = run.conversation.window()
    if active.agent.input_guardrails:
        messages = await guarding.readable(messages, active.agent, run)
    reply = await active.ask(messages, run.scope)
    if active.agent.output_guardrails:
        await guarding.check_reply(reply, active, run)
    if active.agent.hooks:  # The model's span has the reply as it was before they changed it.
        run.scope.span.details.setdefault("said", {}).setdefault(active.name, []).append(reply.text)
    return reply


async def record_reply(reply: Reply, active: ActiveAgent, run: Run) -> list[Job]:
    """Add the reply to the history before any tool runs, so that a crash can hide nothing."""
    if reply.stop == "refusal":
        declined = f"The model of {active.name} declined. Reword the request."
        raise ModelError(f"{declined} {reply.text}".strip(), outage=False)
    if reply.stop == "length" and not reply.calls:
        raise LimitExceeded(
            f"The answer of {active.name} was cut off at the token limit. Raise "
            "Settings(max_tokens=...), ask for less, or use Session(max_turns=...).",
            limit="max_tokens",
        )
    jobs = await plan_calls(reply, active, run)
    if jobs or reply.text.strip():
        calls = [job.call for job in jobs]
        message = Message("assistant", reply.text, calls, active.name, reply.private)
        await run.conversation.add(message)
    return jobs


async def final_output(text: str, active: ActiveAgent, run: Run) -> Result | None:
    """Return the answer. If it does not fit `output_type`, tell the model why and return `None`."""
    if active.output_parser is None:
        if not text.strip():
            silent = f"The model of {active.name} gave no answer. Try again, or reword it."
            raise NoAnswer(silent, outage=False)
        output = text if active.output_type is str else None
        return Result(run.scope.span, text, output, active.name)
    try:
        text, output = active.output_parser.parse(text)
        return Result(run.scope.span, text, output, active.name)
    except ValidationError as error:
        run.scope.emit("retry")
        note = f"That does not fit the schema ({list_problems(error)}). Reply with only the JSON."
        await run.conversation.add(Message("user", note, agent=active.name))
        return None


async def act(jobs: list[Job], active: ActiveAgent, run: Run) -> Result | None:
    """Run the calls. If one waits for approval, or gives the answer, the run ends here."""
    await run_calls(jobs, active, run)
    if pending := run.conversation.pending:
        return Result(run.scope.span, last_agent=active.name, pending=pending)
    latest = run.conversation.messages[-1]
    if latest.agent != active.name or any(call.is_deferred for call in latest.calls):
        return None  # There is a handoff, and the next agent answers.
    return await answer_from_tools(latest.calls, active, run)


async def answer_from_tools(
    calls: Sequence[ToolCall], active: ActiveAgent, run: Run
) -> Result | None:
    """Make the results of the `ends_run` calls the answer, if there are any."""
    done = [call for call in calls if call.status == "ok" and call.result.strip()]
    if not (done := [call for call in done if guarding.is_answer(call, active)]):
        return None
    gives_output = active.tools[done[0].name].gives_output
    texts = [done[0].result]
    if gives_output and not active.output_parser:  # A swarm's note or a typed answer stands alone.
        texts += [f"\n\n{call.result}" for call in done[1:] if active.tools[call.name].gives_output]
    for text in texts:
        run.scope.emit("text", text=text)
    answer = "".join(texts)
    await run.conversation.add(Message("assistant", answer, agent=active.name))
    if not gives_output:
        return Result(run.scope.span, answer, last_agent=active.name)
    return await final_output(answer, active, run)


async def hand_off(team: Team, run: Run) -> None:
    """If the model called a "transfer_to_..." tool, make that agent the active one.

    The new agent gets the same conversation. With a session, it stays active in later turns too.
    """
    conversation, handoffs = run.conversation, team.active.handoffs
    transfers = [call for call in conversation.calls if call.is_deferred]
    chosen = next((call for call in transfers if call.name in handoffs), None)
    target = await team.prepare(handoffs[chosen.name]) if chosen else team.active

    for call in transfers:
        if call is not chosen:
            why = "only the first handoff in a reply counts" if chosen else "it is not offered now"
            call.settle("error", f"Not transferred: {why}. {target.name} has the conversation.")
            await conversation.save(call)
    if chosen:
        if target.agent.input_guardrails:
            await guarding.check_latest(target.agent, run)
        chosen.settle("ok", f"Transferred to {target.name}.")
        conversation.active = chosen.to = target.name  # For `Team.restore`, on the next turn.
        await conversation.save(chosen)
        with run.scope.open("handoff", target.name):
            run.scope.emit("handoff", to=target.name)
        team.activate(target, run)  # The loop's next request goes to the new agent.


def out_of_steps(team: Team, run: Run) -> LimitExceeded:
    """The error for a run that used all its steps. It names the agents that were active."""
    span = run.scope.span
    agents = [span.name, *(each.name for each in span.children if each.kind == "handoff")]
    fix = "If it was not going in circles, raise max_steps."
    if run.conversation.messages[-1].role == "user":  # That is the note from `final_output`.
        fix = "Its reply did not fit output_type. Simplify the type, or use a more capable model."
    message = f"{' → '.join(agents)} reached max_steps={team.max_steps} with no answer. {fix}"
    return LimitExceeded(message, limit="max_steps")
