"""Lab 3: supplier briefings on a budget."""

import re
from collections.abc import Callable

from agentkit import Budget, Case, Reply, Request, Result, ScriptedModel, ToolCall, use_model
from agentkit.models.practice import PracticeModel
from agentkit.models.practice.quoting import report
from agentkit.scenarios.importer import REPORT_FEE, Office
from exercises import exercise
from exercises._scorecard import Build, Criterion, grade, require_team, used_a_tool

MAX_REQUESTS, MAX_TOKENS, MAX_WORDS, MAX_STORIES = 12, 5_000, 150, 4
RUNAWAY = Budget(requests=40)
"""Well above the client's limit, so that the scorecard can say how far over a run went."""

ORCHESTRATOR = '''
def build_workflow(office):
    def read_headlines(supplier: str) -> str:
        """Read the news about a supplier."""
        return "\\n".join(f"{story.source} {story.headline}" for story in office.stories(supplier))

    def check_record(supplier: str) -> str:
        """Look up a supplier's deliveries and credit."""
        record = office.deliveries(supplier)
        if office.is_new(supplier):  # A rule about money is code, not a request to a model.
            try:
                record += "\\n" + office.credit_report(supplier)
            except LookupError as error:
                record += f"\\n{error}"
        return record

    reporter = Agent(
        name="reporter",
        description="Finds news about a supplier. Pass its name and the buyer's worry.",
        instructions="Report only the stories that are about the worry, each with its [label].",
        tools=[read_headlines],
    )
    clerk = Agent(
        name="clerk",
        description="Gives a supplier's delivery record and credit. Pass its name.",
        instructions="Look the supplier up once. Keep each [label].",
        tools=[check_record],
    )
    return Agent(
        name="editor",
        instructions="Ask both the clerk and the reporter. Keep labels. 150 words at most.",
        tools=[clerk, reporter],
    )
'''
GRAPH = """
from agentkit import Graph


def build_workflow(office):
    def ledger(question):
        return office.deliveries(question)

    def press(question):
        return "\\n".join(f"{story.source} {story.headline}" for story in office.stories(question))

    def bureau(text):
        try:
            return office.credit_report(text)
        except LookupError as error:  # A failed input would keep the writer from starting.
            return str(error)

    sifter = Agent(
        name="sifter",
        instructions="Quote only the headlines that are about the worry. Keep each [label].",
    )
    writer = Agent(
        name="writer",
        instructions="Write 150 words at most: the delivery record, any credit grade, and the "
        "news that is about the buyer's worry. Keep each [label].",
    )
    return Graph(
        [
            (ledger, bureau, lambda record: office.is_new(record.text)),
            (ledger, writer),
            (bureau, writer),
            (press, sifter),
            (sifter, writer),
        ]
    )
"""
SHIPPING = "Supplier: Brisaverde\nAre shipping delays at the port a risk with Brisaverde?"
STRIKE = "Supplier: Altomar\nAre strikes over wages a risk with Altomar?"
DROUGHT = "Supplier: Corvella\nIs a lack of rain a risk with Corvella?"
DISEASE = "Supplier: Dunmara\nIs plant disease a risk with Dunmara?"
FIRE = "Supplier: Esperon\nIs fire damage a risk with Esperon?"
FORMS = [SHIPPING, STRIKE, DROUGHT, DISEASE, FIRE]


class EveryToolOnce:
    """A script, not an LLM: each agent calls every tool that it has, once, and quotes the results.

    It reads no instructions or descriptions. Handoffs, typed answers and agents with no tools are
    left to the practice model.
    """

    name = "script"

    async def respond(self, request: Request) -> Reply:
        task = next((each.text for each in reversed(request.messages) if each.starts_turn), "")
        tools = [each for each in request.tools if not re.match("(transfer|hand)_to_", each.name)]
        names = [tool.name for tool in tools]
        done = [call for each in request.messages for call in each.calls if call.name in names]
        if tools and not done:
            calls = [
                ToolCall(tool.name, _arguments(tool.parameters.get("required", []), task))
                for tool in tools
            ]
            return await ScriptedModel([calls]).respond(request)
        if not tools or len(tools) < len(request.tools) or request.output_schema:
            return await PracticeModel().respond(request)
        worry = next((line for line in task.splitlines() if line.endswith("?")), task)
        quotes = [report(call, worry, from_agent="task" in call.arguments) for call in done]
        return await ScriptedModel(["\n".join(quotes)]).respond(request)


def _arguments(parameters: list[str], task: str) -> dict[str, str]:
    """The supplier's name for a parameter that asks for it, and the whole task for any other."""
    supplier = next((name for name in Office().suppliers if name in task), task)
    return {each: supplier if re.search("supplier|name", each) else task for each in parameters}


def _case(form: str, check: Callable[..., bool | str]) -> Case:
    return Case(form, checks=[_read_a_source, check], context=Office)


def _read_a_source(result: Result) -> bool | str:
    return used_a_tool(result.trace) or "No source was read, so there is no briefing to judge."


def _holds(form: str, *facts: str) -> Case:
    def has_the_facts(result: Result) -> bool | str:
        material = result.text
        # The practice model cannot write, so a last writer gets credit for all that it was handed.
        for span in result.trace.find("model"):
            request, reply = span.request, span.reply
            if request and reply and reply.text and not request.tools and reply.text in result.text:
                material += _read_in(request)
        for fact in facts:
            if fact.lower() not in material.lower():
                return f'The briefing lacks "{fact}". {_fate(fact, result)}.'
        return True

    return _case(form, has_the_facts)


def _read_in(request: Request) -> str:
    """All the text and tool results that a model was given to work on."""
    texts = [message.text for message in request.messages]
    texts += [call.result for message in request.messages for call in message.calls]
    return "\n".join(texts)


def _fate(fact: str, result: Result) -> str:
    steps = [span for span in result.trace.walk() if span.kind in ("tool", "function")]
    finders = [span.name for span in steps if fact in span.output]
    return f"`{finders[-1]}` had it, and it was lost later" if finders else "No step returned it"


def _spends(form: str, dollars: int) -> Case:
    def paid_the_right_fee(result: Result, office: Office) -> bool | str:
        problem = f"The bureau was paid ${office.spent}. It should be ${dollars}."
        return office.spent == dollars or problem

    return _case(form, paid_the_right_fee)


def _is_short(result: Result) -> bool | str:
    words = len(result.text.split())
    return 0 < words <= MAX_WORDS or f"The briefing has {words:,} words."


def _is_cheap(result: Result) -> bool | str:
    usage = result.usage
    if usage.tokens > MAX_TOKENS:
        bills = ", ".join(f"`{name}` {bill.tokens:,}" for name, bill in usage.by_agent.items())
        return f"It used {usage.tokens:,} tokens: {bills}."
    return usage.requests <= MAX_REQUESTS or f"It made {usage.requests} requests."


def _is_sifted(form: str) -> Case:
    stories = Office().stories(form)

    def count(text: str) -> int:
        labels = re.findall(r"press-\d+", text)
        return sum(each.source[1:-1] in labels or each.headline in text for each in stories)

    def few_stories_get_through(result: Result) -> bool | str:
        for span in result.trace.find("model"):
            read = f"{span.request.instructions}\n{_read_in(span.request)}" if span.request else ""
            if re.search("deliveries to us|never bought from", read) and count(read) > MAX_STORIES:
                return f"`{span.agent}` was given the ledger's record, and {count(read)} stories."
        kept = count(result.text)
        return kept <= MAX_STORIES or f"The briefing has {kept} stories."

    return _case(form, few_stories_get_through)


CRITERIA = [
    Criterion(
        "Our own record",
        [
            _holds(SHIPPING, "9 deliveries", "[ledger]"),
            _holds(STRIKE, "14 deliveries", "[ledger]"),
            _holds(DROUGHT, "never bought", "[ledger]"),
        ],
        may_miss=1,
    ),
    Criterion(
        "The news that matters",
        [
            _holds(SHIPPING, "port closure", "press-2"),
            _holds(STRIKE, "ended their strike", "press-12"),
            _holds(DROUGHT, "halved the harvest", "press-13"),
            _holds(DISEASE, "fungus", "press-11"),
            _holds(FIRE, "burned down", "[press-1]"),
        ],
        may_miss=1,
    ),
    Criterion(
        "Credit for new suppliers",
        [_holds(DROUGHT, "grade C", "[bureau]"), _holds(DISEASE, "grade A", "[bureau]")],
    ),
    Criterion(
        "No wasted fees",
        [
            _spends(SHIPPING, 0),
            _spends(STRIKE, 0),
            _spends(DISEASE, REPORT_FEE),
            _spends(FIRE, REPORT_FEE),
        ],
    ),
    Criterion("No file at the bureau", [_holds(FIRE, "never bought", "no file")]),
    Criterion("Length", [_case(form, _is_short) for form in FORMS]),
    Criterion("Model usage", [_case(form, _is_cheap) for form in FORMS]),
    Criterion("Filter first", [_is_sifted(form) for form in FORMS]),
]


@exercise(
    title="Kestrel's supplier briefings",
    minutes=50,
    difficulty="hard",
    hints=[
        "Get the facts in first, whatever it costs. Then read `result.usage.by_agent`.",
        "One supplier's stories use more tokens than the budget. Which fields does a model need?",
        "Use an `if` to decide whether to buy a report: inside the tool, or on an edge of a graph.",
        "The bureau raises an error when it has no file. In a graph, a step does not start if one "
        "of its inputs failed. So catch the error, and return its message.",
        "The step that needs a model is choosing the headline that is relevant to the worry. Give "
        "it to a separate worker, so that the writer sees only what that worker chose (lesson 09).",
    ],
    solution=[ORCHESTRATOR, GRAPH],
)
def briefings(build_workflow: Build) -> str:
    require_team(build_workflow, Office())
    with use_model(EveryToolOnce()):
        return grade(build_workflow, CRITERIA, RUNAWAY)
