"""Lesson 05: cost and limits."""

from agentkit import Agent, Budget, LimitExceeded, Request, ScriptedModel, ToolCall, use_model
from exercises import NotYet, exercise
from exercises._support import FACTS, WHERE, answer_all, need_agent

DOUBLE = "I was charged twice for order #4471, and where is my parcel for order #4502?"


def _again(request: Request) -> ToolCall:
    """Call the last tool on offer, whatever has happened so far."""
    offered = request.tools[-1]
    specialist = "task" in offered.parameters["properties"]
    return ToolCall(offered.name, {"task": WHERE} if specialist else {"order_id": "4502"})


def _run_away(agent: Agent, budget: Budget | None = None) -> LimitExceeded:
    """Run an agent on a model that never answers, and return what stopped it."""
    try:
        with use_model(ScriptedModel([_again] * 1000)):
            agent.run(WHERE, budget=budget)
    except LimitExceeded as error:
        return error
    raise NotYet("The run ended with no limit being reached.")


def _requests(error: LimitExceeded) -> int:
    return error.result.usage.requests if error.result else 0


@exercise(
    title="Fail politely",
    minutes=4,
    difficulty="easy",
    hints=[
        "`shipping.replace(max_steps=...)` makes a copy with another cap.",
        "A step is one request. The agent needs one request to call the tool, and one to answer.",
    ],
    solution=[f"my_shipping = shipping.replace(max_steps={steps})" for steps in (3, 2)],
)
def cap(shipping: Agent) -> str:
    try:
        (result,) = answer_all(shipping, {WHERE: FACTS[WHERE]})
    except LimitExceeded as error:
        raise NotYet(
            "The cap is too low for an ordinary question, which takes one request to ask for "
            "the tool and another to answer.",
            error.result,
        ) from None
    stopped = _run_away(shipping)
    if _requests(stopped) > 3:
        raise NotYet(
            f"With a stuck model, it made {_requests(stopped)} requests. Lower its `max_steps`.",
            stopped.result,
        )
    return (
        f"An ordinary question took {result.usage.requests} requests. When its model was stuck, "
        f"it stopped after {_requests(stopped)}. A desk would get an error as the tool's result."
    )


@exercise(
    title="Choose a budget",
    minutes=6,
    difficulty="medium",
    hints=[
        "`desk.run(double).usage` shows how many requests a normal run needs.",
        "Give `Budget(requests=...)` a number between that and 12. Allow a few extra requests.",
    ],
    solution=["my_budget = Budget(requests=10)", "my_budget = Budget(tokens=1200)"],
)
def size(desk: Agent, budget: Budget) -> str:
    need_agent(desk)
    if not isinstance(budget, Budget):
        raise NotYet("Say what the number limits, as in `Budget(requests=50)`.")
    try:
        honest = desk.run(DOUBLE, budget=budget)
    except LimitExceeded as error:
        raise NotYet(
            f"The customer with two questions got no answer: the limit on `{error.limit}` stopped "
            f"the run after {_requests(error)} requests.",
            error.result,
        ) from None
    stopped = _run_away(desk, budget)
    if _requests(stopped) > 12:
        raise NotYet(
            f"The runaway desk made {_requests(stopped)} requests before it was stopped. "
            "Set a lower limit on `requests` or `tokens`."
        )
    return (
        f"The message with two questions took {honest.usage.requests} requests, and was answered. "
        f"The runaway desk was stopped after {_requests(stopped)}."
    )
