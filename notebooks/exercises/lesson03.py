"""Lesson 03: agents as tools."""

import re
from collections.abc import Callable
from typing import Any

from agentkit import Agent, Request, ScriptedModel, ToolCall, use_model
from exercises import NotAttempted, NotYet, exercise
from exercises._support import answer_all, finder


def _argument(name: str, schema: dict[str, Any], message: str, number: str) -> object:
    """What a careful model would pass for one parameter, going by its name and type."""
    schema = schema.get("anyOf", [schema])[0]
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "boolean":
        return False
    if schema.get("type") in ("integer", "number"):
        return int(number)
    if re.search("question|task|message|request|query|text|problem|detail|descr|prompt", name):
        return message
    return number if re.search(r"order|num|ref|(\b|_)id\b", name) else "late"


def _play(request: Request) -> ToolCall | str:
    """A script for both agents, so that any wording passes if it carries the order number."""
    last = request.messages[-1]
    if last.calls:
        return last.calls[0].result
    number = re.search(r"\d{4}", last.text)
    if not number or not request.tools:
        return "Which order is it?"
    offered = next((t for t in request.tools if t.name == "track_parcel"), request.tools[0])
    wanted = offered.parameters["properties"].items()
    arguments = {name: _argument(name, schema, last.text, number[0]) for name, schema in wanted}
    return ToolCall(offered.name, arguments)


@exercise(
    title="Pass on the order number",
    minutes=5,
    difficulty="easy",
    hints=[
        "`track_parcel` needs an order number. Does the task for `shipping` contain one?",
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
        '''
        @tool
        def my_ask_shipping(order: str, topic: Literal["late", "lost"] = "late") -> str:
            """Ask where a parcel is."""
            return shipping.run(f"Track the customer's parcel. Topic: {topic}. {order}").text
        ''',
        "my_ask_shipping = shipping.as_tool()",
    ],
)
def brief(wrapper: Callable[..., object]) -> str:
    desk = Agent("desk", tools=[wrapper])
    for number, fact in {"4519": "being packed", "4502": "17 March"}.items():
        with use_model(ScriptedModel([_play] * 20)):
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
                "The wrapper should call `shipping.run(...)`.",
                result,
            )
        name, task = runs[0].name, runs[0].input
        if number not in task:
            raise NotYet(
                f'`{name}` never received the order number, {number}. Its task was: "{task}"\n'
                "Give the wrapper a clearly named parameter for it, and put that into the task.",
                result,
            )
        if not finder(result, fact):
            raise NotYet(f'`{name}` did not track the parcel. It said: "{runs[0].output}"', result)
        if fact not in result.text:
            raise NotYet(f"The answer of `{name}` never reached the desk. Return it.", result)
    return f'`{name}` was told "{task}", and found the parcel.'


TEAM = """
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
        "If a question goes to the wrong assistant, name its subject in the right assistant's "
        "description, such as health, gear or trips.",
        "Write `class Answer(BaseModel)` with a field `summary: str`, after `from pydantic import "
        "BaseModel`. Give all three assistants `output_type=Answer`.",
    ],
    solution=TEAM,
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
            raise NotYet(
                f"`{name}` answered two questions. Each question needs its own assistant.", result
            )
        run = result.trace.find("agent", name)[0].result
        if run is None or run.output is None:
            raise NotYet(f"`{name}` answered in free text. Give it an `output_type`.", result)
        formats[name] = type(run.output)
    for member in coordinator.tools:
        if isinstance(member, Agent) and not member.description.strip():
            raise NotYet(f"`{member.name}` has no description, so only its name guides the choice.")
    listed = ", ".join(f"`{name}` as `{kind.__name__}`" for name, kind in formats.items())
    if len(set(formats.values())) > 1:
        raise NotYet(f"The formats differ: {listed}. Use the same class for all three.")
    return f"Each question reached its own assistant, and all used one format: {listed}."
