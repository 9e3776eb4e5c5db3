"""What we know about particular models: which one a string means, and what each rejects.

This is the only file that holds hosted models' ids. When a provider retires one, change it here.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from agentkit.errors import SetupError
from agentkit.models.settings import Settings
from agentkit.system.env import setting

TIERS = {
    "openai": {"cheap": "gpt-6-luna", "smart": "gpt-6.2-sol"},
    "anthropic": {"cheap": "claude-haiku-5-5", "smart": "claude-sonnet-5-5"},
    "ollama": {},
    "compatible": {},
    "local": {},
    "practice": {},
}
LOCAL_SIZES = ("2b", "8b")

REJECTED = [
    # Knowing these saves a request. What is missing here is learned: see workarounds.py.
    # A pattern for the start of "provider:id", a setting, and its values (None: all of them).
    (r"openai:gpt-[34]|openai:.*-chat-latest", "effort", None),
    (r"openai:(gpt-6\.[12]-sol|.*-astra|o\d)", "effort", ("none", "minimal")),
    (r"openai:gpt-6-", "effort", ("minimal",)),
    (r"openai:(gpt-[5-9]|o\d)", "temperature", None),
    (r"anthropic:claude-(3|haiku-4|sonnet-4-5)", "effort", None),
    (r"anthropic:", "effort", ("none", "minimal")),
    (r"anthropic:", "temperature", None),
    # These refuse an effort unless the model reasons, and an id doesn't tell us if it does.
    (r"ollama:|compatible:|local:", "effort", None),
]

CACHE_BREAKPOINTS = re.compile(r"gpt-(5\.[6-9]|[6-9])")
"""OpenAI's models that share instructions between conversations only if those are marked."""

FORMS = (
    '"practice", "local", "local:8b", "openai", "anthropic", "openai:ID", "anthropic:ID", '
    '"ollama:ID", "compatible:ID", or a tier: "cheap", "smart", "anthropic:smart"'
)


class Choice(NamedTuple):
    """One particular model, and the tier it was chosen as, if any."""

    provider: str
    id: str
    tier: str | None = None


def identify(spec: str | None) -> Choice:
    """Work out which model a string means. This needs no key and loads no SDK."""
    if spec is None:
        provider, id = _configured()
    elif spec.strip().lower() in ("cheap", "smart"):
        provider, id = _configured()[0], spec.strip().lower()
        # No override may turn a run on the practice model into one that spends.
        if provider != "practice" and (override := _override(id)):
            return override
    else:
        provider, id = _split(spec, "model")
    return within(provider, id)


def within(provider: str, id: str) -> Choice:
    """One provider's model, by id or by tier. With neither, its cheap one."""
    if provider == "local":
        return _local(id.lower())
    if provider == "practice":
        return Choice(provider, "")
    tier = id or "cheap"
    if tier not in ("cheap", "smart"):
        return Choice(provider, id)
    if (override := _override(tier)) and override.provider == provider:
        return override
    if TIERS[provider]:
        return Choice(provider, TIERS[provider][tier], tier)
    configured, id = _configured()
    if configured != provider or id in ("", "cheap", "smart"):
        raise SetupError(f'Say which model {provider} should run, as in "{provider}:ID".')
    return Choice(provider, id)


def _local(id: str) -> Choice:
    """A size of the local LLM. A tier is the size that is configured, so it downloads no other."""
    if id in ("cheap", "smart"):
        is_large = ":".join(_configured()).lower() == "local:8b"
        return Choice("local", "8b" if is_large else "2b", id)
    if id not in ("", *LOCAL_SIZES):
        raise SetupError(
            'Write "local:2b" or "local:8b". To run another model, set AGENTKIT_LOCAL_FILE.'
        )
    return Choice("local", id or "2b")


def accepted(name: str, settings: Settings) -> tuple[Settings, list[str]]:
    """The settings without those that this model rejects, and a note on each one left out."""
    notes = []
    for pattern, field, values in REJECTED:
        value = getattr(settings, field)
        if value is None or (values and value not in values) or not re.match(pattern, name):
            continue
        if field == "temperature" and settings.effort == "none":
            continue  # OpenAI objects to it only while the model reasons.
        settings = replace(settings, **{field: None})  # type: ignore[arg-type]
        notes.append(f"{field}={value!r} was left out: {name} does not take it.")
    return settings, notes


def _configured() -> tuple[str, str]:
    return _split(setting("AGENTKIT_MODEL") or "practice", "AGENTKIT_MODEL")


def _override(tier: str) -> Choice | None:
    """The user's own pick for a tier: a model string, or an id at the configured provider."""
    variable = f"AGENTKIT_{tier.upper()}_MODEL"
    spec = setting(variable)
    if spec is None:
        return None
    named = spec.partition(":")[0].lower() in TIERS
    provider, id = _split(spec, variable) if named else (_configured()[0], spec)
    id = TIERS[provider].get(id or tier, id)
    if provider in ("local", "practice"):
        return within(provider, id)
    if id in ("", "cheap", "smart"):
        raise SetupError(f'{variable} must name one model, as in "{provider}:ID".')
    return Choice(provider, id, tier)


def _split(spec: str, source: str) -> tuple[str, str]:
    provider, _, id = (part.strip() for part in spec.partition(":"))
    if provider.lower() in TIERS and not id.startswith("sk-"):
        return provider.lower(), id
    if spec in ("cheap", "smart"):
        raise SetupError(f'{source} must name a provider, as in "openai:{spec}".')
    # A key that was pasted on the wrong line must not end up in a notebook's output.
    shown = "what looks like a key" if re.search(r"\bsk-|\w{24}", spec) else repr(spec)
    raise SetupError(f"{source} is {shown}, which names no model. Use {FORMS}.")
