"""What prompt caching saves on ten turns with a desk and a specialist.

python -m benchmarks.caching

A loopback server counts the tokens and caches by the providers' published rules. No service is
called. In each turn the desk asks billing, and billing calls a tool, which makes four requests.
"""

from agentkit import Agent, Session, Settings, Usage
from agentkit.models.usage import total
from tests.servers import Server, use_first_tool

MODELS = {"anthropic": "claude-sonnet-5-5", "openai": "gpt-6.2-sol"}
NO_CACHE: dict[str, dict[str, object]] = {
    "anthropic": {"cache_control": None},
    "openai": {"prompt_cache_options": {"mode": "explicit"}},
}
RULE = "Check the order before you promise a refund, and always quote its number. "


def look_up(question: str) -> str:
    """Find the invoice that a question is about."""
    return "The invoice was paid in full on 3 March, by card, and nothing is owed. " * 6


def conversation(provider: str, instruction_tokens: int, *, cached: bool) -> Usage:
    """The usage of ten turns, half a minute apart, with instructions of about this length."""
    rules = RULE * (instruction_tokens * 4 // len(RULE))
    settings = Settings(extra={} if cached else NO_CACHE[provider])
    with Server(use_first_tool, cache=True) as server:
        model = server.model(provider, MODELS[provider])
        billing = Agent(
            "billing", instructions=rules, tools=[look_up], model=model, settings=settings
        )
        desk = billing.replace(name="desk", tools=[billing])
        session, turns = Session(), []
        for number in range(10):
            turns.append(desk.run(f"Was order {4470 + number} paid?", session=session).usage)
            server.cache.now += 30
    return total(turns)


def main() -> None:
    print("model              instructions  input tokens  from cache  no cache   cache  saved")
    for provider, id in MODELS.items():
        for length in (200, 1500, 5000):
            off, on = (conversation(provider, length, cached=cached) for cached in (False, True))
            assert on.cost and off.cost
            print(
                f"{id:18} {length:12,} {on.input_tokens:13,} {on.cached_tokens:11,} "
                f"{off.cost:9.3f} {on.cost:7.3f} {1 - on.cost / off.cost:6.0%}"
            )


if __name__ == "__main__":
    main()
