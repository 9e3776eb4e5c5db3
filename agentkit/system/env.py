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

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
QUOTED_PATH = re.compile(r'[^=]*=\s*"([A-Za-z]:\\[^"]*)"')
r"""A path as Windows copies it. Inside double quotes, the \t of "C:\temp" would be a tab."""


def setting(name: str) -> str | None:
    """The value of a setting, or `None` if it is unset or empty."""
    if value := os.environ.get(name, "").strip():
        return value
    path = _find()
    if path is None:
        return None
    values, broken = _read(path)
    if name in broken and name not in values:
        # To skip the line would quietly run another model than the one that was asked for.
        raise SetupError(f"Line {broken[name]} of {path} cannot be read. Write it as {name}=value")
    return values.get(name)


def env_file() -> Path | None:
    """The file that settings are read from, if there is one."""
    path = _find()
    return Path(path) if path else None


def save_setting(name: str, value: str) -> Path:
    """Write one setting to `.env`, keep the rest of the file, and return its path."""
    from dotenv import set_key

    if not NAME.fullmatch(name):
        raise SetupError(
            "A setting's name may contain only letters, digits and _, as in OPENAI_API_KEY."
        )
    if not value.strip().isprintable():
        raise SetupError(f"The value for {name} must be one line of text. Copy it again.")
    example = _nearest(".env.example")
    new = Path(example).with_name(".env") if example else Path.cwd() / ".env"
    path = Path(_find() or os.environ.get("AGENTKIT_ENV_FILE") or new)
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
    if chosen := os.environ.get("AGENTKIT_ENV_FILE"):
        return chosen if os.path.isfile(chosen) else None
    return _nearest(".env")


def _nearest(name: str) -> str | None:
    try:
        paths = _upward(os.getcwd(), name)
    except FileNotFoundError:  # The working folder was deleted.
        return None
    return next(filter(os.path.isfile, paths), None)


@lru_cache(maxsize=16)
def _upward(folder: str, name: str) -> list[str]:
    return [str(each / name) for each in (Path(folder), *Path(folder).parents)]


def _read(path: str) -> tuple[dict[str, str], dict[str, int]]:
    try:
        stat = os.stat(path)
        return _parse(path, (stat.st_mtime_ns, stat.st_size, stat.st_ino))
    except OSError as error:
        raise SetupError(f"Could not read {path}: {error.strerror}. Check its owner.") from None


@lru_cache(maxsize=4)
def _parse(path: str, version: object) -> tuple[dict[str, str], dict[str, int]]:
    """A file's values, and the line number of each word on a line that is not `NAME=value`."""
    from dotenv.main import resolve_variables
    from dotenv.parser import parse_stream

    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text or "\ufffd" in text:
        cause = "is saved as UTF-16" if "\0" in text else "is not saved as UTF-8"
        raise SetupError(f"{path} {cause}. Open it in an editor and save it as UTF-8.")
    pairs, broken = [], dict[str, int]()
    for line in parse_stream(io.StringIO(text)):
        if line.key and NAME.fullmatch(line.key) and line.value is not None:
            quoted = QUOTED_PATH.match(line.original.string)
            pairs.append((line.key, quoted[1].replace("\\\\", "\\") if quoted else line.value))
        elif line.key or line.error:
            source = line.original.string
            blank_lines = source.removesuffix(source.lstrip()).count("\n")
            broken |= dict.fromkeys(NAME.findall(source), line.original.line + blank_lines)
    values = resolve_variables(pairs, override=False)
    return {
        name: value.strip() for name, value in values.items() if value and value.strip()
    }, broken
