"""A small package for multi-agent systems, written to be read. Start with loop.py."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agentkit.agent import Agent
from agentkit.budget import Budget
from agentkit.context import RunContext
from agentkit.errors import AgentKitError, LimitExceeded, ModelError, SessionBusy, SetupError
from agentkit.events import Event
from agentkit.messages import Message, ToolCall
from agentkit.models.choose import get_model, use_model
from agentkit.models.protocol import Model, Reply, Request, ToolSchema
from agentkit.pattern import Pattern
from agentkit.registry import Registry
from agentkit.result import Part, Pending, Result
from agentkit.session import Session
from agentkit.settings import Settings
from agentkit.sqlite import SQLiteStore
from agentkit.store import Store
from agentkit.threads import together
from agentkit.tools import tool
from agentkit.usage import Usage

if TYPE_CHECKING:
    from agentkit.evaluate import evaluate_routing
    from agentkit.models.anthropic import AnthropicModel
    from agentkit.models.openai import OpenAIModel
    from agentkit.models.prices import estimate_cost
    from agentkit.models.recorded import RecordedModel
    from agentkit.models.scripted import ScriptedModel
    from agentkit.patterns import Debate, Graph, Map, Parallel, Pipeline, Swarm
    from agentkit.views.chat import Chat

_ON_FIRST_USE = {
    "AnthropicModel": "models.anthropic",
    "Chat": "views.chat",
    "OpenAIModel": "models.openai",
    "RecordedModel": "models.recorded",
    "ScriptedModel": "models.scripted",
    "estimate_cost": "models.prices",
    "evaluate_routing": "evaluate",
    **dict.fromkeys(["Debate", "Graph", "Map", "Parallel", "Pipeline", "Swarm"], "patterns"),
}

__all__ = [
    "Agent",
    "AgentKitError",
    "AnthropicModel",
    "Budget",
    "Chat",
    "Debate",
    "Event",
    "Graph",
    "LimitExceeded",
    "Map",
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
    "Store",
    "Swarm",
    "ToolCall",
    "ToolSchema",
    "Usage",
    "estimate_cost",
    "evaluate_routing",
    "get_model",
    "together",
    "tool",
    "use_model",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'agentkit' has no attribute {name!r}")
    return getattr(import_module(f"agentkit.{_ON_FIRST_USE[name]}"), name)


def __dir__() -> list[str]:
    return __all__
