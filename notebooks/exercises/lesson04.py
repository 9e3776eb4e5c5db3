"""Lesson 04: the description is the router."""

import re
from collections.abc import Callable, Iterable
from itertools import permutations

from agentkit import Agent, Reply, Request, ToolCall, evaluate_routing, use_model
from agentkit.evaluation.routing import RoutingReport
from exercises import NotYet, exercise

CASES = {
    "Send me an invoice.": "billing",
    "Is my parcel lost?": "shipping",
    "I want a refund.": "billing",
    "Which tent is best?": "sales",
    "Are boots in stock?": "sales",
    "Do you sell a stove?": "sales",
}
SALES = Agent("sales")
OTHERS = [Agent("billing", description="invoice"), Agent("shipping", description="parcel")]


class _MatchesWords:
    """A model that picks the specialist whose description shares most words with the message."""

    name = "script"

    async def respond(self, request: Request) -> Reply:
        words = set(re.findall(r"\w+", request.messages[0].text))
        shared = {t.name: len(words & set(t.description.split())) for t in request.tools}
        best = max(shared, key=lambda name: shared[name])
        return Reply(calls=[ToolCall(best, {"task": "Help."})]) if shared[best] else Reply("Hello.")


def _report(description: str) -> RoutingReport:
    desk = Agent("desk", tools=[*OTHERS, SALES.replace(description=description)])
    with use_model(_MatchesWords()):
        return evaluate_routing(desk, CASES)


@exercise(
    title="Find what an edit broke",
    minutes=5,
    difficulty="easy",
    hints=[
        "A regression is in `after.misses`, and its message is not in `before.misses`.",
        "Collect the messages of `before.misses` first. Compare messages, and not whole cases.",
    ],
    solution="""
        def regressions(before, after):
            already_wrong = [case.message for case in before.misses]
            return [case.message for case in after.misses if case.message not in already_wrong]
    """,
)
def regressed(regressions: Callable[[RoutingReport, RoutingReport], Iterable[str]]) -> str:
    edits = [
        (
            "fixed two messages and broke one",
            "gear",
            "tent boots parcel lost",
            ["Is my parcel lost?"],
        ),
        (
            "broke two messages",
            "tent boots",
            "gear",
            ["Which tent is best?", "Are boots in stock?"],
        ),
        ("broke nothing, though a wrong message moved", "tent", "tent boots refund", []),
    ]
    for what, old, new, wanted in edits:
        found = regressions(_report(old), _report(new))
        if not isinstance(found, Iterable) or isinstance(found, str):
            raise NotYet(f"Return a list of messages. Your function returned `{found!r}`.")
        found = list(found)
        if not all(isinstance(each, str) for each in found):
            raise NotYet("Return the `.message` of each case, and not the case itself.")
        if sorted(found) != sorted(wanted):
            raise NotYet(f"An edit {what}. You returned {found}, and the right list is {wanted}.")
    return "It found the regressions in all three edits, even where the accuracy went up."


CHOOSE = """
def best_description(specialist, descriptions, others, cases):
    def accuracy(description):
        team = [*others, specialist.replace(description=description)]
        return evaluate_routing(desk.replace(tools=team), cases).accuracy

    return max(descriptions, key=accuracy)
"""


@exercise(
    title="Let the test choose",
    minutes=8,
    difficulty="medium",
    hints=[
        "For one description, the team is `[*others, specialist.replace(description=...)]`.",
        "Put that team on a desk, and keep `evaluate_routing(..., cases).accuracy`. Return the "
        "description with the highest one.",
    ],
    solution=CHOOSE,
)
def choose(best_description: Callable[..., object]) -> str:
    greedy = "tent boots stove parcel lost Send invoice"
    for best, worse in [("tent boots stove", ["gear", greedy]), ("stock", ["advice", "gear"])]:
        for descriptions in permutations([best, *worse]):
            with use_model(_MatchesWords()):
                chosen = best_description(SALES, list(descriptions), list(OTHERS), dict(CASES))
            if chosen not in descriptions:
                raise NotYet(f"Return one of the descriptions. Your function gave `{chosen!r}`.")
            if chosen != best:
                raise NotYet(
                    f'For a sales specialist, you chose "{chosen}", which scores '
                    f'{_report(str(chosen)).accuracy:.0%}. "{best}" scores '
                    f"{_report(best).accuracy:.0%}."
                )
    return "It chose the best description each time, and not the one that steals messages."
