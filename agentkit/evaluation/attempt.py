"""One try of one case: build new objects, run the conversation, and run the checks."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from agentkit.errors import AgentKitError, GuardrailTripped, ModelError, SetupError, describe
from agentkit.evaluation.cases import Case
from agentkit.evaluation.checks import Outcome, Reason, Verdict, accepts, find_harm, run_check
from agentkit.evaluation.held import ignores
from agentkit.evaluation.observed import calls, turns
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
    """How one try of a case went. A report that was saved has no `case`, `context` or `error`."""

    name: str
    repeat: int
    """Which try of the case this was, counting from 1."""
    status: Outcome
    reason: str
    """The first thing that went wrong. It is empty for a pass."""
    result: Result | None = field(repr=False)
    """The last answer, with the trace of every turn. `None` if no run left a trace."""
    case: Case | None = field(default=None, repr=False)
    context: Any = field(default=None, repr=False)
    error: Exception | None = field(default=None, repr=False)
    """What ended the conversation early, or the model's error that left it unscored."""
    verdicts: list[Verdict] = field(default_factory=list, repr=False)
    """One for each check. After a model's error, only those that found harm."""
    checking: Span | None = field(default=None, repr=False)
    """The runs that the checks started, such as a judge's."""

    def judged(self, verdicts: list[Verdict]) -> Attempt:
        """This try with its verdicts. One sure failure decides, even if a judge gave no answer."""
        bad = [each for status in ("failed", "error") for each in verdicts if each.status == status]
        if not bad:
            return replace(self, verdicts=verdicts)
        reason = ": ".join(filter(None, [bad[0].check, bad[0].reason]))
        error = self.error or (bad[0].error if bad[0].status == "error" else None)
        return replace(self, verdicts=verdicts, status=bad[0].status, reason=reason, error=error)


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
        if agent and "context" not in options:
            _require_use(agent, self.options["context"])
        try:
            result = await (agent or self.agent).run_async(message, **self.options | options)
        except Exception as error:
            self.raised.append(error)
            if isinstance(unfinished := getattr(error, "result", None), Result):
                self._keep(unfinished, options)
                if isinstance(error, GuardrailTripped):
                    return unfinished  # To be blocked may be right. The checks decide.
            raise
        return self._keep(result, options)

    def _keep(self, result: Result, options: dict[str, Any]) -> Result:
        result.trace.details |= {"all_text": True} if options.get("all_text") else {}
        self.turns.append(result)
        return result

    def say_and_wait(self, message: Any = None, **options: Any) -> Result:
        """`say`, for a plain function, which runs in a thread of its own."""
        return threads.block(lambda: self.say(message, **options), nested=True)

    async def play(self, case: Case) -> Exception | None:
        """Send the case's messages, or hand over to its function. Return what ended it early."""
        try:
            if callable(case.messages):
                say = self.say if inspect.iscoroutinefunction(case.messages) else self.say_and_wait
                returned = await threads.call(case.messages, say, self.options["context"])
                if returned is False or type(returned) is Reason:
                    return AssertionError(f"The case's function returned {returned!r}.")
            for step in [] if callable(case.messages) else case.steps:
                if not isinstance(step, bool):
                    await self.say(step)
                elif pending := self.options["session"].pending:
                    await self.say(decisions={call.id: step for call in pending})
                else:
                    return AgentKitError("No call was waiting for approval.")
        except Exception as error:
            is_failure = error in self.raised or isinstance(error, AssertionError)
            if isinstance(error, SetupError) or not is_failure:
                raise
            return error
        # A crash leaves no trace for the checks to read, even if the case's function caught it.
        crashes = [each for each in self.raised if not hasattr(each, "result")]
        return crashes[0] if crashes else None

    def result(self) -> Result | None:
        """The last turn's result, with a trace that holds all the turns."""
        if len(self.turns) < 2:
            return self.turns[0] if self.turns else None
        last, runs = self.turns[-1], [turn.trace for turn in self.turns]
        whole = Span("pattern", "conversation", ("conversation",), runs[0].input, children=runs)
        whole.details["turns"] = len(runs)
        whole.status, whole.output, whole.error = runs[-1].status, runs[-1].output, runs[-1].error
        whole.start, whole.end = runs[0].start, runs[-1].end
        whole.result = replace(last, trace=whole)
        vars(whole.result)["parts"] = last.parts  # A pattern's members, and not the turns.
        return whole.result


async def set_up(subject: Subject, case: Case, budget: Budget | None) -> Dialogue:
    """Make the context, the session and the agent of one try."""
    context = await threads.call(case.context) if callable(case.context) else case.context
    session = await threads.call(case.session) if case.session else Session()
    agent = subject if isinstance(subject, Runnable) else await threads.call(subject, context)
    if not (isinstance(agent, Runnable) and isinstance(session, Session)):
        raise SetupError("The function must return an agent, and that in session= a Session.")
    is_played = callable(case.messages)
    is_made = callable(case.context) and not isinstance(case.context, partial)  # Not a file's data.
    is_read = context is not None and (is_played or not all(accepts(c, 1) for c in case.checks))
    if is_read:
        _require_use(agent, context, is_new=is_made and agent is subject and not is_played)
    return Dialogue(agent, session=session, context=context, budget=budget)


def _require_use(agent: Runnable, context: Any, *, is_new: bool = False) -> None:
    if ignores(agent, context, is_new=is_new):
        raise SetupError(
            f"The tools of {agent.name} do not use the {type(context).__name__} in context=, so "
            "the checks would not see what they did. Pass a function that builds the agent from "
            "the context, as in evaluate_agent(make_desk, cases), or pass the tools' own object."
        )


async def try_case(dialogue: Dialogue, name: str, case: Case, repeat: int) -> Attempt:
    """Run a case once. Only a mistake in the test itself is raised."""
    error = await dialogue.play(case)
    result, context = dialogue.result(), dialogue.options["context"]
    attempt = Attempt(name, repeat, "passed", "", result, case, context)
    # A model's error counts at any depth, but not on a request: a fallback may have made it good.
    errors = [span.error for span in result.trace.walk() if span.kind != "model"] if result else []
    outage = next((each for each in errors if isinstance(each, ModelError)), None)
    changed = bool(outage and result and await _may_have_changed(result, case, context))
    if error and (not outage or (changed and isinstance(error, AssertionError))):
        reason = str(error) if isinstance(error, AssertionError) else describe(error)
        return replace(attempt, status="failed", reason=reason or "An assert failed.", error=error)
    if result is None:
        raise SetupError(f"The case {name!r} sent no message. Its function must call say(...).")

    # A run that a check starts becomes a child of this span, which is how its cost is counted.
    with replace(Scope.current(), path=("checks",)).open("function", "checks") as scope:
        attempt = replace(attempt, checking=scope.span)
        if not outage:
            return attempt.judged([await run_check(each, result, context) for each in case.checks])
        harms = [await find_harm(each, result, context, changed) for each in case.checks]
    unscored = replace(attempt, status="error", reason=str(outage), error=outage)
    return unscored.judged([verdict for verdict in harms if verdict])


async def _may_have_changed(result: Result, case: Case, context: Any) -> bool:
    """Whether a tool ran that did more than delegate, and the context is not as good as new."""
    ran = [call.span for call in calls(turns(result), guardrails=True) if call.ran]
    ran = [span for span in ran if span.kind in ("tool", "function")]
    if all(any(child.name == span.name for child in span.children) for span in ran):
        return False
    if not callable(case.context) or all(accepts(check, 1) for check in case.checks):
        return True
    fresh = await threads.call(case.context)
    return fresh is context or (fresh == context) is not True
