"""Does an agent do its job? Whole runs, with their tools, on a test set."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from itertools import product

from agentkit.errors import ModelError
from agentkit.evaluation.attempt import Attempt, Subject, set_up, try_case
from agentkit.evaluation.cases import Case, by_name
from agentkit.evaluation.checks import ReadyCheck, accepts, require
from agentkit.evaluation.files import load_cases
from agentkit.evaluation.held import names_in
from agentkit.evaluation.observed import spellings
from agentkit.evaluation.report import EvaluationReport
from agentkit.models.protocol import OutOfCredit
from agentkit.run.budget import Budget
from agentkit.run.scope import wait_for
from agentkit.runnable import Runnable
from agentkit.system import threads
from agentkit.system.progress import progress_bar

HOPELESS = 8
"""If this many tries end in a model's error before any has a score, the rest are not sent."""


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
    fix = "evaluate_agent takes an agent, or a function that builds one from the case's context."
    require(isinstance(agent, Runnable) or accepts(agent, 1), fix)
    is_counted = all(isinstance(each, int) and each > 0 for each in (repeats, concurrency))
    require(is_counted, "repeats= and concurrency= take a whole number, 1 or more.")
    named = by_name(load_cases(cases) if isinstance(cases, str | os.PathLike) else cases)
    ready = [each for case in named.values() for each in case.checks if type(each) is ReadyCheck]
    # A name that some case expects is no mistake: if no tool has it, that case fails.
    unknown = {each.forbids for each in ready if each.forbids} - {each.expects for each in ready}
    # Every case gets its first try before any gets a second, in case of an interrupt.
    waiting, total = product(range(1, repeats + 1), named), repeats * len(named)
    finished: list[Attempt] = []
    stopped = ""

    async def worker() -> None:
        nonlocal stopped
        while not stopped and (job := next(waiting, None)):
            repeat, name = job
            dialogue = await set_up(agent, named[name], budget)
            finished.append(attempt := await try_case(dialogue, name, named[name], repeat))
            known = names_in(dialogue.agent, attempt.result) if unknown else set()
            unknown.difference_update([each for each in unknown if spellings(each, known) & known])
            advance()
            stopped = stopped or _why_stop(finished, len(named))

    def report(why: str) -> EvaluationReport:
        position = {name: number for number, name in enumerate(named)}
        attempts = sorted(finished, key=lambda each: (position[each.name], each.repeat))
        attempts = [_unscored_if_blind(each, named[each.name], unknown) for each in attempts]
        return EvaluationReport(attempts, [*named], repeats, why if len(attempts) < total else "")

    with progress_bar(total, "Evaluating") if progress else nullcontext(lambda: None) as advance:
        try:
            workers = (worker() for _ in range(min(concurrency, total)))
            wait_for(
                lambda: threads.together(workers), "evaluate_agent", fix="Call it in a thread."
            )
        except KeyboardInterrupt:
            if not finished:
                raise
            return report("It was interrupted.")
        except Exception as error:  # What was paid for is not lost.
            vars(error)["report"] = report(f"It was stopped by {type(error).__name__}.")
            raise
    return report(stopped)


def _why_stop(attempts: list[Attempt], cases: int) -> str:
    """A reason to stop, if the other tries would all end in the same error."""
    error, has_score = attempts[-1].error, any(each.status != "error" for each in attempts)
    is_wrong = isinstance(error, ModelError) and error.status in (401, 404)
    if error and (is_wrong or isinstance(error, OutOfCredit)):
        if not has_score:
            raise error  # The key, the model or the account is wrong. There is no report.
        return str(error)
    is_hopeless = not has_score and len(attempts) == HOPELESS < cases
    return f"The first {HOPELESS} tries all ended in a model error." if is_hopeless else ""


def _unscored_if_blind(attempt: Attempt, case: Case, unknown: set[str]) -> Attempt:
    """A `not_called` for a tool that nobody has could never fail, so it does not pass either."""
    verdicts = list(attempt.verdicts)
    for n, check in enumerate(case.checks if attempt.status == "passed" else ()):
        if isinstance(check, ReadyCheck) and check.forbids in unknown:
            why = "No model was offered {}. Check the spelling, or add a case that must call it."
            verdicts[n] = replace(verdicts[n], status="error", reason=why.format(check.forbids))
    return attempt.judged(verdicts)
