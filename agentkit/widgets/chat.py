"""A chat with an agent, in a notebook."""

from collections.abc import Sequence
from typing import Any

from agentkit.errors import SetupError
from agentkit.run.budget import Budget
from agentkit.runnable import Runnable
from agentkit.sessions.session import Session
from agentkit.system.origin import needs_extra


class Chat:
    """End a cell with `Chat(agent)` to talk to it.

    `suggestions` are messages to click. The other arguments are those of `run`.
    """

    def __init__(
        self,
        agent: Runnable,
        *,
        suggestions: Sequence[str] = (),
        session: Session | None = None,
        context: Any = None,
        budget: Budget | None = None,
    ) -> None:
        if not isinstance(agent, Runnable) or not isinstance(session, Session | None):
            raise SetupError(
                "Chat takes an agent and, optionally, a Session: Chat(triage, session=Session())."
            )
        if isinstance(suggestions, str) or not all(isinstance(each, str) for each in suggestions):
            raise SetupError('suggestions= takes a list of messages, such as ["Hello"].')
        with needs_extra("lessons"):  # Not at the top: `from agentkit import *` must work without.
            from agentkit.widgets.notebook import ChatBox
        self.session = session or Session()
        """The conversation. It is an ordinary session, so cells can read it."""
        self.widget = ChatBox(
            agent, self.session, suggestions=suggestions, context=context, budget=budget
        )
        """The ipywidgets box, to place in a layout of your own."""
        self.results = self.widget.controller.results
        """The result of each run so far, with the partial ones of runs that failed."""
        self._name = agent.name

    def __repr__(self) -> str:
        return f"<Chat with {self._name}: run this cell in JupyterLab to talk>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle = self.widget._repr_mimebundle_(**options)
        return {**bundle, "text/plain": repr(self)}
