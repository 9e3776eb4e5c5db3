"""A pattern as boxes and arrows: the ways that work can go, or the way that it went."""

import math
from collections import Counter, defaultdict
from itertools import combinations
from typing import Any

from agentkit.agent import Agent
from agentkit.patterns import Graph, Map, Swarm
from agentkit.runnable import Runnable
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.layout import Arrow, Box, Drawing, draw, layers
from agentkit.views.timeline import ended

MAX_BOXES, MAX_ARROWS, MAX_RUNS = 30, 140, 200
MARKS = {"ok": "✓", "failed": "✗ failed", "pending": "waits for approval", "restored": "✓ earlier"}


def members_of(pattern: Runnable) -> list[Runnable]:
    """The agents and patterns in it. A learner's own pattern need not say."""
    return [each for each in getattr(pattern, "members", ()) if isinstance(each, Runnable)]


def flow_before(pattern: Runnable) -> Drawing | None:
    """Every way that work can go through a pattern."""
    if not (boxes := {each.name: Box(each.name, each.span_kind) for each in members_of(pattern)}):
        return None
    first = next(iter(boxes.values()))
    if isinstance(pattern, Swarm):  # Only an agent can hand the work on.
        first.note = "starts"
        agents = [boxes[each.name] for each in pattern.members if isinstance(each, Agent)]
        arrows = [Arrow(a, b, status="open") for a, b in combinations(agents, 2)]
        arrows += [Arrow(a, b) for b in boxes.values() if b not in agents for a in agents]
        return _draw(boxes, arrows)
    if isinstance(pattern, Map):
        first.note = f"{pattern.limit} at a time"
    if (edges := getattr(pattern, "edges", None)) is None:
        return _draw(boxes, [], "Its own code decides the order. Run it to see the arrows.")
    loops = pattern.loops if isinstance(pattern, Graph) else ()
    return _along_edges(boxes, [edge.record("") | {"loop": edge in loops} for edge in edges])


def flow_after(span: Span) -> Drawing:
    """The way that it went: along its edges, or else in the order in which its members ran."""
    runs: dict[str, list[Span]] = {name: [] for name in span.details["members"]}
    for child in span.children:
        # A label, such as Map's "reviewer 2", stands in the name. The path keeps the member's.
        runs.setdefault(child.agent, []).append(child)
    boxes = {name: _outcome(name, spans, span) for name, spans in runs.items()}
    if winner := boxes.get(span.details.get("winner", "")):
        winner.status, winner.note = "winner", "★ winner"
    if "edges" in span.details:
        members = {name: boxes[name] for name in span.details["members"]}
        return _along_edges(members, span.details["edges"], span)
    return _in_order(boxes, [each for each in span.children if each.status != "skipped"], span)


def _outcome(name: str, runs: list[Span], pattern: Span) -> Box:
    kind = runs[0].kind if runs else "agent"
    ends = ["restored" if r.status == "ok" and "restored" in r.details else r.status for r in runs]
    if not (tally := Counter(end for end in ends if end != "skipped")):
        unused = "not asked" if "path" in pattern.details or not runs else "skipped"
        return Box(name, kind, "skipped", "not yet" if pattern.status == "pending" else unused)
    order = sorted(tally, key=lambda end: (end not in ("ok", "restored"), end))
    notes = [MARKS.get(end, end) + f" ×{tally[end]:,}" * (tally.total() > 1) for end in order]
    return Box(name, kind, "pending" if "pending" in tally else order[0], "  ".join(notes))


def _along_edges(boxes: dict[str, Box], links: list[Any], ran: Span | None = None) -> Drawing:
    """An arrow for each edge, from the task to each start, and from each end to the answer."""
    known = (link for link in links if link["source"] in boxes and link["target"] in boxes)
    edges = {_arrow(link, boxes): link.get("status") for link in known}
    if len(boxes) > MAX_BOXES:
        return _too_big(f"{len(boxes):,} members")
    task, answer, starts, ends = Box("task", "end"), Box("answer", "end"), [], []
    layer = layers([*boxes.values()], [*edges])
    for box in boxes.values():
        if layer[box] == 0:
            status = "skipped" if box.status == "skipped" else "taken"
            starts.append(Arrow(task, box, status=status if ran else ""))
        onward = [arrow for arrow in edges if arrow.source is box and not arrow.is_back]
        may_answer = all(arrow.label for arrow in edges if arrow.source is box)
        if ran:  # In a loop, only the last round says who gave the answer.
            status = _to_answer(box, ran.children, ran)
            passed_on = any(arrow.status == edges[arrow] == "taken" for arrow in onward)
            if (may_answer and not onward) or (status == "taken" and not passed_on):
                ends.append(Arrow(box, answer, status=status))
        elif may_answer:  # It answers if no condition holds.
            ends.append(Arrow(box, answer, "otherwise" if onward else ""))
    return _draw(boxes, [*starts, *edges, *ends])


def _arrow(link: dict[str, Any], boxes: dict[str, Box]) -> Arrow:
    source, target = boxes[link["source"]], boxes[link["target"]]
    status = "taken" if link.get("ever_taken") else link.get("status", "")
    # A member that never ran sent nothing. Only a graph knows that it was sent something.
    unused = target.status == "skipped" and status == "taken" and "ever_taken" not in link
    status = "skipped" if source.status == "skipped" or unused else status
    label = words.brief(link.get("label") or "", 24)
    return Arrow(source, target, label, status, bool(link.get("loop")))


def _to_answer(box: Box, runs: list[Span], pattern: Span) -> str:
    """A Map's runs stand side by side, so any of them counts. In a loop, the last one does."""
    statuses = [run.status for run in runs if run.agent == box.name]
    statuses = statuses[-1:] if pattern.details.get("edges") else statuses
    if "ok" in statuses:
        return "taken" if pattern.status == "ok" else "skipped"
    return "failed" if "failed" in statuses else "skipped"


def _in_order(boxes: dict[str, Box], runs: list[Span], pattern: Span) -> Drawing:
    """An arrow joins two runs if one ended before the other began, with no whole run between."""
    if len(runs) > MAX_RUNS:
        return _too_big(f"{len(runs):,} runs")
    task, answer, steps = Box("task", "end"), Box("answer", "end"), dict[Span, int]()
    hops: dict[tuple[Box, Box], dict[int, bool]] = defaultdict(dict)  # Whether each step failed.
    for run in sorted(runs, key=lambda run: run.start):
        before = _just_before(run.start, list(steps))
        steps[run] = step = max((steps[each] + 1 for each in before), default=0)
        for source, status in [(boxes[b.agent], b.status) for b in before] or [(task, "ok")]:
            hops[source, boxes[run.agent]][step] = status == "failed"
    turns, path = {(run.agent, step) for run, step in steps.items()}, pattern.details.get("path")
    arrows, is_numbered = [], path or len(turns) > len({run.agent for run in runs})
    for pair, failed in hops.items():
        label = words.brief(", ".join(str(n) for n in failed if n and is_numbered), 16)
        arrows.append(Arrow(*pair, label, "failed" if all(failed.values()) else "taken"))
    if path is not None:  # A swarm shows only its handoffs, with their notes.
        notes = (f"{n}. {h['source']} → {h['target']}: {h['note']}" for n, h in enumerate(path, 1))
        return _draw(boxes, [a for a in arrows if a.label], *(words.brief(n, 240) for n in notes))
    last = _just_before(math.inf, runs)
    for box in dict.fromkeys(boxes[run.agent] for run in last):
        arrows.append(Arrow(box, answer, status=_to_answer(box, last, pattern)))
    return _draw(boxes, arrows, "The arrows show the order of this run, not who read whose answer.")


def _just_before(moment: float, runs: list[Span]) -> list[Span]:
    """The runs that had ended by this moment, and that no other such run followed."""
    over = [run for run in runs if ended(run) <= moment]
    latest_start = max((run.start for run in over), default=0)
    return [run for run in over if ended(run) > latest_start or run.start == latest_start]


def _draw(members: dict[str, Box], arrows: list[Arrow], *captions: str) -> Drawing:
    if len(members) > MAX_BOXES or len(arrows) > MAX_ARROWS:
        return _too_big(f"{len(members):,} members")
    joined = [box for arrow in arrows for box in (arrow.source, arrow.target)]
    return draw([*dict.fromkeys([*members.values(), *joined])], arrows, *captions)


def _too_big(size: str) -> Drawing:
    return Drawing([], [], captions=[f"The diagram of {size} is left out: too big."])
