"""One request on the three kinds of model, in a table with a column for each."""

from dataclasses import dataclass

from agentkit import Result
from agentkit.views import words
from agentkit.views.page import as_html

TITLES = ("The practice model", "A recording of an LLM", "A live LLM")
LABELS = ("Model", "Tasks for specialists", "Tools that ran", "Answer")
NO_LLM = ("None chosen yet. Choose an LLM, and run this cell again.", "", "", "")
CELL = "text-align:left;vertical-align:top;overflow-wrap:anywhere;padding:6px 10px"


@dataclass(frozen=True, repr=False)
class Table:
    """For each title, a column with one text for each label."""

    columns: list[tuple[str, ...]]

    def __repr__(self) -> str:
        lines = []
        for title, column in zip(TITLES, self.columns, strict=True):
            lines.append(title)
            pairs = zip(LABELS, column, strict=True)
            lines += [f"  {label}: {words.brief(text, 2000)}" for label, text in pairs if text]
        return words.harmless("\n".join(lines))

    def _repr_html_(self) -> str:
        head = "".join(f'<th style="{CELL}">{title}</th>' for title in TITLES)
        rows = "".join(
            f'<tr><th style="{CELL}">{label}</th>'
            + "".join(f'<td style="{CELL}">{as_html(text)}</td>' for text in texts)
            + "</tr>"
            for label, *texts in zip(LABELS, *self.columns, strict=True)
        )
        return (
            '<table class="mathjax_ignore" style="table-layout:fixed;width:100%;max-width:68em;'
            f'margin:0;font-size:1em"><thead><tr><th style="width:7.5em"></th>{head}</tr></thead>'
            f"<tbody>{rows}</tbody></table>"
        )


def side_by_side(practice: Result, recording: Result, live: Result) -> Table:
    """Compare three runs. The last column stays empty if that run was on the practice model too."""
    has_llm = any(request.name != "practice" for request in live.trace.find("model"))
    return Table([_column(practice), _column(recording), _column(live) if has_llm else NO_LLM])


def _column(result: Result) -> tuple[str, ...]:
    trace = result.trace
    tasks = [f"{run.name}: “{run.input}”" for run in trace.find("agent") if run is not trace]
    calls = [call for call in trace.find("tool") if not call.children]
    tools = [f"{call.name} → {call.output}" for call in calls]
    model = words.models(trace.find("model"))
    return model, "\n".join(tasks) or "(none)", "\n".join(tools) or "(none)", result.text
