"""What to say when an integration's library is not installed."""

from agentkit.errors import SetupError


def missing(extra: str, requirement: str) -> SetupError:
    """The error for an extra that was left out of the install."""
    return SetupError(
        f"agentkit.integrations.{extra} needs the `{extra}` extra, which is not installed. "
        f'Run `python -m pip install "{requirement}"` in the environment that runs this code.'
    )
