"""Granite's answer is begun for it only while it has done nothing, and a handoff does nothing."""

import pytest

from agentkit import Agent, ScriptedModel, ToolCall, use_model
from agentkit.models.local.granite_prompt import nothing_done_yet


def book() -> str:
    return "Booked."


@pytest.mark.parametrize(
    ("calls", "expected"),
    [([], True), (["transfer_to_tables"], True), (["transfer_to_tables", "book"], False)],
)
def test_a_handoff_does_not_count_as_work(calls, expected):
    script = ScriptedModel([*map(ToolCall, calls), "Hello."])
    with use_model(script):
        Agent("triage", handoffs=[Agent("tables", tools=[book])]).run("A table, please.")
    assert nothing_done_yet(script.requests[-1]) is expected
