"""How a verdict, a hint or a solution looks, in a notebook and as plain text."""

import html
import re
from dataclasses import dataclass, field

from agentkit import Result

GREY, AMBER, GREEN, BLUE = "#8a8f98", "#d98a00", "#2e9e5b", "#3d85e0"
MARKS = {True: "✓", False: "○"}


@dataclass(frozen=True, repr=False)
class Card:
    """A heading and a few lines of text, with code or a folded run below them."""

    heading: str
    subject: str
    message: str
    colour: str = BLUE
    code: str = ""
    result: Result | None = None
    below: "Card | None" = None

    def __repr__(self) -> str:
        parts = [f"{self.heading}: {self.subject}", self.message, self.code]
        parts += [f"\n{self.below!r}"] if self.below else []
        return "\n".join(part for part in parts if part)

    def _body(self) -> str:
        message = re.sub(r"`([^`\n]+)`", r"<code>\1</code>", _escape(self.message))
        body = f'<div style="white-space:pre-wrap;overflow-wrap:anywhere">{message}</div>'
        if self.code:
            body += (
                '<pre style="margin:8px 0 2px;padding:10px 12px;border-radius:6px;'
                f'background-color:rgba(128,128,128,.12)">{_escape(self.code)}</pre>'
            )
        if isinstance(self.result, Result):
            body += (
                '<details style="margin-top:6px"><summary style="cursor:pointer">'
                f"The run that the check made</summary>{self.result._repr_html_()}</details>"
            )
        return body

    def _repr_html_(self) -> str:
        # Text keeps the page's colour and the tints are see-through, so any theme will do.
        return (
            f'<div class="ak-exercise mathjax_ignore" style="border-left:4px solid {self.colour};'
            f"background-color:{self.colour}1a;border-radius:6px;padding:10px 14px;"
            'margin:4px 0;max-width:60em;line-height:1.55">'
            f"<div><strong>{_escape(self.heading)}</strong>"
            f'<span style="opacity:.75"> · {_escape(self.subject)}</span></div>'
            f"{self._body()}</div>{self.below._repr_html_() if self.below else ''}"
        )


@dataclass(frozen=True, repr=False)
class Checklist(Card):
    """A row for each lesson, and in it a mark for each exercise."""

    rows: dict[str, list[tuple[bool, str]]] = field(default_factory=dict)

    def __repr__(self) -> str:
        lines = [
            f"{label}:  " + "   ".join(f"{MARKS[done]} {title}" for done, title in items)
            for label, items in self.rows.items()
        ]
        return "\n".join([super().__repr__(), *lines])

    def _body(self) -> str:
        rows = "".join(
            '<div style="display:flex;margin-top:4px">'
            f'<div style="width:6.5em;flex-shrink:0;padding-top:3px">{_escape(label)}</div>'
            f"<div>{''.join(_pill(done, title) for done, title in items)}</div></div>"
            for label, items in self.rows.items()
        )
        return rows + super()._body() if self.message else rows


def _pill(done: bool, title: str) -> str:
    return (
        '<span style="display:inline-block;margin:2px 6px 2px 0;padding:1px 10px;'
        f'border-radius:12px;background-color:{GREEN + "55" if done else GREY + "26"}">'
        f"{MARKS[done]} {_escape(title)}</span>"
    )


def _escape(text: str) -> str:
    # A dollar sign in an element of its own cannot pair up with another and turn into maths.
    return html.escape(text).replace("$", "<span>$</span>")
