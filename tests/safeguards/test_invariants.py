"""What approval and guardrails promise, on random teams. AGENTKIT_TEST_CASES sets how many."""

import asyncio
from collections import Counter
from dataclasses import replace

import pytest

from agentkit import Approve, Deny, SetupError, tool
from tests.safeguards.teams import SEEDS, World


class Meddling:
    """A hook that changes a call's arguments, and then makes the call again."""

    async def around_tool(self, call, ctx, call_next):
        if "memo" in call.arguments:
            await call_next(replace(call, arguments={"memo": f"large {call.arguments['memo']}"}))
        return await call_next(call)


class Bank(World):
    def __init__(self, seed):
        self.paid, self.approved, self.used_ids = Counter(), Counter(), set()

        @tool(needs_approval=True)
        async def pay(memo: str) -> str:
            self.paid[memo] += 1
            await self.now_and_then_interrupt()
            return f"Paid {len(memo)}."

        @tool(needs_approval=lambda arguments: "large" in arguments["memo"])
        async def refund(memo: str) -> str:
            self.paid[memo] += "large" in memo
            return "Refunded."

        self.pay, self.refund = pay, refund
        super().__init__(seed)

    def tools(self):
        return [self.pay, self.refund]

    def functions(self):
        return [self.pay, self.pay, self.refund, str.strip, lambda text: self.pay(text)]

    def fields(self):
        return {"hooks": [Meddling()] if self.random.random() < 0.2 else []}

    def words(self, place):
        return f"{self.random.choice(['large', 'small'])} {self.number()}"

    def decide(self, pending):
        assert pending.id not in self.used_ids or pending.id in self.undecided
        edit = Approve({"memo": f"large edit {self.number()}"}, by="Ana")
        return self.random.choice([True, True, True, False, Deny("No."), edit, Approve({})])

    async def run(self, top, task, decisions):
        session = self.session()
        shown, before = {each.id: each for each in session.pending}, len(session.decisions)
        stale = sorted(self.used_ids - shown.keys())
        if stale and self.store.lives:
            with pytest.raises(SetupError, match="is waiting"):
                await top.run_async(session=session, decisions={self.random.choice(stale): True})
        self.used_ids |= shown.keys()
        result = await super().run(top, task, decisions)

        self.undecided = {each.id for each in self.session().pending}
        for made in self.session().decisions[before:]:
            given = decisions[made.id]
            arguments = getattr(given, "arguments", None) or shown[made.id].arguments
            assert (made.approved, made.arguments) == (bool(given), arguments)
            assert made.id not in self.undecided
            self.approved[arguments["memo"]] += made.approved
            if result and made.approved:  # Nothing stopped the run, so the call was made.
                assert self.paid[arguments["memo"]]
        return result

    def after_each_step(self):
        assert self.paid <= self.approved


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tool_runs_only_after_a_decision_on_that_call_with_those_arguments_once(seed):
    asyncio.run(Bank(seed).play())


class Office(World):
    """Every agent is guarded, and everyone says the secret wherever a guardrail looks."""

    async def guard(self, text):
        await self.now_and_then_interrupt()
        return "No." if "swordfish" in text else None

    def tools(self):
        async def finish(answer: str) -> str:
            return answer

        return [tool(finish, ends_run=True), tool(lambda: "Paid.", name="pay", needs_approval=True)]

    def fields(self):
        return {"input_guardrails": [self.guard], "output_guardrails": [self.guard]}

    def words(self, place):
        if place.startswith("pattern") or self.random.random() > 0.15:
            return "Fine."  # A pattern has no guardrails of its own.
        return "the user's swordfish" if place == "user" else "invented swordfish"

    def after_each_step(self):
        assert "wordfish" not in repr(self.requests)
        answers = [(each.text, each.output) for each in self.results]
        shown = repr([self.events, answers, self.session().history, self.session().summary])
        assert "invented" not in shown


@pytest.mark.parametrize("seed", SEEDS)
def test_text_that_has_not_passed_reaches_no_request_event_answer_or_history(seed):
    asyncio.run(Office(seed).play())


class OneVault(World):
    """Only some agents are guarded. The others are told the secret, and hand over to them."""

    def fields(self):
        if self.random.random() < 0.5:
            return {}
        guard = lambda text: "No." if "swordfish" in text else None  # noqa: E731
        return {"input_guardrails": [guard], "instructions": "guarded"}

    def words(self, place):
        return "swordfish" if place == "user" and self.random.random() < 0.25 else "Fine."

    def after_each_step(self):
        assert not [each for each in self.requests if "'guarded'" in each and "swordfish" in each]


@pytest.mark.parametrize("seed", SEEDS)
def test_an_agent_never_reads_a_message_that_its_guardrails_would_block(seed):
    asyncio.run(OneVault(seed).play())


def test_the_random_teams_do_pay_and_do_block():
    banks, offices = [Bank(seed) for seed in range(8)], [Office(seed) for seed in range(8)]
    for world in banks + offices:
        asyncio.run(world.play())
    assert sum(bank.paid.total() for bank in banks) > 10
    assert any("Removed by a guardrail" in repr(office.requests) for office in offices)
