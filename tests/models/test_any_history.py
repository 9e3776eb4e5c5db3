"""Whatever happens in a conversation, every request is valid for its provider."""

import asyncio
import random
import re
from collections import Counter
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentkit import (
    Agent,
    Attachment,
    LimitExceeded,
    Message,
    ModelError,
    Request,
    Session,
    SQLiteStore,
    ToolCall,
    tool,
)
from tests.servers import PROVIDERS, Call, Say, Status

TEXT = st.sampled_from(["", " ", "call_1", "a b", "\ud83d", "x" * 70]) | st.text(max_size=5)
FILES = st.sampled_from([(), (), (Attachment(b"GIF89a"),), (Attachment(b"%PDF-"),) * 2])
CALLS = st.builds(
    ToolCall,
    name=TEXT,
    arguments=st.dictionaries(TEXT, st.floats() | TEXT, max_size=2),
    id=TEXT,
    result=TEXT,
    status=st.sampled_from(["ok", "error", "unknown"]),
    attachments=FILES,
)
MESSAGES = st.builds(Message, st.just("user"), TEXT, attachments=FILES) | st.builds(
    Message, st.just("assistant"), TEXT, st.lists(CALLS, max_size=3)
)


def test_any_made_up_history_is_valid_for_every_provider(server):
    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=60,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.lists(MESSAGES, max_size=6))
    def check(history):
        for provider in PROVIDERS:
            asyncio.run(server.model(provider).respond(Request(messages=history)))
            results = [role for role, _ in server.requests[-1].said if role == "tool"]
            assert len(results) == sum(len(message.calls) for message in history)
            sent = len(re.findall("R0lGODlh|JVBERi0=", str(server.requests[-1].body)))
            assert sent == len(Request(messages=history).attachments)

    check()


def erratic(chance):
    """A model that thinks, hands off, makes things up and breaks down at random."""

    def respond(seen):
        if chance.random() < 0.04:
            return Status(400)
        calls = [
            Call(
                chance.choice([*seen.tools, "lookup", "lookup", "no such tool"]),
                chance.choice([{}, {}, {}, {}, "", "[1]", '{"a":']),
                chance.choice([None, None, None, "", "same", "odd.id:0"]),
            )
            for _ in range(chance.choice([0, 0, 1, 1, 2]))
        ]
        return Say(
            chance.choice(["Well.", "Well.", "", " "]),
            calls,
            think=chance.random() < 0.8,
            stop=chance.choice(["done"] * 18 + ["length", "refusal"]),
            cut_after=chance.choice([None] * 15 + [2]),
        )

    return respond


async def converse(server, chance, store, id, happened):
    def lookup() -> str:
        return chance.choice(["Found.", ""])

    @tool(needs_approval=True)
    def cancel() -> str:
        return "Cancelled."

    async def slow() -> str:
        happened["interrupt"] += 1
        running.cancel()
        await asyncio.Event().wait()

    providers = [chance.choice(PROVIDERS)] * 2
    max_turns = None
    for turn in range(8):
        if chance.random() < 0.25:
            providers[chance.randrange(2)] = chance.choice(PROVIDERS)
        if chance.random() < 0.25:
            max_turns = chance.choice([None, 1, 2, 3])
        first, second = map(server.model, providers)
        back = Agent("back", tools=[lookup, cancel], handoffs=["front"], model=second)
        front = Agent("front", tools=[lookup, slow], handoffs=[back], model=first, max_steps=4)
        session = Session(id, store=store, max_turns=max_turns)  # Each turn reads it afresh.
        decisions = {call.id: chance.random() < 0.5 for call in session.pending}
        resume = decisions and chance.random() < 0.7
        running = asyncio.create_task(
            front.run_async(
                None if resume else f"Turn {turn}",
                session=session,
                decisions=decisions if resume else None,
                on_event=chance.choice([None, lambda event: None]),
            )
        )
        with suppress(asyncio.CancelledError, LimitExceeded, ModelError):
            await running
        happened.update(resume=bool(resume), trim=bool(max_turns and turn >= max_turns))
        happened.update(handoff=session.active_agent == "back")


def test_turns_handoffs_trims_interrupts_and_new_providers_keep_requests_valid(server, tmp_path):
    store, happened = SQLiteStore(tmp_path / "chats.db"), Counter()

    async def main():
        for seed in range(40):
            server.respond = erratic(random.Random(seed))
            await converse(server, random.Random(-seed), store, f"chat-{seed}", happened)
            assert server.rejected == [], f"seed {seed}"

    asyncio.run(main())
    for seen in server.requests:
        happened[seen.protocol] += bool(re.search("sealed-|Let me see", str(seen.body)))
    # Each kind of trouble came up, and reasoning did go back to each provider.
    assert all(
        happened[kind] >= 5 for kind in ("interrupt", "resume", "trim", "handoff", *PROVIDERS)
    ), happened
