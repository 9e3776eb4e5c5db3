"""The `agentkit` command."""

from agentkit.cli.commands import main

__all__ = ["main"]
