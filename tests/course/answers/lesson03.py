"""Lesson 03: agents as tools."""

from exercises.lesson03 import TEAM
from nbcheck.answers import Answers, Wrong

brief = Answers(
    wrong=[
        Wrong("my_ask_shipping = ask_shipping", says="never received the order number"),
        Wrong("my_ask_shipping = track_parcel", says="No specialist ran"),
        Wrong(
            '''
@tool
def my_ask_shipping(question: str) -> None:
    """Ask where a parcel is."""
    shipping.run(question)
''',
            says="never reached the desk",
        ),
        Wrong(
            '''
            def my_ask_shipping() -> str:
                """Ask where a parcel is."""
                return shipping.run("Track order #4502.").text
            ''',
            says="Track order #4502.",
        ),
    ],
)

own_team = Answers(
    also_right=[
        TEAM.replace("summary: str", "text: str").replace(
            "[research, product, travel]", "[travel.as_tool(name='trips'), product, research]"
        ),
        """
        from pydantic import BaseModel

        class Note(BaseModel):
            answer: str

        jobs = {
            "guide": ("Researches facts on health and safety.", search_guides),
            "store": ("Prices and stock of gear.", search_products),
            "planner": ("Plans trips abroad.", search_trips),
        }
        team = [Agent(n, description=d, tools=[t], output_type=Note) for n, (d, t) in jobs.items()]
        concierge = Agent("concierge", tools=team)
        """,
    ],
    wrong=[
        Wrong(TEAM.replace("    output_type=Answer,\n", "", 1), says="free text"),
        Wrong(TEAM.replace("[research, product, travel]", "[research, product]"), says="Norway"),
        Wrong(
            TEAM.replace("output_type=Answer", "output_type=list[str]", 1), says="formats differ"
        ),
        Wrong(
            TEAM.replace("Plans trips and holidays: destinations and dates.", ""),
            says="no description",
        ),
        Wrong(
            'concierge = Agent("all", tools=[search_guides, search_products, search_trips])',
            says="`all` called",
        ),
    ],
)
