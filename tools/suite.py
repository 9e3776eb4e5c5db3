"""Decides which tests can run here, and says which were left out."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from nbcheck.environment import clean_environment

LEFT_OUT = pytest.StashKey[Counter[str]]()
OPEN_FILES = 4096


def chromium() -> str | None:
    """The browser that the browser tests drive."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


def postgres() -> str | None:
    """The program that starts PostgreSQL. Debian keeps it off PATH."""
    on_debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    path = os.pathsep.join([*os.get_exec_path(), *on_debian])
    return shutil.which("pg_ctl", path=path) if os.name == "posix" else None


def missing(config: pytest.Config) -> dict[str, str]:
    """By marker, what this computer would need in order to run those tests."""
    needs = {
        "browser": (chromium(), "put chromium on PATH"),
        "install": (config.option.install, "pass --install, with a network"),
        "llm": (
            os.environ.get("AGENTKIT_TEST_LLM"),
            "set AGENTKIT_TEST_LLM to Granite's GGUF file",
        ),
        "ollama": (os.environ.get("AGENTKIT_TEST_OLLAMA"), "set AGENTKIT_TEST_OLLAMA to its URL"),
        "posix": (os.name == "posix", "use Linux or macOS"),
        "postgres": (postgres(), "install PostgreSQL, on Linux or macOS"),
        "redis": (shutil.which("redis-server"), "put redis-server on PATH"),
        "site": (
            chromium() and os.environ.get("AGENTKIT_TEST_SITE"),
            "put chromium on PATH, and set AGENTKIT_TEST_SITE to the folder from `start.py site`",
        ),
        "viewer": (
            os.environ.get("AGENTKIT_TEST_VIEWER"),
            "set AGENTKIT_TEST_VIEWER to a folder for Phoenix",
        ),
        "vision": (os.environ.get("AGENTKIT_TEST_VISION"), "see tools/vision_model.sh"),
    }
    return {marker: fix for marker, (present, fix) in needs.items() if not present}


def allow_more_open_files() -> None:
    """A terminal on macOS allows 256, and a test of 200 runs at once needs more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:  # On Linux, "no limit" is negative.
            wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("agentkit").addoption
    add("--live", action="store_true", help="run the lessons and live tests on your own model")
    add("--install", action="store_true", help="also install the package in a new environment")
    add("--everything", action="store_true", help="fail if any test is left out or skipped")
    add("--excuse", action="append", default=[], help="a marker that --everything lets off")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[LEFT_OUT] = Counter()
    allow_more_open_files()
    if config.option.live:
        return
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    patch = mock.patch.dict(os.environ, clean_environment(Path(scratch.name)), clear=True)
    patch.start()
    config.add_cleanup(scratch.cleanup)
    config.add_cleanup(patch.stop)


@pytest.hookimpl(trylast=True)  # After -k and -m: what was not asked for is not "left out".
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    lacking = missing(config)
    kept, dropped = [], []
    for item in items:
        markers = {marker.name for marker in item.iter_markers()}
        if item.path.suffix != ".ipynb" and ("live" in markers) != config.option.live:
            dropped.append(item)
        elif needed := markers & lacking.keys():
            config.stash[LEFT_OUT][min(needed)] += 1
            dropped.append(item)
        else:
            kept.append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
    if hasattr(config, "workeroutput"):
        config.workeroutput["left_out"] = dict(config.stash[LEFT_OUT])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """With pytest-xdist only the workers collect tests, and each leaves out the same ones."""
    node.config.stash[LEFT_OUT] |= Counter(getattr(node, "workeroutput", {}).get("left_out"))


def _gaps(config: pytest.Config) -> list[str]:
    """What --everything does not accept."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    stats = reporter.stats if reporter else {}
    skipped = [report.nodeid for kind in ("skipped", "xfailed") for report in stats.get(kind, [])]
    return sorted(config.stash[LEFT_OUT].keys() - set(config.option.excuse)) + skipped


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.config.option.everything and _gaps(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    say = terminalreporter.write_line
    for marker, count in sorted(config.stash[LEFT_OUT].items()):
        say(
            f"Left out: {count} {marker} tests. To run them, {missing(config)[marker]}.",
            yellow=True,
        )
    if config.option.everything and (gaps := _gaps(config)):
        say(
            f"FAILED: --everything was asked for, but these did not run: {', '.join(gaps)}",
            red=True,
        )
