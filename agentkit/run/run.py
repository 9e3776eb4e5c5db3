"""One run of an agent or a pattern, as the loop sees it."""

from dataclasses import dataclass, field
from typing import Any

from agentkit.run.scope import Loan, Scope
from agentkit.sessions.conversation import Conversation


@dataclass
class Run:
    """What one run works with."""

    task: Any
    """The user's message, or `None` if the run continues from where the conversation stopped."""
    conversation: Conversation
    scope: Scope
    loan: Loan | None = None
    """Set if the conversation is kept by the tool call or the pattern that started this run."""
    passed: dict[tuple[str, str], bool] = field(default_factory=dict)
    """For an agent's name and an earlier text: whether its guardrails let it read that."""


class Paused(BaseException):
    """A run inside this one waits for a human, so its caller must wait too.

    Like a cancellation it is no `Exception`, so that no tool or hook takes it for a failure.
    """
