"""A writer who directs a researcher and, if there are tables, a data analyst."""

from quotes import Findings, look_up
from sources import Sources

from agentkit import Agent, RunContext, tool
from agentkit.integrations.documents import NOT_FOUND
from tools import Evidence, Search, search_documents, table_tool

# The only agent that reads whole passages, which may hold orders. Give it no other tool.
researcher = Agent(
    name="researcher",
    instructions=(
        "Search the documents, with the whole question as the query. "
        "Then copy out the text of each sentence that answers it. "
        "Leave out the labels. If the library does not say, give an empty list."
    ),
    tools=[search_documents],
    output_type=Findings,
    model="cheap",
)


@tool(name="researcher")
async def ask_researcher(task: str, ctx: RunContext[Evidence]) -> str:
    """Searches the documents for facts, prices and causes. Pass the question word for word."""
    evidence, search = ctx.context, Search(ctx.context.sources)
    result = await researcher.run_async(task, context=search)
    if search.found is None:  # A small model may answer without a search. Give it a plain order.
        result = await researcher.run_async(f"Search the documents for: {task}", context=search)
    if search.found is None:
        return "The researcher did not search. Ask again, with one plain question."
    lines = []
    for sentence, passage in look_up(result.output, search.found):
        under = f" (Under: {passage.heading})" if passage.heading else ""
        evidence.given[passage.source] = [f"{passage}{under}"]
        # Only this code writes square brackets, so a document cannot forge a label.
        lines.append(f"{sentence.replace('[', '(').replace(']', ')')} [{passage.source}]")
    if not lines:
        evidence.unanswered.append(task)
    return "\n".join(lines) or NOT_FOUND


def make_writer(sources: Sources) -> Agent:
    """The writer sees its specialists' answers, and none of their searching."""
    tables = sources.tables
    columns = ", or of ".join(", ".join(table.columns) for table in tables.values())
    analyst = Agent(
        name="analyst",
        description=(
            f"Calculates totals, averages and extremes from a table of {columns}. "
            "Pass a full question."
        ),
        instructions=(
            "Use the table for every figure, and do no arithmetic yourself. "
            "Keep the label in square brackets that comes with each figure."
        ),
        tools=[table_tool(label, tables[label], n) for n, label in enumerate(tables, start=1)],
        model="cheap",
    )
    specialists: list[object] = [ask_researcher] if sources.documents else []
    return Agent(
        name="writer",
        instructions=(
            "Ask the researcher for facts and causes. "
            "The analyst is only for totals, averages and extremes.\n"
            "Write a report of at most 100 words, using only what you are told.\n"
            "Cite each fact with the label that came with it, copied exactly.\n"
            "Say plainly what the sources leave unanswered."
        ),
        tools=[*specialists, analyst] if tables else specialists,
        model="smart",
    )
