"""Checks for lesson 12: debate."""

import re
from collections.abc import Callable

from agentkit import Agent, Debate, Reply, Request, use_model
from exercises import NotYet, exercise, scorecard

QUESTION = "What should the library do with its spare room?"
IDEAS = {
    "teacher": "Open a homework club.",
    "parent": "Make a play corner.",
    "poet": "Hold readings.",
}
COST = "It would cost very little."
CONTESTS = [
    ["Two wheels, no worries.", "Hop on."],
    ["Ride on.", "A bike is waiting for you.", "See the town at your own speed."],
    ["Unquestionably convenient.", "Go by bike, it is fun.", "Zip to it.", "Always available."],
    ["Leave the car at home.", "Pedal power!", "Be there before the bus."],
]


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


def _likes(word: str) -> Callable[[dict[str, str]], str]:
    return lambda proposals: max(proposals, key=lambda letter: word in proposals[letter])


def _proposer(slogan: str) -> Callable[[str], str]:
    return lambda brief: slogan


@exercise(
    title="A judge that counts",
    minutes=7,
    difficulty="easy",
    hints=[
        "`slogans` maps each letter to its slogan. You need the letter, not the slogan.",
        "`min(slogans, key=...)` gives a letter. Let the key be the length of its slogan.",
    ],
    solution=r"""
        def shortest(case: str) -> str:
            slogans = dict(re.findall(r"## Proposal (\w)\n(.*)", case))
            letter = min(slogans, key=lambda letter: len(slogans[letter]))
            return f"{letter}: it is the shortest."
    """,
)
def counting_judge(shortest: Callable[[str], object]) -> str:
    shortest("Write a sticker.\n\n## Proposal A\nRide.\n\n## Proposal B\nRide with us.")
    lines = []
    for slogans in CONTESTS:
        wanted = min(slogans, key=len)
        winners = [
            Debate(map(_proposer, order), shortest).run("Write a sticker.").text
            for order in (slogans, slogans[::-1])
        ]
        got = next((winner for winner in winners if winner != wanted), wanted)
        miss = "" if got == wanted else f" But “{wanted}” is shorter."
        lines.append((got == wanted, f"Of {len(slogans)} slogans, “{got}” won.{miss}"))
    return scorecard(lines)


@exercise(
    title="The signed proposal",
    minutes=10,
    difficulty="medium",
    hints=[
        "A model may ignore an instruction not to sign. A function can always remove the line.",
        "Put each proposer in a `Pipeline` with that function, and give the pipeline its `name=`.",
    ],
    solution="""
        from agentkit import Pipeline


        def unsign(text: str) -> str:
            return text.partition("Signed,")[0].strip()


        def blind_debate(proposers, judge) -> Debate:
            return Debate([Pipeline([each, unsign], name=each.name) for each in proposers], judge)
    """,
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
    if IDEAS["poet"] not in result.text:
        raise NotYet(f"The poet won, but the answer is {result.text!r}.", result)
    if result.usage.requests > len(IDEAS) + 1:
        raise NotYet("Somebody was asked twice. Ask each proposer and the judge once.", result)
    return "The judge saw three proposals and no signature, and you still know who won."
