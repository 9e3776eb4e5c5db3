"""What an evaluation found, and how that differs from an earlier one."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from agentkit.evaluation import saved
from agentkit.evaluation.attempt import Attempt
from agentkit.evaluation.checks import require
from agentkit.evaluation.noise import NOISE, chance_by_luck, wilson_interval
from agentkit.models.usage import Usage
from agentkit.system.display import HasView
from agentkit.tracing.span import Span


@dataclass(frozen=True, eq=False, repr=False)
class EvaluationReport(HasView):
    """How an agent did on a test set. A model's error counts as neither a pass nor a fail."""

    attempts: list[Attempt]
    """Every try that finished, in the order of the cases."""
    names: list[str]
    """The name of every case, including any that was not run."""
    repeats: int
    stopped: str = ""
    """Why some tries were not made. It is empty if all were."""

    @property
    def passed(self) -> bool:
        """Whether every try was made, and passed, as in `assert report.passed, str(report)`."""
        return not (self.stopped or self.failures or self.errors)

    @property
    def failures(self) -> list[Attempt]:
        """The tries that failed."""
        return [attempt for attempt in self.attempts if attempt.status == "failed"]

    @property
    def errors(self) -> list[Attempt]:
        """The tries that have no score, for example because a model gave no answer."""
        return [attempt for attempt in self.attempts if attempt.status == "error"]

    @property
    def pass_rate(self) -> float | None:
        """The share of the scored tries that passed, from 0 to 1. `None` if none was scored."""
        scored = len(self.attempts) - len(self.errors)
        return (scored - len(self.failures)) / scored if scored else None

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the pass rate. More cases narrow it; repeats do not."""
        rate = self.pass_rate
        return (0.0, 1.0) if rate is None else wilson_interval(rate, len(self.rates))

    @property
    def passed_every_repeat(self) -> float | None:
        """The share of cases that passed every time, also called pass^k.

        A case that never failed, but lacks a score for some repeat, is left out as undecided.
        """
        passes = Counter(each.name for each in self.attempts if each.status == "passed")
        always = sum(count == self.repeats for count in passes.values())
        decided = always + len({each.name for each in self.failures})
        return always / decided if decided else None

    @cached_property
    def by_case(self) -> dict[str, list[Attempt]]:
        """The tries of each case, by its name."""
        grouped: dict[str, list[Attempt]] = {name: [] for name in self.names}
        for attempt in self.attempts:
            grouped[attempt.name].append(attempt)
        return grouped

    @cached_property
    def rates(self) -> dict[str, float]:
        """The pass rate of each case that has a score, by its name."""
        rates = {}
        for name, attempts in self.by_case.items():
            if scores := [each.status == "passed" for each in attempts if each.status != "error"]:
                rates[name] = sum(scores) / len(scores)
        return rates

    @cached_property
    def trace(self) -> Span:
        """Every run of every try, and of its checks, under one span."""
        runs = [attempt.result.trace for attempt in self.attempts if attempt.result]
        runs += [run for each in self.attempts if each.checking for run in each.checking.children]
        whole = Span("pattern", "evaluation", ("evaluation",), status="ok", children=runs)
        whole.start = min((run.start for run in runs), default=whole.start)
        whole.end = max((run.start + run.seconds for run in runs), default=whole.start)
        return whole

    @property
    def usage(self) -> Usage:
        """What the finished tries used. In `by_agent`, the judges are under "judge"."""
        return self.trace.usage

    def compare(self, before: EvaluationReport) -> Comparison:
        """What got better and what got worse since an earlier report: `new.compare(old)`."""
        require(isinstance(before, EvaluationReport), "Pass an earlier report: new.compare(old).")
        old = before.rates
        rates = {name: (old[name], rate) for name, rate in self.rates.items() if name in old}
        require(rates, "No case has a score in both reports. Cases are matched by name.")
        names = dict.fromkeys([*self.names, *before.names])
        return Comparison(before, self, rates, [name for name in names if name not in rates])

    def to_json(self) -> str:
        """This report as text to save. It holds every trace, with its prompts and results."""
        return saved.write(**vars(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> EvaluationReport:
        """Open what `to_json` returned. Any other text is a `SetupError`."""
        return cls(*saved.read(text))

    def __bool__(self) -> bool:
        return self.passed  # Or `assert report` could never fail.

    def __repr__(self) -> str:
        return self._as_text()


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(HasView):
    """Two reports, case by case."""

    before: EvaluationReport
    after: EvaluationReport
    rates: dict[str, tuple[float, float]]
    """The pass rate before and after, for each case that has a score in both."""
    left_out: list[str]
    """The names of the other cases."""

    @property
    def better(self) -> list[str]:
        """The names of the cases that pass more often than before."""
        return [name for name, (before, after) in self.rates.items() if after > before]

    @property
    def worse(self) -> list[str]:
        """The names of the cases that pass less often than before."""
        return [name for name, (before, after) in self.rates.items() if after < before]

    @property
    def difference(self) -> float:
        """The change in the pass rate of the average case, from -1 to 1."""
        return sum(after - before for before, after in self.rates.values()) / len(self.rates)

    @cached_property
    def p_value(self) -> float:
        """How often two equally good versions would differ this much, by luck alone."""
        return chance_by_luck([after - before for before, after in self.rates.values()])

    @property
    def within_noise(self) -> bool:
        """Whether these cases are too few to tell which version is better overall."""
        return self.p_value >= NOISE

    def __bool__(self) -> bool:
        """Whether no case is worse, and none has lost its score."""
        return not self.worse and len(self.rates) == len(self.before.rates)

    def __repr__(self) -> str:
        return self._as_text()
