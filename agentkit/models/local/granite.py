"""How Granite 3 is asked, so that a model of its size uses tools well.

1. Read how likely the model is to begin with its token for a tool call.
2. If that is likely enough, have it write calls, held to the tools' schemas.
3. If it is not, or no real and new call came of it, have it answer, with that token barred.
"""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from agentkit.messages import Message, ToolCall
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON, read_call
from agentkit.models.local.client import Client, too_long
from agentkit.models.local.engine import CONTEXT
from agentkit.models.local.granite_prompt import (
    MARKERS,
    Markers,
    Pieces,
    calls_schema,
    conversation,
    enforceable,
    in_any_order,
    ways_out,
)
from agentkit.models.protocol import Reply, Request
from agentkit.models.settings import Settings
from agentkit.models.usage import Usage

CALL_THRESHOLD = 0.1
"""Low, because the model often announces a call that it should make, and it has ways out."""
MIN_REPLY = 64
"""The tokens that a prompt must leave free."""
REPEATED = "You made that call already. Now answer the user."


def is_granite(template: str) -> bool:
    """Whether a model's own chat template is one of Granite 3's."""
    return "available_tools" in template and "<|start_of_role|>" in template


async def respond(client: Client, request: Request, on_text: Callable[[str], None]) -> Reply:
    """The model's calls, or its answer."""
    markers = Markers(*(await client.call("/tokenize", {"content": MARKERS}))["tokens"])
    pieces = conversation(request, markers)
    tokens = await _tokenize(client, pieces + markers.opening())

    notes, unused = [], 0
    if request.tools and await _chance_of_call(client, tokens, markers) > CALL_THRESHOLD:
        form: JSON = {"json_schema": calls_schema(request.tools)}
        written = await _write(client, [*tokens, markers.tool_call], request.settings, form)
        if written.stop == "length":
            return replace(written, text="")
        wanted = [
            read_call(call["name"], call.get("arguments", {}), "")
            for call in json.loads(written.text, strict=False)
        ]
        way = ways_out(request.tools).get(wanted[0].name)
        if way is None:
            if calls := _without_repeats(wanted, request.messages):
                return replace(written, text="", calls=calls)
            notes.append(f"The model repeated its call of {wanted[0].name}, which was not run.")
        pieces += markers.message("assistant", markers.tool_call, written.text)
        pieces += markers.message("tool_response", way.result if way else REPEATED)
        tokens = await _tokenize(client, pieces + markers.opening())
        unused = written.usage.output_tokens

    form = {"logit_bias": [[markers.tool_call, False]]}
    if request.output_schema:
        form["json_schema"] = in_any_order(enforceable(request.output_schema))
    answer = await _write(client, tokens, request.settings, form, on_text)
    usage = replace(answer.usage, output_tokens=answer.usage.output_tokens + unused)
    return replace(answer, usage=usage, notes=notes)


async def _tokenize(client: Client, pieces: Pieces) -> list[int]:
    found = await client.call("/tokenize", {"content": pieces, "parse_special": False})
    tokens: list[int] = found["tokens"]
    if len(tokens) + MIN_REPLY > CONTEXT:
        raise too_long(len(tokens))
    return tokens


async def _chance_of_call(client: Client, tokens: list[int], markers: Markers) -> float:
    """The probability that the reply begins with a call."""
    body = {"prompt": tokens, "n_predict": 1, "n_probs": 10, "temperature": 0}
    for event in await client.generate("/completion", body, lambda event: None):
        for first in event.get("completion_probabilities", ()):
            chances = {each["id"]: math.exp(each["logprob"]) for each in first["top_logprobs"]}
            return chances.get(markers.tool_call, 0.0)
    return 0.0


async def _write(
    client: Client,
    tokens: list[int],
    settings: Settings,
    form: JSON,
    on_text: Callable[[str], None] = lambda piece: None,
) -> Reply:
    """Have the model go on from these tokens, in this form."""
    body = {"prompt": tokens, "n_predict": settings.max_tokens, "temperature": settings.temperature}
    events = await client.generate(
        "/completion", {**body, **form, **settings.extra}, lambda event: on_text(event["content"])
    )
    if not (events and events[-1]["stop"]):
        raise Unfinished(None)
    return Reply(
        text="".join(event["content"] for event in events),
        usage=Usage(1, len(tokens), events[-1]["tokens_predicted"]),
        stop="length" if events[-1]["stop_type"] == "limit" else "done",
    )


def _without_repeats(wanted: list[ToolCall], messages: Sequence[Message]) -> list[ToolCall]:
    """The calls that were not made already in this turn: a small model repeats its calls.

    A call that failed may be tried once more.
    """
    start = max((at for at, message in enumerate(messages) if message.starts_turn), default=0)
    earlier = [call for message in messages[start:] for call in message.calls]
    calls: list[ToolCall] = []
    for call in wanted:
        same = [
            each.status
            for each in (*earlier, *calls)
            if (each.name, each.arguments) == (call.name, call.arguments)
        ]
        if same in ([], ["error"]):
            calls.append(call)
    return calls
