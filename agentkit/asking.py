"""One request to a model: counted, traced, and streamed if someone is listening."""

from dataclasses import replace

from agentkit.conversation import Conversation
from agentkit.errors import AgentKitError, ModelError, SetupError
from agentkit.models.protocol import Reply, Request
from agentkit.scope import Scope, describe
from agentkit.settings import Settings
from agentkit.team import Active

DEFAULTS = Settings()


def make_request(active: Active, chat: Conversation) -> Request:
    """Everything that the model will see. Note what is not here: context and state."""
    agent = active.agent
    return Request(
        instructions=agent.instructions,
        messages=chat.window(),
        tools=active.schemas,
        settings=agent.settings or DEFAULTS,
        output_schema=agent._output.schema if agent._output else None,
    )


async def ask(active: Active, chat: Conversation, scope: Scope) -> Reply:
    """Send the conversation to the active agent's model."""
    model, request = active.model, make_request(active, chat)
    name = getattr(model, "name", type(model).__name__)
    scope.check()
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
        if any(listener.wants_text(scope.path) for listener in scope.listeners):
            request = replace(request, on_text=on_text)
        try:
            reply = await model.respond(request)
        except AgentKitError:
            raise
        except Exception as error:
            raise ModelError(f"The model {name} raised {describe(error)}") from error
        if not isinstance(reply, Reply):
            raise SetupError(f"{name}.respond must return a Reply, not a {type(reply).__name__}.")
        inner.span.reply, inner.span.output = reply, reply.text
    for meter in scope.meters:
        meter.charge(name, reply.usage)
    if request.on_text and not streamed:  # A model that cannot stream says it all at once.
        on_text(reply.text)
    return reply
