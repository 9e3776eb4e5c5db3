"""All that agentkit asks of a model: turn a `Request` into a `Reply`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from agentkit.attachments import Attachment
from agentkit.errors import ModelError
from agentkit.messages import Message, ToolCall
from agentkit.models.settings import Settings
from agentkit.models.usage import Usage
from agentkit.system.display import HasView

NO_TOOL = "(no tool)"
"""What a model that chooses by score calls the option of answering."""


@dataclass(frozen=True)
class ToolSchema:
    """All that a model ever learns about a tool."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema for an object, with no references."""


@dataclass(frozen=True)
class Request(HasView):
    """All that a model sees. It remembers nothing from one request to the next."""

    instructions: str = ""
    messages: Sequence[Message] = ()
    tools: Sequence[ToolSchema] = ()
    settings: Settings = field(default_factory=Settings)
    output_schema: dict[str, Any] | None = None
    """If set, the final answer must be a JSON object that fits this schema."""
    on_text: Callable[[str], None] | None = field(default=None, repr=False, compare=False)
    """Set when someone is listening. A model that can stream passes each piece of text here."""

    @property
    def attachments(self) -> list[Attachment]:
        """Every file in the messages and in their tools' results."""
        files: list[Attachment] = []
        for message in self.messages:
            files += [*message.attachments, *(f for c in message.calls for f in c.attachments)]
        return files


@dataclass(frozen=True)
class Reply:
    """What a model said: text, tool calls, or both."""

    text: str = ""
    calls: Sequence[ToolCall] = ()
    usage: Usage = field(default_factory=lambda: Usage(requests=1))
    stop: Literal["done", "length", "refusal"] = "done"
    """Why it stopped: it had finished, it ran out of tokens, or it declined."""
    private: dict[str, Any] | None = field(default=None, repr=False)
    """Kept on the message, for this provider to read in later requests."""
    notes: Sequence[str] = ()
    """Remarks for the trace, such as a setting that was left out."""
    scores: dict[str, float] = field(default_factory=dict)
    """If the model chooses by score: the score of each option, best first."""
    model: str | None = None
    """The name of the model that wrote it, if the one that was asked passed the request on."""


class OutOfCredit(ModelError):
    """The account cannot pay for a request. Unlike a rate limit, waiting does not help."""


@runtime_checkable
class Model(Protocol):
    """Anything with this method is a model.

    Three attributes are optional. `name` labels it in traces. `priced = False` lets a cost budget
    refuse it before a request is sent. `unreadable` lists the kinds of attachment, "image" and
    "pdf", that it cannot read: a task with one is refused, and an earlier one becomes a note.
    """

    async def respond(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""
        ...


def name_of(model: Model | str) -> str:
    """What a trace calls a model."""
    return model if isinstance(model, str) else str(getattr(model, "name", type(model).__name__))
