"""An edge: the way from one member of a pattern to another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agentkit.result import Result


@dataclass(frozen=True, eq=False)
class Edge:
    """It joins two members by name."""

    source: str
    target: str
    when: Callable[[Result], Any] | None = None
    """Gets the source's result, and says whether to take this edge. `None` means always."""

    @property
    def label(self) -> str:
        """The name of the condition, in words."""
        name = getattr(self.when, "__name__", "<lambda>") if self.when else ""
        return "if" if name == "<lambda>" else name.replace("_", " ")

    def record(self, status: str) -> dict[str, str]:
        """The edge as a trace keeps it, with a status of "taken", "skipped" or "failed"."""
        return {"source": self.source, "target": self.target, "label": self.label, "status": status}
