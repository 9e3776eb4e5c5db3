"""`python -m agentkit.cli` is the `agentkit` command, for when that is not on PATH."""

from agentkit.cli import main

main()
