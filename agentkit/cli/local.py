"""`agentkit local`: choosing the local LLM, and stopping it."""

import os

import click

from agentkit.system.env import save_setting


@click.group()
def local() -> None:
    """Run a real LLM on this computer, with no API key."""


@local.command()
def use() -> None:
    """Download the local LLM, start it, and choose it in .env."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    from agentkit.models.local import engine, weights

    engine.check_installed()
    if not weights.is_fetched():
        click.echo(weights.announcement())
        with tqdm(total=weights.SIZE, unit="B", unit_scale=True) as bar:
            weights.fetch(lambda done, total: bar.update(done - bar.n))
    engine.start(weights.fetch())  # A model that will not load must not be saved as the choice.
    path = save_setting("AGENTKIT_MODEL", "local")
    click.echo(f"The local LLM is ready, and AGENTKIT_MODEL=local is saved in {path}.")
    if os.environ.get("AGENTKIT_MODEL", "").strip() not in ("", "local"):
        click.echo(
            "AGENTKIT_MODEL is also set in this terminal, and that value overrides .env. Unset it "
            "in the terminal."
        )


@local.command()
def stop() -> None:
    """Stop the local LLM and free its memory. It starts again when it is needed."""
    from agentkit.models.local import engine

    click.echo("Stopped the local LLM." if engine.stop() else "The local LLM was not running.")
