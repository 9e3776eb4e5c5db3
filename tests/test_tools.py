from __future__ import annotations

import asyncio
import datetime
import enum
import functools
import json
import threading
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from agentkit import Agent, RunContext, SetupError, tool
from tests.helpers import call, offered, results, scripted, use


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


class Card(BaseModel):
    kind: Literal["card"]
    title: str


class Cash(BaseModel):
    kind: Literal["cash"]
    size: Size


class Tree(BaseModel):
    children: list[Tree]


@dataclass
class Tenant:
    name: str


def test_the_schema_comes_from_the_signature_and_the_docstring():
    @tool
    def refund(order_id: str, amount: float = 5) -> str:
        """Pay money back.

        Args:
            order_id: Four digits.
        """
        return f"{order_id} {amount}"

    assert (refund.schema.name, refund.schema.description) == ("refund", "Pay money back.")
    assert refund.schema.parameters["properties"] == {
        "order_id": {"type": "string", "description": "Four digits."},
        "amount": {"type": "number", "default": 5},
    }
    assert refund("1", 2) == "1 2"
    assert use(refund, order_id=4471) == "4471 5"


def test_a_context_parameter_is_hidden_whatever_its_name():
    def whoami(who: RunContext[Tenant], loud: bool) -> str:
        return who.context.name

    assert list(offered(whoami).parameters["properties"]) == ["loud"]
    replies = [call("whoami", loud=True), call("whoami", loud=True, who="x")]
    agent = scripted("a", replies, "done", tools=[whoami])
    agent.run("go", context=Tenant("acme"))
    assert results(agent)[0] == "acme"
    assert "Bad arguments" in results(agent)[1]
    assert "acme" not in repr(agent.model.requests[0])


@pytest.mark.parametrize(("context", "got"), [(None, "given none"), ({}, "given a dict")])
def test_a_missing_or_wrong_context_stops_the_whole_tree(context, got):
    def whoami(ctx: RunContext[Tenant]) -> str:
        return ctx.context.name

    child = scripted("child", call("whoami"), tools=[whoami])
    with pytest.raises(SetupError, match=rf"whoami reads.*{got}.*context=Tenant"):
        scripted("top", call("child", task="x"), tools=[child]).run("go", context=context)


def test_a_context_may_be_declared_optional():
    def whoami(ctx: RunContext[Tenant | None]) -> str:
        return repr(ctx.context)

    assert use(whoami) == "None"


def test_the_default_decides_required_and_the_type_decides_null():
    def f(a: int, b: int | None, c: int = 1, d: int | None = None):
        return [a, b, c, d]

    assert offered(f).parameters["required"] == ["a", "b"]
    assert use(f, a=1, b=None) == "[1, null, 1, null]"
    assert "c: Input should be a valid integer" in use(f, a=1, b=2, c=None)


def test_the_function_gets_real_instances_and_the_schema_has_no_references():
    got = []

    def pay(
        day: datetime.date,
        size: Size,
        ways: list[Annotated[Card | Cash, Field(discriminator="kind")]],
    ):
        got.extend([day, size, *ways])

    ways = [{"kind": "card", "title": "x"}, {"kind": "cash", "size": "large"}]
    use(pay, day="2026-01-02", size="small", ways=ways)
    card, cash = Card(kind="card", title="x"), Cash(kind="cash", size=Size.LARGE)
    assert got == [datetime.date(2026, 1, 2), Size.SMALL, card, cash]
    text = json.dumps(offered(pay).parameters)
    assert "$" not in text
    assert '"title": {"type": "string"}' in text


def test_parameters_may_have_any_name_or_kind():
    def f(first: int, /, json: str, _x: int, model_config: str, *rest, function: int = 2, **more):
        return [first, json, _x, model_config, function]

    assert use(f, first=1, json="j", _x=3, model_config="m") == '[1, "j", 3, "m", 2]'


def test_field_constraints_hold():
    def f(a: Annotated[int, Field(gt=0)], b: int = Field(3, le=5, description="Few.")):
        return a + b

    assert use(f, a=1) == "4"
    assert "greater than 0" in use(f, a=0)
    assert "less than or equal to 5" in use(f, a=1, b=6)
    assert offered(f).parameters["properties"]["b"]["description"] == "Few."


def test_a_decorated_method_is_bound_to_its_own_instance():
    @dataclass
    class Shop:
        name: str

        @tool
        def which(self, suffix: str) -> str:
            return self.name + suffix

    one, two = Shop("one"), Shop("two")
    assert list(one.which.schema.parameters["properties"]) == ["suffix"]
    assert [use(one.which, suffix="!"), use(two.which, suffix="!")] == ["one!", "two!"]


def test_what_a_partial_binds_is_hidden_and_cannot_be_overridden():
    def orders(shop: str, limit: int, tenant: str):
        """List orders."""
        return [shop, limit, tenant]

    bound = functools.partial(orders, "north", tenant="acme")
    assert (offered(bound).name, offered(bound).description) == ("orders", "List orders.")
    assert list(offered(bound).parameters["properties"]) == ["limit"]
    assert use(bound, limit=1) == '["north", 1, "acme"]'
    assert "tenant: Extra inputs" in use(bound, limit=1, tenant="rival")


def test_a_callable_object_is_a_tool():
    class Double:
        """Double it."""

        async def __call__(self, n: int) -> int:
            return n * 2

    assert use(Double(), n=2) == "4"


@pytest.mark.parametrize(
    ("value", "told"),
    [
        ('say "hi"', 'say "hi"'),
        (None, "null"),
        ({"é": datetime.date(2026, 1, 2)}, '{"é": "2026-01-02"}'),
        (Cash(kind="cash", size=Size.SMALL), '{"kind": "cash", "size": "small"}'),
    ],
)
def test_text_goes_back_unchanged_and_anything_else_as_json(value, told):
    assert use(tool(name="f")(lambda: value)) == told


def test_megabytes_are_cut_and_the_model_is_told():
    told = use(tool(name="f")(lambda: "x" * 5_000_000))
    assert len(told) < 100_100
    assert told.endswith("first 100,000 of 5,000,000 characters.]")


@pytest.mark.parametrize("error", [KeyError("4471"), StopIteration("4471"), TimeoutError("4471")])
def test_a_tool_that_raises_tells_the_model(error):
    def f():
        raise error

    assert use(f).startswith("Error: ")
    assert "4471" in use(f)


def test_a_tool_that_overruns_its_timeout_has_an_unknown_outcome():
    release = threading.Event()
    assert "outcome unknown" in use(tool(name="f", timeout=0.01)(lambda: release.wait()))
    release.set()


def test_calls_in_one_reply_run_at_once():
    everyone = threading.Barrier(60, timeout=20)

    def meet(n: int):
        everyone.wait()
        return n

    agent = scripted("a", [call("meet", n=n) for n in range(60)], "done", tools=[meet])
    agent.run("go")
    assert results(agent) == [str(n) for n in range(60)]


def test_an_async_tool_runs_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def same() -> bool:
            return asyncio.get_running_loop() is loop

        agent = scripted("a", call("same"), "done", tools=[same])
        await agent.run_async("go")
        return results(agent)

    assert asyncio.run(main()) == ["true"]


def test_illegal_names_are_made_legal():
    assert offered(Agent("Billing & refunds")).name == "Billing___refunds"
    assert len(offered(Agent("x" * 100)).name) == 64


def test_colliding_names_are_refused_naming_both():
    with pytest.raises(SetupError, match=r"a b.*a_b"):
        Agent("top", tools=[Agent("a b"), Agent("a_b")])
    with pytest.raises(SetupError, match="transfer_to_menu"):
        Agent("top", tools=[Agent("x").as_tool("transfer_to_menu")], handoffs=[Agent("menu")])


def test_types_that_a_model_cannot_write_are_refused():
    def walk(tree: Tree): ...
    def lock(event: threading.Event): ...
    def missing(x: Nowhere): ...  # noqa: F821

    for function, why in [(walk, "contains itself"), (lock, "RunContext"), (missing, "Nowhere")]:
        with pytest.raises(SetupError, match=why):
            Agent("a", tools=[function])


@pytest.mark.parametrize(
    "fields",
    [
        {"tools": print},
        {"tools": ["billing"]},
        {"handoffs": "menu"},
        {"handoffs": [print]},
        {"max_steps": 0},
        {"instructions": None},
        {"settings": {"temperature": 0}},
    ],
)
def test_a_wrong_field_is_refused_when_the_agent_is_made(fields):
    with pytest.raises(SetupError):
        Agent("a", **fields)


def test_an_agent_never_changes():
    tools = [Agent("x")]
    agent = Agent("a", tools=tools)
    tools.clear()
    with pytest.raises(AttributeError):
        agent.name = "b"
    assert agent.replace(name="b").name == "b"
    assert (agent.name, len(agent.tools)) == ("a", 1)
    with pytest.raises(SetupError, match="instructions"):
        agent.replace(instruction="x")


def test_a_tool_can_end_the_run_once_it_succeeds():
    @tool(ends_run=True)
    def finish(answer: str):
        return answer

    agent = scripted("a", call("finish"), call("finish", answer="42"), tools=[finish], max_steps=2)
    assert agent.run("go").text == "42"


@tool(ends_run=True)
def say(text: str):
    return text


def test_the_answer_has_every_result_that_ends_the_run():
    calls, events = [call("say", text=text) for text in ("Paid 5.", " ", "Paid 6.")], []
    result = scripted("a", calls, tools=[say]).run("go", on_event=events.append)
    streamed = "".join(event.text for event in events if event.kind == "text")
    assert result.text == streamed == "Paid 5.\n\nPaid 6."


def test_a_typed_answer_is_the_first_result_that_ends_the_run():
    calls = [call("say", text="[5]"), call("say", text="[6]")]
    assert scripted("a", calls, tools=[say], output_type=list[int]).run("go").output == [5]
