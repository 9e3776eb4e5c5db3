"""A line in the `agentkit` log as each span ends. It holds names and numbers, and no content."""

import logging
from collections.abc import Sequence

from agentkit.errors import ModelError
from agentkit.tracing.span import Span

log = logging.getLogger("agentkit")
log.addHandler(logging.NullHandler())  # Silent until the program sets up logging.

LEVELS = {"agent": logging.INFO, "pattern": logging.INFO, "handoff": logging.INFO}
UNKNOWN_TOOL = "(unknown)"


def log_span(spans: Sequence[Span]) -> None:
    """Log the last of these spans. The others are those above it."""
    span = spans[-1]
    level = logging.WARNING if span.status == "failed" else LEVELS.get(span.kind, logging.DEBUG)
    if not log.isEnabledFor(level):
        return
    outcome: str = span.status
    if span.error is not None:  # Never its message, which may quote a prompt or a result.
        outcome += f" with {type(span.error).__name__}"
    if isinstance(span.error, ModelError) and span.error.status:
        outcome += f" {span.error.status}"
    if span.reply:
        outcome += f", {span.reply.usage.tokens} tokens"
    where, name = one_line(" > ".join(span.path)), one_line(public_name(spans))
    log.log(level, "%s: %s %s %s (%.0f ms)", where, span.kind, name, outcome, span.seconds * 1000)


def public_name(spans: Sequence[Span]) -> str:
    """The name of the last span, unless a model made it up: then it could hold any text."""
    span = spans[-1]
    if span.kind == "tool" and len(spans) > 1:
        request = next((each.request for each in spans[-2].children[::-1] if each.request), None)
        if request and all(tool.name != span.name for tool in request.tools):
            return UNKNOWN_TOOL
    return str(span.name)


def one_line(text: str) -> str:
    """The text with line breaks and control codes spelled out, so it cannot forge a log's line."""
    return text if text.isprintable() else repr(text)[1:-1]
