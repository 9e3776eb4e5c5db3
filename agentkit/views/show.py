"""Which view shows which object. A view is imported only when something needs it."""

import sys
from importlib import import_module

from agentkit.views import words
from agentkit.views.page import Page

_MODULES = {"Result": "run", "Span": "run", "Runnable": "team", "Registry": "team"}
_MODULES |= dict.fromkeys(["EvaluationReport", "RoutingReport", "Comparison"], "reports")
"""Each has a function `html`, and perhaps `text`. Any other class has a template of its name."""
_STYLES = {"Usage": "bill", "Request": "seen", "Session": "session"}
_LOOK_ALIKES = {"│": "|", "├": "|", "└": "`", "─": "-", "→": "->", "←": "<-", "↓": "v"}
_LOOK_ALIKES |= {"·": ".", "…": "...", "×": "x"}


def to_html(value: object) -> str:
    """The object as a notebook shows it."""
    if (name := _class_of(value)) in _STYLES:
        return Page().render(name.lower(), [_STYLES[name]], **{name.lower(): value})
    return str(import_module(f"agentkit.views.{_MODULES[name]}").html(value))


def to_text(value: object) -> str:
    """The object as text that `print` can write, even where stdout is in a Windows code page."""
    text = import_module(f"agentkit.views.{_MODULES[_class_of(value)]}").text(value)
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {ord(a): b for a, b in _LOOK_ALIKES.items() if not a.encode(encoding, "ignore")}
    written = words.harmless(text).translate(lacking).encode(encoding, "backslashreplace")
    return written.decode(encoding)


def _class_of(value: object) -> str:
    """Base classes come first, because a user's pattern may be called Comparison too."""
    return next(c.__name__ for c in type(value).__mro__[::-1] if c.__name__ in _MODULES | _STYLES)
