"""Read a Word file with Mammoth, as it would look with every tracked change accepted."""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from agentkit.errors import SetupError
from agentkit.integrations.documents.passages import Block, Contents, to_passages
from agentkit.system.origin import needs_extra

MAX_XML_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 200_000_000
OLD_FORMAT = b"\xd0\xcf\x11\xe0"  # how a .doc file starts, and a .docx file with a password


def read_word(path: Path) -> Contents:
    with needs_extra("documents"):
        import mammoth.docx

    with path.open("rb") as file:
        if file.read(len(OLD_FORMAT)) == OLD_FORMAT:
            raise SetupError(
                "It is locked, or is in Word's old format. Save it as .docx with no password."
            )
        try:
            with zipfile.ZipFile(file) as archive:
                _check_size(archive.infolist())
                margins = list(_margins(archive))
            result = mammoth.docx.read(file)
            blocks = list(_blocks(result.value.children, result.value.notes))
        except SetupError:
            raise
        except Exception as error:  # zipfile, zlib, the XML parser and Mammoth each have their own
            raise SetupError("It is damaged, or is not a Word file. Get a new copy.") from error
    # Word lays out its pages when it opens a file, so a passage is cited by its heading.
    passages = to_passages(blocks, by_heading=True)
    passages += [replace(each, source="header-or-footer") for each in to_passages(margins)]
    if any(re.search("oMath|altChunk", each.message) for each in result.messages):
        return Contents(passages, "Its equations or inserted files are not read. Save it as PDF.")
    return Contents(passages)


def _check_size(parts: list[zipfile.ZipInfo]) -> None:
    """A .docx file is a zip archive, and a small one can unpack to gigabytes.

    zipfile never unpacks more than the size that a part declares, so those sizes can be trusted.
    """
    if any(part.compress_type > zipfile.ZIP_DEFLATED for part in parts):
        raise zipfile.BadZipFile("Word uses no other compression, and the others have no bound.")
    xml = sum(part.file_size for part in parts if part.filename.lower().endswith((".xml", ".rels")))
    if xml > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise SetupError(
            f"Unpacked, it is over the limit of {MAX_XML_BYTES:,} bytes of text and formatting, "
            f"or {MAX_UNPACKED_BYTES:,} bytes in all. Split it up."
        )


def _margins(archive: zipfile.ZipFile) -> Iterator[Block]:
    """The page headers and footers, which Mammoth leaves out. A letter's address is there."""
    texts = []
    for name in sorted(archive.namelist()):
        if re.fullmatch(r"word/(header|footer)\d*\.xml", name):
            with archive.open(name) as part:
                paragraphs = ElementTree.parse(part).findall(".//{*}p")
            lines = ("".join(map(_run_text, each.iter())) for each in paragraphs)
            texts.append(" ".join(dict.fromkeys(lines)))
    # One that is only a page number says nothing.
    return (Block(text) for text in dict.fromkeys(texts) if any(map(str.isalpha, text)))


def _run_text(element: ElementTree.Element) -> str:
    kind = element.tag.rpartition("}")[2]
    return (element.text or "") if kind == "t" else " " * (kind in ("tab", "br"))


def _blocks(elements: list[Any], notes: Any) -> Iterator[Block]:
    for element in elements:
        if _kind(element) == "Table":
            for number, row in enumerate(_rows(element, notes)):
                yield Block(row, is_item=number > 0)
        elif _kind(element) == "Paragraph":
            text, style = _text(element, notes), (element.style_name or "").lower()
            if style == "title":
                yield Block(text, level=1)
            elif heading := re.fullmatch(r"heading ?(\d)", style):
                yield Block(text, level=int(heading[1]) + 1)
            elif element.numbering or style.startswith("list"):
                yield Block(f"- {text}", is_item=True)
            else:
                yield Block(text)
        else:
            yield Block(_text(element, notes))


def _rows(table: Any, notes: Any) -> Iterator[str]:
    """Each row as "| a | b |". A merged cell is repeated, so that the columns stay in line."""
    from_above: dict[tuple[int, int], str] = {}  # by row and column
    for number, row in enumerate(each for each in table.children if _kind(each) == "TableRow"):
        cells: list[str] = []
        for cell in [*(each for each in row.children if _kind(each) == "TableCell"), None]:
            while (number, len(cells)) in from_above:
                cells.append(from_above.pop((number, len(cells))))
            if cell is not None:
                text = _text(cell, notes)
                for _ in range(min(cell.colspan, 63)):  # Word's most columns
                    for below in range(number + 1, number + cell.rowspan):
                        from_above[below, len(cells)] = text[:200]
                    cells.append(text)
                    text = ""  # across the row, once is enough
        yield f"| {' | '.join(cells)} |"


def _text(element: Any, notes: Any) -> str:
    """The text inside an element. A footnote is written in brackets where it is referred to."""
    match _kind(element):
        case "Text":
            return unicodedata.normalize("NFC", element.value).replace("\u00ad", "")
        case "Tab" | "Break":
            return " "
        case "Checkbox":
            return "☒ " if element.checked else "☐ "
        case "NoteReference":
            note = "".join(_text(each, notes) for each in notes.resolve(element).body)
            return f" ({note.strip()})"
    text = "".join(_text(child, notes) for child in getattr(element, "children", []))
    if _kind(element) == "Run" and text.strip():
        # Without these marks, a price that is struck out would read as current, and 10³ as 103.
        if element.is_strikethrough:
            return f"~~{text}~~"
        if element.vertical_alignment == "superscript" and text.lstrip("-−").isdigit():
            return f"^{text}"
    return f"{text} " if _kind(element) == "Paragraph" else text


def _kind(element: Any) -> str:
    return type(element).__name__
