"""Checks for lesson 15: which pattern?"""

from exercises.lesson15 import PROBLEMS, RIGHT
from nbcheck.answers import Answers, Wrong

name_it = Answers(
    also_right=[
        f"choices = {RIGHT | {'outage': 'agents as tools', 'clinic': 'Handoff'}}",
        f"choices = {RIGHT} | dict(reviews=Map, slogan=Debate)",
    ],
    wrong=[
        Wrong(f"choices = {RIGHT | {'reviews': 'parallel'}}", says="how many inputs"),
        Wrong(f"choices = {RIGHT | {'hours': 'swarm'}}", says="What would a second agent add"),
        Wrong(f"choices = {dict.fromkeys(PROBLEMS, 'graph')}", says="1 of 7"),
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
    ],
)

your_own = Answers(
    also_right=[
        """
        class Fallback(Pattern):
            async def solve(self, task):
                *first, last = self.members
                for member in first:
                    try:
                        return (await member.run_async(task)).text
                    except AgentKitError:
                        pass
                return (await last.run_async(task)).text
        """,
        """
        class Fallback(Pattern):
            async def solve(self, task):
                for member in self.members:
                    if not (part := await self.ask(member, task)).error:
                        return part.result.text
                raise RuntimeError("Every member failed.")
        """,
    ],
    wrong=[
        Wrong(
            "class Fallback(Pattern):\n"
            "    async def solve(self, task):\n"
            "        parts = [await self.ask(member, task) for member in self.members]\n"
            "        return next(part.result.text for part in parts if part.status == 'ok')",
            says="still asked",
        ),
        Wrong(
            "class Fallback(Pattern):\n"
            "    async def solve(self, task):\n"
            "        for member in self.members:\n"
            "            if (part := await self.ask(member, task)).status == 'ok':\n"
            "                return part.result.text\n"
            "        return 'Sorry.'",
            says="Raise instead",
        ),
        Wrong(
            "class Fallback(Pattern):\n"
            "    async def solve(self, task):\n"
            "        for member in self.members:\n"
            "            if (part := await self.ask(member, task)).status == 'ok':\n"
            "                return part.result.text",
            says="raised no error of its own",
        ),
        Wrong(
            "class Fallback(Pattern):\n"
            "    async def solve(self, task):\n"
            "        for member in self.members:\n"
            "            if (part := await self.ask(member, task)).result:\n"
            "                return part.result.text\n"
            "        raise part.error",
            says="check its `.status`",
        ),
    ],
)
