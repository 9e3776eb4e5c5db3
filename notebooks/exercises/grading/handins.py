"""Finds each learner's notebooks, in folders and zip files. Nothing is unpacked or run."""

import io
import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from exercises.grading.notebook import Notebook, parse

MEGABYTE = 1_000_000
FILE_LIMIT = 50 * MEGABYTE
LEARNER_LIMIT = 500 * MEGABYTE
ZIPS_IN_ZIPS = 3
CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"}
PADDING = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # What a byte order mark or UTF-16 puts before a "{".
COPY_MARKS = re.compile(r"(?i)\bcopy( of\b|\d*\b)|\bfresh\d+|\(\d+\)")


def is_clutter(name: str) -> bool:
    """Whether a program made this file or folder. `.ipynb_checkpoints` holds older work."""
    return name in CLUTTER or (name.startswith(".") and name not in (".", ".."))


def by_learner(folder: Path, lesson_files: Iterable[str]) -> dict[str, list[Path]]:
    """What each learner handed in. `ada/`, `ada.zip` and `ada_20_clinic.ipynb` are all Ada's."""
    found: dict[str, list[Path]] = {}
    lesson_names = [Path(name).stem for name in lesson_files]
    for path in sorted(folder.iterdir()):
        if not is_clutter(path.name):
            name = path.name if path.is_dir() else _learner_of(path, lesson_names)
            found.setdefault(unicodedata.normalize("NFC", name), []).append(path)
    return dict(sorted(found.items(), key=lambda item: item[0].casefold()))


def _learner_of(file: Path, lesson_names: list[str]) -> str:
    # "work.zip" and "work (1).zip" stay apart: a browser names two people's downloads so.
    for lesson in lesson_names:
        if lesson in file.stem:
            rest = COPY_MARKS.sub("", file.stem.replace(lesson, "")).strip(" -_.")
            return rest or file.stem
    return file.stem


@dataclass
class HandIn:
    """One learner's notebooks, and what could not be read."""

    notebooks: list[Notebook] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    _bytes_read: int = 0

    def add(self, path: Path) -> None:
        """Read a folder, a zip file or a notebook."""
        if path.is_file():
            self._add_file(path.name, partial(io.FileIO, path))
            return
        for parent, folders, files in os.walk(path, onerror=self._refused):
            folders[:] = sorted(name for name in folders if not is_clutter(name))
            for file in (Path(parent, name) for name in sorted(files) if not is_clutter(name)):
                if file.is_file() and not file.is_symlink():  # A link may lead to anyone's work.
                    name = file.relative_to(path.parent).as_posix()
                    self._add_file(name, partial(io.FileIO, file))

    def _refused(self, error: OSError) -> None:
        self.problems.append(f"{error.filename} cannot be read: {error.strerror}.")

    def _add_file(self, name: str, opened: Callable[[], IO[bytes]], depth: int = 0) -> None:
        if self._bytes_read > LEARNER_LIMIT:
            return
        try:
            with opened() as file:
                start = file.read(64)
                if name.lower().endswith(".zip") or (start.startswith(b"PK") and "/" not in name):
                    # A zip file is read from its end, and only a file on disk can jump there.
                    self._add_zip(
                        name, io.BytesIO(self._rest(start, file)) if depth else file, depth
                    )
                elif name.lower().endswith(".ipynb") or start.lstrip(PADDING).startswith(b"{"):
                    self._add_notebook(name, self._rest(start, file))
        except _TooBig as error:
            self.problems.append(f"{name} was not read: {error}. Ask for the notebooks alone.")
        except PermissionError as error:
            self._refused(error)
        except Exception:  # zipfile and each of its decompressors have errors of their own.
            self.problems.append(f"{name} is damaged, or has a password. Ask for it again.")

    def _add_zip(self, name: str, file: IO[bytes], depth: int) -> None:
        if depth == ZIPS_IN_ZIPS:
            raise _TooBig(f"it is inside {depth} zip files")
        with ZipFile(file) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                parts = re.split(r"[/\\]", member.filename)
                if parts[-1] and not any(map(is_clutter, parts)):
                    opened = partial(archive.open, member)
                    self._add_file("/".join([name, *parts]), opened, depth + 1)

    def _add_notebook(self, name: str, data: bytes) -> None:
        try:
            self.notebooks.append(parse(name, data))
        except ValueError:  # Other JSON, such as a recording, is no cause for a note.
            if name.lower().endswith(".ipynb") or b'"cell_type"' in data:
                self.problems.append(f"{name} is damaged. Ask for it again.")

    def _rest(self, start: bytes, file: IO[bytes]) -> bytes:
        data = start + file.read(FILE_LIMIT)
        self._bytes_read += len(data)
        if self._bytes_read > LEARNER_LIMIT:
            raise _TooBig(f"reading stops at {LEARNER_LIMIT // MEGABYTE} MB for one learner")
        if len(data) > FILE_LIMIT:
            raise _TooBig(f"it is over {FILE_LIMIT // MEGABYTE} MB")
        return data


class _TooBig(Exception):
    """A small zip file can unpack to more than a computer's memory."""
