"""The chat: controller.py holds the conversation, and assets/chat.js draws it.

notebook.py joins the two in a notebook, and docs/chat.md shows how to in a web page.
terminal.py is the chat for a terminal.
"""

from importlib.resources import files


def asset(name: str) -> str:
    """The text of a script or a style sheet of the front end, such as "chat.js" or "chat.css"."""
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")
