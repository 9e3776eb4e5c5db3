"""Tokens to dollars, from the price list that ships inside genai-prices. Nothing is fetched."""

import json
from functools import lru_cache
from typing import Any

from agentkit.messages import ToolCall
from agentkit.models.catalog import TIERS, identify
from agentkit.models.protocol import Reply, Request
from agentkit.models.usage import Usage


def estimate_cost(usage: Usage, model: str) -> float | None:
    """What this many tokens would cost on a model such as "openai:cheap", with none cached.

    It needs no key. The answer is `None` for a model with no known price.
    """
    provider, id, _ = identify(model)
    # Long prompts cost more a token, so the sum of many must not be priced as one long prompt.
    requests = max(usage.requests, 1)
    each = cost(provider, id, usage.input_tokens / requests, usage.output_tokens / requests)
    return None if each is None else each * requests


def estimate_usage(request: Request, reply: Reply) -> Usage:
    """The usage of a model that counts no tokens: four characters to a token, and 1,500 a file."""
    read = [request.instructions, json.dumps(request.output_schema or "")]
    read += [tool.name + tool.description + json.dumps(tool.parameters) for tool in request.tools]
    for message in request.messages:
        read += [message.text, *(_written(call) + call.result for call in message.calls)]
    written = [reply.text, *map(_written, reply.calls)]
    input, output = (-(-sum(map(len, texts)) // 4) for texts in (read, written))
    return Usage(1, input + 1500 * len(request.attachments), output, estimated=True)


def _written(call: ToolCall) -> str:
    return call.name + json.dumps(call.arguments, default=str)


def cost(provider: str, id: str, input: float, output: float, *cache: int) -> float | None:
    """Dollars for one request.

    `cache` counts parts of `input`: read from the cache, written to it, and written for an hour.
    """
    rates = price_list(provider, id)
    if rates is None:
        return None
    dollars = 0.0
    for tokens, rate in zip((input - sum(cache), output, *cache), rates, strict=False):
        reached = [tier.price for tier in getattr(rate, "tiers", ()) if input > tier.start]
        dollars += tokens * float(reached[-1] if reached else getattr(rate, "base", rate))
    return dollars / 1_000_000


@lru_cache(maxsize=256)
def price_list(provider: str, id: str) -> tuple[Any, ...] | None:
    """Rates for a million tokens: input, output, cache read, cache write and one-hour write."""
    if not TIERS[provider]:  # A local model may share its name with a hosted one.
        return None
    import genai_prices

    try:
        price = genai_prices.calc_price(genai_prices.Usage(), id, provider_id=provider).model_price
    except LookupError:
        return None
    input, output = price.input_mtok, price.output_mtok
    if input is None or output is None:
        return None
    write = price.cache_write_mtok or input
    return input, output, price.cache_read_mtok or input, write, price.cache_write_1h_mtok or write
