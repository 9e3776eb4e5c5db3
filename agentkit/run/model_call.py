"""One request to a model: counted, traced, and streamed if someone is listening."""

from collections.abc import Sequence
from dataclasses import replace

from agentkit.errors import AgentKitError, ModelError, SetupError, describe
from agentkit.messages import Message
from agentkit.models.protocol import Reply, Request, ToolSchema
from agentkit.models.settings import Settings
from agentkit.run.scope import Scope
from agentkit.run.team import ActiveAgent

DEFAULTS = Settings()
NO_PARAMETERS = {"type": "object", "properties": {}, "additionalProperties": False}


def build_request(active: ActiveAgent, messages: Sequence[Message]) -> Request:
    """Everything that the model will see. The context and the state are not in it."""
    transfers = (
        ToolSchema(name, target.description or f"Hand over to {target.name}.", NO_PARAMETERS)
        for name, target in active.handoffs.items()
    )
    return Request(
        instructions=active.agent.instructions,
        messages=messages,
        tools=(*(tool.schema for tool in active.tools.values()), *transfers),
        settings=active.agent.settings or DEFAULTS,
        output_schema=active.output_parser.schema if active.output_parser else None,
    )


async def call_model(active: ActiveAgent, messages: Sequence[Message], scope: Scope) -> Reply:
    """Send the messages to the active agent's model, and return its reply."""
    model, request = active.model, build_request(active, messages)
    name = getattr(model, "name", type(model).__name__)
    scope.raise_if_stopped()
    for meter in reversed(scope.meters):
        meter.reserve(name, getattr(model, "priced", True))
    streamed = False

    def on_text(piece: str) -> None:
        nonlocal streamed
        if piece:
            streamed = True
            scope.emit("text", text=piece)

    with scope.open("model", name) as inner:
        inner.span.request = request
        is_held_back = bool(active.agent.output_guardrails)  # See `guarding.check_reply`.
        if not is_held_back and any(each.wants_text(scope.path) for each in scope.listeners):
            request = replace(request, on_text=on_text)
        try:
            reply = await model.respond(request)
        except AgentKitError:
            raise
        except Exception as error:
            raise ModelError(f"The model {name} raised {describe(error)}") from error
        if not isinstance(reply, Reply):
            raise SetupError(f"{name}.respond must return a Reply, not a {type(reply).__name__}.")
        name = inner.span.name = reply.model or name
        inner.span.reply, inner.span.output = reply, reply.text
    for meter in scope.meters:
        meter.charge(name, reply.usage)
    if request.on_text and not streamed:  # A model that cannot stream says it all at once.
        on_text(reply.text)
    return reply
