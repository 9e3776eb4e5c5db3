"""Lesson 02: one agent, too many jobs."""

from agentkit import Agent, tool
from agentkit.scenarios.shop import Shop
from exercises import NotYet, Wrong, exercise, scorecard
from exercises._support import ERROR, FACTS, answer_all, calls

MAX_PROMPT = 250


@exercise(
    title="Save the single agent",
    minutes=6,
    difficulty="medium",
    hints=[
        'The words "late" and "arrive" are in the wrong description.',
        "Say what the customer wants from each tool: money back, or to know when an order arrives.",
    ],
    solution="""
        refund_description = "Give the customer their money back for an order."
        track_description = "Find where a late order is, and when it will arrive."
    """,
    wrong=[
        Wrong(
            'refund_description = "Refund an order that is late or did not arrive."\n'
            'track_description = "Track a parcel."',
            says="`refund_order`, not `track_parcel`",
        ),
        Wrong(
            'refund_description = "Do not use."\n'
            'track_description = "Find where a late order is, and when it will arrive."',
            says="not `refund_order`",
        ),
    ],
)
def reword(agent: Agent, refund_description: str, track_description: str) -> str:
    if not (isinstance(refund_description, str) and isinstance(track_description, str)):
        raise NotYet("A description is text. Put each in quotes.")
    shop = Shop()  # Its own, so that the check refunds nothing in the learner's.
    reworded = {
        "refund_order": tool(shop.refund, name="refund_order", description=refund_description),
        "track_parcel": tool(shop.track, name="track_parcel", description=track_description),
    }
    agent = agent.replace(tools=[reworded.get(each.name, each) for each in agent.tools])
    lines, first_miss = [], None
    for message, wanted in {
        "Order #4502 is late. When will it arrive?": "`track_parcel`",
        "Where is my parcel for order #4502?": "`track_parcel`",
        "Please refund order #4519.": "`refund_order`",
        "I want my money back for order #4471.": "`refund_order`",
    }.items():
        result = agent.run(message)
        right = calls(result) == wanted
        lines.append(
            (right, f'"{message}" went to {calls(result)}' + f", not {wanted}" * (not right))
        )
        first_miss = first_miss or (None if right else result)
    return scorecard(lines, first_miss)


@exercise(
    title="Carve out a specialist",
    minutes=4,
    difficulty="easy",
    hints=[
        "Look at how `shipping` was made: a few tools, and only the rules that concern them.",
        "Three of the four tools in `the_rest` are technical.",
    ],
    solution="""
        technical = Agent(
            name="technical",
            instructions="Never say whether an email address has an account.",
            tools=[explain_error, reset_password, service_status],
        )
    """,
    wrong=[
        Wrong("technical = everything", says="can still touch an order"),
        Wrong("technical = everything.replace(tools=the_rest)", says="tokens"),
        Wrong('technical = Agent("technical", tools=[explain_error])', says="password"),
    ],
)
def carve_out(agent: Agent) -> str:
    facts = {
        ERROR: FACTS[ERROR],
        "I forgot the password for kim@example.com": "link to reset",
        "Is your website down?": "running normally",
    }
    result, *_ = answer_all(agent, facts)
    step = result.trace.find("model")[0]
    offered = step.request.tools if step.request else ()
    risky = [each.name for each in offered if "order_id" in each.parameters.get("properties", {})]
    if risky:
        raise NotYet(f"It can still touch an order, through `{'`, `'.join(risky)}`.", result)
    tokens = step.usage.input_tokens
    if tokens >= MAX_PROMPT:
        raise NotYet(f"Its prompt is {tokens} tokens. Which rules does it really need?", result)
    return f"It answered all three, with a prompt of {tokens} tokens and no way to reach an order."
