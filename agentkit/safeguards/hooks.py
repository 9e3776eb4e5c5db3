"""Hooks: your own code around each request to a model, and around each tool call.

A hook is any object with one or both of these methods:

    async def around_model(self, request, ctx, call_next) -> Reply
    async def around_tool(self, call, ctx, call_next) -> str

Guardrails check outside the hooks, and approval is checked inside them, so none gets round either.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any

from agentkit.errors import SetupError
from agentkit.messages import ToolCall
from agentkit.models.protocol import Reply, Request
from agentkit.run.context import RunContext
from agentkit.run.scope import Scope

Next = Callable[[Any], Awaitable[Any]]
METHODS = {"around_model": (Request, Reply), "around_tool": (ToolCall, str)}
"""What each method passes on to `call_next`, and what it returns."""


def check_hook(hook: object) -> None:
    """Refuse what would never be called."""
    if isinstance(hook, type) or not any(hasattr(hook, method) for method in METHODS):
        raise SetupError(
            f"hooks= takes objects that have an async around_model or around_tool method, not "
            f"{hook!r}. For a class, pass an instance."
        )


async def around_model(hooks: Iterable[Any], request: Request, scope: Scope, send: Next) -> Reply:
    """Send a request through the hooks. They get a copy, so none can change the history."""
    reply: Reply = await _chain(hooks, "around_model", scope, send)(deepcopy(request))
    return reply


async def around_tool(hooks: Iterable[Any], call: ToolCall, scope: Scope, invoke: Next) -> str:
    """Run a call through the hooks. They get a copy, so none can change the history."""
    copy = ToolCall(call.name, deepcopy(call.arguments), call.id)
    return str(await _chain(hooks, "around_tool", scope, invoke)(copy))


def _chain(hooks: Iterable[Any], method: str, scope: Scope, innermost: Next) -> Next:
    takes, gives = METHODS[method]

    async def through(hook: Any, inner: Next, value: Any) -> Any:
        owner = f"{type(hook).__name__}.{method}"

        async def call_next(passed: Any) -> Any:
            if not isinstance(passed, takes):
                raise SetupError(f"{owner} must pass a {takes.__name__} to call_next.")
            return await inner(passed)

        running = getattr(hook, method)(value, RunContext[Any](scope), call_next)
        if not (inspect.isawaitable(running) and isinstance(returned := await running, gives)):
            raise SetupError(
                f"{owner} must be async, and return a {gives.__name__}, as in: "
                "return await call_next(...)"
            )
        return returned

    for hook in reversed([each for each in hooks if hasattr(each, method)]):
        innermost = partial(through, hook, innermost)
    return innermost
