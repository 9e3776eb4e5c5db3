"""What a run used: requests, tokens and dollars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Usage:
    """The bill for one request, one agent or a whole run."""

    requests: int = 0
    input_tokens: int = 0
    """Everything the model read, cached or not."""
    output_tokens: int = 0
    """Everything the model wrote, reasoning included."""
    cost: float | None = None
    """Dollars. `None` if any part has no known price: unknown is not the same as free."""
    estimated: bool = False
    """Whether some tokens were estimated, not counted by a provider."""
    by_agent: dict[str, Usage] = field(default_factory=dict, repr=False)
    """The same figures for each agent, by name."""

    @property
    def tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens

    def _repr_html_(self) -> str:
        from agentkit.views.run import usage_html

        return usage_html(self)


def total(bills: Sequence[Usage]) -> Usage:
    """Add up several bills."""
    costs = [bill.cost for bill in bills if bill.cost is not None]
    return Usage(
        requests=sum(bill.requests for bill in bills),
        input_tokens=sum(bill.input_tokens for bill in bills),
        output_tokens=sum(bill.output_tokens for bill in bills),
        cost=sum(costs) if costs and len(costs) == len(bills) else None,
        estimated=any(bill.estimated for bill in bills),
    )
