"""How Granite 3 is asked, so that a model of its size uses tools well.

1. Read how likely the model is to begin with its token for a tool call.
2. If that is likely enough, have it write calls, held to the tools' schemas.
3. Drop the calls that are repeated, unasked for or made up: see granite_review.py.
4. If no call is left, have it answer, with that token barred.
"""

import json
import math
from collections.abc import Callable
from dataclasses import replace

from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON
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
    way_out,
)
from agentkit.models.local.granite_questions import Dialogue, Questions
from agentkit.models.local.granite_review import Review
from agentkit.models.protocol import Reply, Request
from agentkit.models.settings import Settings
from agentkit.models.usage import Usage

CALL_THRESHOLD = 0.05
"""Low, because the model often announces a call that it should make, and it has a way out."""
MIN_REPLY = 64
"""The tokens that a prompt must leave free."""


def is_granite(template: str) -> bool:
    """Whether a model's own chat template is one of Granite 3's."""
    return "available_tools" in template and "<|start_of_role|>" in template


async def respond(client: Client, request: Request, on_text: Callable[[str], None]) -> Reply:
    """The model's calls, or its answer."""
    markers = Markers(*(await client.call("/tokenize", {"content": MARKERS}))["tokens"])
    pieces = conversation(request, markers)
    tokens = await _tokenize(client, pieces + markers.opening())

    async def chance(dialogue: Dialogue, word: str) -> float:
        asked = [piece for role, text in dialogue for piece in markers.message(role, text)]
        chances = await _next_token(client, await _tokenize(client, asked + markers.opening()))
        return sum(probability for _, text, probability in chances if text == word)

    (model,) = (await client.call("/v1/models"))["data"]
    review = Review(request, Questions(chance, is_small=model["meta"]["n_params"] < 5e9))
    unused, tools = 0, list(request.tools)
    if tools and await _may_call(client, tokens, markers):
        while tools:
            form: JSON = {"json_schema": calls_schema(request, tools)}
            written = await _write(client, [*tokens, markers.tool_call], request.settings, form)
            if written.stop == "length":
                return replace(written, text="")
            if calls := await review.keep(written.text):
                return _with(replace(written, text="", calls=calls), unused, review.notes)
            unused += written.usage.output_tokens
            tools = await review.instead(tools)
        # Shown a call that was dropped, it would report that as done. So it is shown the way out.
        nothing = json.dumps([{"name": way_out(request.tools)}])
        pieces += markers.message("assistant", markers.tool_call, nothing)
        pieces += markers.message("tool_response", review.advice)

    tokens = await _tokenize(client, [*pieces, *markers.opening(), review.opening])
    form = {"logit_bias": [[markers.tool_call, False]]}
    if request.output_schema:
        form["json_schema"] = in_any_order(enforceable(request.output_schema))
    on_text(review.opening)
    answer = await _write(client, tokens, request.settings, form, on_text)
    return _with(replace(answer, text=review.opening + answer.text), unused, review.notes)


def _with(reply: Reply, unused: int, notes: list[str]) -> Reply:
    """The reply, with the tokens and the notes of the calls that were dropped before it."""
    usage = replace(reply.usage, output_tokens=reply.usage.output_tokens + unused)
    return replace(reply, usage=usage, notes=notes)


async def _tokenize(client: Client, pieces: Pieces) -> list[int]:
    found = await client.call("/tokenize", {"content": pieces, "parse_special": False})
    tokens: list[int] = found["tokens"]
    if len(tokens) + MIN_REPLY > CONTEXT:
        raise too_long(len(tokens))
    return tokens


async def _may_call(client: Client, tokens: list[int], markers: Markers) -> bool:
    """Whether the reply is at all likely to begin with a call."""
    chances = await _next_token(client, tokens)
    return any(id == markers.tool_call and chance > CALL_THRESHOLD for id, _, chance in chances)


async def _next_token(client: Client, tokens: list[int]) -> list[tuple[int, str, float]]:
    """The likeliest next tokens: the id, the word and the probability of each."""
    body = {"prompt": tokens, "n_predict": 1, "n_probs": 10, "temperature": 0}
    return [
        (each["id"], each["token"].strip().lower(), math.exp(each["logprob"]))
        for event in await client.generate("/completion", body, lambda event: None)
        for first in event.get("completion_probabilities", ())
        for each in first["top_logprobs"]
    ]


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
