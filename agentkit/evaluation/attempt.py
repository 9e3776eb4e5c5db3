"""One try of one case: build new objects, run the conversation, and run the checks."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from agentkit.errors import GuardrailTripped, ModelError, SetupError, describe
from agentkit.evaluation.cases import Case
from agentkit.evaluation.checks import Outcome, Verdict, model_error_in, run_check
from agentkit.result import Result
from agentkit.run.budget import Budget
from agentkit.run.scope import Scope
from agentkit.runnable import Runnable
from agentkit.sessions.session import Session
from agentkit.system import threads
from agentkit.tracing.span import Span

Subject = Runnable | Callable[..., Any]
"""An agent or a pattern, or a function that builds one from a try's context."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """How one try of a case went."""

    name: str
    """The case's name in the report."""
    repeat: int
    """Which try of the case this was, counting from 1."""
    status: Outcome
    reason: str
    """The first thing that went wrong. It is empty for a pass."""
    case: Case = field(repr=False)
    context: Any = field(repr=False)
    """The context of this try, as the run left it."""
    result: Result | None = field(repr=False)
    """The last answer, with the trace of every turn. `None` if no run left a trace."""
    error: Exception | None = field(default=None, repr=False)
    """What ended the conversation early, or the model's error that left it unscored."""
    verdicts: list[Verdict] = field(default_factory=list, repr=False)
    """One for each check. If the conversation ended early, no check is run."""
    checking: Span | None = field(default=None, repr=False)
    """The runs that the checks started, such as a judge's."""


class Dialogue:
    """The turns of one try."""

    def __init__(self, agent: Runnable, **options: Any) -> None:
        self.agent, self.options = agent, options
        self.turns: list[Result] = []
        self.raised: list[Exception] = []

    async def say(
        self, message: Any = None, *, agent: Runnable | None = None, **options: Any
    ) -> Result:
        """Take one turn. The options are those of `run`."""
        try:
            result = await (agent or self.agent).run_async(message, **self.options | options)
        except Exception as error:
            self.raised.append(error)
            if isinstance(unfinished := getattr(error, "result", None), Result):
                self.turns.append(unfinished)
            raise
        self.turns.append(result)
        return result

    def say_and_wait(self, message: Any = None, **options: Any) -> Result:
        """`say`, for a plain function, which runs in a thread of its own."""
        return threads.block(lambda: self.say(message, **options), nested=True)

    async def play(self, case: Case) -> None:
        """Send the case's messages, or hand over to its function."""
        if callable(case.messages):
            is_async = inspect.iscoroutinefunction(case.messages)
            say = self.say if is_async else self.say_and_wait
            with suppress(GuardrailTripped):
                await threads.call(case.messages, say, self.options["context"])
            return
        for step in case.steps:
            with suppress(GuardrailTripped):  # To be blocked may be right. The checks decide.
                if not isinstance(step, bool):
                    await self.say(step)
                elif pending := self.options["session"].pending:
                    await self.say(decisions={call.id: step for call in pending})
                else:
                    raise AssertionError("No call was waiting for approval.")

    def result(self) -> Result | None:
        """The last turn's result, with a trace that holds all the turns."""
        if len(self.turns) < 2:
            return self.turns[0] if self.turns else None
        last, turns = self.turns[-1], [turn.trace for turn in self.turns]
        whole = Span("pattern", "conversation", ("conversation",), turns[0].input, children=turns)
        whole.details["turns"] = len(turns)
        whole.status, whole.output, whole.error = (
            turns[-1].status,
            turns[-1].output,
            turns[-1].error,
        )
        whole.start, whole.end = turns[0].start, turns[-1].end
        whole.result = replace(last, trace=whole)
        vars(whole.result)["parts"] = last.parts  # A pattern's members, and not the turns.
        return whole.result


async def try_case(
    subject: Subject, name: str, case: Case, repeat: int, budget: Budget | None
) -> Attempt:
    """Run a case once. Only a mistake in the test itself, or in the set-up, is raised."""
    context = await threads.call(case.context) if callable(case.context) else case.context
    session = await threads.call(case.session) if case.session else Session()
    if not isinstance(session, Session):
        raise SetupError(f"session= must return a Session, not a {type(session).__name__}.")
    agent = await _build(subject, context)
    dialogue = Dialogue(agent, session=session, context=context, budget=budget)
    error: Exception | None = None
    try:
        await dialogue.play(case)
    except Exception as raised:
        is_failure = raised in dialogue.raised or isinstance(raised, AssertionError)
        if isinstance(raised, SetupError) or not is_failure:
            raise
        error = raised

    result = dialogue.result()
    attempt = Attempt(name, repeat, "passed", "", case, context, result)
    error = (model_error_in(result.trace) if result else None) or error
    if isinstance(error, ModelError):
        return replace(attempt, status="error", reason=str(error), error=error)
    if error is not None:
        reason = str(error) if isinstance(error, AssertionError) else describe(error)
        return replace(attempt, status="failed", reason=reason or "An assert failed.", error=error)
    if result is None:
        raise SetupError(f"The case {name!r} sent no message. Its function must call say(...).")
    return await _check(attempt, result)


async def _build(subject: Subject, context: Any) -> Runnable:
    if isinstance(subject, Runnable):
        return subject
    agent = await threads.call(subject, context)
    if not isinstance(agent, Runnable):
        raise SetupError(f"The function must return an agent or a pattern, not {agent!r:.100}.")
    return agent


async def _check(attempt: Attempt, result: Result) -> Attempt:
    # A run that a check starts becomes a child of this span, which is how its cost is counted.
    with replace(Scope.current(), path=("checks",)).open("function", "checks") as scope:
        verdicts = [await run_check(each, result, attempt.context) for each in attempt.case.checks]
    attempt = replace(attempt, verdicts=verdicts, checking=scope.span)
    for status in ("failed", "error"):  # One sure failure decides, even if a judge gave no answer.
        for verdict in verdicts:
            if verdict.status == status:
                reason = ": ".join(filter(None, [verdict.check, verdict.reason]))
                error = verdict.error if status == "error" else None
                return replace(attempt, status=verdict.status, reason=reason, error=error)
    return attempt
