"""Where the boxes and arrows of a diagram go. All lengths are in em, so it scales with the text.

Boxes stand in every other column. In each column that an arrow crosses, it has a small box of its
own, and the first of them holds its label. So nothing overlaps, and no arrow runs through a box.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

LETTER, GAP = 0.56, 1.6
HEADS = {1: "l.45,-.3m0,.6l-.45,-.3", -1: "l-.45,-.3m0,.6l.45,-.3"}  # By the side of the box.


@dataclass(eq=False)
class Box:
    """A member, or one "end" of the diagram, or a "label" that an arrow passes through."""

    name: str
    kind: str = "label"
    status: str = ""
    note: str = ""
    x: float = 0
    y: float = 0
    """Of its centre."""
    width: float = 0

    @property
    def needs(self) -> tuple[float, float]:
        """The width of its text, and its height with the space around it."""
        if self.kind in ("label", "end"):
            return (len(self.name) * LETTER * 0.85 + 0.8 if self.name else 0), 1.3
        return min(max(max(len(self.name), len(self.note) * 0.8) * LETTER + 2.2, 5), 14), 3.5


@dataclass(eq=False)
class Arrow:
    """A way that work can go from one box to another. If its status is "open", either way."""

    source: Box
    target: Box
    label: str = ""
    status: str = ""
    is_back: bool = False
    """Whether it closes a loop. `layers` finds those that nobody has marked."""
    path: str = ""
    """As SVG."""


@dataclass
class Drawing:
    """Boxes and arrows, all in their places."""

    boxes: list[Box]
    arrows: list[Arrow]
    width: float = 0
    height: float = 0
    captions: list[str] = field(default_factory=list)


def layers(boxes: list[Box], arrows: list[Arrow]) -> dict[Box, int]:
    """For each box, the most arrows that lead up to it."""
    layer: dict[Box, int] = {}
    inputs = {box: [a for a in arrows if a.target is box and not a.is_back] for box in boxes}

    def readiness(box: Box) -> tuple[bool, bool]:
        placed = [arrow.source in layer for arrow in inputs[box]]
        return all(placed), any(placed)

    for _ in boxes:
        box = max((each for each in boxes if each not in layer), key=readiness)
        for arrow in inputs[box]:
            arrow.is_back = arrow.source not in layer
        layer[box] = max((layer[a.source] + 1 for a in inputs[box] if not a.is_back), default=0)
    return layer


def draw(boxes: list[Box], arrows: list[Arrow], *captions: str) -> Drawing:
    """Place them from left to right. An arrow that goes back runs under its forward twin."""
    layer = layers(boxes, arrows)
    column = {box: 2 * layer[box] for box in boxes}
    routes: dict[Arrow, list[Box]] = {}
    for arrow in sorted(arrows, key=lambda a: (abs(layer[a.source] - layer[a.target]), a.is_back)):
        left, right = sorted([arrow.source, arrow.target], key=column.__getitem__)
        crossed = range(column[left] + 1, column[right]) or range(column[left], column[left] + 1)
        passes = {Box(arrow.label if n == crossed[0] else ""): n for n in crossed}
        column, routes[arrow] = column | passes, [left, *passes, right]
    under = {box for arrow, route in routes.items() if arrow.is_back for box in route[1:-1]}
    before: dict[Box, list[Box]] = defaultdict(list)
    for a, b in (hop for route in routes.values() for hop in pairwise(route)):
        if b in under and column[a] == column[b]:  # A member's loop to itself goes right under it.
            before[b] = before[a]
        elif b in under or a not in under:
            before[b].append(a)
    width = 0.2
    for number in sorted(set(column.values())):
        here = [box for box in column if column[box] == number]
        wishes = {box: fmean([a.y for a in before[box]] or [0]) for box in here}
        width += _stack(wishes, under, width) + GAP
    top = min(box.y - box.needs[1] / 2 for box in column)
    for box in column:
        box.y -= top
    for arrow, route in routes.items():
        stops = [box for box in route if box.width or box in under]  # No bend for an empty label.
        arrow.path = _path(stops if route[0] is arrow.source else stops[::-1], arrow.status)
    height = max(box.y + box.needs[1] / 2 for box in column)
    return Drawing([b for b in column if b.name], arrows, width - GAP + 0.2, height, [*captions])


def _stack(wishes: dict[Box, float], under: set[Box], left: float) -> float:
    """Put a column's boxes near the heights that they wish for, and return its width."""
    order = sorted(wishes, key=wishes.__getitem__)
    width, order[0].y = max(box.needs[0] for box in order), wishes[order[0]]
    for above, box in pairwise(order):
        box.y = max(wishes[box], above.y + (above.needs[1] + box.needs[1]) / 2)
    pushed = fmean([box.y - wishes[box] for box in order if box not in under] or [0])
    for box in order:
        box.x, box.y, box.width = left + width / 2, box.y - pushed, width
    return width


def _path(route: list[Box], status: str) -> str:
    """A curve across each gap, a straight line through each column, and a head at the end."""
    path = ""
    for a, b in pairwise(route):
        out = 1 if b.x > a.x or (b.x == a.x and a is route[0]) else -1
        into = out if b.x == a.x else -out
        (x0, y0), (x1, y1) = _port(a, b, out), _port(b, a, into)
        path = path or f"M{x0:.1f},{y0:.1f}" + (HEADS[out] if status == "open" else "")
        near, bend = x1 + into * 0.5, (x0 + x1 + into * 0.5) / 2 + (out + into) * 0.6
        path += f"H{x0:.1f}C{bend:.1f},{y0:.1f} {bend:.1f},{y1:.1f} {near:.1f},{y1:.1f}"
    return f"{path}H{x1:.1f}{HEADS[into]}"


def _port(box: Box, other: Box, side: int) -> tuple[float, float]:
    """Where an arrow meets a side of a box: a little toward the other, so that arrows fan out."""
    lean = 0 if box.kind in ("label", "end") else min(max((other.y - box.y) / 2, -0.8), 0.8)
    return box.x + side * (box.width / 2 + 0.1), box.y + lean
