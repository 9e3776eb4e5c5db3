"""Lesson 03: agents as tools."""

import re
from collections.abc import Callable

from agentkit import Agent, Request, ScriptedModel, ToolCall, use_model
from agentkit.scenarios.shop import Shop
from exercises import NotAttempted, NotYet, exercise
from exercises._support import borrowed, finder, tell_all

QUESTION = "On which day did I pay?"
WRAPPER = '''
@tool
def my_ask_billing(question: str, order_id: str) -> str:
    """Ask about the charges on an order."""
    if order_id not in shop.orders:
        return f"There is no order {order_id}."
    return billing.run(f"{question} The order is {order_id}.").text
'''


def _play_billing(request: Request) -> ToolCall | str:
    """A script for the specialist, so that a task may have any wording."""
    last = request.messages[-1]
    if last.calls:
        return last.calls[0].result
    number = re.search(r"\d{4}", last.text)
    return ToolCall("lookup_charges", {"order_id": number[0]}) if number else "Which order?"


@exercise(
    title="Check before you delegate",
    minutes=6,
    difficulty="medium",
    hints=[
        "Start with `if order_id not in shop.orders:`, and return a sentence there.",
        "Billing sees only its task. Put both `question` and `order_id` into one f-string.",
    ],
    solution=WRAPPER,
)
def check_first(wrapper: Callable[..., object], shop: Shop) -> str:
    for number, fact in {"4502": "$140", "4630": "$59", "9999": "", "4503": ""}.items():
        call = ToolCall("ask", {"question": QUESTION, "order_id": number})
        script = ScriptedModel([call, *[_play_billing] * 20])
        desk = Agent("desk", tools=[wrapper])
        call.name = next(iter(desk.tools_by_name))
        with borrowed(shop), use_model(script):
            result = desk.run(f"{QUESTION} It is order {number}.")
        step, runs = result.trace.find("tool")[0], result.trace.find("agent")[1:]
        if isinstance(step.error, NotImplementedError):
            raise NotAttempted
        if not fact:
            if runs:
                raise NotYet(f"There is no order {number}, but billing still ran.", result)
            if number not in step.output or isinstance(step.error, KeyError):
                raise NotYet(f'Say that {number} is unknown. The desk got "{step.output}"', result)
            continue
        if step.error:
            raise NotYet(f"The wrapper failed. {step.output}", result)
        if len(runs) != 1:
            raise NotYet(f"Order {number} exists, and billing ran {len(runs)} times.", result)
        task = runs[0].input
        for name, part in {"order number": number, "question": QUESTION}.items():
            if part.lower() not in task.lower():
                raise NotYet(f'Billing never got the {name}. Its task was: "{task}"', result)
        if fact not in step.output:
            raise NotYet(f'Return the answer of billing. The desk got "{step.output}"', result)
    return "Billing answered for the real orders, and made no request for the unknown ones."


TEAM = """
research = Agent(
    name="research",
    description="Facts about health, weather and safety outdoors.",
    tools=[search_guides],
    output_type=Answer,
)
product = Agent(
    name="product",
    description="Prices and stock of tents, boots and other gear.",
    tools=[search_products],
    output_type=Answer,
)
travel = Agent(
    name="travel",
    description="Plans trips and holidays.",
    tools=[search_trips],
    output_type=Answer,
)
concierge = Agent(name="concierge", tools=[research, product, travel])
"""


@exercise(
    title="A team of your own",
    minutes=10,
    difficulty="medium",
    hints=[
        "Each specialist is an `Agent` with a name, a description, one tool and an `output_type`.",
        "The coordinator is an `Agent` whose `tools` are the three specialists.",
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
    for result, fact in zip(tell_all(coordinator, facts), facts.values(), strict=True):
        *above, name = finder(result, fact)
        if not above:
            raise NotYet(f"`{name}` ran a search itself. Give each tool to a specialist.", result)
        if name in formats:
            raise NotYet(f"`{name}` answered two questions. Each needs its own specialist.", result)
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
    return f"Each question reached its own specialist, and all used one format: {listed}."
