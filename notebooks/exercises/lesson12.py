"""Checks for lesson 12: debate."""

import re
from collections.abc import Callable

from agentkit import Agent, Debate, Pipeline, Reply, Request, use_model
from exercises import NotYet, exercise, scorecard

QUESTION = "What should the library do with its spare room?"
IDEAS = {
    "teacher": "Open a homework club.",
    "parent": "Make a play corner.",
    "poet": "Hold readings.",
}
COST = "It would cost very little."


class _Speakers:
    """One model for all: a proposer reads out its instructions, and the judge follows a rule."""

    name = "script"

    def __init__(self, pick: Callable[[dict[str, str]], str]) -> None:
        self.pick = pick

    async def respond(self, request: Request) -> Reply:
        proposals = dict(re.findall(r"Proposal (\w)\s+(.*)", request.messages[0].text))
        if not proposals:
            return Reply(request.instructions)
        if not request.output_schema:  # A judge inside a pattern is asked in words.
            return Reply(f"{self.pick(proposals)}: it is the best.")
        return Reply(f'{{"reason": "It is the best.", "winner": "{self.pick(proposals)}"}}')


def _shortest(proposals: dict[str, str]) -> str:
    return min(proposals, key=lambda key: (len(proposals[key]), proposals[key]))


def _longest(proposals: dict[str, str]) -> str:
    return max(proposals, key=lambda key: (len(proposals[key]), proposals[key]))


def _likes(word: str) -> Callable[[dict[str, str]], str]:
    return lambda proposals: max(proposals, key=lambda letter: word in proposals[letter])


@exercise(
    title="A verdict you can trust",
    minutes=10,
    difficulty="medium",
    hints=[
        "Run two debates: one with `order=list`, and one with `order=reversed`.",
        "Compare `.output.winner` of the two. It is a name, so the order does not change it.",
    ],
    solution="""
        def stable_winner(proposers, judge, question: str) -> str | None:
            first, second = (
                Debate(proposers, judge, order=order).run(question).output.winner
                for order in (list, reversed)
            )
            return first if first == second else None
    """,
)
def both_ways(stable_winner: Callable[[list[Agent], Agent, str], str | None]) -> str:
    judges: list[tuple[str, Callable[[dict[str, str]], str], bool]] = [
        ("likes the shortest proposal", _shortest, True),
        ("likes the longest proposal", _longest, True),
        ("always picks the first", min, False),
        ("always picks the last", max, False),
    ]
    lines = []
    for habit, pick, fair in judges:
        got, proposals = _debate(stable_winner, pick)
        if not proposals:
            raise NotYet("No proposer ran. Run a `Debate` of the proposers and the judge.")
        wanted = pick(proposals) if fair else None
        lines.append((got == wanted, f"A judge who {habit}: wanted {wanted!r}, got {got!r}."))
    card = scorecard(lines)
    if proposals.keys() != IDEAS.keys():
        card += "\nYour function ignores `proposers`. Use them, so that it works for any debate."
    return card


def _debate(
    stable_winner: Callable[[list[Agent], Agent, str], str | None],
    pick: Callable[[dict[str, str]], str],
) -> tuple[str | None, dict[str, str]]:
    """What the function returns with this judge, and what each proposer that it ran said."""
    proposers = [Agent(name, instructions=idea) for name, idea in IDEAS.items()]
    winners, errors = [], []

    def debates(question: str) -> str:  # As a stage, so that its runs share one trace.
        try:
            winners.append(stable_winner(proposers, Agent("judge"), question))
        except Exception as error:  # The pipeline would wrap it in an error of its own.
            errors.append(error)
        return "Done."

    with use_model(_Speakers(pick)):
        runs = Pipeline([debates]).run(QUESTION).trace.find("agent")
    if errors:
        raise errors[0]
    return winners[0], {run.name: run.output for run in runs if "Proposal A" not in run.input}


@exercise(
    title="The signed proposal",
    minutes=10,
    difficulty="medium",
    hints=[
        "A model may ignore an instruction not to sign. A function can always remove the line.",
        "Put each proposer in a `Pipeline` with that function, and give the pipeline its `name=`.",
    ],
    solution=[
        """
        from agentkit import Pipeline


        def unsign(text: str) -> str:
            return text.partition("Signed,")[0].strip()


        def blind_debate(proposers, judge) -> Debate:
            return Debate([Pipeline([each, unsign], name=each.name) for each in proposers], judge)
        """,
        """
        from agentkit import Pipeline


        def unsign(case: str) -> str:
            return re.sub(r"Signed,.*", "", case)


        def blind_debate(proposers, judge) -> Debate:
            return Debate(proposers, Pipeline([unsign, judge.replace(output_type=Ruling)]))
        """,
    ],
)
def unsigned(blind_debate: Callable[[list[Agent], Agent], Debate]) -> str:
    proposers = [
        Agent(name, instructions=f"{idea}\n{COST}\nSigned, the {name}")
        for name, idea in IDEAS.items()
    ]
    with use_model(_Speakers(_likes("readings"))):
        result = blind_debate(proposers, Agent("judge")).run(QUESTION)
    requests = [span.request for span in result.trace.find("model", agent="judge") if span.request]
    seen = "\n".join(message.text for request in requests for message in request.messages)
    for name, idea in IDEAS.items():
        if name in seen:
            raise NotYet(f"The judge read the name `{name}`, from its signature.", result)
        if idea not in seen:
            raise NotYet(
                f"The judge never saw the {name}'s proposal, “{idea}” Leave the proposers' "
                "instructions as they are, and work on the text that they write.",
                result,
            )
    if seen.count(COST) < len(IDEAS):
        raise NotYet(f"A proposal lost its line “{COST}” Cut only the signature.", result)
    if (winner := getattr(result.output, "winner", None)) != "poet":
        raise NotYet(f"The poet won, but was reported as {winner!r}. Keep the names.", result)
    return "The judge saw three proposals and no signature, and you still know who won."
