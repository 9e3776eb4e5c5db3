"""Tools: a function for us, and a name, a description and a schema for the model."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, overload

from pydantic import AfterValidator

from agentkit import threads
from agentkit.context import RunContext
from agentkit.errors import SetupError
from agentkit.models.protocol import ToolSchema
from agentkit.schema import Parameters, legal_name

if TYPE_CHECKING:
    from agentkit.runnable import Runnable

R = TypeVar("R")
Gate = bool | Callable[[dict[str, Any]], bool]


@dataclass(frozen=True)
class Tool:
    """What the loop works with, whether it was made from a function, an agent or a server."""

    schema: ToolSchema
    invoke: Callable[[dict[str, Any], RunContext[Any]], Awaitable[Any]]
    needs_approval: Gate = False
    timeout: float | None = None
    parse: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Checks the model's arguments and converts them for `invoke`."""
    specialist: Runnable | None = None
    """The agent or pattern behind this tool, if it is one."""
    ends_run: bool = False

    @property
    def name(self) -> str:
        return self.schema.name

    def __repr__(self) -> str:
        return f"<tool {self.name}>"


class ToolFunction(Generic[R]):
    """What `@tool` returns: the function, still callable, with its `.schema`."""

    def __init__(self, function: Callable[..., R], **options: Any) -> None:
        if not callable(function):
            raise SetupError(
                f"A tool is a function, an agent or a pattern, not a {type(function).__name__}. "
                'Pass a function without calling it; to rename one, write @tool(name="...").'
            )
        functools.update_wrapper(self, function, updated=())
        self._function = function
        # A gate must survive being wrapped again, say by functools.partial.
        inner = next((each for each in _layers(function) if isinstance(each, ToolFunction)), None)
        given = {name: value for name, value in options.items() if value is not None}
        self._options: dict[str, Any] = (inner._options if inner else {}) | given

    def __call__(self, *args: Any, **kwargs: Any) -> R:
        return self._function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> ToolFunction[R]:
        """As a method, bind to the instance, so that `self` is not among the parameters."""
        if instance is None or not inspect.isfunction(self._function):
            return self
        return ToolFunction(self._function.__get__(instance, owner), **self._options)

    def __repr__(self) -> str:
        return repr(self._tool)

    @property
    def name(self) -> str:
        return self._tool.name

    @property
    def schema(self) -> ToolSchema:
        """All that a model learns about this tool."""
        return self._tool.schema

    @functools.cached_property
    def _tool(self) -> Tool:
        layers = list(_layers(self._function))
        source, options = layers[-1], dict(self._options)
        name = legal_name(
            options.pop("name", "") or getattr(source, "__name__", type(source).__name__)
        )
        partials = [each for each in layers if isinstance(each, functools.partial)]
        bound = {key for each in partials for key in each.keywords}
        parameters = Parameters(self._function, source, bound, f"The tool {name}")

        async def invoke(arguments: dict[str, Any], ctx: RunContext[Any]) -> Any:
            values = dict(arguments)
            for key, expected in parameters.contexts.items():
                values[key] = RunContext(ctx._scope, expected)
            positional = [values.pop(key) for key in parameters.positional]
            return await threads.call(self._function, *positional, **values)

        schema = ToolSchema(
            name, options.pop("description", parameters.description), parameters.schema
        )
        return Tool(schema, invoke, parse=parameters.parse, **options)


@overload
def tool(
    function: Callable[..., R],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: Gate | None = None,
    timeout: float | None = None,
    ends_run: bool | None = None,
) -> ToolFunction[R]: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: Gate | None = None,
    timeout: float | None = None,
    ends_run: bool | None = None,
) -> Callable[[Callable[..., R]], ToolFunction[R]]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: Gate | None = None,
    timeout: float | None = None,
    ends_run: bool | None = None,
) -> Any:
    """Make a function a tool. The model reads its name, its docstring and its annotations.

    Args:
        name: In place of the function's name.
        description: In place of the docstring.
        needs_approval: `True`, or a function from the dict of arguments to `True` or `False`.
        timeout: Seconds after which the model is told that the call did not finish.
        ends_run: If a call succeeds, its result is the agent's answer, with no further request.
    """
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise SetupError(f"timeout={timeout!r} must be a number of seconds above zero.")
    decorate = functools.partial(
        ToolFunction,
        name=name,
        description=description,
        needs_approval=needs_approval,
        timeout=timeout,
        ends_run=ends_run,
    )
    return decorate if function is None else decorate(function)


def to_tool(entry: Any) -> Tool:
    """The tool for anything that `tools=` takes."""
    if isinstance(entry, Tool):
        return entry
    if isinstance(entry, ToolFunction):
        return entry._tool
    if hasattr(entry, "as_tool"):
        return to_tool(entry.as_tool())
    return ToolFunction(entry)._tool


def specialist_tool(specialist: Runnable, name: str, description: str) -> Tool:
    """A tool that gives one task to an agent or a pattern, and returns only its answer."""
    return Tool(
        ToolSchema(legal_name(name), description, _one_task.schema.parameters),
        invoke=lambda arguments, _: specialist.run_async(arguments["task"]),
        parse=_one_task._tool.parse,
        specialist=specialist,
    )


def _layers(function: Any) -> Iterator[Any]:
    """A callable, then whatever it wraps, down to the function that was written."""
    while function is not None:
        yield function
        is_partial = isinstance(function, functools.partial)
        function = function.func if is_partial else getattr(function, "__wrapped__", None)


def _not_blank(task: str) -> str:
    if not task.strip():
        raise ValueError("say what is to be done")
    return task


@tool
def _one_task(task: Annotated[str, AfterValidator(_not_blank)]) -> None:
    """The parameters of every specialist.

    Args:
        task: The whole request, with every detail needed. The specialist sees nothing else.
    """
