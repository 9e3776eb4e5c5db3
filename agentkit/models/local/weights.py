"""The file that holds the local LLM: where it is, and how it is downloaded."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx2
import huggingface_hub as hub
import psutil
from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from agentkit.errors import SetupError
from agentkit.system.env import setting


class Download(NamedTuple):
    """One size of Granite 3.3, as its publisher offers it."""

    name: str
    revision: str
    sha256: str
    bytes: int
    memory: float
    """The bytes that its engine takes up."""

    @property
    def repository(self) -> str:
        return f"ibm-granite/granite-3.3-{self.name}-instruct-GGUF"

    @property
    def file(self) -> str:
        return f"granite-3.3-{self.name}-instruct-Q4_K_M.gguf"


SIZES = {
    "2b": Download(
        "2b",
        "7cdf86ccd1f1bb3491c9b7017b033f2e51367397",
        "ac71e9e32c0bea919b409c5918f69ca74339854b0319c5065e4e9fb6d95c4852",
        bytes=1_545_303_328,
        memory=3.2e9,
    ),
    "8b": Download(
        "8b",
        "e40e9dd739c7be00fa965c16ce167088190ce114",
        "77bcee066a76dcdd10d0d123c87e32c8ec2c74e31b6ffd87ebee49c9ac215dca",
        bytes=4_942_873_344,
        memory=7.0e9,
    ),
}
OTHER_PROGRAMS = 4e9
"""The memory to leave for the system, a browser and JupyterLab."""

OnProgress = Callable[[int, int], object]
"""Called with the bytes done and the bytes in all. If it raises, the download stops."""


def folder() -> Path:
    """Where the download is kept, together with the notes of a running engine."""
    if named := setting("AGENTKIT_LOCAL_DIR"):
        return Path(named).expanduser().resolve()
    return user_cache_path("agentkit", appauthor=False)


def path(size: str = "2b") -> Path:
    """The model's file, whether or not it is there."""
    if named := setting("AGENTKIT_LOCAL_FILE"):
        return Path(named).expanduser().resolve()
    return folder() / SIZES[size].file


def is_fetched(size: str = "2b") -> bool:
    """Whether there is nothing to download. Touches no network."""
    return bool(setting("AGENTKIT_LOCAL_FILE")) or path(size).is_file()


def fits(*sizes: str) -> bool:
    """Whether this computer has the memory to run these together, beside its other programs."""
    needed = sum(SIZES[size].memory for size in sizes) + OTHER_PROGRAMS
    return bool(psutil.virtual_memory().total >= needed)


def announcement(size: str = "2b") -> str:
    """What to tell the user before the download starts."""
    amount = f"{size.upper()}: {gigabytes(SIZES[size].bytes)}"
    return f"Downloading the local LLM, Granite 3.3 {amount}, once, into {folder()}"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def fetch(on_progress: OnProgress | None = None, size: str = "2b") -> Path:
    """The model's file, downloaded first if it is not here yet."""
    file = path(size)
    try:
        if not is_fetched(size):
            _download_once(SIZES[size], file, on_progress or (lambda done, total: None))
        with file.open("rb") as opened:
            is_gguf = opened.read(4) == b"GGUF"
    except OSError as error:
        raise SetupError(f"Could not use {file}: {error.strerror}. {_access_fix()}") from None
    if not is_gguf:
        raise SetupError(f"{file} is not a model in the GGUF format. {replacement_fix()}")
    return file


def replacement_fix() -> str:
    """What to do about a file that is cut off, damaged or of the wrong kind."""
    if setting("AGENTKIT_LOCAL_FILE"):
        return "Point AGENTKIT_LOCAL_FILE at a whole copy of a chat model's .gguf file."
    return "Delete that file, and it will be downloaded again."


def _access_fix() -> str:
    if setting("AGENTKIT_LOCAL_FILE"):
        return "Correct AGENTKIT_LOCAL_FILE, or remove it to download the default model."
    return "Make room there, or set AGENTKIT_LOCAL_DIR to a folder that you can write to."


def _download_once(wanted: Download, file: Path, on_progress: OnProgress) -> None:
    """Download the file, or follow the progress of the process that is already doing so."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = Path(f"{file}.part")
    while not file.is_file():
        on_progress(_size(part), wanted.bytes)
        with suppress(Timeout), FileLock(file.with_name("download.lock"), timeout=0.5):
            if not file.is_file():
                _download(wanted, part, on_progress)
                part.replace(file)


def _download(wanted: Download, part: Path, on_progress: OnProgress) -> None:
    needed, free = wanted.bytes - _size(part), shutil.disk_usage(part.parent).free
    if free < needed:
        raise SetupError(
            f"The local LLM needs {gigabytes(needed)} in {part.parent}, and {gigabytes(free)} "
            f"is free. {_access_fix()}"
        )
    if (memory := psutil.virtual_memory().total) < wanted.memory:
        raise SetupError(
            f"local:{wanted.name} needs {gigabytes(wanted.memory)} of memory, and this computer "
            f"has {gigabytes(memory)}. Choose a smaller model, or a hosted one."
        )
    try:
        if hub.constants.HF_HUB_OFFLINE:
            raise ConnectionError
        if needed > 0:
            _append_the_rest(wanted, part, on_progress)
    except (httpx2.HTTPError, ConnectionError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else type(error).__name__
        raise SetupError(
            f"Could not download the local LLM ({cause}). Check the network and try again: it goes "
            f"on from where it stopped. Or get {wanted.file} from "
            f"https://huggingface.co/{wanted.repository} on another computer, and name the copy in "
            "AGENTKIT_LOCAL_FILE."
        ) from None
    with part.open("rb") as opened:
        is_whole = hashlib.file_digest(opened, "sha256").hexdigest() == wanted.sha256
    if not is_whole:
        part.unlink()
        raise SetupError("The local LLM was damaged on its way here. Try again to download it.")


def _append_the_rest(wanted: Download, part: Path, on_progress: OnProgress) -> None:
    # Not hf_hub_download, which starts from nothing after an interrupt.
    url = hub.hf_hub_url(wanted.repository, wanted.file, revision=wanted.revision)
    headers = {"Range": f"bytes={_size(part)}-"}
    with httpx2.stream("GET", url, headers=headers, follow_redirects=True, timeout=30) as response:
        response.raise_for_status()
        resumed = response.status_code == httpx2.codes.PARTIAL_CONTENT
        with part.open("ab" if resumed else "wb") as opened:
            for chunk in response.iter_bytes():
                opened.write(chunk)
                on_progress(opened.tell(), wanted.bytes)


def _size(part: Path) -> int:
    return part.stat().st_size if part.is_file() else 0
