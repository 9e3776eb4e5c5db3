"""What several patterns need: answers as one text, and a check on their limits."""

from collections.abc import Mapping

from agentkit.errors import SetupError
from agentkit.patterns.base import Pattern
from agentkit.patterns.function import NotDone
from agentkit.result import Part


def text_of(part: Part) -> str:
    """What a member said. A gap is marked, or the next reader would take it for "all clear"."""
    if isinstance(part.error, NotDone):  # The reader must not simply try it again.
        return f"({part.error})"
    return part.result.text if part.result and not part.error else "(Failed, and gave no answer.)"


def labelled(texts: Mapping[str, str]) -> str:
    """Several texts as one, each under its label."""
    return "\n\n".join(f"## {label}\n{text}" for label, text in texts.items())


def all_answers(pattern: Pattern, parts: Mapping[str, Part]) -> str:
    """Every member's answer under its name. If all of them failed, the pattern fails."""
    if parts and all(part.error for part in parts.values()):
        raise pattern.failure(parts)
    return labelled({name: text_of(part) for name, part in parts.items()})


def at_least_one(name: str, value: int) -> int:
    """The value of a limit, if it makes sense."""
    if not isinstance(value, int) or value < 1:
        raise SetupError(f"{name}={value!r} must be a whole number, 1 or more.")
    return value
