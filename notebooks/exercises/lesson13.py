"""Checks for lesson 13: graph."""

from collections.abc import Callable

from agentkit import Agent, Graph, LimitExceeded, Pattern, ScriptedModel, use_model
from exercises import NotYet, exercise

LONG = "Harbour is closed, and we are very sorry indeed about that. " * 3
SHORT = "Harbour is closed until 4 November."
_CONDITION = " Its condition gets the `Result` of assess, and the word is in its `.text`."


@exercise(
    title="Wire the repair desk",
    minutes=10,
    difficulty="medium",
    hints=[
        "Three edges are enough. `assess` and `locate` run first, so no edge leads to them.",
        "The condition gets the `Result` of `assess`: look at its `.text`.",
    ],
    solution="""
        def dangerous(result) -> bool:
            return result.text == "dangerous"


        repair_desk = Graph([(assess, lock_bike, dangerous), (lock_bike, reply), (locate, reply)])
    """,
)
def wire_it(desk: object) -> str:
    if not isinstance(desk, Pattern):
        raise NotYet(f"The check got a `{type(desk).__name__}`. Put the edges in a `Graph(...)`.")
    for report, locks in [("The brake does not work.", True), ("The bell is loose.", False)]:
        result = desk.run(report)
        ran = {span.name: span for span in result.trace.find("function") if span.status == "ok"}
        needed = ["locate", "lock_bike"] if locks else ["locate"]
        for name in ("assess", *needed, "reply"):
            if name not in ran:
                why = _CONDITION if name == "lock_bike" else ""
                raise NotYet(f"On “{report}”, {name} did not run.{why}", result)
        if "lock_bike" in ran and not locks:
            raise NotYet(
                f"On “{report}”, lock_bike ran. One taken edge is enough to start a member, so "
                "every edge into it needs a condition that is false for a minor fault.",
                result,
            )
        for name in ("assess", "locate"):
            if ran[name].input != report:
                raise NotYet(
                    f"{name} waited for another member, but needs only the report.", result
                )
        for name in needed:
            if ran[name].output not in ran["reply"].input:
                raise NotYet(f"On “{report}”, reply never saw what {name} said.", result)
        for name in ran:
            if (times := len(result.trace.find("function", name))) > 1:
                raise NotYet(f"On “{report}”, {name} ran {times} times. Once is enough.", result)
        if ran["reply"].output not in result.text:
            raise NotYet(f"On “{report}”, the answer is not what reply said.", result)
    return "The dangerous bike was locked, the other was not, and both riders got a reply."


@exercise(
    title="Short enough to text",
    minutes=10,
    difficulty="medium",
    hints=[
        "The condition says when to go *back*. It can use `len(result.text)`.",
        "One edge is enough: `(writer, writer, too_long)`. The limit is `max_visits`.",
    ],
    solution="""
        def too_long(result) -> bool:
            return len(result.text) > 160


        def texter(writer: Agent) -> Graph:
            return Graph([(writer, writer, too_long)], max_visits=3)
    """,
)
def short_enough(texter: Callable[[Agent], Graph]) -> str:
    for drafts in ([LONG, LONG, SHORT], ["!" * 161, "!" * 160], [LONG]):
        with use_model(model := ScriptedModel([*drafts, *[LONG] * 200])):
            graph = texter(Agent("copywriter"))
            try:
                result = graph.run("Announce the closure.")
            except LimitExceeded as error:
                asked = len(model.requests)
                if len(drafts[-1]) <= 160:
                    message = f"Draft {len(drafts)} fits, with {len(drafts[-1])} characters"
                    fault = "stopped before it" if asked < len(drafts) else "sent it back"
                    raise NotYet(f"{message}, but the graph {fault}.", error.result) from error
                if asked != 3:
                    message = f"The graph asked for {asked} drafts. It should stop after 3."
                    raise NotYet(message, error.result) from error
                continue
        if "copywriter" not in result.usage.by_agent:
            raise NotYet(
                "The writer that the check passed in never ran. Build the graph from your "
                "function's parameter, and not from an agent in an earlier cell.",
                result,
            )
        if len(result.text) > 160:
            raise NotYet(f"The answer is {len(result.text)} characters long.", result)
        if result.text != drafts[-1]:
            raise NotYet("The answer is not the writer's draft that fits.", result)
    return "Long drafts went back, a short one was the answer, and three long ones raised an error."
