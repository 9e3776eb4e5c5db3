"""Does an agent do its job? Whole runs, with their tools, on a test set."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext

from agentkit.errors import ModelError, SetupError
from agentkit.evaluation.attempt import Attempt, Subject, try_case
from agentkit.evaluation.cases import Case, by_name
from agentkit.evaluation.files import load_cases
from agentkit.evaluation.report import EvaluationReport
from agentkit.models.protocol import OutOfCredit
from agentkit.run.budget import Budget
from agentkit.run.start import wait_for
from agentkit.runnable import Runnable
from agentkit.system import threads
from agentkit.system.progress import progress_bar

HOPELESS = 8
"""If this many cases end in a model's error before any try is scored, the rest are not sent."""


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
    if not (isinstance(agent, Runnable) or _takes_context(agent)):
        raise SetupError(
            "evaluate_agent takes an agent or a pattern as its first argument, or a function that "
            "builds one from the case's context. The second argument is the cases."
        )
    for option, number in (("repeats", repeats), ("concurrency", concurrency)):
        if not (isinstance(number, int) and number > 0):
            raise SetupError(f"{option}= must be a whole number, 1 or more.")
    named = by_name(load_cases(cases) if isinstance(cases, str | os.PathLike) else cases)
    evaluation = Evaluation(agent, named, repeats, budget)

    bar = progress_bar(len(named) * repeats, "Evaluating")
    with bar if progress else nullcontext(lambda: None) as advance:
        try:
            fix = "Call it from synchronous code."
            wait_for(lambda: evaluation.run(concurrency, advance), "evaluate_agent", fix=fix)
        except KeyboardInterrupt:
            if not evaluation.finished:
                raise
            evaluation.stopped = "It was interrupted."
        except Exception as error:
            evaluation.stopped = f"It was stopped by {type(error).__name__}."
            vars(error)["report"] = evaluation.report()  # What was paid for is not lost.
            raise
    return evaluation.report()


class Evaluation:
    """The tries that are still to do, and those that have finished."""

    def __init__(
        self, agent: Subject, cases: dict[str, Case], repeats: int, budget: Budget | None
    ) -> None:
        self.agent, self.cases, self.repeats, self.budget = agent, cases, repeats, budget
        # Every case gets its first try before any gets a second, in case of an interrupt.
        self.waiting = ((name, repeat) for repeat in range(1, repeats + 1) for name in cases)
        self.finished: list[Attempt] = []
        self.has_score = False
        self.stopped = ""

    async def run(self, concurrency: int, advance: Callable[[], object]) -> None:
        async def worker() -> None:
            for name, repeat in self.waiting:  # The workers share it, so no try is taken twice.
                self.add(await try_case(self.agent, name, self.cases[name], repeat, self.budget))
                advance()
                if self.stopped:
                    self.waiting.close()

        tries = len(self.cases) * self.repeats
        await threads.together(worker() for _ in range(min(concurrency, tries)))

    def add(self, attempt: Attempt) -> None:
        """Keep a finished try, and stop if the others would all end in the same error."""
        self.finished.append(attempt)
        self.has_score |= attempt.status != "error"
        error = attempt.error
        if isinstance(error, ModelError) and (
            error.status in (401, 404) or isinstance(error, OutOfCredit)
        ):
            if not self.has_score:
                raise error  # The key, the model or the account is wrong. There is no report.
            self.stopped = str(error)
        elif not self.has_score and len(self.finished) == HOPELESS < len(self.cases):
            self.stopped = f"The first {HOPELESS} tries all ended in a model error."

    def report(self) -> EvaluationReport:
        position = {name: number for number, name in enumerate(self.cases)}
        attempts = sorted(self.finished, key=lambda each: (position[each.name], each.repeat))
        planned = len(self.cases) * self.repeats
        stopped = self.stopped if len(attempts) < planned else ""
        return EvaluationReport(attempts, list(self.cases), self.repeats, stopped)


def _takes_context(function: Subject) -> bool:
    try:
        inspect.signature(function).bind(None)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return True
