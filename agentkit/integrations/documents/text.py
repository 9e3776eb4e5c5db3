"""Read plain text, Markdown and the rows of a CSV file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agentkit.integrations.documents.passages import Block, Contents, to_passages
from agentkit.integrations.table import Table
from agentkit.system.sheets import read_text

MAX_TEXT_BYTES = 1_000_000
MAX_ROWS = 500

# A bullet, "1." or "a)", or a row of a table. U+F0B7 is how Word's bullet comes out of a PDF.
ITEM = re.compile(r"(?:[-*+–•·◦▪●○\uf0b7]|\(?(?:\d{1,3}|[a-z])[.)])\s|\|")
FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})")
RULE = re.compile(r"={3,}|-{3,}")
# Settings at the top of a Markdown file: lines of "name: value", which may go on indented.
FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:(?:[\w-]+:|[ \t]|- ).*\n)*---\n")


def read_plain(path: Path) -> Contents:
    """Plain text has no headings: "# of seats: 40" is a line like any other."""
    return Contents(to_passages(to_blocks(read_text(path, MAX_TEXT_BYTES).splitlines())))


def read_markdown(path: Path) -> Contents:
    lines = [line.rstrip() for line in read_text(path, MAX_TEXT_BYTES).split("\n")]
    text = FRONT_MATTER.sub("", "\n".join([*lines, ""]))
    return Contents(to_passages(to_blocks(text.split("\n"), markdown=True)))


def read_rows(path: Path) -> Contents:
    """Each row as a passage that names its columns: "name: Ida; room: 12"."""
    table = Table(path, decimal=".")  # nothing is calculated, so either mark would do
    if len(table.rows) > MAX_ROWS:
        about = f"A table of {len(table.rows):,} rows with the columns {', '.join(table.columns)}."
        left_out = f"It has over {MAX_ROWS} rows, so the search sees only its column names."
        return Contents(to_passages([Block(about)]), left_out)
    rows = (
        "; ".join(f"{column}: {cell}" for column, cell in row.items() if cell) for row in table.rows
    )
    return Contents([passage for row in rows for passage in to_passages([Block(row)])])


def to_blocks(lines: Iterable[str], *, markdown: bool = False) -> list[Block]:
    """Group lines into paragraphs, items and code, and in Markdown also find the headings."""
    blocks = [Block("")]
    is_open = False  # whether the next line may go on with the last block
    rest = iter(lines)
    for written in rest:
        line, last = written.strip(), blocks[-1]
        indent = len(written.expandtabs(4)) - len(written.expandtabs(4).lstrip())
        if not line:
            is_open = False
            last.text += "\n" * last.is_code
            continue
        if fence := FENCE.match(written):
            blocks.append(Block("\n".join([written, *_code(rest, fence[1])]), is_code=True))
        elif markdown and indent >= (8 if last.is_item else 4) and not is_open:
            if last.is_code:
                last.text += f"\n{written}"
            else:
                blocks.append(Block(written, is_code=True))
        elif markdown and (heading := re.fullmatch(r"(#{1,6})\s+(.*)", line)):
            blocks.append(Block(heading[2], level=len(heading[1])))
        elif RULE.fullmatch(line):
            if not markdown:
                continue
            # This underlines a heading. Under a sentence, it is only a divider.
            if is_open and not last.is_item and "\n" not in last.text and last.text[-1] != ".":
                last.level = 1 if line[0] == "=" else 2
            line = ""
        elif ITEM.match(line):  # A table's first row leads in to the others.
            is_header = line[0] == "|" and not (is_open and last.text[0] == "|")
            blocks.append(Block(line, is_item=not is_header))
        elif is_open:
            last.text += f"\n{line}"
        else:  # If it is indented, it is a further paragraph of an item.
            blocks.append(Block(line, is_item=indent > 0 and (last.is_item or last.is_code)))
        is_open = bool(line) and not (blocks[-1].is_code or blocks[-1].level)
    return blocks


def _code(lines: Iterator[str], fence: str) -> Iterator[str]:
    """The lines up to the fence that closes this one."""
    for line in lines:
        yield line
        if re.fullmatch(rf"[\s>]*{fence}+\s*", line):
            return
