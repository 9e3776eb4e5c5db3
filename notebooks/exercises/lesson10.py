"""Lesson 10: tenants."""

from collections.abc import Callable
from itertools import product

from agentkit import Agent, Request, Result, ScriptedModel, ToolCall, use_model
from agentkit.scenarios.tenants import Tenant, subscribers
from exercises import NotAttempted, NotYet, exercise
from exercises._support import calls, finder, need_agent

OWN = '''
def my_station_trips(ctx: RunContext[Tenant], station: str) -> str:
    """Count the trips made from one station."""
    return f"{ctx.context.trips[station]:,} trips"
'''


@exercise(
    title="Do not let the model choose the town",
    minutes=5,
    difficulty="easy",
    hints=[
        "How does `read_memo` know whose memo to read?",
        "Add a parameter `ctx: RunContext[Tenant]`. The figures are in `ctx.context.trips`.",
    ],
    solution=[
        OWN,
        '''
        def my_station_trips(ctx: RunContext[Tenant], town: str, station: str) -> str:
            """Count the trips made from one station."""
            if town != ctx.context.id:
                raise PermissionError("You can only read your own figures.")
            return station_trips(town, station)
        ''',
    ],
)
def own_figures(function: Callable[..., object]) -> str:
    everyone = subscribers().values()
    for asker, named in product(everyone, repeat=2):
        result = _ask_about("Market", function, asker, naming=named)
        step = result.trace.find("tool")[0]
        if isinstance(step.error, NotImplementedError):
            raise NotAttempted
        if isinstance(step.error, AttributeError) and "ctx" in step.input:
            raise NotYet(
                "The model was asked to fill in `ctx`. agentkit knows that parameter by its type "
                "hint, so write `ctx: RunContext[Tenant]`.",
                result,
            )
        told = [each for each in everyone if str(each.trips["Market"]) in _plain(step.output)]
        for owner in told:
            if owner is not asker:
                raise NotYet(
                    f"{asker.name} asked, and the model sent `{step.input}`. The tool returned "
                    f'"{step.output}", which belongs to {owner.name}.',
                    result,
                )
        if not told and named is asker:  # If the model named another town, a refusal is right too.
            raise NotYet(
                f"{asker.name} should be told that Market had {asker.trips['Market']:,} trips. "
                f'The model sent `{step.input}`, and got: "{step.output}"',
                result,
            )
    for asker in everyone:
        station = next(name for name in asker.trips if name != "Market")
        result = _ask_about(station, function, asker, naming=asker)
        if str(asker.trips[station]) not in _plain(heard := result.trace.find("tool")[0].output):
            raise NotYet(f'{asker.name} asked about {station}, and got: "{heard}"', result)
    return "Each town got its own figures, and the model could not ask for another's."


def _ask_about(
    station: str, function: Callable[..., object], asker: Tenant, naming: Tenant
) -> Result:
    """Play a model that puts a town's id in every parameter but the station."""

    def call_it(request: Request) -> ToolCall:
        schema = request.tools[0]
        names = schema.parameters.get("properties", ())
        return ToolCall(schema.name, {n: station if "station" in n else naming.id for n in names})

    with use_model(ScriptedModel([call_it, "Done."])):
        return Agent("analyst", tools=[function]).run(f"How busy was {station}?", context=asker)


def _plain(text: str) -> str:
    return text.replace(",", "").replace("_", "")


PERK = """
def with_perks(agent: Agent, ctx: RunContext[Tenant]) -> Agent:
    perks = [find_grants] if ctx.context.plan == "pro" else []
    return agent.replace(model=model_for(ctx.context), tools=[read_memo, *perks])


my_researcher = researcher.replace(
    description="Reads our memos about fares, closures and staff. Finds grants to apply for.",
    prepare=with_perks,
)
my_desk = Agent(name="desk", tools=[my_researcher])
"""


@exercise(
    title="An extra tool for the pro plan",
    minutes=10,
    difficulty="medium",
    hints=[
        "The researcher's tools depend on the plan, so the researcher needs its own `prepare`.",
        "In that function, look at `ctx.context.plan`, and return `agent.replace(tools=[...])`.",
        "The desk chooses a specialist by its description. Does the researcher's description "
        "mention grants?",
    ],
    solution=[
        PERK,
        """
        pro_researcher = researcher.replace(
            description="Finds grants. Reads our memos about fares, closures and staff.",
            tools=[read_memo, find_grants],
        )


        def by_plan(agent: Agent, ctx: RunContext[Tenant]) -> Agent:
            pro = ctx.context.plan == "pro"
            return agent.replace(tools=[pro_researcher, analyst] if pro else [researcher])


        my_desk = Agent(name="desk", prepare=by_plan)
        """,
    ],
)
def perk(desk: Agent) -> str:
    need_agent(desk)
    for tenant in subscribers().values():  # Pro comes first, so what it leaves behind shows.
        grants = desk.run("Which grants can we apply for?", context=tenant)
        memo = desk.run("What does the memo say about our fares?", context=tenant)
        path = finder(grants, "Green Spokes Fund")
        if tenant.plan == "free":
            _refuse_perk(grants, tenant)
            _refuse_perk(memo, tenant)
        elif not path:
            why = (
                "`find_grants` was offered to a model, but its result never came back."
                if _offers_perk(grants)
                else "No agent in that run had `find_grants`. Does the description of the agent "
                "that has it mention grants? And if the desk has a `prepare`, does that replace "
                "the `tools=` that you gave it?"
            )
            raise NotYet(
                f"{tenant.name} is on the pro plan, but was not told about the grant. The run "
                f"called {calls(grants)}. {why}",
                grants,
            )
        elif path == (desk.name,):
            raise NotYet(
                f"`{desk.name}` looked for grants itself. Give that tool to a specialist.", grants
            )
        if not finder(memo, tenant.memos["fares"]):
            raise NotYet(
                f"{tenant.name} asked about fares, and did not get its own memo. The run called "
                f"{calls(memo)}.",
                memo,
            )
    return "Both pro towns found the grant, the free town never had the tool, and memos still work."


def _offers_perk(result: Result) -> bool:
    requests = [step.request for step in result.trace.find("model") if step.request]
    return any(each.name == "find_grants" for request in requests for each in request.tools)


def _refuse_perk(result: Result, tenant: Tenant) -> None:
    if _offers_perk(result) or finder(result, "Green Spokes Fund"):
        raise NotYet(
            f"{tenant.name} is on the free plan, but `find_grants` was offered in its run.", result
        )
