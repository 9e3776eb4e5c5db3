"""The pieces of the chat widget as HTML, in the look of the other views."""

from collections.abc import Callable
from typing import Any

from agentkit.result import Pending, Result
from agentkit.views import words
from agentkit.views.page import render
from agentkit.views.run import result_html
from agentkit.widgets.chat_turn import ChatTurn


def head(active: str, *, busy: bool, waiting: bool) -> str:
    """The active agent, and what is going on."""
    return _piece("head", active=active, busy=busy, pending=waiting)


def practice_notice(*, folded: bool) -> str:
    """What the practice model can and cannot do, and how to get a real LLM."""
    return _piece("practice", folded=folded)


def turn(turn: ChatTurn, markdown: Callable[[str], str], *, busy: bool) -> str:
    """Bubbles and markers."""
    return _piece("turn", turn=turn, busy=busy, markdown=markdown) if turn.lines or busy else ""


def state(value: Any) -> str:
    """The session's state, or nothing if it has none."""
    plain = words.plain(value)
    return _piece("state", state=plain) if plain else ""


def approval(call: Pending) -> str:
    """A waiting call. Nothing of it is left out: a person is about to decide on it."""
    return _piece("approval", call=call)


def run(result: Result) -> str:
    """A turn's run view, folded under its usage and cost."""
    models = words.models(result.trace.find("model"))
    summary = _piece("bill", usage=result.usage, models=models, paused=bool(result.pending))
    return f"<details><summary>{summary}</summary>{result_html(result)}</details>"


def _piece(part: str, **values: Any) -> str:
    return render("chat", ["session"], part=part, **values)
