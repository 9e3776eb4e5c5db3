"""What a run had to wait for, and an order for its work that does not depend on the clock."""

from agentkit.trace import Span


def critical_path(span: Span) -> list[Span]:
    """The requests and calls that decided how long `span` took, first to last.

    Each had to finish before the next could start. Making anything else faster gains nothing.
    """
    chain: list[Span] = []
    worked = (child for child in span.children if child.status != "skipped")
    for child in sorted(worked, key=ended, reverse=True):
        if not chain or ended(child) <= chain[-1].start:
            chain.append(child)
    if not chain:
        return [] if span.kind == "handoff" else [span]
    return [step for child in reversed(chain) for step in critical_path(child)]


def ended(span: Span) -> float:
    """When it ended; or now, if it has not."""
    return span.end or span.start + span.seconds


def in_order(span: Span) -> list[Span]:
    """The children of a span, in the same order on every run.

    The nodes of a graph start in whatever order their inputs finish. So each is placed by how
    many nodes led up to it, and then by where it was declared.
    """
    edges, members = span.details.get("edges"), span.details.get("members", ())
    if not edges or "path" in span.details:
        return span.children
    sources: dict[str, set[str]] = {}
    for edge in edges:
        sources.setdefault(edge["target"], set()).add(edge["source"])
    place = {name: position for position, name in enumerate(members)}
    steps: dict[Span, int] = {}
    runs: dict[str, list[Span]] = {}
    for child in span.children:
        inputs = (run for name in sources.get(child.name, ()) for run in runs.get(name, ()))
        steps[child] = 1 + max(
            (steps[run] for run in inputs if ended(run) <= child.start), default=0
        )
        runs.setdefault(child.name, []).append(child)
    return sorted(steps, key=lambda child: (steps[child], place.get(child.name, len(place))))
