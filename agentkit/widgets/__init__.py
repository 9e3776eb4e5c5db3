"""The chat: controller.py holds the conversation, and assets/chat.js draws it.

notebook.py joins the two in a notebook, and docs/chat.md shows how to in a web page.
terminal.py is the chat for a terminal.
"""

from collections.abc import Callable
from importlib.resources import files

choosers: list[Callable[[Callable[[], object]], object]] = []
"""A lesson adds its form for choosing an LLM here. It is given what to call after a choice."""


def asset(name: str) -> str:
    """The text of a script or a style sheet of the front end, such as "chat.js" or "chat.css"."""
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
