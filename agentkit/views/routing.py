"""A routing report: the score, the confusion matrix and the misses."""

from agentkit.evaluate import RoutingReport


def routing_text(report: RoutingReport) -> str:
    return "\n".join([f"{report.accuracy:.0%}", *map(repr, report.misses)])
