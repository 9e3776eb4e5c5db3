"""Joins the chat's controller to its front end, through a notebook's kernel.

No cell ever waits for a chat. A click only posts a job to the background loop that `run()` also
uses, so the kernel stays free. No turn is left running out of reach: a new chat on its session
takes it over, and an interrupt stops it.
"""

import contextvars
import json
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import ipywidgets
import traitlets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython

from agentkit.runnable import Runnable
from agentkit.sessions.session import Session
from agentkit.system import progress, threads
from agentkit.widgets import asset, choosers
from agentkit.widgets.controller import Controller
from agentkit.widgets.kernel_notice import KernelNotice

_chats: WeakSet["ChatBox"] = WeakSet()


class FrontEnd(AnyWidget):
    """`value` is the view for a page that has just loaded. Changes to it travel as messages."""

    _esm = asset("chat.js") + asset("notebook.js")
    _css = asset("chat.css")
    value = traitlets.Any().tag(sync=True)


class ChatBox(ipywidgets.VBox):  # type: ignore[misc]
    """The chat as an ipywidgets box."""

    def __init__(self, agent: Runnable, session: Session, **options: Any) -> None:
        front = FrontEnd()
        options["has_chooser"] = bool(choosers)
        self.controller = Controller(agent, session, front.send, **options)
        front.value = self.controller.view
        front.on_msg(self._receive)
        super().__init__([front, KernelNotice()], layout={"width": "100%"})
        with progress.own_progress():
            self._variables = contextvars.copy_context()  # So that `use_model` outlasts its block.
        for other in _chats:
            if other.controller.turn.task and _is_running_on(other.controller, session):
                self.post(self.controller.refresh, other.controller.turn)
                break
        _chats.add(self)
        self._shell: Any = get_ipython()
        if self._shell and hasattr(self._shell, "kernel"):
            self._made_by = self._execution()
            self._shell.events.register("post_run_cell", self._after_cell)
            # The kernel puts this handler in place between cells, where it would ignore Interrupt.
            self._shell.kernel.saved_sigint_handler = _stop_all

    def post(self, job: Callable[..., None], *arguments: Any) -> None:
        """Do a job on the controller's loop."""
        loop = threads.background_loop()
        loop.call_soon_threadsafe(job, *arguments, context=self._variables.copy())

    def _receive(self, widget: object, message: dict[str, Any], buffers: object) -> None:
        """An action comes in pieces, because Jupyter drops the connection at a message of 10 MB."""
        self._pieces: list[str] = [*(self._pieces if message["start"] else ()), message["piece"]]
        if not message["is_last"]:
            return
        if (action := json.loads("".join(self._pieces))) != {"kind": "choose"}:
            self.post(self.controller.handle, action)
        elif len(self.children) == 2:  # Otherwise the form is open already.
            self.children += (choosers[-1](lambda: self.post(self.controller.refresh)),)

    def _execution(self) -> tuple[str | None, str]:
        """Which cell is running, and which run of it this is."""
        request = progress.kernel_request(self._shell)
        return request["metadata"].get("cellId"), request["header"]["msg_id"]

    def _after_cell(self, _: object) -> None:
        """Running this chat's cell again has taken it off the page."""
        cell, run = self._execution()
        if cell and cell == self._made_by[0] and run != self._made_by[1]:
            self._shell.events.unregister("post_run_cell", self._after_cell)
            self.post(self.controller.stop)


def _is_running_on(other: Controller, session: Session) -> bool:
    """An id alone does not tell, because two stores may each have a session with that id."""
    if other.session.id != session.id or other.turn.unsent:
        return other.session is session
    return other.session.recent_history(1) == session.recent_history(1)


def _stop_all(*_: object) -> None:
    for chat in list(_chats):
        chat.post(chat.controller.stop)
