"""A prompt cache, by the rules that OpenAI (from GPT-5.6) and Anthropic publish.

A prefix is written only where a request marks its end, and only if it is long enough. A later
request reads the longest written prefix that it begins with. Anthropic looks back 20 blocks from
each marker, and OpenAI marks the latest message itself. A token is four characters of JSON.
"""

import json
from dataclasses import replace
from itertools import accumulate

from tests.servers.rules import anthropic_blocks, unmarked

SHORTEST = 1024
LOOK_BACK = 20
SECONDS = {"5m": 300, "30m": 1800, "1h": 3600, "12h": 43200}


def _anthropic(body):
    """The prompt's blocks, the lifetime of each marked one, and where a read may end."""
    blocks = anthropic_blocks(body)
    markers = {n: each["cache_control"] for n, each in enumerate(blocks) if "cache_control" in each}
    readable = {n for end in markers for n in range(max(end - LOOK_BACK + 1, 0), end + 1)}
    return blocks, {n: marker.get("ttl", "5m") for n, marker in markers.items()}, readable


def _openai(body):
    blocks = [body.get("tools"), body.get("instructions"), *body["input"]]
    options = body.get("prompt_cache_options", {})
    marked = [n for n, block in enumerate(blocks) if unmarked(block) != block]
    marked += [] if options.get("mode") == "explicit" else [len(blocks) - 1]
    lives = dict.fromkeys(marked[-4:], options.get("ttl", "30m"))
    return blocks, lives, range(max(marked, default=-1) + 1)


class PromptCache:
    def __init__(self):
        self.now = 0
        """Seconds. A test moves this clock itself."""
        self._written = {}

    def bill(self, say, seen):
        """The reply with its tokens counted, and the cache brought up to date."""
        rules = {"anthropic": _anthropic, "openai": _openai}[seen.protocol]
        blocks, lives, readable = rules(seen.body)
        texts = [json.dumps(unmarked(block), sort_keys=True) for block in blocks]
        tokens = list(accumulate(len(text) // 4 for text in texts))
        prefixes = [(seen.key, seen.body["model"], prefix) for prefix in accumulate(texts)]

        def is_alive(n):
            used, life = self._written.get(prefixes[n], (0, 0))
            return self.now < used + life

        hit = max(filter(is_alive, readable), default=None)
        read = done = 0 if hit is None else tokens[hit]
        if hit is not None:  # A read renews it.
            self._written[prefixes[hit]] = self.now, self._written[prefixes[hit]][1]
        written = {"written": 0, "written_for_an_hour": 0}
        for n, life in sorted(lives.items()):
            if tokens[n] >= SHORTEST:
                self._written[prefixes[n]] = self.now, SECONDS[life]
                written["written_for_an_hour" if life == "1h" else "written"] += max(
                    tokens[n] - done, 0
                )
                done = max(done, tokens[n])
        output = (len(say.text) + sum(len(call.name + call.text) for call in say.calls)) // 4
        return replace(say, tokens=(tokens[-1], output), cached=read, **written)
