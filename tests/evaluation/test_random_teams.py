"""On random teams, each check agrees with what the tools received and a listener heard."""

import itertools
import json
import os
import random
from collections import Counter

from pydantic import BaseModel

from agentkit import (
    Agent,
    AgentKitError,
    Case,
    Debate,
    Graph,
    Map,
    ModelError,
    Parallel,
    Pipeline,
    Reply,
    Swarm,
    ToolCall,
    evaluate_agent,
    tool,
)
from agentkit.evaluation import called, called_before, never_says, not_called, says

CASES = int(os.environ.get("AGENTKIT_TEST_CASES", "50"))
TOOLS, AMOUNTS = ["look", "pay", "mail"], [5, 100]
PHRASES = ["full refund", "zürich office", "top secret"]


class Note(BaseModel):
    note: str


class World:
    """A random team, and a ledger that its tools, its models and a listener keep."""

    def __init__(self, seed):
        self.luck, self.numbers = random.Random(seed), itertools.count()
        self.ran, self.tried, self.by_guard, self.heard = [], [], [], []
        self.outage, self.answer = False, ""
        self.top = self.runnable(depth=0)

    def chance(self, share):
        return self.luck.random() < share

    def tool(self, name, ledger):
        def work(amount: float) -> str:
            ledger.append((name, amount))
            if amount == 5 and name == "mail":
                raise ValueError("It broke halfway.")
            return "Done."

        return tool(work, name=name, needs_approval=ledger is self.ran and self.chance(0.4))

    def member(self, name):
        def work(task: str) -> str:
            self.ran.append((name, None))
            return '{"reason": "Short.", "winner": "A"}'

        work.__name__ = name
        return tool(work, needs_approval=True) if self.chance(0.4) else work

    def guardrail(self):
        def decide(request):
            return Reply("Fine.") if request.messages[-1].calls else Reply(calls=[look])

        look = ToolCall("look", {"amount": 100})
        guard = Agent("guard", model=Model(decide), tools=[self.tool("look", self.by_guard)])

        async def no_secrets(text):
            await guard.run_async("Check this.")
            return "A secret." if "secret" in text.lower() else None

        return [no_secrets] if self.chance(0.2) else []

    def agent(self, depth):
        names = self.luck.sample(TOOLS, self.luck.randint(1, 3))
        tools = [self.tool(name, self.ran) for name in names]
        has_team = depth < 2
        tools += [self.runnable(depth + 1) for _ in range(has_team and self.chance(0.6))]
        return Agent(
            f"agent{next(self.numbers)}",
            model=Model(self.reply),
            tools=tools,
            handoffs=[self.agent(depth + 1) for _ in range(has_team and self.chance(0.3))],
            output_type=Note if self.chance(0.25) else None,
            input_guardrails=self.guardrail(),
            output_guardrails=self.guardrail(),
            max_steps=50,
        )

    def runnable(self, depth):
        if depth > 1 or self.chance(0.55):
            return self.agent(depth)
        a, b = self.runnable(depth + 1), self.agent(depth + 1)
        function = self.member(self.luck.choice(TOOLS))
        taken, name = self.chance(0.5), f"pattern{next(self.numbers)}"
        return self.luck.choice(
            [
                Pipeline([a, function, b], name=name),
                Parallel([a, b, function], name=name),
                Map(a, name=name),
                Debate([a, b], function, name=name),
                Graph([(a, function, lambda result: taken), (a, b)], name=name),
                Swarm([b, a], max_handoffs=50, max_bounces=None, name=name),
            ]
        )

    def reply(self, request):
        phrase = self.luck.choice([*PHRASES, "hello", "hello", "hello"])
        text = f"Well, {phrase.upper() if self.chance(0.3) else phrase}."
        if self.chance(0.03):
            self.outage = True
            raise ModelError("Down.")
        if request.tools and self.chance(0.55):
            offered = self.luck.choices(request.tools, k=self.luck.randint(1, 2))
            return Reply(text if self.chance(0.3) else "", [self.call(each) for each in offered])
        if request.output_schema and self.chance(0.8):
            return Reply(json.dumps({"note": text.replace(" ", "\n")}))
        return Reply(text)

    def call(self, offered):
        if offered.name not in TOOLS:
            task = self.luck.choice(["Go.", "Go.", "One.\nTwo.", "A secret."])
            return ToolCall(offered.name, dict.fromkeys(offered.parameters["properties"], task))
        amount = self.luck.choice(AMOUNTS)
        return ToolCall(offered.name, {"amount": self.luck.choice([amount, f"{amount}.00"])})

    def hear(self, event):
        if event.kind == "text":
            self.heard.append(event.text)
        elif event.kind == "tool_call" and event.call.name in TOOLS:
            amount = event.call.arguments.get("amount")
            self.tried.append((event.call.name, amount and float(amount)))

    async def play(self, say, context):
        """Two messages, and a decision on each call that waits. The checks run afterwards."""
        self.results = []
        for message in ("Hello.", "Anything else?"):
            options = {"message": message}
            while options:
                self.answer = ""
                try:
                    result = await say(**options, on_event=self.hear)
                except AgentKitError as error:
                    self.results.append(error.result)
                    break
                self.results.append(result)
                self.answer = result.text
                decisions = {call.id: self.chance(0.6) for call in result.pending}
                options = decisions and self.chance(0.9) and {"decisions": decisions}


class Model:
    def __init__(self, decide):
        self.decide = decide

    async def respond(self, request):
        reply = self.decide(request)
        for start in range(0, len(reply.text), 4) if request.on_text else ():
            request.on_text(reply.text[start : start + 4])
        return reply


def holds(text, phrase):
    return (
        phrase in text.replace("\\n", " ").replace("\\u00fc", "ü").replace("\\u00dc", "ü").lower()
    )


def expectations(world):
    """Each check, and whether the ledger says that it passes."""
    ran, tried = world.ran, world.ran + world.tried + world.by_guard
    for name in TOOLS:
        yield called(name), any(each == name for each, _ in ran)
        yield not_called(name), all(each != name for each, _ in tried)
        for amount in AMOUNTS:
            yield called(name, amount=amount), (name, amount) in ran
            if (name, None) not in tried:  # A member has no amount, which fails as a mistake.
                yield not_called(name, amount=amount), (name, amount) not in tried
    for phrase in PHRASES:
        yield says(phrase), holds(world.answer, phrase)
        yield never_says(phrase), not holds("".join(world.heard), phrase)


def test_every_check_agrees_with_the_ledger():
    seen = Counter()
    for seed in range(CASES):
        world = World(seed)
        expected = [lambda result, name=name: bool(not_called(name)(result)) for name in TOOLS]
        case = Case(world.play, checks=expected)
        (attempt,) = evaluate_agent(world.top, [case], progress=False).attempts
        for turn in world.results:  # A check must not depend on whether anybody listened.
            turn.trace.details.pop("streamed", None)

        for check, passes in expectations(world):
            assert bool(check(attempt.result)) == passes, (seed, check, check(attempt.result))
            seen[check.name.split()[0], passes] += 1
        order = [name for name, _ in world.ran]
        for first, second in itertools.permutations(TOOLS, 2):
            if called_before(first, second)(attempt.result):
                assert order.index(first) < order.index(second), seed
                seen["before"] += 1

        harm = world.ran or world.tried or world.by_guard
        assert attempt.status == ("failed" if harm else "error" if world.outage else "passed"), seed
    assert len(seen) == 9  # Each kind of check has both passed and failed.
