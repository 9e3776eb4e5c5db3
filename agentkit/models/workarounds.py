"""What to change when a service rejects a request and says why.

Servers that speak one protocol still differ, and so do one server's models. We keep no list of
them. We send the ordinary request, and if the complaint is one of those below, we change the
request and send it again. Each workaround is tried once, and noted in the trace.
"""

import re
from dataclasses import replace
from enum import Enum
from functools import lru_cache

from agentkit.models.failures import complaint, is_about_files, status_of
from agentkit.models.protocol import Request
from agentkit.models.schemas import with_aliases, with_schema
from agentkit.models.sight import without_files

LACKS = (
    r"unsupported|(not|n't) (\w+ )?support|unavailable|deprecated|unknown|unrecognized|"
    r"not (permitted|allowed)|only \S+ is allowed|too complex|grammar is too large"
)
"""Ways to say that a model lacks a feature. A value that is merely wrong stays an error."""
MISSING = r"missing|passed back|required"
SIGNED = "signature|thinking|encrypted", r"invalid\b|corrupt|different conversation|not be verified"
FORMAT = r"(response|output|text|config)[ ._]format|json_schema|output_config:|compil(ation|ed)"


class Change(Enum):
    """A note for the trace, and the patterns that must all be found in what the service said."""

    MAX_TOKENS = "max_tokens was renamed", "max_tokens", "max_completion_tokens"
    TEMPERATURE = "temperature was left out", "temperature", LACKS
    EFFORT = "effort was left out", "effort|output_config:", LACKS
    CACHE = "Cache markers were left out", "cach", LACKS
    SCHEMA = "The output schema was sent only in the instructions", FORMAT, LACKS
    STREAM_OPTIONS = "stream_options was left out", "stream_options|include_usage", LACKS
    STREAM = "The reply was not streamed", r"\bstream(ing)?\b", LACKS
    ALIASES = "Some parameters were given aliases", "property keys", "pattern"
    BLANK_REASONING = "Blank reasoning was added", "reasoning_content", MISSING
    SIGNATURE = "Calls got a signature", "thought.signature", MISSING
    BRIDGE = "A reply was put between results and their files", "'user' after role|must alternate"
    OLD_REASONING = "Reasoning from before a handoff or a trim was left out", *SIGNED
    REASONING = "All reasoning was left out", *SIGNED
    FIELDS = "The server's fields were left out", "messages", LACKS
    # Without these two, one bad file would make every later turn of its conversation fail.
    UNANSWERED_FILES = ("Files of a turn that failed were left out",)
    EARLIER_FILES = ("Files of earlier turns were left out",)


FOR_ONE_REQUEST = Change.REASONING, Change.UNANSWERED_FILES, Change.EARLIER_FILES


@lru_cache(maxsize=1024)
def remembered(*situation: object) -> list[Change]:
    """The changes that have helped in this situation. The caller adds to the list."""
    return []


def suggested_by(error: Exception) -> list[Change]:
    """The changes that may help with a failure, the mildest first."""
    said = complaint(error) if status_of(error) in (400, 422) else ""
    found = [c for c in Change if all(re.search(each, said, re.I) for each in c.value[1:])]
    return [c for c in found if c.value[1:] or (status_of(error) and is_about_files(error))]


def changed(request: Request, change: Change) -> Request:
    """The request with one change. Those that only one protocol has are made in its `render`."""
    messages = list(request.messages)
    match change:
        case Change.TEMPERATURE:
            return replace(request, settings=replace(request.settings, temperature=None))
        case Change.EFFORT:
            return replace(request, settings=replace(request.settings, effort=None))
        case Change.SCHEMA:
            return replace(request, instructions=with_schema(request), output_schema=None)
        case Change.STREAM:
            return replace(request, on_text=None)
        case Change.ALIASES:
            return with_aliases(request)
        case Change.OLD_REASONING:  # See `expire_private`.
            messages = [replace(m, private={**(m.private or {}), "origin": None}) for m in messages]
        case Change.REASONING | Change.FIELDS:
            messages = [replace(m, private=None) for m in messages]
        case Change.UNANSWERED_FILES | Change.EARLIER_FILES:
            turns = [n for n, message in enumerate(messages) if n and message.starts_turn]
            ends = [start - 1 for start in turns]  # A turn that was answered has no file there.
            for n in range(max(turns, default=0)) if change is Change.EARLIER_FILES else ends:
                messages[n] = without_files(messages[n], ("image", "pdf"))
    return replace(request, messages=messages)
