"""Limits on a whole run, including its specialists."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, fields
from typing import NoReturn

from agentkit.errors import LimitExceeded, SetupError
from agentkit.models.usage import Usage


@dataclass(frozen=True)
class Budget:
    """When any of these is used up, the whole run stops. `None` means no limit.

    Tokens and dollars are known only once a reply is in, so requests that are already on their
    way can take a run past those two.
    """

    requests: int | None = 200
    tokens: int | None = None
    cost: float | None = None
    """Dollars."""
    seconds: float | None = None
    depth: int | None = 5
    """How many agents may be nested, the top one included. Patterns don't count."""

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise SetupError(f"Budget({name}={value!r}) must be zero or more, or None.")


@dataclass
class Meter:
    """What one run has used of its budget."""

    budget: Budget
    outer_depth: int = 0
    """How many agents were already open when this run began."""
    requests: int = 0
    tokens: int = 0
    cost: float = 0
    error: LimitExceeded | None = None
    """Set once the budget is used up, so that no `except` in a tool can make the run go on."""

    def check_depth(self, depth: int, path: tuple[str, ...]) -> None:
        if self.budget.depth is not None and depth - self.outer_depth > self.budget.depth:
            self.stop("depth", f" at {' → '.join(path)}")

    def reserve(self, model: str, priced: bool) -> None:
        """Count a request before it leaves, so that parallel ones cannot all take the last."""
        self._needs_price(model, priced)
        for name in ("requests", "tokens", "cost"):
            limit = getattr(self.budget, name)
            if limit is not None and getattr(self, name) >= limit:
                self.stop(name)
        self.requests += 1

    def charge(self, model: str, usage: Usage) -> None:
        self._needs_price(model, usage.cost is not None)
        self.tokens += usage.tokens
        self.cost += usage.cost or 0

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[None]:
        """Cancel the `with` block when the seconds are up."""
        try:
            async with asyncio.timeout(self.budget.seconds) as timer:
                yield
        except TimeoutError:
            if not timer.expired():
                raise
            self.stop("seconds")

    def stop(self, limit: str, where: str = "") -> NoReturn:
        self.error = self.error or LimitExceeded(
            f"The run used up Budget({limit}={getattr(self.budget, limit)}){where}. "
            f"If it needs more, pass budget=Budget({limit}=...).",
            limit=limit,
        )
        raise self.error

    def _needs_price(self, model: str, priced: bool) -> None:
        if self.budget.cost is not None and not priced:
            raise SetupError(
                f"Budget(cost=) needs a model with a known price, and {model} has none. "
                "Use Budget(requests=) or Budget(tokens=)."
            )
