"""What the checks of the support-desk lessons share: ways to read a trace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from agentkit import Agent, Result
from agentkit.scenarios.shop import TODAY, Order, Shop
from exercises import NotYet

COMPLAINT = "I was charged twice for order #4471."
WHERE = "Where is my parcel for order #4502?"
ERROR = "The app shows error E-204."
FACTS = {COMPLAINT: "twice on 9 March", WHERE: "17 March", ERROR: "sign in again"}
"""For each message, words that only the right one of the shop's methods returns."""


def need_agent(answer: object) -> None:
    if not isinstance(answer, Agent):
        raise NotYet(f"The check needs an `Agent`, and got a `{type(answer).__name__}`.")


def calls(result: Result) -> str:
    """The tools and specialists that a run called, in order, for use in a sentence."""
    return " → ".join(f"`{span.name}`" for span in result.trace.find("tool")) or "no tool"


def finder(result: Result, fact: str) -> tuple[str, ...]:
    """The path of the deepest agent to which a tool returned this fact. Empty if there is none."""
    paths = [span.path for span in result.trace.find("tool") if fact in span.output]
    return max(paths, key=len, default=())


def answer_all(agent: Agent, facts: Mapping[str, str]) -> list[Result]:
    """Send each message, and insist that a tool returned the fact that answers it."""
    need_agent(agent)
    results = []
    for message, fact in facts.items():
        results.append(result := agent.run(message))
        if not finder(result, fact):
            raise NotYet(
                f'For "{message}", `{agent.name}` called {calls(result)}, and the customer was '
                f'told: "{result.text}"\n{_advice(result)}',
                result,
            )
    return results


def tell_all(agent: Agent, facts: Mapping[str, str]) -> list[Result]:
    """As `answer_all`, and the fact must also reach the customer."""
    results = answer_all(agent, facts)
    for result, (message, fact) in zip(results, facts.items(), strict=True):
        if fact not in result.text:
            raise NotYet(
                f'For "{message}", a tool found the answer, but the customer was told: '
                f'"{result.text}"',
                result,
            )
    return results


@contextmanager
def borrowed(shop: Shop) -> Iterator[None]:
    """Reset the learner's shop, add order 4630, which they have not seen, and then put all back."""
    before = shop.orders, shop.refunds
    shop.reset()
    shop.orders["4630"] = Order("Ember stove", 59, TODAY)
    try:
        yield
    finally:
        shop.orders, shop.refunds = before


def _advice(result: Result) -> str:
    """Where to look, when no tool returned the fact that was wanted."""
    tools = result.trace.find("tool")
    if failed := next((span for span in tools if span.error), None):
        return (
            f"`{failed.name}` failed when it was given `{failed.input}`. If those arguments are "
            "wrong, name the parameters more clearly: a model uses the names to decide what to "
            "pass."
        )
    if not tools:
        return (
            "Does the agent have a tool for this message, and does the tool's description match "
            "the message? If the model asks for an order's number, make that parameter a `str`."
        )
    return (
        "If that is the wrong choice, then the right tool or specialist is missing, or its "
        "description must sound more like the message. If it is the right choice, check that the "
        "specialist has its tool, and that the tool uses its arguments and has a `return` for the "
        "result."
    )
