"""The practice model: not an LLM. It chooses by meaning and answers by quoting."""

from agentkit.system.origin import needs_extra

with needs_extra("practice"):
    from agentkit.models.practice.model import PracticeModel

__all__ = ["PracticeModel"]
