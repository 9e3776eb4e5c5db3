"""Lesson 02: one agent, too many jobs."""

from unittest.mock import patch

from agentkit import Agent, Reply, Request, ToolCall, tool, use_model
from agentkit.scenarios.shop import Shop
from exercises import NotYet, exercise, scorecard
from exercises._support import ERROR, FACTS, answer_all, calls

MAX_PROMPT = 250


@exercise(
    title="Fix the single agent",
    minutes=6,
    difficulty="medium",
    hints=[
        'The words "find" and "gear" also match a question about a lost order. And no description '
        'contains the word "where".',
        "Say what the customer wants from each tool: what is in stock, or where an order is.",
    ],
    solution=[
        """
        search_description = "Check whether a product is in stock."
        track_description = "Find where an order is."
        """,
        """
        search_description = "List what we sell and what is in stock."
        track_description = "Track an order: find where it is."
        """,
    ],
)
def reword(agent: Agent, search_description: str, track_description: str) -> str:
    if not (isinstance(search_description, str) and isinstance(track_description, str)):
        raise NotYet("A description is text. Put each in quotes.")
    shop = Shop()
    reworded = [
        tool(shop.products, name="search_products", description=search_description),
        tool(shop.track, name="track_parcel", description=track_description),
    ]
    by_name = {each.name: each for each in reworded}
    agent = agent.replace(tools=[by_name.get(each.name, each) for each in agent.tools])
    lines, first_miss = [], None
    for message, wanted in {
        "Can you find order #4502?": "`track_parcel`",
        "Where are my boots from order #4502?": "`track_parcel`",
        "Where is the gear from order #4519?": "`track_parcel`",
        "Do you have the stove in stock?": "`search_products`",
        "Do you have boots in stock?": "`search_products`",
    }.items():
        result = agent.run(message)
        right = calls(result) == wanted
        lines.append(
            (right, f'"{message}" went to {calls(result)}' + f", not {wanted}" * (not right))
        )
        first_miss = first_miss or (None if right else result)
    return scorecard(lines, first_miss)


class _TriesEverything:
    """A model that calls every tool on offer once, with an order's number for each argument."""

    name = "script"

    async def respond(self, request: Request) -> Reply:
        tried = {call.name for message in request.messages for call in message.calls}
        for schema in request.tools:
            if schema.name not in tried:
                arguments = dict.fromkeys(schema.parameters.get("required", ()), "4471")
                return Reply(calls=[ToolCall(schema.name, arguments)])
        return Reply("Done.")


def _ways_to_an_order(agent: Agent) -> list[str]:
    """The tools, at any depth, that look an order up. Each is stopped before it changes one."""
    stop = LookupError("The check stopped this call before it reached the order.")
    with patch.object(Shop, "_find", side_effect=stop), use_model(_TriesEverything()):
        result = agent.replace(max_steps=50).run("Try order 4471.")
    return [span.name for span in result.trace.find("tool") if span.error is stop]


@exercise(
    title="Make a specialist",
    minutes=4,
    difficulty="easy",
    hints=[
        "Look at how `shipping` was made: a few tools, and only the rules about those tools.",
        "Three of the four tools in `the_rest` are technical.",
    ],
    solution="""
        technical = Agent(
            name="technical",
            instructions="Never say whether an email address has an account.",
            tools=[explain_error, reset_password, service_status],
        )
    """,
)
def carve_out(agent: Agent) -> str:
    facts = {
        ERROR: FACTS[ERROR],
        "Please send a password reset link to kim@example.com": "link to reset",
        "Is your website down?": "running normally",
    }
    result, *_ = answer_all(agent, facts)
    step = result.trace.find("model")[0]
    if risky := _ways_to_an_order(agent):
        raise NotYet(
            f"It can still read or change an order, through `{'`, `'.join(risky)}`.", result
        )
    tokens = step.usage.input_tokens
    if tokens >= MAX_PROMPT:
        raise NotYet(f"Its prompt is {tokens} tokens. Which rules does it really need?", result)
    return (
        f"It answered all three messages with a prompt of {tokens} tokens, and has no order tool."
    )
