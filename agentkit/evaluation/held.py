"""What an agent holds. It shows two mistakes in a test that no run would show.

A `not_called` may name a tool that nobody has, and a check may read an object that no tool uses.
Either would pass for ever.
"""

import gc
from types import FunctionType, MethodType, ModuleType
from typing import Any

from agentkit.evaluation.observed import RUNS
from agentkit.result import Result
from agentkit.runnable import Runnable
from agentkit.tools import Tool

MAX_OBJECTS = 50_000
NOT_SEARCHED = ("agentkit.models", "agentkit.tracing", "pydantic", "asyncio", "logging")


def held_by(agent: Runnable) -> list[Any]:
    """The objects that an agent refers to, nearest first: by its fields, closures and globals."""
    found: list[Any] = [agent]
    seen = {id(agent)}
    for value in found:
        inside: list[Any] = []
        if isinstance(value, FunctionType):
            inside = [value.__closure__, value.__defaults__, value.__kwdefaults__]
            if _is_users(value):
                inside += map(value.__globals__.get, value.__code__.co_names)
        elif not str(type(value).__module__).startswith(NOT_SEARCHED):
            inside = gc.get_referents(value)
        for each in inside if len(found) < MAX_OBJECTS else ():
            if id(each) not in seen and not issubclass(type(each), type | ModuleType | str | int):
                seen.add(id(each))
                found.append(each)
    return found


def names_in(agent: Runnable, result: Result | None) -> set[str]:
    """The names of a team's tools and agents, with those that `prepare` made for this run."""
    spans = list(result.trace.walk()) if result else []
    offered = {tool.name for span in spans if span.request for tool in span.request.tools}
    held = {each.name for each in held_by(agent) if issubclass(type(each), Runnable | Tool)}
    return held | offered | {span.agent for span in spans if span.kind in RUNS}


def ignores(agent: Runnable, context: Any, *, is_new: bool) -> bool:
    """Whether the agent's tools work on another object than this context.

    `is_new` says that the context was made after the agent, so only a `RunContext` can lead to it.
    """
    held, kind = held_by(agent), type(context)
    others = [each for each in held if type(each) is kind and kind.__module__ != "builtins"]
    others = [each for each in others if each is not context]
    owners = {id(each.__self__) for each in held if type(each) is MethodType}
    if any(id(each) in owners for each in others):
        return True
    functions = [each for each in held if type(each) is FunctionType and _is_users(each)]
    may_use = any(each is context for each in held) or any(
        "context" in each.__code__.co_names or "RunContext" in str(each.__annotations__)
        for each in functions
    )
    return not may_use and len(held) < MAX_OBJECTS and (is_new or bool(others))


def _is_users(function: FunctionType) -> bool:
    module = str(function.__globals__.get("__name__"))
    return not module.startswith("agentkit.") or module.startswith("agentkit.scenarios")
