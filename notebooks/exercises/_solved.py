"""The record of solved exercises: a text file of names, one a line.

It is only ever added to, so damage to one line costs that line and two kernels can share it.
"""

import os
from pathlib import Path


def record_file() -> Path:
    """Where the record is kept. Delete the file to start again."""
    return Path(os.environ.get("AGENTKIT_PROGRESS_FILE") or Path(__file__).parents[1] / ".progress")


def solved() -> set[str]:
    """Every name on record."""
    try:
        return set(record_file().read_text(encoding="utf-8-sig", errors="replace").split())
    except FileNotFoundError:
        return set()


def mark_solved(key: str) -> None:
    """Add a name to the record."""
    if key not in solved():
        with record_file().open("a", encoding="utf-8") as file:
            file.write(f"\n{key}")  # The line break comes first, in case the last line is torn.
