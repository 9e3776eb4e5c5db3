"""The team's tools. They write down what they return, so that citations can be checked."""

from dataclasses import dataclass, field, replace
from typing import Any

from sources import Sources

from agentkit import RunContext, Tool
from agentkit.integrations.documents import NOT_FOUND, Passage
from agentkit.integrations.table import Table


@dataclass
class Search:
    """The context of one run of the researcher."""

    sources: Sources
    found: list[Passage] | None = None
    """What the search returned, or `None` if the researcher never searched."""


@dataclass
class Evidence:
    """The context of the writer's run: its sources, and what it was given from them."""

    sources: Sources
    given: dict[str, list[str]] = field(default_factory=dict)
    """Passages and figures, by the label to cite them by."""
    unanswered: list[str] = field(default_factory=list)
    """The questions on which the documents had nothing."""

    def check(self, report: str) -> tuple[list[str], list[str]]:
        """What a report's citations point at, and what is wrong with them."""
        documents = self.sources.documents
        labels = list(documents.citations(report)) if documents else []
        labels += [name for name in self.sources.tables if f"[{name}]" in report]
        cited = dict.fromkeys(each for label in labels for each in self.given.get(label, []))
        problems = [
            f"[{each}] was never given to the writer." for each in labels if each not in self.given
        ]
        return list(cited), problems if labels else ["The report cites no source."]


async def search_documents(query: str, ctx: RunContext[Search]) -> str:
    """Search the documents for facts. Each passage starts with its label.

    Args:
        query: What you want to know, as a whole question and not as keywords.
    """
    documents = ctx.context.sources.documents
    found = documents.search(query, limit=3) if documents else []
    ctx.context.found = [*(ctx.context.found or []), *found]
    return "\n\n".join(map(with_heading, found)) or NOT_FOUND


def with_heading(passage: Passage) -> str:
    """A passage with its label and its heading, which may be all that says what it is about."""
    heading = f"\n# {passage.heading}\n" if passage.heading else " "
    escape = "\\" if passage.text.startswith("#") else ""  # "# of seats: 40" is no heading.
    return f"[{passage.source}]{heading}{escape}{passage.text}"


def table_tool(label: str, table: Table, number: int) -> Tool:
    """A table's tool. Its answers cite the whole path, as two subfolders may hold a sales.csv."""
    analyse = table.as_tool(
        name="analyse_table" if number == 1 else f"analyse_table_{number}",
        description=f"Calculate figures from the table {label}: {', '.join(table.columns)}.",
    )

    async def invoke(arguments: dict[str, Any], ctx: RunContext[Evidence]) -> str:
        answer: str = await analyse.invoke(arguments, ctx)
        answer = answer.replace(f"[{table.path.name}]", f"[{label}]", 1)
        ctx.context.given.setdefault(label, []).append(answer)
        return answer

    return replace(analyse, invoke=invoke)
