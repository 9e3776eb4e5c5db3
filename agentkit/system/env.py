"""Settings by name: from the environment, then from the nearest `.env` file.

Nothing here writes to `os.environ`, so an edit to the file takes effect on the next run, with no
restart.
"""

import io
import os
import re
from functools import lru_cache
from pathlib import Path

from agentkit.errors import SetupError

QUOTED_PATH = re.compile(r'(?<==)\s*"([A-Za-z]:\\[^"\n]*)"')
r"""A path as Windows copies it. Inside double quotes, the \t of "C:\temp" would be a tab."""


def setting(name: str) -> str | None:
    """The value of a setting, or `None` if it is unset or empty."""
    if value := os.environ.get(name, "").strip():
        return value
    path = _find()
    if path is None:
        return None
    values, lines = _read(path)
    if values.get(name) is None:
        for number, line in lines:
            # To skip the line would quietly run another model than the one that was asked for.
            if name in line and re.match(rf"[^=#]*\b{name}\b", line):
                raise SetupError(
                    f"Line {number} of {path} cannot be read. Write it as {name}=value"
                )
    return (values.get(name) or "").strip() or None


def env_file() -> Path | None:
    """The file that settings are read from, if there is one."""
    path = _find()
    return Path(path) if path else None


def save_setting(name: str, value: str) -> Path:
    """Write one setting to `.env`, keep the rest of the file, and return its path."""
    from dotenv import set_key

    if not (name.isascii() and name.isidentifier()):
        raise SetupError(
            "A setting's name may contain only letters, digits and _, as in OPENAI_API_KEY."
        )
    if not value.strip().isprintable():
        raise SetupError(f"The value for {name} must be one line of text. Copy it again.")
    example = _nearest(".env.example")
    new = Path(example).with_name(".env") if example else Path.cwd() / ".env"
    path = Path(_find() or new)
    if path.is_file():
        _read(str(path))  # Refuse a file that we could not write back whole.
    try:
        set_key(path, name, value.strip(), follow_symlinks=True)
        path.chmod(0o600)
    except OSError as error:
        raise SetupError(
            f"Could not write {path}: {error.strerror}. Set {name} in the environment instead."
        ) from None
    _parse.cache_clear()
    return path


def _find() -> str | None:
    chosen = os.environ.get("AGENTKIT_ENV_FILE")
    return os.path.expanduser(chosen) if chosen else _nearest(".env")


def _nearest(name: str) -> str | None:
    try:
        paths = _upward(os.getcwd(), name)
    except FileNotFoundError:  # The working folder was deleted.
        return None
    return next(filter(os.path.isfile, paths), None)


@lru_cache(maxsize=16)
def _upward(folder: str, name: str) -> list[str]:
    return [str(each / name) for each in (Path(folder), *Path(folder).parents)]


def _read(path: str) -> tuple[dict[str, str | None], list[tuple[int, str]]]:
    try:
        stat = os.stat(path)
        return _parse(path, (stat.st_mtime_ns, stat.st_size, stat.st_ino))
    except OSError as error:
        fix = "Correct AGENTKIT_ENV_FILE." if os.getenv("AGENTKIT_ENV_FILE") else "Check its owner."
        raise SetupError(f"Could not read {path}: {error.strerror}. {fix}") from None


@lru_cache(maxsize=4)
def _parse(path: str, version: object) -> tuple[dict[str, str | None], list[tuple[int, str]]]:
    """A file's values, and its lines that are no comments, with their numbers."""
    from dotenv import dotenv_values

    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text or "\ufffd" in text:
        raise SetupError(f"{path} is not saved as UTF-8. Open it in an editor, and save it so.")
    text = QUOTED_PATH.sub(lambda found: "'" + re.sub(r"\\+", r"\\\\", found[1]) + "'", text)
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if not line.startswith("#")]
    return dotenv_values(stream=io.StringIO(text)), lines
