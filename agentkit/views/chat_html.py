"""The pieces of the chat widget as HTML, in the look of the other views."""

from importlib.resources import files
from typing import Any

from agentkit.result import Pending, Result
from agentkit.views import words
from agentkit.views.chat_turn import Turn
from agentkit.views.page import render
from agentkit.views.run import result_html


def style() -> str:
    """The layout of the widgets around the pieces."""
    return f"<style>{(files(__package__) / 'templates' / 'chat.css').read_text('utf-8')}</style>"


def head(active: str, *, busy: bool, waiting: bool) -> str:
    """Who is on the line, and what is going on."""
    return _piece("head", active=active, busy=busy, pending=waiting)


def turn(turn: Turn, *, busy: bool) -> str:
    """Bubbles and markers."""
    return _piece("turn", turn=turn, busy=busy) if turn.lines or busy else ""


def state(value: Any) -> str:
    """The session's state, or nothing if it has none."""
    plain = words.plain(value)
    return _piece("state", state=plain) if plain else ""


def approval(call: Pending) -> str:
    """A waiting call. Nothing of it is left out: a person is about to vouch for it."""
    return _piece("approval", call=call)


def run(result: Result) -> str:
    """A turn's run view, folded under its bill."""
    models = words.models(span.name for span in result.trace.find("model"))
    summary = _piece("bill", usage=result.usage, models=models)
    return f"<details><summary>{summary}</summary>{result_html(result)}</details>"


def _piece(part: str, **values: Any) -> str:
    return render("chat", ["session"], part=part, **values)
