"""Checks for lesson 15: which pattern?"""

from exercises.lesson15 import PROBLEMS, RIGHT
from nbcheck.answers import Answers, Wrong

name_it = Answers(
    also_right=[
        f"choices = {RIGHT | {'holiday': 'Agents-as-tools', 'clinic': 'Handoff'}}",
        f"choices = {RIGHT} | dict(reviews=Map, slogan=Debate)",
    ],
    wrong=[
        Wrong(f"choices = {RIGHT | {'reviews': 'parallel'}}", says="how many inputs"),
        Wrong(f"choices = {RIGHT | {'hours': 'swarm'}}", says="What would a second agent add"),
        Wrong(f"choices = {dict.fromkeys(PROBLEMS, 'graph')}", says="1 of 9"),
    ],
)

radio = Answers(
    also_right=[
        """
        def both(text: str) -> str:
            return Parallel([german, french]).run(text).text

        bulletins = Pipeline([shorten, both])
        """,
        """
        import asyncio

        from agentkit import Pattern

        class Station(Pattern):
            async def solve(self, task):
                short = await shorten.run_async(task)
                texts = await asyncio.gather(*(each.run_async(short.text) for each in self.members))
                return "\\n".join(text.text for text in texts)

        bulletins = Station([french, german])
        """,
    ],
    wrong=[
        Wrong("bulletins = Pipeline([shorten, french, german])", says="german did not get"),
        Wrong(
            "bulletins = Graph([(shorten, french), (shorten, german)])",
            says="french read the long story",
        ),
        Wrong(
            "bulletins = Parallel([Pipeline([shorten, x], name=x.name) for x in (french, german)])",
            says="shorten ran 2 times",
        ),
        Wrong("bulletins = Pipeline([shorten, french])", says="german ran 0 times"),
        Wrong(
            "bulletins = Pipeline([shorten, Parallel([french, german]), lambda text: 'Done.'])",
            says="not in the answer",
        ),
    ],
)
