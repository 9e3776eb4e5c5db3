"""Keeping API keys out of any text that leaves the program: traces, recordings and errors."""

import re
from collections.abc import Callable

from agentkit.system.env import setting

KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AGENTKIT_API_KEY", "OLLAMA_API_KEY")
CLIENT_SECRETS = (
    *("api_key", "auth_token", "access_token", "_azure_ad_token"),
    *("aws_access_key", "aws_secret_key", "aws_session_token"),
)
SHORTEST_KEY = 12
"""Anything shorter is a placeholder, such as "ollama", that ordinary text may hold."""
KEY_SHAPE = r"""(?x)
    (?: (?<![A-Za-z0-9]) | (?<=\\[nrt]) )  # It starts a word, or follows a spelled-out line break.
    (?: sk-(?:ant-[a-z]+\d\d|or-v\d)-[\w-]{20,}                     # Anthropic, OpenRouter
      | sk-(?:proj|svcacct|admin)-(?=[\w-]{0,80}[A-Z][a-z]?[A-Z\d])[\w-]{40,}  # OpenAI
      | sk-(?:proj-|svcacct-|admin-|ant-)?[A-Za-z0-9]{24}[\w-]*     # Too long for a word
      | sk-(?:[a-z]+-)?(?=(?:[A-Za-z]*\d){3})[A-Za-z0-9]{20}[\w-]*  # Letters mixed with digits
      | sk-[\w-]{0,40}\*{3,}\w*                                     # Half hidden by a service
      | gsk_[A-Za-z0-9]{48,} | AIza[\w-]{35,}                       # Groq, Google
    )"""
"""What providers' keys look like. Words with hyphens, such as sk-learn-tutorial-2030, do not."""

_given: set[str] = set()


def remember(key: object) -> None:
    """Note a key that is in use. It is never forgotten, because a trace can outlive its model."""
    if isinstance(key, str) and len(key) >= SHORTEST_KEY:
        _given.add(key)


def remember_client(client: object) -> None:
    """Note what an SDK's client signs in with."""
    for name in CLIENT_SECRETS:
        remember(getattr(client, name, None))


def redactor(*also: str) -> Callable[[str], str]:
    """A function that writes "[key]" for each key in a text. Make one for many texts."""
    for name in KEY_VARIABLES:
        remember(setting(name))
    keys, shape = (*_given, *filter(None, also)), re.compile(KEY_SHAPE, re.ASCII)

    def without_keys(text: str) -> str:
        # The longest first, because one key may be the start of another.
        for key in sorted((key for key in keys if key in text), key=len, reverse=True):
            text = text.replace(key, "[key]")
        return shape.sub("[key]", text)

    return without_keys


def redact(text: str, *also: str) -> str:
    """The text with "[key]" for each key: one in use, one in `also`, or one by its shape."""
    return redactor(*also)(text)
