"""How well and how fast the local LLM does an agent's work, at temperature 0.

    python benchmarks/local.py [--routing FILE] [--bookings FILE] [--only PART ...]

The two files are the public data sets that docs/benchmarks.md describes. A part whose file is not
given is left out. All parts together take about 45 minutes on two cores. The speed part restarts
the engine, so run nothing else on it meanwhile.
"""

import argparse
import asyncio
import json
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest import mock

import bookings
import httpx2

from agentkit import Agent, LimitExceeded, Message, Request, get_model, tool, use_model
from agentkit.models.local import engine, weights
from agentkit.models.local.client import Client
from agentkit.scenarios.shop import Shop

MESSAGES = json.loads((Path(__file__).parent / "data/desk.json").read_bytes())
FIRST, SECOND = "I was charged twice for order #4471.", "What was I charged for order #4502?"


def make_desk() -> Agent:
    """A support desk with three specialists."""
    shop = Shop()
    billing = Agent(
        name="billing",
        description="Charges, payments, invoices and refunds.",
        instructions="Look up the order. Be exact about amounts and dates.",
        tools=[tool(shop.charges, name="lookup_charges", description="List an order's charges.")],
    )
    technical = Agent(
        name="technical",
        description="App errors, crashes and sign-in trouble.",
        instructions="Look up the error, and give the customer one step to try.",
        tools=[tool(shop.explain_error, description="Explain an error code from the app.")],
    )
    shipping = Agent(
        name="shipping",
        description="Parcels, deliveries and order tracking.",
        instructions="Never promise a date that the courier has not given.",
        tools=[tool(shop.track, name="track_parcel", description="Track an order's parcel.")],
    )
    return Agent(
        name="desk",
        instructions="Pass each question to the right specialist. Answer small talk yourself.",
        tools=[billing, technical, shipping],
    )


def first_choice(agent: Agent, text: str) -> str | None:
    """The specialist that an agent calls first, if any. The call is not carried out."""
    tools = [specialist.as_tool().schema for specialist in agent.tools]
    request = Request(agent.instructions, [Message("user", text)], tools)
    reply = asyncio.run(get_model("local").respond(request))
    return reply.calls[0].name if reply.calls else None


def choices(agent: Agent, cases: list[dict[str, Any]]) -> list[str | None]:
    """The first choice for each case. The wrong ones are printed."""
    chosen = []
    for case in cases:
        chosen.append(first_choice(agent, case["text"]))
        if chosen[-1] != case["route"]:
            print(f"  {case['text']!r}: {chosen[-1]}, not {case['route']}")
    return chosen


def count_right(chosen: list[str | None], cases: list[dict[str, Any]]) -> int:
    return sum(name == case["route"] for name, case in zip(chosen, cases, strict=True))


def routing(path: Path) -> None:
    data = json.loads(path.read_bytes())
    specialists = [Agent(name, description=text) for name, text in data["descriptions"].items()]
    cases = data["cases"][::4]
    right = count_right(choices(make_desk().replace(tools=specialists), cases), cases)
    print(f"routing: {right / len(cases):.1%} ({right} of {len(cases)})")


def booking(path: Path) -> None:
    print(*bookings.report(bookings.score(bookings.load(path), "local")), sep="\n")


def delegation() -> None:
    cases = MESSAGES["requests"]
    chosen = choices(make_desk(), cases)
    print(
        f"delegation: {sum(map(bool, chosen))} of {len(cases)} delegated, "
        f"{count_right(chosen, cases)} to the right specialist"
    )


def small_talk() -> None:
    """An answer counts if no agent asked its model more than three times on the way to it."""
    answered = alone = 0
    for text in MESSAGES["small_talk"]:
        try:
            result = make_desk().run(text)
        except LimitExceeded as error:
            print(f"  {text!r}: {error}")
            continue
        busiest = max(usage.requests for usage in result.usage.by_agent.values())
        answered += bool(result.text.strip()) and busiest <= 3
        alone += result.usage.requests == 1
        print(f"  {text!r} ({result.usage.requests} requests): {result.text!r}")
    count = len(MESSAGES["small_talk"])
    print(f"small talk: {answered} of {count} answered with no loop, {alone} by the desk alone")


@contextmanager
def listening() -> Iterator[list[tuple[dict[str, Any], dict[str, Any]]]]:
    """Collect the body of each generation that the engine is asked for, and its last event."""
    sent, generate = [], Client.generate

    async def noted(client: Client, path: str, body: Any, on_event: Any) -> Any:
        events = await generate(client, path, body, on_event)
        sent.append((body, events[-1]))
        return events

    with mock.patch.object(Client, "generate", noted):
        yield sent


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def fresh_engine() -> engine.Engine:
    engine.stop()
    return engine.start(weights.fetch())


def send_straight(running: engine.Engine, bodies: list[dict[str, Any]]) -> None:
    headers = {"Authorization": f"Bearer {running.key}"}
    with httpx2.Client(headers=headers, timeout=None, trust_env=False) as http:
        for body in bodies:
            http.post(f"{running.url}/completion", json=body).raise_for_status()


def speed(rounds: int = 2) -> None:
    """Each round starts one engine for agentkit, and another for the same requests without it."""
    desk, starts, firsts, seconds_, ratios = make_desk(), [], [], [], []
    for _ in range(rounds):
        starts.append(seconds(fresh_engine))
        with listening() as sent:
            firsts.append(seconds(desk.run, FIRST))
            seconds_.append(seconds(desk.run, SECOND))
        straight = seconds(send_straight, fresh_engine(), [body for body, _ in sent])
        ratios.append((firsts[-1] + seconds_[-1]) / straight)
    start, first, second = map(statistics.mean, (starts, firsts, seconds_))
    print(f"seconds: {start:.1f} to start, {first:.1f} first delegation, {second:.1f} second")
    print("against the engine alone:", ", ".join(f"{ratio:.3f}" for ratio in ratios))

    # The desk's second request is the first later one that begins with the whole of its first.
    opening = sent[0][0]["prompt"]
    again = next(
        last
        for (before, _), (body, last) in pairwise(sent)
        if body["prompt"][: len(opening)] == opening != before["prompt"][: len(opening)]
    )
    cached = min(again["timings"]["cache_n"], len(opening))
    print(f"cache: {cached / len(opening):.0%} of the earlier prompt ({cached} of {len(opening)})")


@contextmanager
def peak_memory() -> Iterator[None]:
    """Print the most memory that the engine was seen to take while the block ran."""
    seen, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(1):
            seen.extend(each.memory() for each in engine.running())

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()
    print(f"peak memory of the engine: {weights.gigabytes(max(seen))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--routing", type=Path)
    parser.add_argument("--bookings", type=Path)
    names = ["speed", "delegation", "small-talk", "routing", "bookings"]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    options = parser.parse_args()
    with use_model("local"), peak_memory():
        if "speed" in options.only:
            speed()
        if "delegation" in options.only:
            delegation()
        if "small-talk" in options.only:
            small_talk()
        if "routing" in options.only and options.routing:
            routing(options.routing)
        if "bookings" in options.only and options.bookings:
            booking(options.bookings)


if __name__ == "__main__":
    main()
