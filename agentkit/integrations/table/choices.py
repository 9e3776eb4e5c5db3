"""Lists of choices, so that a model that names the wrong thing can try again."""

from collections.abc import Iterable

MAX_LISTED = 30  # groups in an answer, and values in a list of choices


def choose(what: str, given: object, choices: Iterable[str]) -> str:
    """The choice that was given, in any letter case, or a `ValueError` that lists them."""
    options, wanted = list(choices), " ".join(str(given).split())
    for option in sorted(options, key=lambda option: option != wanted):
        if option.casefold() == wanted.casefold():
            return option
    problem = f"Name a {what}" if given is None else f"There is no {what} {wanted[:100]!r}"
    raise ValueError(f"{problem}. The choices are: {listed(options) or 'none'}.")


def listed(items: list[str], separator: str = ", ", most: int = MAX_LISTED) -> str:
    """The first few items, and how many more there are."""
    more = len(items) - most
    return separator.join(items[:most] + [f"and {more:,} more"] * (more > 0))
