"""Finding, starting and stopping the process that runs the local LLM.

All of a user's programs and kernels share one such process for each model file.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from agentkit.errors import SetupError
from agentkit.models.local import weights
from agentkit.system.origin import VISUAL_CPP

CONTEXT = 8192
"""The most tokens that a prompt and its reply can have together."""
IDLE_SECONDS = 900.0
WORKING_MEMORY = 1_000_000_000
"""The bytes that the engine needs besides the weights, most of them for the context."""


@dataclass(frozen=True)
class Engine:
    """A running engine, as it describes itself in its note."""

    pid: int
    url: str
    key: str = field(repr=False)
    model: str

    def memory(self) -> int:
        """The bytes that it takes up now."""
        with suppress(psutil.NoSuchProcess):
            return int(psutil.Process(self.pid).memory_info().rss)
        return 0


def find(model: Path) -> Engine | None:
    """The engine that is running this file, if there is one."""
    return _read(_note_for(model))


def running() -> list[Engine]:
    """Every engine of this user."""
    return [engine for note in _folder().glob("engine-*.json") if (engine := _read(note))]


def start(model: Path) -> Engine:
    """The engine for this file, started first if it is not running."""
    note = _note_for(model)
    try:
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _starting():  # Two kernels that start at once must not each load a copy.
            return _read(note) or _launch(model, note)
    except OSError as error:
        raise SetupError(
            f"Could not start the local LLM from {note.parent}: {error.strerror}. "
            "Set AGENTKIT_LOCAL_DIR to a folder that you can write to."
        ) from None


def stop() -> int:
    """Stop every engine, remove what any has left behind, and return how many were running."""
    if not _folder().is_dir():
        return 0
    with _starting():
        engines = running()
        for engine in engines:
            _end(engine)
        for leftover in _folder().glob("engine-*"):
            leftover.unlink(missing_ok=True)
    return len(engines)


def _folder() -> Path:
    return weights.folder() / "running"


def _starting() -> FileLock:
    return FileLock(_folder() / "starting.lock")


def _note_for(model: Path) -> Path:
    return _folder() / f"engine-{sha256(bytes(model)).hexdigest()[:12]}.json"


def _read(note: Path) -> Engine | None:
    """What a note says, if the process that wrote it still holds its lock."""
    if not note.is_file():
        return None
    try:
        # Windows does not delete a note that another program is reading. The next look will.
        with FileLock(note.with_suffix(".lock"), blocking=False), suppress(PermissionError):
            note.unlink(missing_ok=True)  # The process was killed before it could do this.
    except Timeout:
        with suppress(FileNotFoundError, PermissionError):  # It is exiting at this moment.
            return Engine(**json.loads(note.read_bytes()))
    return None


def _launch(model: Path, note: Path) -> Engine:
    _check_memory(model)
    script, log = Path(__file__).with_name("server.py"), note.with_suffix(".log")
    # In a session of its own, it outlives this kernel and does not get this terminal's Ctrl-C.
    python, env, flags = sys.executable, dict(os.environ), 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # A virtual environment's python.exe only starts the real one, and would keep the log open
        # after `stop` has ended that. So start the real one, as `multiprocessing` does.
        python = getattr(sys, "_base_executable", python)
        env["__PYVENV_LAUNCHER__"] = sys.executable
    command = [python, "-P", script, note, model, str(CONTEXT), str(IDLE_SECONDS)]
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=note.parent,
            env=env,
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # Or it would end as a zombie.
    while process.returncode is None:
        if engine := _read(note):
            return engine
        time.sleep(0.05)
    raise _failed_to_load(model, log, process.returncode)


def _check_memory(model: Path) -> None:
    size, free = model.stat().st_size, psutil.virtual_memory().available
    is_large = model.name == weights.SIZES["8b"].file
    if free < (needed := weights.SIZES["8b"].memory if is_large else size + WORKING_MEMORY):
        raise SetupError(
            f"The local LLM needs {weights.gigabytes(needed)} of free memory, and there is "
            f"{weights.gigabytes(free)}. Close other programs and notebooks' kernels, or "
            + ("choose local:2b." if is_large else "name a smaller model in AGENTKIT_LOCAL_FILE.")
            + (" Another local LLM is running. To stop it: agentkit local stop" * bool(running()))
        )


def _failed_to_load(model: Path, log: Path, code: int) -> SetupError:
    said = log.read_text(encoding="utf-8", errors="replace")
    fix = (
        "Either the memory ran out, so close other programs, or the file is cut off, damaged or "
        f"of a kind that llama.cpp does not run. {weights.replacement_fix()}"
    )
    if "ImportError" in said:
        reinstall = "Run: python -m pip install --force-reinstall xllamacpp"
        fix = VISUAL_CPP if "DLL load failed" in said else reinstall
    return SetupError(f"The engine could not load {model} (code {code}, log in {log}). {fix}")


def _end(engine: Engine) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(engine.pid)
        process.kill()  # It holds nothing that needs saving.
        if sys.platform == "win32":
            process.wait()  # Until then its log is open, and cannot be deleted.
    with FileLock(_note_for(Path(engine.model)).with_suffix(".lock")):
        pass  # The lock is free once the process is gone.
