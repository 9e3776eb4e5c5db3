"""What a tool can know that the model cannot: who is asking, and the session's state."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import UnionType
from typing import TYPE_CHECKING, Any, Union, cast, get_args, get_origin

from typing_extensions import TypeVar

from agentkit.attachments import Attachment
from agentkit.conversion.callables import Context
from agentkit.errors import SetupError
from agentkit.run.scope import Scope

if TYPE_CHECKING:
    from agentkit.sessions.state_editor import StateEditor

T = TypeVar("T", default=Any, covariant=True)
R = TypeVar("R")


@dataclass(repr=False, eq=False)
class RunContext(Context[T]):
    """Give a tool a parameter of this type. The model neither sees it nor can set it."""

    _scope: Scope
    _expected: Any = Any

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        """The pictures and files that came with this run's task."""
        return self._scope.attachments

    @property
    def context(self) -> T:
        """The object that was passed as `context=`. It is never sent to a model or stored."""
        value = self._scope.context
        if not _fits(value, self._expected):
            wanted = getattr(self._expected, "__name__", str(self._expected))
            got = "none" if value is None else f"a {type(value).__name__}"
            stale = " from before the class was defined again" if got == f"a {wanted}" else ""
            raise SetupError(
                f"{self._scope.span.name} reads ctx.context, but the run was given {got}{stale}. "
                f"Pass context={'...' if self._expected is Any else f'{wanted}(...)'} to run()."
            )
        return cast(T, value)

    @property
    def state(self) -> Any:
        """The session's state, for reading. To change it, use `edit`."""
        return self._editor().state.value

    def edit(self) -> AbstractContextManager[Any]:
        """Change the state safely: `with ctx.edit() as state: state.visits += 1`.

        Only one tool at a time can be inside such a block, so keep it short, and do not `await` in
        it. The change is stored when the block ends. If the block raises, the change is undone.
        """
        return self._editor().edit()

    def update(self, change: Callable[[Any], R]) -> R:
        """Call `change(state)` inside an `edit` block, and return what it returns."""
        with self.edit() as state:
            returned = change(state)
            if inspect.iscoroutine(returned):
                returned.close()
                raise SetupError("ctx.update takes a plain function. Await first, then update.")
            return returned

    def _expecting(self, expected: Any) -> RunContext[Any]:
        return RunContext(self._scope, expected)

    def _editor(self) -> StateEditor:
        if self._scope.state is None:
            raise SetupError(
                f"{self._scope.span.name} uses the session's state, but the run has no session. "
                "Pass session=Session(state=...) to run()."
            )
        return self._scope.state


def _fits(value: Any, expected: Any) -> bool:
    if get_origin(expected) in (Union, UnionType):
        return any(_fits(value, option) for option in get_args(expected))
    try:
        return isinstance(value, get_origin(expected) or expected)
    except TypeError:  # Any, a Protocol or a TypedDict, which Python cannot check.
        return value is not None
