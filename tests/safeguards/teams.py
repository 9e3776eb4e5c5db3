"""Seeded random teams of every shape, and a user who does anything to them."""

import asyncio
import json
import os
import random
from contextlib import suppress

from pydantic import BaseModel

from agentkit import (
    Agent,
    AgentKitError,
    Budget,
    Debate,
    Graph,
    Map,
    ModelError,
    Parallel,
    Pattern,
    Pipeline,
    Reply,
    Session,
    Swarm,
    ToolCall,
    together,
    tool,
)
from agentkit.sessions.store import MemoryStore

SEEDS = range(int(os.environ.get("AGENTKIT_TEST_CASES", 60)))


class Killed(Exception):
    """The process has died, as far as the store can tell."""


class MortalStore(MemoryStore):
    """It takes no record after `lives` more of them."""

    lives = -1

    def append(self, key, record):
        if self.lives == 0:
            raise Killed
        self.lives -= 1
        super().append(key, record)


class Note(BaseModel):
    text: str


class Twice(Pattern):
    async def solve(self, task):
        parts = await together(self.ask(member, task) for member in self.members * 2)
        return " ".join(part.result.text for part in parts if not part.error) or "Nothing."


class World:
    """Subclass it to say what the tools, the members and the words are."""

    def __init__(self, seed):
        self.random, self.count = random.Random(seed), 0
        self.store, self.running = MortalStore(), None
        self.requests, self.events, self.results = [], [], []
        self.max_turns = self.random.choice([None, None, 2])
        self.has_summaries = self.max_turns and self.random.random() < 0.5
        self.tops = [self.runnable(2) for _ in range(self.random.choice([1, 1, 2]))]

    # What a subclass fills in.

    def tools(self):
        return []

    def functions(self):
        return [str.strip]

    def fields(self):
        return {}

    def words(self, place):
        return "Fine."

    def decide(self, pending):
        return self.random.random() < 0.7

    # The team.

    def number(self):
        self.count += 1
        return self.count

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(0, most))]

    def runnable(self, depth):
        return self.pattern(depth) if depth and self.random.random() < 0.45 else self.agent(depth)

    def agent(self, depth):
        tools = self.tools() + self.some(lambda: self.specialist(depth - 1), 2 * bool(depth))
        return Agent(
            f"agent{self.number()}",
            model=self,
            tools=tools,
            handoffs=self.some(lambda: self.agent(depth - 1), bool(depth)),
            output_type=self.random.choice([None, None, None, Note]),
            max_steps=4,
            **self.fields(),
        )

    def specialist(self, depth):
        inner = self.runnable(depth)
        if self.random.random() < 0.7:
            return inner

        @tool(name=inner.name, specialist=inner)
        async def wrapper(task: str) -> str:
            return (await inner.run_async(task)).text

        return wrapper

    def member(self, depth):
        if self.random.random() < 0.6:
            return self.runnable(depth)
        return Pipeline([self.random.choice(self.functions())], name=f"step{self.number()}")

    def pattern(self, depth):
        a, b, c = (self.member(depth - 1) for _ in range(3))
        again = lambda result: len(result.text) % 3 == 0  # noqa: E731
        return self.random.choice(
            [
                lambda name: Pipeline([a, b, c], name=name),
                lambda name: Parallel([a, b, c], name=name),
                lambda name: Map(a, limit=2, name=name),
                lambda name: Graph([(a, b), (b, a, again), (b, c), (a, c)], 2, name=name),
                lambda name: Debate([a, b], c, order=reversed, name=name),
                lambda name: Swarm([a, b, c], max_handoffs=3, name=name),
                lambda name: Twice([a, b], name=name),
            ]
        )(f"pattern{self.number()}")

    async def respond(self, request):
        """A model that calls any of its tools."""
        self.requests.append(repr(request))  # As it was sent, whatever is blanked later.
        await self.now_and_then_interrupt()
        if self.random.random() < 0.04:
            raise ModelError("Down.")
        many = self.random.choice([0, 0, 1, 1, 2, 3]) if request.tools else 0
        calls = [
            ToolCall(
                each.name, {name: self.words(each.name) for name in each.parameters["properties"]}
            )
            for each in self.random.choices(request.tools, k=many)
        ]
        text = self.words("reply")
        if request.output_schema and self.random.random() < 0.8:
            text = json.dumps({"text": text, "reason": text, "winner": "A"}).replace("s", "\\u0073")
        if request.on_text:
            request.on_text(text)
        return Reply(text, calls)

    async def now_and_then_interrupt(self):
        if self.random.random() < 0.02:
            self.running.cancel()
        for _ in range(self.random.randint(1, 4)):
            await asyncio.sleep(0)

    # The user.

    def session(self):
        """A new object each time, as after a restart."""
        quoting = Agent("summarizer", model=Quoting()) if self.has_summaries else None
        return Session("s", store=self.store, max_turns=self.max_turns, summarizer=quoting)

    async def play(self, steps=10):
        top = self.tops[0]
        for _ in range(steps):
            session, chance = self.session(), self.random.random()
            self.store.lives = self.random.randint(0, 12) if self.random.random() < 0.15 else -1
            if session.pending and chance < 0.75:
                chosen = self.random.sample(
                    session.pending, self.random.randint(1, len(session.pending))
                )
                await self.run(top, None, {each.id: self.decide(each) for each in chosen})
            elif chance < 0.2:
                await self.run(top, None, None)
            elif chance > 0.95:
                session.delete()
            else:
                top = self.random.choice(self.tops)
                await self.run(top, f"{self.words('user')}\n{self.words('user')}", None)
            self.store.lives = -1
            self.after_each_step()

    async def run(self, top, task, decisions):
        options = {"session": self.session(), "decisions": decisions, "all_text": True}
        options["budget"] = Budget(requests=self.random.choice([5, 60, 60, 60]), depth=None)

        async def stream():
            async for event in top.stream(task, **options):
                self.events.append(event)
            return event.result

        listening = lambda: top.run_async(task, on_event=self.events.append, **options)  # noqa: E731
        self.running = asyncio.create_task(self.random.choice([stream, listening])())
        _, stuck = await asyncio.wait([self.running], timeout=30)
        assert not stuck
        with suppress(AgentKitError, Killed, asyncio.CancelledError):
            self.results.append(self.running.result())
            return self.results[-1]

    def after_each_step(self):
        pass


class Quoting:
    async def respond(self, request):
        return Reply(request.messages[0].text[:3000])
