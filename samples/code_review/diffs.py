"""Read a unified diff, so that each file in it is either reviewed or named as not reviewed."""

import codecs
import re
from collections import deque
from dataclasses import dataclass, field

HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)")
ABOUT = re.compile(r"(new|old|deleted) (file )?mode |(rename|copy) (from|to) |index \w+\.\.")
ROUTINE = re.compile(r"\s*$|diff |Index: |=+$|\\ |Files .* are identical$")
NOT_SHOWN = re.compile(
    r"Only in .*: |(Binary files|Files|Symbolic links) .* differ$|File .* while file "
    r"|\* Unmerged path |Submodule \S+ \w+\.\.|diff --(cc|combined) "
)


class DiffError(Exception):
    """There is no diff to review. The message says what to do."""


@dataclass
class Hunk:
    """One changed part of a file. Each row starts with "+", "-" or a space."""

    header: str
    start: int
    heading: str  # An earlier line of the file, which git quotes after the header.
    rows: list[str] = field(default_factory=list)


@dataclass
class File:
    path: str
    about: list[str] = field(default_factory=list)  # Its header: names, modes, renames.
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def is_shown(self) -> bool:
        """Whether the diff holds the change. It does not for a binary file or a submodule."""
        if self.hunks:
            return not self.hunks[0].rows[-1].startswith("+Subproject commit ")
        # It may only have moved, or be empty. Git calls an empty file's content e69de29.
        has_content = r"(?m)^(\+\+\+ |index (?!0+\.\.e69de29|e69de29\w*\.\.0))"
        return len(self.about) > 1 and not re.search(has_content, "\n".join(self.about))


def parse(diff: str) -> list[File]:
    """Every file that the diff mentions. Commit messages and binary data are left out."""
    # Not splitlines(), which would also break at a form feed.
    rows = deque(row.rstrip("\r") for row in diff.removesuffix("\n").split("\n"))
    has_messages = any(row.startswith(("diff --git ", "Subject: ")) for row in rows)
    files: list[File] = []
    while rows:
        row = rows.popleft()
        in_header = bool(files and files[-1].about and not files[-1].hunks)
        after_index = in_header and files[-1].about[-1].startswith("index ")  # Git has named it.
        if row.startswith("diff --git "):
            same = re.fullmatch(r'diff --git "?(?:\w/)?(.*) ("?(?:\w/)?\1)', row)
            files.append(File(_path("", same[2]) if same else row[11:], [row]))
        elif row.startswith("--- ") and rows and rows[0].startswith("+++ "):
            if not after_index:
                files.append(File(""))
            files[-1].path = _path(row[4:], rows[0][4:])
            files[-1].about += [row, rows.popleft()]
        elif in_header and ABOUT.match(row):
            files[-1].about.append(row)
            if row.startswith(("rename to ", "copy to ")):
                files[-1].path = _path(*[row.partition(" to ")[2]] * 2)
        elif row.startswith("@@"):
            if not (header := HUNK.match(row)) or not files:
                raise DiffError("An @@ line names no file, has no line numbers or is of a merge.")
            files[-1].hunks.append(_hunk(header, rows, files[-1].path))
        elif NOT_SHOWN.match(row):
            files += [] if after_index and row.startswith("Binary ") else [File(row)]
        elif not (has_messages or ROUTINE.match(row)):  # It may be "Only in" in another language.
            files.append(File(row))
    if re.search(r"\r(---|@@) |^\ufffd\ufffd", diff):
        raise DiffError("The diff is in UTF-16, or its lines end in CR alone. Save it as UTF-8.")
    return files


def _hunk(header: re.Match[str], rows: deque[str], path: str) -> Hunk:
    """Take as many rows as the header counts. Rows that do not add up would go unreviewed."""
    hunk = Hunk(header.string[: header.start(4)], int(header[2]), heading=header[4])
    old, new = int(header[1] or 1), int(header[3] or 1)
    while rows and rows[0][:1] in ("+", "-", " ", "", "\\") and (old > 0 or new > 0):
        row = rows.popleft() or " "  # An editor may have trimmed an empty line's space.
        if row[0] != "\\":  # "\ No newline at end of file"
            hunk.rows.append(row)
            old -= row[0] != "+"
            new -= row[0] != "-"
    goes_on = rows and re.match(r"\+| \s*\S|-(?!-)", rows[0])
    if old or new or goes_on or all(row[0] == " " for row in hunk.rows):
        cause = "Was the diff cut off, edited, or made with --word-diff?"
        raise DiffError(f"The lines of {path} do not match {hunk.header}. {cause}")
    return hunk


def _path(*names: str) -> str:
    old, new = (name.partition("\t")[0].rstrip() for name in names)  # A date may follow a tab.
    path = old if new == "/dev/null" else new
    if path.startswith('"'):  # Git writes café.py as "caf\303\251.py".
        path = codecs.escape_decode(path[1:-1].encode(), "replace")[0].decode(errors="replace")
    # Git puts a/ and b/ in front. Its settings can change those letters, or leave them out.
    return path if old == new else re.sub(r"^[abciow]/", "", path)
