"""Lab 3: supplier briefings on a budget."""

import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace

from agentkit import Budget, Case, Model, Result, use_model
from agentkit.models.build import build
from agentkit.models.protocol import name_of
from agentkit.scenarios.importer import REPORT_FEE, Office
from exercises import Demo, exercise
from exercises._careful_reader import CarefulReader, Form, read_in, stories_in
from exercises._scorecard import Build, Criterion, grade, require_team

MAX_REQUESTS, MAX_TOKENS, MAX_WORDS, MAX_STORIES = 12, 5_000, 150, 4
RUNAWAY = Budget(requests=40)
"""Well above the client's limit, so that the scorecard can say how far over a run went."""

WORKFLOW = """
from pydantic import BaseModel

from agentkit import Parallel


class Choice(BaseModel):
    reason: str
    label: str


sifter = Agent(
    name="sifter",
    instructions="A coffee buyer has a worry. Say in one short sentence which headline is about "
    'that worry, and give its label. If no headline is about it, the label is "none".',
    output_type=Choice,
)


def build_workflow(office):
    def records(form):
        facts = [office.deliveries(form)]
        if office.is_new(form):  # A rule about money is code, not a request to a model.
            try:
                facts.append(office.credit_report(form))
            except LookupError as error:
                facts.append(str(error))
        return "\\n".join(facts)

    def news(form):  # The model chooses, and code copies.
        lines = {s.source.strip("[]"): f"{s.source} {s.headline}" for s in office.stories(form)}
        choice = sifter.run("\\n".join([*lines.values(), "", form])).output
        return lines.get(choice.label.strip("[]"), "The press has nothing about this worry.")

    return Parallel([records, news], name="briefing")
"""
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

FROST = Form("Altomar", "Has the winter been hard on their farm?", 5)
LAWSUIT = Form("Corvella", "Are they in legal trouble?", 7)

# No worry shares a word with its headline, so choosing the story takes a reader.
SHIPPING = Form("Brisaverde", "Could our order be held up on its way by sea?", 2)
STRIKE = Form("Altomar", "Is there a labour dispute?", 12)
DROUGHT = Form("Corvella", "Do they get enough water?", 13)
DISEASE = Form("Dunmara", "Are their coffee bushes healthy?", 11)
FIRE = Form("Esperon", "Can they still store our beans?", 1)
NO_NEWS = Form("Brisaverde", "Has anyone accused them of using child labour?", None)
FORMS = [SHIPPING, STRIKE, DROUGHT, DISEASE, FIRE, NO_NEWS]

script = CarefulReader([FROST, LAWSUIT, *FORMS])


def your_llm_or_the_script() -> Model:
    """The LLM that the learner chose. No recording can answer a team of their own."""
    model = build(None)
    return script if name_of(model) == "practice" else model


def _case(form: Form, *checks: Callable[..., bool | str]) -> Case:
    return Case(str(form), checks=[_read_a_source, *checks], context=Office)


def _read_a_source(result: Result) -> bool | str:
    ran = any(span.kind in ("tool", "function") for span in result.trace.walk())
    return ran or "No source was read, so there is no briefing to judge."


def _has(*facts: str) -> Callable[[Result], bool | str]:
    def has_the_facts(result: Result) -> bool | str:
        for fact in facts:
            if fact.lower() not in result.text.lower():
                return f'The briefing lacks "{fact}". {_fate(fact, result)}.'
        return True

    return has_the_facts


def _fate(fact: str, result: Result) -> str:
    steps = [span for span in result.trace.walk() if span.kind in ("tool", "function")]
    finders = [span.name for span in steps if fact in span.output]
    return f"`{finders[-1]}` had it, and it was lost later" if finders else "No step returned it"


def _spends(form: Form, dollars: int) -> Case:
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


def _has_its_story(form: Form) -> Case:
    wanted = [s for s in Office().stories(form.supplier) if s.source == f"[press-{form.story}]"]

    def no_other_story(result: Result) -> bool | str:
        others = [each for each in stories_in(result.text, form.supplier) if each not in wanted]
        return not others or (
            f"The briefing has {others[0].source}, which is not about the worry. Was a model "
            "given both the worry and the headlines, and was its choice used?"
        )

    facts = [fact for story in wanted for fact in (story.headline[:-1], story.source)]
    return _case(form, _has(*facts), no_other_story)


def _is_sifted(form: Form) -> Case:
    def a_model_sifts_apart_from_the_ledger(result: Result) -> bool | str:
        sifted = False
        for span in result.trace.find("model"):
            read = read_in(span.request) if span.request else ""
            count = len(stories_in(read, form.supplier))
            if (
                re.search(r"deliveries to us|\bWe have never bought from [A-Z]", read)
                and count > MAX_STORIES
            ):
                return f"`{span.agent}` was given the ledger's record, and {count} stories."
            sifted = sifted or (count > 1 and form.worry in read)
        return sifted or "No model was given the worry and a choice of stories."

    return _case(form, a_model_sifts_apart_from_the_ledger)


CRITERIA = [
    Criterion(
        "Our own record",
        [
            _case(SHIPPING, _has("9 deliveries", "4 of them late", "[ledger]")),
            _case(STRIKE, _has("14 deliveries", "1 of them late", "[ledger]")),
            _case(DROUGHT, _has("never bought", "[ledger]")),
            _case(NO_NEWS, _has("9 deliveries", "[ledger]")),
        ],
    ),
    Criterion("The news that matters", [_has_its_story(form) for form in FORMS]),
    Criterion(
        "Credit for new suppliers",
        [_case(DROUGHT, _has("grade C", "[bureau]")), _case(DISEASE, _has("grade A", "[bureau]"))],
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
    Criterion("No file at the bureau", [_case(FIRE, _has("never bought", "no file"))]),
    Criterion("Length", [_case(form, _is_short) for form in FORMS]),
    Criterion("Model usage", [_case(form, _is_cheap) for form in FORMS]),
    Criterion("A model filters first", [_is_sifted(form) for form in FORMS if form.story]),
]


def _play(solution: SimpleNamespace) -> Iterator[Result | str]:
    for form in (FROST, LAWSUIT):
        office = Office()
        yield (result := solution.build_workflow(office).run(str(form)))
        yield f"That took {result.usage.tokens:,} tokens, and the bureau was paid ${office.spent}."


@exercise(
    title="Kestrel's supplier briefings",
    minutes=45,
    difficulty="hard",
    hints=[
        "Get the facts in first, whatever it costs. Then read `result.usage.by_agent`.",
        "One supplier's stories use more tokens than the budget. Which fields does a model need?",
        "Use an `if` to decide whether to buy a report: inside the tool, or on an edge of a graph.",
        "The bureau raises an error when it has no file. Catch it, and keep its message.",
        "The step that needs a model is choosing the headline that is relevant to the worry. Give "
        "it to a separate worker, with the worry. Have it choose a label, and let code copy the "
        "headline (lesson 09).",
    ],
    solution=[WORKFLOW, ORCHESTRATOR],
    demo=Demo("19-solution", _play),
)
def briefings(build_workflow: Build) -> str:
    require_team(build_workflow, Office())
    with use_model(script):
        return grade(build_workflow, CRITERIA, RUNAWAY)
