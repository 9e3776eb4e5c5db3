"""What a lab's scorecard counts as the use of a tool."""

import pytest

from agentkit import Agent, ScriptedModel, ToolCall, use_model
from exercises._scorecard import used_a_tool


def prices(task: str) -> str:
    """Look up the price."""
    return "$18"


reader = Agent("reader", description="Reads a message.")


async def book(task: str) -> str:
    """Have an agent read the day, and book it."""
    return f"Booked: {(await reader.run_async(task)).text}"


async def forward(task: str) -> str:
    """Ask the reader."""
    return (await reader.run_async(task)).text


def call(name):
    return ToolCall(name, {"task": "Friday, please."})


@pytest.mark.parametrize(
    ("tool", "replies", "used"),
    [
        (prices, [], False),
        (prices, [call("prices")], True),
        (book, [call("book"), "Friday"], True),
        (forward, [call("forward"), "Friday"], False),
        (reader, [call("reader"), "Friday"], False),
        (reader.as_tool(name="ask"), [call("ask"), "Friday"], False),
        (reader.replace(tools=[prices]), [call("reader"), call("prices"), "$18"], True),
    ],
)
def test_a_function_that_runs_an_agent_counts_unless_it_only_passes_the_message_on(
    tool, replies, used
):
    with use_model(ScriptedModel([*replies, "Done."])):
        result = Agent("desk", tools=[tool]).run("Friday, please.")
    assert used_a_tool(result.trace) is used
