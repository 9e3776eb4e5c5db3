"""What a run used: requests, tokens and dollars."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from agentkit.system.display import HasView


@dataclass(frozen=True)
class Usage(HasView):
    """The usage and cost of one request, one agent or a whole run."""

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
    cached_tokens: int = 0
    """The part of `input_tokens` that was read from a provider's cache, at a lower price."""

    @property
    def tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens


def total(usages: Sequence[Usage]) -> Usage:
    """Add up several usages."""
    costs = [usage.cost for usage in usages if usage.cost is not None]
    return Usage(
        requests=sum(usage.requests for usage in usages),
        input_tokens=sum(usage.input_tokens for usage in usages),
        output_tokens=sum(usage.output_tokens for usage in usages),
        cost=sum(costs) if costs and len(costs) == len(usages) else None,
        estimated=any(usage.estimated for usage in usages),
        cached_tokens=sum(usage.cached_tokens for usage in usages),
    )
