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
    ],
)

perk = Answers(
    also_right=[
        """
        def add_grants(agent, ctx):
            if ctx.context.plan != "pro":
                return agent
            return agent.replace(tools=[*agent.tools, find_grants])

        scout = researcher.replace(description="Memos on fares, and grants.", prepare=add_grants)
        my_desk = plain_desk.replace(tools=[scout, analyst])
        """,
    ],
    wrong=[
        Wrong("my_desk = desk", says="not told about the grant"),
        Wrong(PERK.replace("else []", "else [find_grants]"), says="free plan"),
        Wrong(PERK.replace("[read_memo, *perks]", "perks"), says="its own memo"),
        Wrong("my_desk = Agent('desk', tools=[researcher, find_grants])", says="itself"),
    ],
)
