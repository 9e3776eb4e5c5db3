"""`--live`: the lessons and the live tests on the user's own model, under one cap."""

import os
import tempfile
from pathlib import Path

import pytest

from agentkit import SetupError
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.system.env import env_file
from nbcheck.cap import LEDGER, Ledger, enforce, shared_ledger

TOOLS = Path(__file__).resolve().parent
SLOW_CELL = 1800  # Seconds. A local model on a laptop takes many for each request.


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("agentkit").addoption
    add("--max-dollars", type=float, default=2.0, help="the cap of --live on models with a price")
    add("--max-requests", type=int, default=1500, help="the cap of --live on other models")


def describe_cap(dollars: float, requests: int) -> str:
    """What will run, and the most that it can use."""
    try:
        provider = identify(None).provider
        models = [build(tier) for tier in (None, "cheap", "smart")]
    except SetupError as error:
        raise pytest.UsageError(str(error)) from None
    if provider == "practice":
        raise pytest.UsageError("--live needs a model of your own. Set AGENTKIT_MODEL in .env.")
    priced = [getattr(model, "priced", False) for model in models]
    caps = []
    if any(priced):
        caps.append(f"${dollars:.2f}, plus the requests in flight when that is reached")
    if not all(priced):
        caps.append(f"{requests} requests to models with no known price")
    name = getattr(models[0], "name", provider)
    return f"Live on {name}. The cap for this whole command: {'; and '.join(caps)}."


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if not option.live:
        return
    if not (option.max_dollars > 0 and option.max_requests > 0):
        raise pytest.UsageError("--max-dollars and --max-requests must be above zero.")
    print(describe_cap(option.max_dollars, option.max_requests), flush=True)
    option.nbval_cell_timeout = max(option.nbval_cell_timeout, SLOW_CELL)
    scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    os.environ[LEDGER] = str(Path(scratch.name, "ledger.json"))
    paths = [str(TOOLS / "nbcheck/capped"), str(TOOLS), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ["AGENTKIT_LESSONS"] = "live"
    if path := env_file():  # Every folder gets the model that was just announced.
        os.environ["AGENTKIT_ENV_FILE"] = str(path.resolve())
    Ledger(option.max_dollars, option.max_requests).save()
    enforce()


def pytest_runtest_teardown(item: pytest.Item) -> None:
    if item.config.option.live:
        with shared_ledger() as ledger:
            if ledger.refused:
                item.session.shouldfail = "the cap is reached"


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if config.option.live:
        with shared_ledger() as ledger:
            cost = f" and ${ledger.dollars:.4f}" if ledger.dollars else ""
            terminalreporter.write_line(f"Used {ledger.requests} requests{cost}.")
