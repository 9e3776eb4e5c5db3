"""How runs, teams and conversations look. These read traces, and nothing reads them."""

from agentkit.views.timeline import critical_path

__all__ = ["critical_path"]
