"""How a model should generate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from agentkit.errors import SetupError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A model's settings. If the model is known to reject one, it is left out of the request.

    The trace notes each setting that was left out.
    """

    temperature: float | None = None
    """A higher value gives more varied replies. Most reasoning models do not accept it."""
    max_tokens: int | None = None
    """The most tokens that one reply may have, reasoning included."""
    effort: str | None = None
    """How hard a reasoning model thinks, such as "low", "medium" or "high"."""
    timeout: float = 600
    """How many seconds to wait for data. A model may send nothing for minutes while it reasons."""
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """More fields for the body of the provider's request."""

    def __post_init__(self) -> None:
        for name in ("max_tokens", "timeout"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | float) and value > 0):
                raise SetupError(f"Settings({name}={value!r}) must be a number above zero.")
