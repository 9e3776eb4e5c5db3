"""Lesson 24: running it for real."""

from collections.abc import Callable, Iterable
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agentkit import (
    Agent,
    FallbackModel,
    Model,
    ModelError,
    Result,
    ScriptedModel,
    ToolCall,
    use_model,
)
from agentkit.integrations.otel import instrument
from agentkit.run.scope import Scope
from agentkit.scenarios.shop import Shop
from exercises import NotYet, exercise

REFUNDED = """
def refunded_orders(saved):
    calls = Span.from_json(saved).find("tool", "refund")
    return [call.input["order_id"] for call in calls if call.status == "ok"]
"""


@exercise(
    title="Who has been paid?",
    minutes=5,
    difficulty="easy",
    hints=[
        '`Span.from_json(saved).find("tool", "refund")` also finds a specialist\'s calls.',
        'A call has its arguments in `.input`. Its `.status` is "ok" only if the tool worked.',
    ],
    solution=[
        REFUNDED,
        """
        def refunded_orders(saved):
            for span in Span.from_json(saved).walk():
                if (span.kind, span.name, span.status) == ("tool", "refund", "ok"):
                    yield span.input["order_id"]
        """,
    ],
)
def paid(refunded_orders: Callable[[str], Iterable[str]]) -> str:
    def refund(order: str) -> ToolCall:
        return ToolCall("refund", {"order_id": order})

    cases: dict[str, tuple[list[Any], list[str]]] = {
        "the desk made two refunds": ([refund("4502"), refund("4519")], ["4502", "4519"]),
        "an order was only looked up": ([ToolCall("charges", {"order_id": "4471"})], []),
        "one refund failed": ([refund("9999"), refund("4519")], ["4519"]),
        "a specialist made the refund": (
            [ToolCall("billing", {"task": "Refund order 4502."}), refund("4502"), "Done."],
            ["4502"],
        ),
    }
    for story, (script, expected) in cases.items():
        result = _run_until_outage(script)
        answer = refunded_orders(result.trace.to_json())
        if isinstance(answer, str) or not isinstance(answer, Iterable):
            raise NotYet("The function must return a list of order numbers, even an empty one.")
        if (found := sorted(map(str, answer))) != expected:
            raise NotYet(
                f"In this run, {story}. Your function gave `{found}`, but the orders that were "
                f"really refunded are `{expected}`.",
                result,
            )
    return "In four failed runs, you found every refund that was paid, and no other."


def _run_until_outage(script: list[Any]) -> Result:
    shop = Shop()
    billing = Agent("billing", tools=[shop.refund])
    desk = Agent("desk", tools=[shop.refund, shop.charges, billing])
    with use_model(ScriptedModel([*script, ModelError("Overloaded.", status=503)])):
        try:
            return desk.run("Please sort out my orders.")
        except ModelError as error:
            if error.result is None:
                raise
            return error.result


HANDLE = """
def handle(tracer, agent, customer_id, message):
    with tracer.start_as_current_span("chat request") as span:
        span.set_attribute("user.id", customer_id)
        try:
            return agent.run(message).text
        except ModelError:
            return "Sorry, please try again later."
"""
CAUGHT_OUTSIDE = """
def handle(tracer, agent, customer_id, message):
    try:
        with tracer.start_as_current_span("chat request", attributes={"user.id": customer_id}):
            return agent.run(message).text
    except ModelError:
        return "Sorry, please try again later."
"""


@exercise(
    title="Find the customer, keep the secret",
    minutes=8,
    difficulty="medium",
    hints=[
        'Run the agent inside `with tracer.start_as_current_span("chat request") as span:`, and '
        'call `span.set_attribute("user.id", customer_id)`.',
        "When an exception leaves that `with` block, OpenTelemetry copies its message onto the "
        "span. Put the `try` inside the block.",
    ],
    solution=[
        HANDLE,
        CAUGHT_OUTSIDE.replace(
            "customer_id})",
            "customer_id},\n                record_exception=False, set_status_on_exception=False)",
        ),
    ],
)
def discreet(handle: Callable[..., object]) -> str:
    street = "8 Quince Lane"
    replies: dict[str, str | ModelError] = {
        "c-204": f"It will go to {street}.",
        "c-931": ModelError(f'Could not process "{street}".', status=500),
    }
    for customer, reply in replies.items():
        answer, spans = _traced(handle, customer, f"Send my parcel to {street}.", reply)
        if isinstance(reply, str) and str(answer) != reply:
            raise NotYet(f"`handle` must return the agent's answer. It returned `{answer!r}`.")
        if isinstance(reply, ModelError) and not (isinstance(answer, str) and answer.strip()):
            raise NotYet("When the model was down, the customer got no apology. Return some text.")
        if not any(_is_under(customer, span, spans) for span in spans):
            ids = [str(each) for span in spans if (each := (span.attributes or {}).get("user.id"))]
            raise NotYet(
                f"The agent's span is not under a span whose `user.id` is `{customer}`. The ids "
                f"that were sent: {', '.join(ids) or 'none'}. Is your span the current one?"
            )
        if leaky := [span.name for span in spans if street in span.to_json()]:
            what = "customer's words" if isinstance(reply, str) else "error's message"
            raise NotYet(f'The span "{leaky[0]}" holds the address "{street}", from the {what}.')
    return "Both runs can be found by customer, and neither trace holds the address."


def _traced(
    handle: Callable[..., object], customer: str, message: str, reply: str | ModelError
) -> tuple[object, list[ReadableSpan]]:
    """What `handle` returns or raises, and its spans. The learner's tracing stays as it was."""
    provider, memory = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(memory))
    before = Scope.observer
    instrument(provider)
    try:
        with use_model(ScriptedModel([reply] * 10)):
            answer = handle(provider.get_tracer("check"), Agent("helper"), customer, message)
    except ModelError as error:
        answer = error
    finally:
        Scope.observer = before
    return answer, list(memory.get_finished_spans())


def _is_under(customer: str, span: ReadableSpan, spans: list[ReadableSpan]) -> bool:
    """Whether this is the agent's span, with this customer's id on one above it."""
    if span.name != "invoke_agent helper":
        return False
    while parent := next((each for each in spans if each.context == span.parent), None):
        if (parent.attributes or {}).get("user.id") == customer:
            return True
        span = parent
    return False


BREAKER = """
class Breaker:
    def __init__(self, model):
        self.model, self.resting = model, 0

    async def respond(self, request):
        if self.resting:
            self.resting -= 1
            raise ModelError("The model is resting.", status=503)
        try:
            return await self.model.respond(request)
        except ModelError as error:
            if error.outage:
                self.resting = 3
            raise
"""


@exercise(
    title="Write a circuit breaker",
    minutes=10,
    difficulty="hard",
    hints=[
        "Keep a counter on `self`: how many more requests to reject.",
        "While it is above zero, count down and raise `ModelError(..., status=503)`. "
        "`FallbackModel` treats that as an outage, and asks the backup.",
        "Otherwise `await self.model.respond(request)` in a `try`. On a `ModelError` whose "
        "`.outage` is true, set the counter to 3. Then `raise` the error again, outage or not.",
    ],
    solution=BREAKER,
)
def breaker(breaker_class: Callable[[Model], Model]) -> str:
    down, bad_key = ModelError("Overloaded.", status=529), ModelError("Bad key.", status=401)
    cases = {
        "the provider was down for requests 2 to 7": (range(2, 8), down, [1, 2, 6, 10, 11]),
        "the provider was down for request 4 only": ([4], down, [1, 2, 3, 4, 8, 9, 10, 11]),
        "request 2 was refused for a bad key, which is no outage": ([2], bad_key, [*range(1, 12)]),
    }
    for story, (failing, error, expected) in cases.items():
        asked = _requests_that_arrive(breaker_class, failing, error)
        if asked != expected:
            raise NotYet(
                f"Of 11 requests, {story}. The provider should have been sent `{expected}`, and "
                f"was sent requests `{asked}`."
            )
    return "After each outage, your breaker rejected three requests, and then tried the provider."


def _requests_that_arrive(
    breaker_class: Callable[[Model], Model], failing: Iterable[int], error: ModelError
) -> list[int]:
    """Send eleven numbered messages, and return the numbers that the provider saw."""

    def answer(request: Any) -> str | ModelError:
        return error if int(request.messages[-1].text) in failing else "From the provider."

    provider, backup = ScriptedModel([answer] * 100), ScriptedModel(["From the backup."] * 11)
    with use_model(FallbackModel(breaker_class(provider), backup)):
        for number in range(1, 12):
            must_fail = number in failing and not error.outage
            try:
                Agent("desk").run(str(number))
            except ModelError as raised:
                if isinstance(raised.__cause__, NotImplementedError):
                    raise raised.__cause__ from None
                if not must_fail:
                    raise NotYet(f"Request {number} got no answer: {raised}") from None
            else:
                if must_fail:
                    raise NotYet("The error for a bad key was hidden. Raise it again, unchanged.")
    return [int(request.messages[-1].text) for request in provider.requests]
