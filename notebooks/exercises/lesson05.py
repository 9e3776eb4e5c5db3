"""Lesson 05: cost and limits."""

from collections.abc import Callable

from agentkit import Agent, LimitExceeded, Reply, Request, ScriptedModel, ToolCall, use_model
from agentkit.scenarios.shop import Shop
from exercises import NotYet, exercise

WHERE = "Where is my parcel for order #4519?"
BOTH = "What was I charged for order #4502, and where is my parcel for order #4519?"


class _Script:
    """Calls every tool on offer and repeats what they said. If it is stuck, it never answers."""

    name = "script"

    def __init__(self, *, stuck: bool = False) -> None:
        self.stuck, self.requests = stuck, 0

    async def respond(self, request: Request) -> Reply:
        self.requests += 1
        return await ScriptedModel([self._step(request)]).respond(request)  # It counts tokens.

    def _step(self, request: Request) -> str | list[ToolCall]:
        done = request.messages[-1].calls
        if not request.tools or (done and not self.stuck):
            return " ".join(call.result for call in done) or "I have no tools."
        calls = []
        for tool in request.tools[-1:] if self.stuck else request.tools:
            order = "4502" if tool.name == "charges" else "4519"
            calls += [ToolCall(tool.name, dict.fromkeys(tool.parameters["properties"], order))]
        return calls


@exercise(
    title="Cap a specialist",
    minutes=4,
    difficulty="easy",
    hints=[
        "`shipping.replace(max_steps=...)` makes a copy with another cap.",
        "A step is one request. The agent needs one request to call the tool, and one to answer.",
    ],
    solution=[f"my_shipping = shipping.replace(max_steps={steps})" for steps in (3, 2)],
)
def cap(shipping: Agent) -> str:
    if not isinstance(shipping, Agent):
        raise NotYet(f"The check needs an `Agent`, and got `{shipping!r}`.")
    try:
        with use_model(_Script()):
            result = shipping.run(WHERE)
    except LimitExceeded as error:
        raise NotYet(
            "The cap is too low for an ordinary question, which takes one request to ask for "
            "the tool and another to answer.",
            error.result,
        ) from None
    if "being packed" not in result.text:
        raise NotYet(f'It must still track a parcel, but it said: "{result.text}"', result)
    stuck = _Script(stuck=True)
    try:
        with use_model(stuck):
            shipping.run(WHERE)
    except LimitExceeded as error:
        if stuck.requests > 3:
            raise NotYet(
                f"With a stuck model, it made {stuck.requests} requests. Lower its `max_steps`.",
                error.result,
            ) from None
    return (
        f"An ordinary question took {result.usage.requests} requests. When its model was stuck, "
        f"it stopped after {stuck.requests}."
    )


REPLY = """
def reply(desk, message, inbox):
    try:
        return desk.run(message, budget=Budget(requests=10)).text
    except LimitExceeded:
        inbox.append(message)
        return "Sorry, I could not finish that. A colleague will write to you."
"""


@exercise(
    title="Hand over to a person",
    minutes=8,
    difficulty="medium",
    hints=[
        "The desk needs two requests, and each specialist needs two more. Allow a few extra.",
        "Put `desk.run(message, budget=...)` in a `try`, and catch `LimitExceeded`.",
    ],
    solution=REPLY,
)
def hand_over(reply: Callable[[Agent, str, list[object]], object]) -> str:
    shop = Shop()
    billing = Agent("billing", description="Card charges.", tools=[shop.charges])
    shipping = Agent("shipping", description="Parcels.", tools=[shop.track])
    desk = Agent("desk", tools=[billing, shipping])

    def ask(message: str, script: _Script) -> tuple[str, list[object]]:
        inbox: list[object] = []
        try:
            with use_model(script):
                text = reply(desk, message, inbox)
        except LimitExceeded:
            raise NotYet(f'For "{message}", the customer saw `LimitExceeded`. Catch it.') from None
        if not (isinstance(text, str) and text.strip()):
            raise NotYet(f"Return the text for the customer. You returned a {type(text).__name__}.")
        return text, inbox

    text, inbox = ask(BOTH, normal := _Script())
    if not ("$140" in text and "being packed" in text):
        raise NotYet(
            f"A customer with two questions needed 6 requests. After {normal.requests}, they were "
            f'told: "{text}"'
        )
    if normal.requests > 6:
        raise NotYet(f"Two questions need 6 requests, and took {normal.requests}. Run it once.")
    if inbox:
        raise NotYet("A message that was answered went to the inbox too.")

    text, inbox = ask(WHERE, stuck := _Script(stuck=True))
    if stuck.requests > 12:
        raise NotYet(f"The runaway made {stuck.requests} requests before it was stopped.")
    if len(inbox) != 1 or WHERE not in str(inbox[0]):
        raise NotYet(f"The inbox should hold the customer's message once, but it is `{inbox}`.")
    if any(words in text for words in ("Budget(", "max_steps", "LimitExceeded")):
        raise NotYet(f'The customer was shown an error that is meant for you: "{text}"')
    return (
        f"Two questions were answered in {normal.requests} requests. The runaway was stopped after "
        f"{stuck.requests}, and a person has the message."
    )
