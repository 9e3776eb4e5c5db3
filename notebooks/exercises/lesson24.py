"""Lesson 24: running it for real."""

from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agentkit import (
    Agent,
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
    return [call.arguments["order_id"] for call in calls if call.status == "ok"]
"""


@exercise(
    title="Who has been paid?",
    minutes=5,
    difficulty="easy",
    hints=[
        '`Span.from_json(saved).find("tool", "refund")` also finds a specialist\'s calls.',
        'A call has its arguments in `.arguments`. Its `.status` is "ok" only if the tool worked.',
    ],
    solution=[
        REFUNDED,
        """
        def refunded_orders(saved):
            for span in Span.from_json(saved).walk():
                if (span.kind, span.name, span.status) == ("tool", "refund", "ok"):
                    yield span.arguments["order_id"]
        """,
    ],
)
def paid(refunded_orders: Callable[[str], Iterable[str]]) -> str:
    def refund(order: str) -> ToolCall:
        return ToolCall("refund", {"order_id": order})

    cases: dict[str, tuple[list[Any], list[str]]] = {
        "the desk made two refunds": ([refund("4502"), refund("4519")], ["4502", "4519"]),
        "an order was only looked up": ([ToolCall("charges", {"order_id": "4471"})], []),
        "one order was refunded twice": ([refund("4471"), refund("4471")], ["4471", "4471"]),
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
    return "In five failed runs, you found every refund that was paid, and no other."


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
    message, server = "Wrenna Okoro, 8 Quince Lane, Tarnwick: kayak vanished!", "gpu-7.vorlix"
    replies: dict[str, str | ModelError] = {
        "c-204": "A new kayak will go to 8 Quince Lane.",
        "c-931": ModelError(f'{server} choked on "{message}"', status=500),
    }
    for customer, reply in replies.items():
        script = ScriptedModel([reply] * 10)
        answer, spans = _traced(handle, customer, message, script)
        if isinstance(reply, str) and str(answer) != reply:
            raise NotYet(f"`handle` must return the agent's answer. It returned `{answer!r}`.")
        if isinstance(reply, ModelError) and not (isinstance(answer, str) and answer.strip()):
            raise NotYet("When the model was down, the customer got no apology. Return some text.")
        if isinstance(reply, ModelError) and _quoted(server, str(answer)):
            raise NotYet(f"The customer was shown the provider's error: `{answer}`")
        if [each.messages[-1].text for each in script.requests] != [message]:
            raise NotYet("Run the agent once, on the customer's message. A second run acts again.")
        if not any(_is_under(customer, span, spans) for span in spans):
            ids = [str(each) for span in spans if (each := (span.attributes or {}).get("user.id"))]
            raise NotYet(
                f"The agent's span is not under a span whose `user.id` is `{customer}`. The ids "
                f"that were sent: {', '.join(ids) or 'none'}. Is your span the current one?"
            )
        for span in spans:
            if piece := _quoted(message, span.to_json()):
                what = "customer's words" if isinstance(reply, str) else "error's message"
                raise NotYet(f'The span "{span.name}" holds "{piece}", from the {what}.')
    return "Both runs can be found by customer, and neither trace holds the customer's words."


def _quoted(secret: str, text: str) -> str:
    """The longest piece of the secret that the text holds, if it has five characters or more."""
    secret, text = secret.lower(), text.lower()
    same = SequenceMatcher(None, secret, text, autojunk=False).find_longest_match()
    return secret[same.a : same.a + same.size] if same.size >= 5 else ""


def _traced(
    handle: Callable[..., object], customer: str, message: str, model: ScriptedModel
) -> tuple[object, list[ReadableSpan]]:
    """What `handle` returns or raises, and its spans. The learner's tracing stays as it was."""
    provider, memory = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(memory))
    before = Scope.observer
    instrument(provider)
    try:
        with use_model(model):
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
