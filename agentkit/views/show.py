"""Which view shows which object. A view is imported only when something needs it."""

import sys
from importlib import import_module

from agentkit.views import words

_HTML = {
    "Result": "run.result_html",
    "Span": "run.span_html",
    "Usage": "run.usage_html",
    "Request": "seen.request_html",
    "Session": "seen.session_html",
    "Runnable": "team.team_html",
    "Registry": "team.team_html",
    "RoutingReport": "routing.routing_html",
    "EvaluationReport": "evaluation.report_html",
    "Comparison": "evaluation.comparison_html",
}
_TEXT = {
    "Result": "text.result_text",
    "Span": "text.trace_text",
    "RoutingReport": "routing.routing_text",
    "EvaluationReport": "evaluation.report_text",
    "Comparison": "evaluation.comparison_text",
}
_LOOK_ALIKES = {"│": "|", "├": "|", "└": "`", "─": "-", "→": "->", "←": "<-", "↓": "v"}
_LOOK_ALIKES |= {"·": ".", "…": "...", "×": "x"}


def to_html(value: object) -> str:
    """The object as a notebook shows it."""
    return _show(value, _HTML)


def to_text(value: object) -> str:
    """The object as text that `print` can write, even where stdout is in a Windows code page."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {ord(a): b for a, b in _LOOK_ALIKES.items() if not a.encode(encoding, "ignore")}
    text = words.harmless(_show(value, _TEXT)).translate(lacking)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _show(value: object, views: dict[str, str]) -> str:
    # Base classes first, because a user's pattern may be called Comparison too.
    view = next(views[cls.__name__] for cls in type(value).__mro__[::-1] if cls.__name__ in views)
    module, function = view.split(".")
    return str(getattr(import_module(f"agentkit.views.{module}"), function)(value))
