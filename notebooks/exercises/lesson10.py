"""Lesson 10: tenants."""

from collections.abc import Callable
from dataclasses import replace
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
    if ctx.context.plan == "pro":
        return agent.replace(tools=[*agent.tools, find_grants])
    return agent


my_researcher = researcher.replace(prepare=with_perks)
"""


@exercise(
    title="An extra tool for the pro plan",
    minutes=8,
    difficulty="medium",
    hints=[
        "The researcher's tools depend on the plan, so the researcher needs its own `prepare`.",
        "In that function, look at `ctx.context.plan`, and return `agent.replace(tools=[...])`.",
    ],
    solution=PERK,
)
def perk(researcher: Agent) -> str:
    need_agent(researcher)
    wrenmouth, alderbeck, kestwick = subscribers().values()
    newcomer = Tenant("oxley", "Oxley Bikes", "pro", {"fares": "Oxley will ride for free."}, {})
    # Pro comes first, so that whatever it leaves behind shows.
    for tenant in (wrenmouth, alderbeck, kestwick, newcomer, replace(kestwick, plan="free")):
        with use_model(ScriptedModel([_use_every_tool] * 20)):
            result = researcher.run("What about fares and grants?", context=tenant)
        who = f"{tenant.name} is on the {tenant.plan} plan"
        if tenant.plan == "free" and result.trace.find("tool", "find_grants"):
            raise NotYet(f"{who}, but its model was offered `find_grants`.", result)
        if bool(finder(result, "Green Spokes Fund")) != (tenant.plan == "pro"):
            got = "did not get" if tenant.plan == "pro" else "got"
            raise NotYet(f"{who}, but {got} the grant. It had {calls(result)}.", result)
        if not finder(result, tenant.memos["fares"]):
            raise NotYet(f"{who}, and did not get its own memo. It had {calls(result)}.", result)
    return "Only the pro towns had the new tool, and every town read its own memo."


def _use_every_tool(request: Request) -> str | list[ToolCall]:
    if not request.tools or request.messages[-1].calls:
        return "Done."
    return [
        ToolCall(each.name, dict.fromkeys(each.parameters.get("required", ()), "fares"))
        for each in request.tools
    ]
