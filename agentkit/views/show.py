"""Which view shows which object."""

from agentkit.evaluation.report import Comparison, EvaluationReport
from agentkit.evaluation.routing import RoutingReport
from agentkit.models.protocol import Request
from agentkit.models.usage import Usage
from agentkit.result import Result
from agentkit.run.registry import Registry
from agentkit.runnable import Runnable
from agentkit.sessions.session import Session
from agentkit.tracing.span import Span
from agentkit.views import evaluation, routing, run, seen, team, text


def to_html(value: object) -> str:
    """The object as a notebook shows it."""
    match value:
        case Result():
            return run.result_html(value)
        case Span():
            return run.span_html(value)
        case Usage():
            return run.usage_html(value)
        case Request():
            return seen.request_html(value)
        case Session():
            return seen.session_html(value)
        case Runnable():
            return team.team_html(value)
        case Registry():
            return team.team_html(*value.values())
        case RoutingReport():
            return routing.routing_html(value)
        case EvaluationReport():
            return evaluation.report_html(value)
        case Comparison():
            return evaluation.comparison_html(value)
    raise TypeError(f"A {type(value).__name__} has no view.")


def to_text(value: object) -> str:
    """The object as a terminal or a log shows it."""
    match value:
        case Result():
            return text.result_text(value)
        case Span():
            return text.trace_text(value)
        case RoutingReport():
            return routing.routing_text(value)
        case EvaluationReport():
            return evaluation.report_text(value)
        case Comparison():
            return evaluation.comparison_text(value)
    raise TypeError(f"A {type(value).__name__} has no text view.")
