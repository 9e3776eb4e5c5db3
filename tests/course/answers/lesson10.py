"""Lesson 10: tenants."""

from exercises.lesson10 import OWN, PERK
from nbcheck.answers import Answers, Wrong

own_figures = Answers(
    also_right=[
        """
        def my_station_trips(station: str, run: RunContext) -> int:
            return run.context.trips[station]
        """,
    ],
    wrong=[
        Wrong("my_station_trips = station_trips", says="belongs to Alderbeck"),
        Wrong(OWN.replace("ctx.context", "wrenmouth"), says="belongs to Wrenmouth"),
        Wrong(OWN.replace("[station]", "['Pier']"), says="should be told"),
        Wrong(OWN.replace(": RunContext[Tenant]", ""), says="type hint"),
        Wrong(OWN.replace("[station]", "['Market']"), says="asked about Harbour"),
        Wrong(
            """
            counted = {}

            def my_station_trips(ctx: RunContext[Tenant], station: str) -> int:
                return counted.setdefault(station, ctx.context.trips[station])
            """,
            says='"11700", which belongs to Wrenmouth',
        ),
    ],
)

perk = Answers(
    also_right=[
        """
        TOOLS = {"free": [private_memo], "pro": [find_grants, private_memo]}
        my_researcher = Agent("scout", prepare=lambda a, c: a.replace(tools=TOOLS[c.context.plan]))
        """,
        """
        def take_away(agent, ctx):
            return agent.replace(tools=[read_memo]) if ctx.context.plan == "free" else agent

        my_researcher = researcher.replace(tools=[read_memo, find_grants], prepare=take_away)
        """,
    ],
    wrong=[
        Wrong("my_researcher = researcher", says="did not get the grant"),
        Wrong(PERK.replace('ctx.context.plan == "pro"', "True"), says="Alderbeck Cycles is on"),
        Wrong(PERK.replace('plan == "pro"', 'id in ("wrenmouth", "kestwick")'), says="Oxley"),
        Wrong(PERK.replace('plan == "pro"', 'id != "alderbeck"'), says="Kestwick Pedals is on"),
        Wrong(PERK.replace("*agent.tools, ", ""), says="its own memo"),
        Wrong(PERK.replace("*agent.tools", "cached_memo"), says="Kestwick Pedals is on the pro"),
        Wrong(PERK.replace("    return agent\n", ""), says="raised"),
    ],
)
