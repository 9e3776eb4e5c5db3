"""A lab's or a clinic case's solution, at work on a recorded LLM."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace

import agentkit
from agentkit import Result
from exercises._cards import Card, _escape
from exercises._recorded import recorded


@dataclass(frozen=True, repr=False)
class Transcript(Card):
    """Each message and its answer. The traces give the design away, so they can be left out."""

    steps: Sequence[Result | str] = ()
    traces: bool = False

    def __repr__(self) -> str:
        lines = [
            repr(step) if self.traces and isinstance(step, Result) else _said(step)
            for step in self.steps
        ]
        return "\n\n".join([super().__repr__(), *lines])

    def _body(self) -> str:
        body = super()._body()
        for step in self.steps:
            body += '<div style="margin-top:10px;white-space:pre-wrap;overflow-wrap:anywhere">'
            if isinstance(step, str):
                body += f"<em>{_escape(step)}</em></div>"
                continue
            if step.trace.input:
                body += f"<strong>{_escape(str(step.trace.input))}</strong>\n"
            body += f"{_escape(step.text)}</div>"
            if self.traces:
                body += '<details><summary style="cursor:pointer">The run</summary>'
                body += f"{step._repr_html_()}</details>"
        return body


def _said(step: Result | str) -> str:
    if isinstance(step, str):
        return step
    return f"> {step.trace.input}\n{step.text}" if step.trace.input else step.text


@dataclass(frozen=True)
class Demo:
    """How to put a solution to work."""

    recording: str
    play: Callable[[SimpleNamespace], Iterable[Result | str]]
    """Gets the solution's names. Yields each run, and any remark on what it did to the business."""
    given: Mapping[str, object] = field(default_factory=dict)
    """What the solution takes from the notebook, other than agentkit's own names."""

    def load(self, source: str) -> SimpleNamespace:
        """Run a solution apart from the notebook, whose names the learner may have changed."""
        names = {name: getattr(agentkit, name) for name in agentkit.__all__ if name in source}
        names |= self.given
        exec(source, names)
        return SimpleNamespace(**names)

    def show(self, source: str, *, traces: bool) -> Transcript:
        """Replay the recording to this solution."""
        with recorded(self.recording) as model:
            steps = list(self.play(self.load(source)))
        note = "" if traces else "Solve it or open its solution, and you also get the traces."
        subject = f"a recording of {getattr(model, 'name', 'an LLM')}"
        return Transcript("Our solution on an LLM", subject, note, steps=steps, traces=traces)
