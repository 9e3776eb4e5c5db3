"""A pattern as boxes and arrows: the ways that work can go, or the way that it went."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from agentkit.agent import Agent
from agentkit.patterns import Graph, Map, Swarm
from agentkit.runnable import Runnable
from agentkit.tracing.span import Span
from agentkit.views import words
from agentkit.views.layout import Arrow, Box, Drawing, in_layers, in_ring, layers
from agentkit.views.timeline import ended

MAX_BOXES, MAX_ARROWS, MAX_RUNS = 30, 80, 200
MARKS = {"ok": "✓", "failed": "✗ failed"}
Links = Sequence[Mapping[str, Any]]
"""Each with a "source" and a "target", and perhaps a "label", "status", "loop" and "ever_taken"."""


def members_of(pattern: Runnable) -> list[Runnable]:
    """The agents and patterns in it. A learner's own pattern need not say."""
    return [each for each in getattr(pattern, "members", ()) if isinstance(each, Runnable)]


def flow_before(pattern: Runnable) -> Drawing | None:
    """Every way that work can go through a pattern."""
    boxes = {member.name: Box(member.name, member.span_kind) for member in members_of(pattern)}
    if not boxes:
        return None
    first = next(iter(boxes.values()))
    if len(boxes) > MAX_BOXES:
        return _too_big(boxes)
    if isinstance(pattern, Swarm):
        first.note = "starts"
        return _ring(boxes, _possible_handoffs(pattern, boxes))
    if isinstance(pattern, Map):
        first.note = f"{pattern.limit} at a time"
    if (edges := getattr(pattern, "edges", None)) is None:
        drawing = in_layers(list(boxes.values()), [])
        drawing.captions.append("Its own code decides the order. Run it to see the arrows.")
        return drawing
    loops = pattern.loops if isinstance(pattern, Graph) else ()
    links = [
        {"source": edge.source, "target": edge.target, "label": edge.label, "loop": edge in loops}
        for edge in edges
    ]
    return _along_edges(boxes, links)


def flow_after(span: Span) -> Drawing:
    """The way that it went: along its edges, or else in the order in which its members ran."""
    runs: dict[str, list[Span]] = {name: [] for name in span.details["members"]}
    for child in span.children:
        # A label, such as Map's "reviewer 2", stands in the name. The path keeps the member's.
        runs.setdefault(child.agent, []).append(child)
    boxes = {name: _outcome(name, spans) for name, spans in runs.items()}
    if len(boxes) > MAX_BOXES:
        return _too_big(boxes)
    if winner := boxes.get(span.details.get("winner", "")):
        winner.status, winner.note = "winner", "★ winner"
    members = {name: boxes[name] for name in span.details["members"]}
    if "path" in span.details:
        return _travelled(members, span.details["path"])
    if "edges" in span.details:
        return _along_edges(members, span.details["edges"], span)
    return _in_order(boxes, [each for each in span.children if each.status != "skipped"], span)


def _outcome(name: str, spans: list[Span]) -> Box:
    kind = spans[0].kind if spans else "agent"
    statuses: list[str] = [span.status for span in spans if span.status != "skipped"] or ["skipped"]
    tally = sorted(Counter(statuses).items(), key=lambda each: (each[0] != "ok", each[0]))
    notes = [MARKS.get(s, s) + (f" ×{n:,}" if len(statuses) > 1 else "") for s, n in tally]
    return Box(name, kind, tally[0][0], "  ".join(notes))


def _along_edges(boxes: dict[str, Box], links: Links, ran: Span | None = None) -> Drawing:
    """An arrow for each edge, from the task to each start, and from each end to the answer."""
    if len(links) > MAX_ARROWS:
        return _too_big(boxes)
    known = (link for link in links if link["source"] in boxes and link["target"] in boxes)
    edges = {_arrow(link, boxes): link for link in known}
    layer, back = layers(list(boxes.values()), list(edges))
    task, answer = Box("task", "end"), Box("answer", "end")
    starts, ends = [], []
    for box in boxes.values():
        if layer[box] == 0:
            status = "skipped" if box.status == "skipped" else "taken"
            starts.append(Arrow(task, box, status=status if ran else ""))
        onward = [arrow for arrow in edges if arrow.source is box and arrow not in back]
        may_answer = all(arrow.label for arrow in edges if arrow.source is box)
        if not ran:
            if may_answer:  # It answers if no condition holds.
                ends.append(Arrow(box, answer, "otherwise" if onward else ""))
            continue
        # In a loop, only the last round says who gave the answer.
        status = _to_answer([each for each in ran.children if each.agent == box.name], ran)
        passed_on = any(arrow.status == edges[arrow].get("status") == "taken" for arrow in onward)
        if (may_answer and not onward) or (status == "taken" and not passed_on):
            ends.append(Arrow(box, answer, status=status))
    return in_layers([task, *boxes.values(), answer], [*starts, *edges, *ends])


def _arrow(link: Mapping[str, Any], boxes: dict[str, Box]) -> Arrow:
    source, target = boxes[link["source"]], boxes[link["target"]]
    status = "taken" if link.get("ever_taken") else link.get("status", "")
    # A member that never ran sent nothing. Only a graph knows that it was sent something.
    unused = target.status == "skipped" and status == "taken" and "ever_taken" not in link
    if source.status == "skipped" or unused:
        status = "skipped"
    label = words.brief(link.get("label") or "", 24)
    return Arrow(source, target, label, status, loop=bool(link.get("loop")))


def _to_answer(runs: list[Span], pattern: Span) -> str:
    """The status of the arrow from a member to the answer, given the member's runs."""
    # A Map's runs stand side by side, so any of them counts. In a loop, the last one does.
    statuses = {run.status for run in (runs[-1:] if pattern.details.get("edges") else runs)}
    if "ok" in statuses:
        return "taken" if pattern.status == "ok" else "skipped"
    return "failed" if "failed" in statuses else "skipped"


def _in_order(boxes: dict[str, Box], runs: list[Span], pattern: Span) -> Drawing:
    """An arrow joins two runs if one ended before the other began, with no whole run between."""
    if len(runs) > MAX_RUNS:
        return _too_big(boxes)
    task, answer = Box("task", "end"), Box("answer", "end")
    arrows: dict[tuple[Box, Box], Arrow] = {}
    steps: dict[Span, int] = {}
    numbers: dict[Arrow, set[int]] = {}
    for run in sorted(runs, key=lambda run: run.start):
        before = _just_before(run.start, list(steps))
        steps[run] = 1 + max((steps[each] for each in before), default=0)
        sources = [(boxes[each.agent], each.status) for each in before] or [(task, "ok")]
        for source, outcome in sources:
            pair = source, boxes[run.agent]
            arrow = arrows.setdefault(pair, Arrow(*pair, status="failed"))
            if outcome != "failed":
                arrow.status = "taken"
            numbers.setdefault(arrow, set()).add(steps[run])
    if len(arrows) > MAX_ARROWS:
        return _too_big(boxes)
    if len({(run.agent, step) for run, step in steps.items()}) > len({run.agent for run in runs}):
        for arrow, each in numbers.items():  # A member had several turns, so number the steps.
            arrow.label = words.brief(", ".join(map(str, sorted(each))), 16)
    last = _just_before(math.inf, runs)
    for name in dict.fromkeys(run.agent for run in last):
        status = _to_answer([run for run in last if run.agent == name], pattern)
        arrows[boxes[name], answer] = Arrow(boxes[name], answer, status=status)
    ends = [task, answer] if runs else []
    drawing = in_layers([*ends[:1], *boxes.values(), *ends[1:]], list(arrows.values()))
    drawing.captions.append("The arrows show the order of this run, not who read whose answer.")
    return drawing


def _just_before(moment: float, runs: list[Span]) -> list[Span]:
    """The runs that had ended by this moment, and that no other such run followed."""
    over = [run for run in runs if ended(run) <= moment]
    latest_start = max((run.start for run in over), default=0)
    return [run for run in over if ended(run) > latest_start or run.start == latest_start]


def _possible_handoffs(swarm: Swarm, boxes: dict[str, Box]) -> list[Arrow]:
    """An agent can hand the work to any member. A function or a pattern cannot hand it on."""
    agents = [boxes[each.name] for each in swarm.members if isinstance(each, Agent)]
    others = [box for box in boxes.values() if box not in agents]
    both_ways = [Arrow(a, b, status="open") for a, b in combinations(agents, 2)]
    return both_ways + [Arrow(agent, other) for agent in agents for other in others]


def _travelled(boxes: dict[str, Box], path: Links) -> Drawing:
    """A swarm's handoffs, numbered, with their notes below."""
    shown = path[: words.MAX_ITEMS]
    numbers: dict[tuple[str, str], list[str]] = {}
    for number, hop in enumerate(shown, 1):
        numbers.setdefault((hop["source"], hop["target"]), []).append(str(number))
    for box in boxes.values():
        box.note = "not asked" if box.status == "skipped" else box.note
    arrows = [
        Arrow(boxes[source], boxes[target], words.brief(", ".join(each), 16), "taken")
        for (source, target), each in numbers.items()
    ]
    drawing = _ring(boxes, arrows)
    drawing.captions += [
        words.brief(f"{number}. {hop['source']} → {hop['target']}: {hop['note']}", 240)
        for number, hop in enumerate(shown, 1)
    ]
    drawing.captions += words.left_out(len(path) - len(shown), "more handoff")
    return drawing


def _ring(boxes: dict[str, Box], arrows: list[Arrow]) -> Drawing:
    return _too_big(boxes) if len(arrows) > MAX_ARROWS else in_ring(list(boxes.values()), arrows)


def _too_big(boxes: dict[str, Box]) -> Drawing:
    return Drawing([], [], 1, 1, [f"The diagram of {len(boxes):,} members is left out: too big."])
