"""Lesson 03: agents as tools."""

from collections.abc import Callable

from agentkit import Agent
from exercises import NotAttempted, NotYet, Wrong, exercise
from exercises._support import answer_all, finder


@exercise(
    title="Another blind specialist",
    minutes=5,
    difficulty="easy",
    hints=[
        "`track_parcel` needs an order number. Where on the way does it get lost?",
        "Add a parameter such as `order_id: str`, and put it into the task for `shipping`.",
    ],
    solution=[
        '''
        @tool
        def my_ask_shipping(order_id: str) -> str:
            """Ask where a parcel is."""
            return shipping.run(f"Track the parcel for order #{order_id}.").text
        ''',
        '''
        @tool
        def my_ask_shipping(order_number: int) -> str:
            """Ask where a parcel is."""
            return shipping.run(f"Track order {order_number}.").text
        ''',
        "my_ask_shipping = shipping.as_tool()",
    ],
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
    ],
)
def brief(wrapper: Callable[..., object]) -> str:
    desk = Agent("desk", tools=[wrapper])
    for number, fact in {"4519": "being packed", "4502": "17 March"}.items():
        result = desk.run(f"My parcel is late. It is order {number}.")
        for step in result.trace.find("tool"):
            if isinstance(step.error, NotImplementedError):
                raise NotAttempted
            if step.error and step.agent == desk.name:
                raise NotYet(f"The wrapper failed. {step.output}", result)
        runs = result.trace.find("agent")[1:]
        if not runs:
            raise NotYet(
                f'No specialist ran. The customer was told: "{result.text}"\n'
                "The wrapper should call `shipping.run(...)`, and have plainly named parameters.",
                result,
            )
        name, task = runs[0].name, runs[0].input
        if number not in task:
            raise NotYet(
                f'`{name}` never received the order number, {number}. Its task was: "{task}"',
                result,
            )
        if not finder(result, fact):
            raise NotYet(f'`{name}` did not track the parcel. It said: "{runs[0].output}"', result)
        if fact not in result.text:
            raise NotYet(f"The answer of `{name}` never reached the desk. Return it.", result)
    return f'`{name}` was told "{task}", and found the parcel.'


_TEAM = """
from pydantic import BaseModel


class Answer(BaseModel):
    summary: str


research = Agent(
    name="research",
    description="Facts about health, weather and safety outdoors: causes and explanations.",
    tools=[search_guides],
    output_type=Answer,
)
product = Agent(
    name="product",
    description="Gear that we sell, such as tents and boots: prices and stock.",
    tools=[search_products],
    output_type=Answer,
)
travel = Agent(
    name="travel",
    description="Plans trips and holidays: destinations and dates.",
    tools=[search_trips],
    output_type=Answer,
)
concierge = Agent(name="concierge", tools=[research, product, travel])
"""


@exercise(
    title="A team of your own",
    minutes=12,
    difficulty="medium",
    hints=[
        "Each assistant is an `Agent` with a description and one tool. Get that working first.",
        "If a question goes astray, name its subject in a description: health, gear, trips.",
        "Write `class Answer(BaseModel)` with a field `summary: str`, after `from pydantic import "
        "BaseModel`. Give all three assistants `output_type=Answer`.",
    ],
    solution=_TEAM,
    wrong=[
        Wrong(_TEAM.replace("    output_type=Answer,\n", "", 1), says="free text"),
        Wrong(_TEAM.replace("[research, product, travel]", "[research, product]"), says="Norway"),
        Wrong(
            _TEAM.replace("output_type=Answer", "output_type=list[str]", 1), says="formats differ"
        ),
    ],
)
def own_team(coordinator: Agent) -> str:
    facts = {
        "Research the facts: what causes blisters?": "heat, damp and rubbing",
        "What is the price of the tent, and is it in stock?": "$249",
        "Plan me a trip to Norway.": "fjords",
    }
    formats: dict[str, type] = {}
    for result, fact in zip(answer_all(coordinator, facts), facts.values(), strict=True):
        *above, name = finder(result, fact)
        if not above:
            raise NotYet(f"`{name}` ran a search itself. Give each tool to an assistant.", result)
        if name in formats:
            raise NotYet(f"`{name}` answered two of the questions. Each needs its own.", result)
        run = result.trace.find("agent", name)[0].result
        if run is None or run.output is None:
            raise NotYet(f"`{name}` answered in free text. Give it an `output_type`.", result)
        formats[name] = type(run.output)
    listed = ", ".join(f"`{name}` as `{kind.__name__}`" for name, kind in formats.items())
    if len(set(formats.values())) > 1:
        raise NotYet(f"The formats differ: {listed}. Use the same class for all three.")
    return f"Each question reached its own assistant, and they answered alike: {listed}."
