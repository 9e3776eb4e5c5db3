"""Does an agent do its job? Whole runs, with their tools, on a test set."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from agentkit.errors import ModelError, SetupError
from agentkit.evaluation.attempt import Attempt, Subject, set_up, try_case
from agentkit.evaluation.cases import Case, by_name
from agentkit.evaluation.checks import ReadyCheck, accepts
from agentkit.evaluation.files import load_cases
from agentkit.evaluation.held import names_in
from agentkit.evaluation.observed import RUNS, spellings
from agentkit.evaluation.pool import HOPELESS, Pool
from agentkit.evaluation.report import EvaluationReport
from agentkit.models.protocol import OutOfCredit
from agentkit.run.budget import Budget
from agentkit.run.scope import wait_for
from agentkit.runnable import Runnable
from agentkit.system.progress import progress_bar


def evaluate_agent(
    agent: Subject,
    cases: Iterable[Case] | str | os.PathLike[str],
    *,
    repeats: int = 1,
    concurrency: int = 4,
    budget: Budget | None = None,
    progress: bool = True,
) -> EvaluationReport:
    """Run each case, check each result, and report. The agent's tools really run.

    An interrupt (Ctrl-C, or Stop in a notebook) returns a report of the tries that have finished.

    Args:
        agent: An agent or a pattern. Or a function that builds one from the case's context: it is
            called for each try, so that no try sees what the tools did in another.
        cases: The test set, or the path of a JSON Lines or CSV file that holds it.
        repeats: How many times each case is tried. An LLM may do something else each time.
        concurrency: The most tries that run at one time.
        budget: Limits on each turn, as in `run`. A try that reaches one fails.
        progress: Whether to show a progress bar.
    """
    if not (isinstance(agent, Runnable) or accepts(agent, 1)):
        raise SetupError(
            "evaluate_agent takes an agent or a pattern as its first argument, or a function that "
            "builds one from the case's context. The second argument is the cases."
        )
    if not (isinstance(repeats, int) and repeats > 0):
        raise SetupError("repeats= must be a whole number, 1 or more.")
    named = by_name(load_cases(cases) if isinstance(cases, str | os.PathLike) else cases)
    pool = Pool(concurrency, partial(_why_stop, len(named)))
    ready = [each for case in named.values() for each in case.checks if type(each) is ReadyCheck]
    # A name that some case expects is no mistake: if no tool has it, that case fails.
    unknown = {each.forbids for each in ready if each.forbids} - {each.expects for each in ready}

    async def one_try(name: str, repeat: int) -> Attempt:
        dialogue = await set_up(agent, named[name], budget)
        attempt = await try_case(dialogue, name, named[name], repeat)
        if unknown:
            known = names_in(dialogue.agent) | _names_used(attempt)
            unknown.difference_update([each for each in unknown if spellings(each, known) & known])
        return attempt

    def report(stopped: str) -> EvaluationReport:
        position = {name: number for number, name in enumerate(named)}
        attempts = sorted(pool.finished, key=lambda each: (position[each.name], each.repeat))
        attempts = [_unscored_if_blind(each, named[each.name], unknown) for each in attempts]
        stopped = stopped if len(attempts) < total else ""
        return EvaluationReport(attempts, list(named), repeats, stopped)

    # Every case gets its first try before any gets a second, in case of an interrupt.
    jobs = [partial(one_try, name, repeat) for repeat in range(1, repeats + 1) for name in named]
    total = len(jobs)
    with progress_bar(total, "Evaluating") if progress else nullcontext(lambda: None) as advance:
        try:
            fix = "Call it from synchronous code."
            wait_for(lambda: pool.work(jobs, advance), "evaluate_agent", fix=fix)
        except KeyboardInterrupt:
            if not pool.finished:
                raise
            return report("It was interrupted.")
        except Exception as error:  # What was paid for is not lost.
            vars(error)["report"] = report(f"It was stopped by {type(error).__name__}.")
            raise
    return report(pool.stopped)


def _why_stop(cases: int, attempts: list[Attempt]) -> str:
    """A reason to stop, if the other tries would all end in the same error."""
    error, has_score = attempts[-1].error, any(each.status != "error" for each in attempts)
    is_wrong = isinstance(error, ModelError) and error.status in (401, 404)
    if error and (is_wrong or isinstance(error, OutOfCredit)):
        if not has_score:
            raise error  # The key, the model or the account is wrong. There is no report.
        return str(error)
    is_hopeless = not has_score and len(attempts) == HOPELESS < cases
    return f"The first {HOPELESS} tries all ended in a model error." if is_hopeless else ""


def _names_used(attempt: Attempt) -> set[str]:
    """The tools that were offered and the members that ran. `prepare` may have made them."""
    spans = list(attempt.result.trace.walk()) if attempt.result else []
    offered = {tool.name for span in spans if span.request for tool in span.request.tools}
    return offered | {span.agent for span in spans if span.kind in RUNS}


def _unscored_if_blind(attempt: Attempt, case: Case, unknown: set[str]) -> Attempt:
    """A `not_called` for a tool that nobody has could never fail, so it does not pass either."""
    if not unknown or attempt.status != "passed":
        return attempt
    why = "No model was offered {}. Check the spelling, or add a case that must call it."
    verdicts = [
        replace(verdict, status="error", reason=why.format(check.forbids))
        if isinstance(check, ReadyCheck) and check.forbids in unknown
        else verdict
        for check, verdict in zip(case.checks, attempt.verdicts, strict=True)
    ]
    return attempt.judged(verdicts)
