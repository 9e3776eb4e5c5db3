"""Competing answers, and a judge who does not know who wrote each one."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from string import ascii_uppercase
from typing import Any, Literal

from pydantic import Field, create_model

from agentkit.agent import Agent
from agentkit.errors import AgentKitError, SetupError
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import labelled
from agentkit.patterns.edges import Edge
from agentkit.result import Result
from agentkit.system.threads import together

QUESTION = "Which proposal is best? Give your reason, and its letter as the winner."


@dataclass(frozen=True)
class Verdict:
    """The `output` of a debate."""

    winner: str
    """The name of the proposer whose answer won."""
    reason: str
    """In the judge's words, which know the proposals only by letter."""
    letters: dict[str, str]
    """The proposer behind each letter, in the order that the judge saw."""


class Debate(Pattern):
    """The proposers answer at once, and the judge picks one. The text is the winning proposal.

    `order` takes the proposers' names and returns them in the order to show: try `reversed`.
    """

    def __init__(
        self,
        proposers: Iterable[Member],
        judge: Member,
        *,
        order: Callable[[list[str]], Iterable[str]] = list,
        name: str | None = None,
        description: str = "",
    ) -> None:
        if not isinstance(proposers, Iterable) or not callable(order):
            raise SetupError(
                "Debate takes a list of proposers and then a judge: Debate([a, b], judge). If you "
                "pass order=, it must be a function."
            )
        super().__init__([*proposers, judge], name=name, description=description)
        self.proposers, self.judge, self.order = self.members[:-1], self.members[-1], order
        if not 2 <= len(self.proposers) <= len(ascii_uppercase):
            raise SetupError(f"{self.name} takes 2 to 26 proposers, not {len(self.proposers)}.")
        self.edges = tuple(Edge(each.name, self.judge.name) for each in self.proposers)

    async def solve(self, task: str) -> Result:
        names = [each.name for each in self.proposers]
        order = list(await self.call(self.order, names.copy()) or ())
        if sorted(order, key=str) != sorted(names):
            raise SetupError(f"order= of {self.name} must return each of {names} once.")
        outcomes = await together(self.ask(each, task) for each in self.proposers)
        parts = dict(zip(names, outcomes, strict=True))
        proposals = {
            name: part.result
            for name, part in parts.items()
            if part.result and part.result.text.strip()
        }

        letters = dict(zip(ascii_uppercase, filter(proposals.__contains__, order), strict=False))
        if len(letters) > 1:
            shown = {f"Proposal {key}": proposals[name].text for key, name in letters.items()}
            letter, reason = await self._judge(f"{task}\n\n{labelled(shown)}", list(letters))
        else:
            self.skip(self.judge)
            if not letters:
                raise self.failure(parts)
            letter, reason = "A", "It was the only proposal."
        winner = self.trace.details["winner"] = letters[letter]
        return replace(proposals[winner], output=Verdict(winner, reason, letters))

    async def _judge(self, case: str, letters: list[str]) -> tuple[str, str]:
        """The letter that the judge picks, and why."""
        choice: Any = Literal[tuple(letters)]
        form: Any = create_model(  # The reason comes first, so that a model thinks, then picks.
            "Ruling",
            reason=(str, Field(description="Why the best proposal is better than the others.")),
            winner=(choice, Field(description="The letter of the best proposal.")),
        )
        judge = (
            self.judge.replace(output_type=form) if isinstance(self.judge, Agent) else self.judge
        )
        part = await self.ask(judge, f"{case}\n\n{QUESTION}")
        if part.error or not part.result:
            raise self.failure({judge.name: part})
        text = part.result.text.strip()
        with suppress(ValueError):
            data = part.result.output or json.loads(text)
            ruling = form.model_validate(data, from_attributes=True)
            return ruling.winner, ruling.reason
        # A function or a pattern may answer in words, as in "B: it is cheaper."
        found = re.fullmatch(r"(?:Proposal )?([A-Z])(?:[:.,\n]\s*(.*))?", text, re.DOTALL)
        if found and found[1] in letters:
            return found[1], found[2] or ""
        raise AgentKitError(
            f"{judge.name} named no winner. It must begin with one of {', '.join(letters)} and a "
            'colon, as in "B: it is cheaper", or return a dict with "winner" and "reason".'
        )
