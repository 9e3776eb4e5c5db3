"""Lesson 06: handoffs. A script tries every handoff, so no description's wording is judged."""

from collections.abc import Sequence

from agentkit import Agent, Request, Result, ScriptedModel, SetupError, ToolCall, use_model
from agentkit.models.protocol import ToolSchema
from exercises import NotYet, exercise

DESSERTS = "What desserts do you have?"
JOBS = {"list_dishes": "menu", "book_table": "reservations", "buy_gift_card": "gifts"}
"""A specialist is known by its tool, whatever the learner has named it."""
Route = tuple[str, ...]
"""The handoffs that a guest has been through."""


def _offered(triage: Agent, route: Route) -> Sequence[ToolSchema]:
    """The tools of the agent that is active after these handoffs."""
    script = ScriptedModel([*map(ToolCall, route), "Hello."])
    with use_model(script):
        triage.replace(max_steps=len(route) + 1).run("Hello.")
    return script.requests[-1].tools


def _next(triage: Agent, route: Route) -> list[Route]:
    names = [each.name for each in _offered(triage, route)]
    return [(*route, name) for name in names if name.startswith("transfer_to_")]


def _has(triage: Agent, route: Route, tool: str) -> bool:
    return any(each.name == tool for each in _offered(triage, route))


def _specialists(triage: Agent, *tools: str) -> dict[str, Route]:
    """Triage's handoff to the owner of each tool."""
    if not isinstance(triage, Agent):
        raise NotYet("Pass the agent that answers the phone: your triage agent.")
    found = {}
    for tool in tools:
        routes = [route for route in _next(triage, ()) if _has(triage, route, tool)]
        if not routes:
            raise NotYet(f"Triage has no handoff to `{JOBS[tool]}`, the agent with `{tool}`.")
        found[tool] = routes[0]
    if len(set(found.values())) < len(tools):
        raise NotYet("One agent does two of the jobs. Leave each tool with its own specialist.")
    return found


def _reaches(triage: Agent, start: Route, tool: str) -> bool:
    """Whether any number of further handoffs lead to an agent that has this tool."""
    routes, seen = [start], {start[-1]}
    for route in routes:
        if _has(triage, route, tool):
            return True
        routes += [each for each in _next(triage, route) if each[-1] not in seen]
        seen |= {each[-1] for each in routes}
    return False


@exercise(
    title="A third specialist",
    minutes=6,
    difficulty="easy",
    hints=[
        "Start from the cell that made `team`. Triage needs three agents in its `handoffs`.",
        "Give each specialist the names of the other two: `gifts.replace(handoffs=[..., ...])`.",
        "`replace` returns a copy. It is the copies that go into the handoffs of triage.",
    ],
    solution=[
        """
        my_triage = triage.replace(
            handoffs=[
                linked_menu.replace(handoffs=["reservations", "gifts"]),
                linked_reservations.replace(handoffs=["menu", "gifts"]),
                gifts.replace(handoffs=["menu", "reservations"]),
            ]
        )
        """,
        """
        # Every specialist hands back to triage, so a fourth one would change only this list.
        specialists = [menu, reservations, gifts]
        my_triage = triage.replace(
            description="Anything that is not your own job.",
            handoffs=[each.replace(handoffs=["triage"]) for each in specialists],
        )
        """,
    ],
)
def gift_cards(triage: Agent) -> str:
    for start, route in _specialists(triage, *JOBS).items():
        for goal in JOBS:
            if not _reaches(triage, route, goal):
                raise NotYet(
                    f"A guest who is with `{JOBS[start]}` is stuck: no handoff leads from there "
                    f"to `{JOBS[goal]}`."
                )
    return "Triage reaches all three specialists, and each of them leads to the other two."


def _ask(triage: Agent, route: Route, tool: ToolSchema) -> Result:
    """Have the agent at the end of the route put the question about desserts to this tool."""

    def look_it_up(request: Request) -> str | ToolCall:
        if calls := request.messages[-1].calls:
            return calls[0].result
        if any(each.name == "list_dishes" for each in request.tools):
            return ToolCall("list_dishes", {"course": "desserts"})
        return "I do not know."

    question = ToolCall(tool.name, dict.fromkeys(tool.parameters.get("required", ()), DESSERTS))
    with use_model(ScriptedModel([*map(ToolCall, route), question, *[look_it_up] * 5])):
        return triage.run(DESSERTS)


@exercise(
    title="Ask without a handoff",
    minutes=6,
    difficulty="medium",
    hints=[
        "The guest needs only one answer from `menu`. Should `reservations` delegate, or hand off?",
        "Put `menu` in the `tools` of `reservations`, and not in its `handoffs`.",
        "Keep the tool that it has: `reservations.replace(tools=[book_table, menu])`.",
    ],
    solution="""
        patient = reservations.replace(tools=[book_table, menu])
        my_team = triage.replace(handoffs=[linked_menu, patient])
    """,
)
def stay_on_the_line(triage: Agent) -> str:
    try:
        to_menu, to_tables = _specialists(triage, "list_dishes", "book_table").values()
        if _has(triage, to_tables, "list_dishes"):
            raise NotYet("`reservations` reads the menu itself. It should ask the `menu` agent.")
        if any(_has(triage, route, "list_dishes") for route in _next(triage, to_tables)):
            raise NotYet("`reservations` can still hand the guest off to `menu`.")
        runs = [
            _ask(triage, to_tables, tool)
            for tool in _offered(triage, to_tables)
            if tool.name != "book_table" and not tool.name.startswith("transfer_to_")
        ]
    except SetupError as error:
        if "can be reached from menu" not in str(error):
            raise
        raise NotYet(
            "An agent that is used as a tool runs as a separate team, so it cannot find the agents "
            "named in its `handoffs`. Give `reservations` a `menu` that has no handoffs."
        ) from None
    if not any(run.trace.find("tool", "list_dishes") and "Tiramisu" in run.text for run in runs):
        raise NotYet("`reservations` has no tool that gets the desserts from `menu`.", *runs[:1])
    if not _reaches(triage, to_menu, "book_table"):
        raise NotYet("A guest who begins with `menu` is stuck there, and cannot book.")
    return "`reservations` asked `menu` about the desserts, and stayed the active agent."
