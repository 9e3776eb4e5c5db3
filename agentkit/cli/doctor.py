"""Checks on a set-up. Each returns what it found, or raises an error that names the fix."""

import platform
import sys
from collections.abc import Callable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from agentkit import Agent, Settings
from agentkit.errors import SetupError
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.system.env import env_file, setting
from agentkit.system.origin import requirement


def need(*modules: str) -> None:
    """Refuse to go on without these parts of the `lessons` extra."""
    if absent := [name for name in modules if not find_spec(name)]:
        raise SetupError(f"The lessons need {' and '.join(absent)}. {_install_lessons()}")


def _install_lessons() -> str:
    return f'Run: python -m pip install "{requirement("lessons")}"'


def python() -> str:
    return f"{platform.python_version()} at {sys.executable}"


def kernel() -> str:
    if not find_spec("jupyterlab"):
        return f"JupyterLab is not installed. Only the lessons need it. {_install_lessons()}"
    need("ipykernel")
    from jupyter_client.manager import run_kernel

    fix = f'Run: "{sys.executable}" -m ipykernel install --sys-prefix'
    same = f"import sys, agentkit; assert sys.prefix == {sys.prefix!r}"
    try:
        with run_kernel(kernel_name="python3", stdout=DEVNULL, stderr=DEVNULL) as client:
            reply: Any = client.execute(same, reply=True, timeout=60)  # type: ignore[call-arg]
    except (OSError, RuntimeError, KeyError, ValueError):
        raise SetupError(f"The python3 kernel does not start. {fix}") from None
    if reply["content"]["status"] != "ok":
        raise SetupError(
            f"The python3 kernel runs another Python installation, not this one. {fix}"
        )
    return f"starts and imports agentkit (JupyterLab {version('jupyterlab')})"


def widgets() -> str:
    if not find_spec("jupyterlab"):
        return "not needed without JupyterLab"
    need("ipywidgets", "anywidget")
    from jupyter_core.paths import jupyter_path

    folders = jupyter_path("labextensions", "@jupyter-widgets", "jupyterlab-manager")
    if not any(Path(folder, "package.json").is_file() for folder in folders):
        raise SetupError(
            "JupyterLab cannot draw widgets. "
            "Run: python -m pip install --force-reinstall jupyterlab_widgets"
        )
    return f"ipywidgets {version('ipywidgets')}, with its JupyterLab extension"


def practice_model() -> str:
    from agentkit.models.embedding import embed, fetch, is_fetched

    if not is_fetched() and not setting("AGENTKIT_PRACTICE_DIR"):
        raise SetupError("It is not downloaded yet. Run: python -m agentkit.models.practice")
    embed(["Does it load?"])
    return f"loads from {fetch()}"


def local_llm() -> str:
    from agentkit.models.local import engine, weights

    is_chosen = identify(None).provider == "local"
    if not (is_chosen or weights.is_fetched()):
        size = weights.gigabytes(weights.SIZE)
        return f"not set up. For a real LLM with no key ({size}), run: agentkit local use"
    try:
        engine.check_installed()
        if not weights.is_fetched():
            return f"not downloaded yet. The first run fetches {weights.gigabytes(weights.SIZE)}"
        file = weights.fetch()
    except SetupError as error:
        if is_chosen:
            raise
        return f"not in use. {error}"
    found = f"{file} ({weights.gigabytes(file.stat().st_size)})"
    if running := engine.find(file):
        memory = weights.gigabytes(running.memory())
        return (
            f"{found} runs as process {running.pid}, and uses {memory} of memory. To stop it: "
            "agentkit local stop"
        )
    return f"{found} is not running, and starts when it is needed"


def settings_file() -> str:
    path = env_file()
    if path is None and Path(".env.txt").is_file():
        raise SetupError("There is a .env.txt here (Notepad adds the .txt). Rename it to .env")
    if path is None:
        return "none found, and none is needed for the practice model"
    setting("AGENTKIT_DOCTOR")  # A name that nobody sets, so that the file has to be read.
    return f"read from {path}"


def model() -> str:
    provider = identify(None).provider
    chosen = build(None)  # Finds a missing key, and sends nothing.
    if provider != "practice":
        return str(getattr(chosen, "name", provider))
    found = "practice (not an LLM; free and offline)"
    for name in ("openai", "anthropic"):
        if setting(f"{name.upper()}_API_KEY"):
            found += f". There is a key for {name}: to use it, set AGENTKIT_MODEL={name}"
    return found


def model_answers() -> str:
    agent = Agent("doctor", model=build(None), max_steps=1, settings=Settings(max_tokens=1000))
    return f"it answered, using {agent.run('Say hello.').usage.tokens} tokens"


CHECKS: dict[str, Callable[[], str]] = {
    "Python": python,
    "Kernel": kernel,
    "Widgets": widgets,
    "Practice model": practice_model,
    ".env": settings_file,
    "Local LLM": local_llm,
    "Model": model,
}
