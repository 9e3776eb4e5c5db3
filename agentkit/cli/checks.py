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
from agentkit.errors import AgentKitError, SetupError
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.system.env import env_file, setting
from agentkit.system.origin import install_line, needs_extra


def doctor(try_model: bool) -> None:
    """Check the installation and settings, and say how to fix each problem."""
    failed = False
    for label, check in (CHECKS | ({"Trial request": model_answers} if try_model else {})).items():
        try:
            print(f"ok    {label:<15} {check()}")
        except AgentKitError as error:
            print(f"FAIL  {label:<15} {error}")
            failed = True
    if not try_model:
        print("No request was sent to the model. To send one, run: agentkit doctor --try-model")
    sys.exit(int(failed))


def python() -> str:
    return f"{platform.python_version()} at {sys.executable}"


def kernel() -> str:
    if not find_spec("jupyterlab"):
        return f"no JupyterLab. Only the lessons need it: {install_line('lessons')}"
    with needs_extra("lessons"):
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
    with needs_extra("lessons"):
        import anywidget
        import ipywidgets
        from jupyter_core.paths import jupyter_path

    folders = jupyter_path("labextensions", "@jupyter-widgets", "jupyterlab-manager")
    if not any(Path(folder, "package.json").is_file() for folder in folders):
        raise SetupError(
            "JupyterLab cannot draw widgets. "
            "Run: python -m pip install --force-reinstall jupyterlab_widgets"
        )
    return f"ipywidgets {ipywidgets.__version__} and anywidget {anywidget.__version__}"


def practice_model() -> str:
    if not find_spec("onnxruntime"):
        return f"not installed. To add it: {install_line('practice')}"
    from agentkit.models.embedding import embed, fetch, is_fetched

    if not is_fetched():
        raise SetupError("It is not downloaded yet. Run: python -m agentkit.models.practice")
    embed(["Does it load?"])
    return f"loads from {fetch()}"


def local_llm() -> str:
    chosen = ""
    try:
        chosen = (setting("AGENTKIT_MODEL") or "").lower()
        size = "8b" if chosen == "local:8b" else "2b"
        from agentkit.models.local import engine, weights

        if not weights.is_fetched(size):
            amount = weights.gigabytes(weights.SIZES[size].bytes)
            return f"not downloaded yet ({amount}): agentkit local use {size}"
        file = weights.fetch(size=size)
    except SetupError as error:
        if chosen.startswith("local"):
            raise
        return f"not in use. {error}"
    if running := engine.find(file):
        memory = weights.gigabytes(running.memory())
        return f"{file} runs as process {running.pid}, in {memory}. To stop it: agentkit local stop"
    return f"{file} is not running, and starts when it is needed"


def settings_file() -> str:
    path = env_file()
    if path is None and Path(".env.txt").is_file():
        raise SetupError("There is a .env.txt here (Notepad adds the .txt). Rename it to .env")
    if path is None:
        return "none found"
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
