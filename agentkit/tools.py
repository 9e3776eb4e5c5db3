"""Tools. To us a tool is a function. To a model it is a name, a description and a JSON Schema."""

from __future__ import annotations

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypedDict, TypeVar, Unpack, overload

from pydantic import AfterValidator

from agentkit.conversion.callables import becomes_a_method, check_callable, unwrap
from agentkit.conversion.schema import legal_name
from agentkit.errors import SetupError
from agentkit.models.protocol import ToolSchema
from agentkit.result import Result
from agentkit.run.context import RunContext
from agentkit.safeguards.approval import ApprovalRule, refuse_direct_call

if TYPE_CHECKING:
    from agentkit.runnable import Runnable

R = TypeVar("R")


@dataclass(frozen=True)
class Tool:
    """What the loop works with. It may have been made from a function, an agent or a server."""

    schema: ToolSchema
    """All that the model learns about the tool."""
    invoke: Callable[[dict[str, Any], RunContext[Any]], Awaitable[Any]]
    """Does the work, given the arguments."""
    needs_approval: ApprovalRule = False
    timeout: float | None = None
    parse: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Checks the model's arguments, and converts them for `invoke`."""
    specialist: Runnable | None = None
    """The agent or pattern that `invoke` runs, if that is all it does. Such a tool can pause."""
    ends_run: bool = False
    gives_output: bool = True
    """With `ends_run`: whether the result must fit `output_type`. A swarm's note need not."""
    given_name: str = ""
    """The name before it was made legal. It tells "账单" from "技术", which both become "__"."""

    @property
    def name(self) -> str:
        return self.schema.name

    def __repr__(self) -> str:
        return f"<tool {self.name}>"


def to_tool(entry: Any) -> Tool:
    """Make a `Tool` of anything that `tools=` takes."""
    if isinstance(entry, Tool):
        return entry
    if hasattr(type(entry) if callable(entry) else entry, "as_tool"):  # An instance, not a class.
        return to_tool(entry.as_tool())
    return ToolFunction(entry).as_tool()


def specialist_tool(specialist: Runnable, name: str, description: str) -> Tool:
    """Make a tool that delegates: it gives one task to an agent, and returns only the answer."""

    async def delegate(arguments: dict[str, Any], ctx: RunContext[Any]) -> Result:
        # No session is passed, so the specialist starts with an empty history and sees only the
        # task. A function of your own that calls `specialist.run(...)` takes this same path.
        return await specialist.run_async(arguments["task"])

    task = _one_task.as_tool()
    schema = ToolSchema(legal_name(name), description, task.schema.parameters)
    return Tool(schema, delegate, parse=task.parse, specialist=specialist, given_name=name)


class ToolOptions(TypedDict, total=False):
    """The options of `tool`, for type checkers."""

    name: str | None
    description: str | None
    needs_approval: ApprovalRule | None
    timeout: float | None
    ends_run: bool | None
    specialist: Runnable | None


@overload
def tool(function: Callable[..., R], /, **options: Unpack[ToolOptions]) -> ToolFunction[R]: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., R]], ToolFunction[R]]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: ApprovalRule | None = None,
    timeout: float | None = None,
    ends_run: bool | None = None,
    specialist: Runnable | None = None,
) -> Any:
    """Make a function a tool. The model reads its name, its docstring and its annotations.

    Args:
        name: A name to use in place of the function's.
        description: A description to use in place of the docstring.
        needs_approval: `True` if a human must approve every call. To ask only sometimes, pass a
            plain or async function that gets the dict of arguments and returns `True` or `False`.
            It may also take a `RunContext`.
        timeout: The seconds after which the model is told that the call did not finish.
        ends_run: If `True`, a successful call's result is the answer, and the model is not asked
            again. It must not be blank, and like any result it is cut at 100,000 characters.
            Several results of one reply are joined. With `output_type`, only the first counts.
        specialist: The agent or pattern that the function runs, if that is all it does. Then that
            run can pause for approval, and the function is called again when it goes on.
    """
    if specialist is not None and not hasattr(specialist, "run_async"):
        raise SetupError("specialist= takes the agent or the pattern that the tool runs.")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise SetupError(f"timeout={timeout!r} must be a number of seconds above zero.")
    decorate = functools.partial(
        ToolFunction,
        name=name,
        description=description,
        needs_approval=needs_approval,
        timeout=timeout,
        ends_run=ends_run,
        specialist=specialist,
    )
    return decorate if function is None else decorate(function)


class ToolFunction(Generic[R]):
    """What `@tool` returns: the function, which you can still call, with a `.schema`."""

    def __init__(self, function: Callable[..., R], **options: Any) -> None:
        check_callable(function)
        functools.update_wrapper(self, function, updated=())
        self._function, self._source = function, list(unwrap(function))[-1]
        # A tool that is wrapped again, say by functools.partial, must still need its approval.
        inner = wrapped_tool(function)
        given = {name: value for name, value in options.items() if value is not None}
        self._options: dict[str, Any] = (inner._options if inner else {}) | given

    def as_tool(self) -> Tool:
        return self._tool

    @functools.cached_property
    def _tool(self) -> Tool:
        from agentkit.conversion.parameters import read_signature  # Loaded with the first tool.

        options = dict(self._options)
        signature = read_signature(self._function, options.pop("name", ""))
        description = options.pop("description", signature.description)
        schema = ToolSchema(legal_name(signature.name), description, signature.schema)

        async def invoke(arguments: dict[str, Any], ctx: RunContext[Any]) -> Any:
            # This tool's own rule has been applied, so the one that it wraps may be called.
            with ctx._scope.but(may_call=ctx._scope.may_call or self._source).entered():
                return await signature.invoke(arguments, ctx)

        does = invoke if wrapped_tool(self._function) else signature.invoke
        return Tool(schema, does, parse=signature.parse, given_name=signature.name, **options)

    @property
    def name(self) -> str:
        return self._tool.name

    @property
    def schema(self) -> ToolSchema:
        """All that a model learns about this tool."""
        return self._tool.schema

    def __call__(self, *args: Any, **kwargs: Any) -> R:
        if self._options.get("needs_approval"):
            refuse_direct_call(getattr(self, "__name__", "The tool"), self._source)
        return self._function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> ToolFunction[R]:
        """When it is a method, bind it to the instance, so that `self` is not a parameter."""
        if instance is None or not becomes_a_method(self._function):
            return self
        return ToolFunction(self._function.__get__(instance, owner), **self._options)

    def __repr__(self) -> str:
        return repr(self._tool)


def wrapped_tool(function: Any) -> ToolFunction[Any] | None:
    """The `@tool` that this function is, or that it wraps."""
    return next((each for each in unwrap(function) if isinstance(each, ToolFunction)), None)


def _not_blank(task: str) -> str:
    if not task.strip():
        raise ValueError("say what is to be done")
    return task


@tool
def _one_task(task: Annotated[str, AfterValidator(_not_blank)]) -> None:
    """Every specialist has this function's parameters.

    Args:
        task: The whole request, with every detail needed. The specialist sees nothing else.
    """
