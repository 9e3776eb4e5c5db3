"""Read a user's file, or say what is wrong with it."""

import unicodedata
from pathlib import Path

from agentkit.errors import SetupError


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8 file of at most `max_bytes`."""
    not_utf8 = (
        f"{path} is not UTF-8 text: it may be UTF-16, Windows-1252 or not text at all. "
        'Save it again as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
    )
    try:
        if path.stat().st_size > max_bytes:
            raise SetupError(f"{path} is over the limit of {max_bytes:,} bytes. Split it up.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(not_utf8) from None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if "\0" in text:
        raise SetupError(not_utf8)
    return unicodedata.normalize("NFC", text)
