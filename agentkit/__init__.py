"""A small package for multi-agent systems, written to be read.

An agent is a model with instructions and tools. There are three ways to involve another agent:

- Delegation: it is a tool, called a specialist. It gets one task and reports back.
- A handoff: it takes over the conversation, and becomes the active agent.
- A pattern: your own code, and not a model, decides who works when.

A tool can also need approval, and then the run pauses until a human decides.

The files at the top hold the idea. Read them in this order: messages.py, agent.py, tools.py,
runnable.py, loop.py, team.py, calls.py, result.py. The folders hold what those files call.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentkit.agent import Agent
from agentkit.attachments import Attachment
from agentkit.errors import (
    AgentKitError,
    GuardrailTripped,
    LimitExceeded,
    ModelError,
    SessionBusy,
    SetupError,
)
from agentkit.messages import Message, ToolCall
from agentkit.models.choose import get_model, use_model
from agentkit.models.protocol import Model, Reply, Request, ToolSchema
from agentkit.models.settings import Settings
from agentkit.models.usage import Usage
from agentkit.result import Part, Pending, Result
from agentkit.run.budget import Budget
from agentkit.run.context import RunContext
from agentkit.run.events import Event
from agentkit.sessions.decisions import Approve, Deny
from agentkit.system.threads import together
from agentkit.tools import Tool, tool
from agentkit.tracing.span import Span

if TYPE_CHECKING:
    from agentkit.evaluation.cases import Case
    from agentkit.evaluation.routing import evaluate_routing
    from agentkit.evaluation.runner import evaluate_agent
    from agentkit.models.anthropic import AnthropicModel
    from agentkit.models.fallback import FallbackModel
    from agentkit.models.openai import OpenAIModel
    from agentkit.models.prices import estimate_cost
    from agentkit.models.recorded import RecordedModel
    from agentkit.models.scripted import ScriptedModel
    from agentkit.patterns import Debate, Graph, Map, Parallel, Pipeline, Swarm
    from agentkit.patterns.base import Member, Pattern
    from agentkit.patterns.edges import Edge
    from agentkit.registry import Registry
    from agentkit.sessions.session import Session
    from agentkit.sessions.sqlite import SQLiteStore
    from agentkit.sessions.store import Store
    from agentkit.widgets.chat import Chat
    from agentkit.widgets.terminal import run_in_terminal

# These are imported when they are first used, so that `import agentkit` stays quick.
_ON_FIRST_USE = {
    "evaluation.cases": ["Case"],
    "evaluation.routing": ["evaluate_routing"],
    "evaluation.runner": ["evaluate_agent"],
    "models.anthropic": ["AnthropicModel"],
    "models.fallback": ["FallbackModel"],
    "models.openai": ["OpenAIModel"],
    "models.prices": ["estimate_cost"],
    "models.recorded": ["RecordedModel"],
    "models.scripted": ["ScriptedModel"],
    "patterns": ["Debate", "Graph", "Map", "Parallel", "Pipeline", "Swarm"],
    "patterns.base": ["Member", "Pattern"],
    "patterns.edges": ["Edge"],
    "registry": ["Registry"],
    "sessions.session": ["Session"],
    "sessions.sqlite": ["SQLiteStore"],
    "sessions.store": ["Store"],
    "widgets.chat": ["Chat"],
    "widgets.terminal": ["run_in_terminal"],
}

__all__ = [
    "Agent",
    "AgentKitError",
    "AnthropicModel",
    "Approve",
    "Attachment",
    "Budget",
    "Case",
    "Chat",
    "Debate",
    "Deny",
    "Edge",
    "Event",
    "FallbackModel",
    "Graph",
    "GuardrailTripped",
    "LimitExceeded",
    "Map",
    "Member",
    "Message",
    "Model",
    "ModelError",
    "OpenAIModel",
    "Parallel",
    "Part",
    "Pattern",
    "Pending",
    "Pipeline",
    "RecordedModel",
    "Registry",
    "Reply",
    "Request",
    "Result",
    "RunContext",
    "SQLiteStore",
    "ScriptedModel",
    "Session",
    "SessionBusy",
    "Settings",
    "SetupError",
    "Span",
    "Store",
    "Swarm",
    "Tool",
    "ToolCall",
    "ToolSchema",
    "Usage",
    "estimate_cost",
    "evaluate_agent",
    "evaluate_routing",
    "get_model",
    "run_in_terminal",
    "together",
    "tool",
    "use_model",
]


def __getattr__(name: str) -> Any:
    for module, names in _ON_FIRST_USE.items():
        if name in names:
            return getattr(import_module(f"agentkit.{module}"), name)
    raise AttributeError(f"module 'agentkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
