"""Read a Word file as it would look with every tracked change accepted.

All its text is read, whatever element holds it, except where Word itself would not show it.
"""

import re
import unicodedata
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from agentkit.errors import SetupError
from agentkit.integrations.documents.passages import Block, Contents, to_passages

MAX_XML_BYTES = 20_000_000
OLD_FORMAT = b"\xd0\xcf\x11\xe0"  # how a .doc file starts, and a .docx file with a password
PART = re.compile(
    r"word/(_rels/)?(document|styles|settings|footnotes|endnotes|header|footer)\d*\.xml(\.rels)?"
)
# Deleted and moved text, a second copy of a text box for old programs, and formatting.
NOT_SHOWN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}
NOT_READ = {"oMath", "altChunk", "sym", "chart", "OLEObject", "relIds"}  # the last is SmartArt
CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
OFF = (None, "0", "false", "off")


def read_word(path: Path) -> Contents:
    with path.open("rb") as file:
        if file.read(len(OLD_FORMAT)) == OLD_FORMAT:
            raise SetupError(
                "It is locked, or is in Word's old format. Save it as .docx with no password."
            )
        try:
            with zipfile.ZipFile(file) as archive:
                return _Document(archive).contents()
        except SetupError:
            raise
        except Exception as error:  # zipfile, zlib and the XML parser each have their own
            raise SetupError("It is damaged, or is not a Word file. Get a new copy.") from error


class _Document:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        # A small archive can unpack to gigabytes. With Word's own compression, zipfile never
        # unpacks more than the size that a part declares.
        parts = [part for part in archive.infolist() if PART.fullmatch(part.filename)]
        if any(part.compress_type > zipfile.ZIP_DEFLATED for part in parts):
            raise zipfile.BadZipFile("Word uses no other compression.")
        if sum(part.file_size for part in parts) > MAX_XML_BYTES:
            raise SetupError(
                f"Unzipped, it is over the limit of {MAX_XML_BYTES:,} bytes. Split it."
            )
        self.root = Element("parts")
        for part in sorted(parts, key=lambda part: part.filename):
            with archive.open(part) as xml:
                self.root.append(fromstring(xml.read(part.file_size)))
            self.root[-1].set("file", part.filename.rpartition("/")[2])
        for element in self.root.iter():  # Word has two sets of namespaces for the same names
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        self.styles = {style.get("styleId"): style for style in self.root.iter("style")}
        notes = [*self.root.iter("footnote"), *self.root.iter("endnote")]
        self.notes = {(f"{note.tag}Reference", note.get("id")): note for note in notes}
        self.fields: list[bool] = []  # for each open field: whether its result has begun
        self.incomplete = False

    def contents(self) -> Contents:
        # Word lays out its pages when it opens a file, so a passage is cited by its heading.
        passages = to_passages(self._blocks(self.root.findall("*/body")[0]), by_heading=True)
        texts = (self._text(part, {}) for part in self._margins())
        # One that is only a page number says nothing.
        margins = [Block(text) for text in dict.fromkeys(texts) if any(map(str.isalpha, text))]
        passages += [replace(each, source="header-or-footer") for each in to_passages(margins)]
        cause = "Its equations, symbols, charts or inserted files are not read. Save it as PDF."
        return Contents(passages, cause if self.incomplete or not all(self.fields) else "")

    def _margins(self) -> Iterator[Element]:
        """The page headers and footers. Word keeps those that were turned off, and hides them."""
        links = self.root.iterfind("*[@file='document.xml.rels']/*")
        files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
        switches = {"first": "titlePg", "even": "evenAndOddHeaders"}
        off = [kind for kind, on in switches.items() if _value(self.root, f".//{on}") in OFF]
        uses = self.root.iterfind(".//sectPr/*[@type]")
        hidden = {files.get(use.get("id")) for use in uses if use.get("type") in off}
        parts = (part for part in self.root if part.get("file") not in hidden)
        return (part for part in parts if part.get("file", "").startswith(("header", "footer")))

    def _blocks(self, parent: Element) -> Iterator[Block]:
        for element in self._find(parent, "p", "tbl"):
            if element.tag == "tbl":
                yield from self._rows(element)
                continue
            text, style = self._text(element, {}), self.styles.get(_value(element, "pPr/pStyle"))
            name = (_value(style, "name") or "").lower()
            if heading := re.fullmatch(r"title|heading ?(\d)", name):
                yield Block(text, level=int(heading[1] or 0) + 1)
            elif _value(element, "pPr/numPr/numId") not in OFF or name.startswith("list"):
                yield Block(f"- {text}", is_item=True)
            else:
                yield Block(text)

    def _rows(self, table: Element) -> Iterator[Block]:
        """Each row as "| a | b |". A merged cell is repeated, so that the columns stay in line."""
        above: list[str] = []
        for row in self._find(table, "tr"):
            cells = [""] * min(int(_value(row, "trPr/gridBefore") or 0), 63)  # Word's most columns
            for cell in self._find(row, "tc"):
                merged = _value(cell, "tcPr/vMerge") in ("", "continue")
                cells.append(
                    "".join(above[len(cells) :][:1])[:200] if merged else self._text(cell, {})
                )
                cells += [""] * (min(int(_value(cell, "tcPr/gridSpan") or 1), 63) - 1)
            yield Block(f"| {' | '.join(cells)} |", is_item=bool(above))
            above = cells

    def _find(self, parent: Element, *tags: str) -> Iterator[Element]:
        """The outermost elements with these tags, whatever they are wrapped in."""
        for child in parent:
            self.incomplete |= child.tag in NOT_READ
            if child.tag in tags:
                yield child
            elif child.tag not in NOT_SHOWN:
                yield from self._find(child, *tags)

    def _text(self, element: Element, inherited: dict[str, str]) -> str:
        """The text inside an element. A footnote is written in brackets where it is referred to."""
        tag = element.tag
        if tag == "p":
            inherited = self._format(_value(element, "pPr/pStyle"))
        elif tag == "r":
            inherited = inherited | self._format(_value(element, "rPr/rStyle")) | _format(element)
        if tag in NOT_SHOWN or (tag == "r" and inherited.get("vanish") not in OFF):
            return ""
        if tag in NOT_READ:
            self.incomplete = True
            return "\ufffd"
        if tag == "fldChar":  # A field's code may hold text. Only its result is on the page.
            step = {"begin": [*self.fields, False], "separate": [*self.fields[:-1], True]}
            self.fields = step.get(element.get("fldCharType", ""), self.fields[:-1])
        if tag == "checkBox":
            state = "checked" if element.find("checked") is not None else "default"
            return "☐ " if _value(element, state) in OFF else "☒ "
        if tag == "t" and all(self.fields):
            return unicodedata.normalize("NFC", element.text or "").replace("\u00ad", "")
        if (note := self.notes.get((tag, element.get("id")))) is not None:
            return f" ({self._text(note, {}).strip()})"
        if tag == "textpath":  # WordArt, or a watermark
            return f" {element.get('string', '')} "
        text = CHARACTERS.get(tag) or "".join(self._text(child, inherited) for child in element)
        if tag == "r" and text.strip():
            # Without these marks, a price that is struck out would read as current, and 10³ as 103.
            if any(inherited.get(line) not in OFF for line in ("strike", "dstrike")):
                return f"~~{text}~~"
            if inherited.get("vertAlign") == "superscript" and text.lstrip("-−").isdigit():
                return f"^{text}"
        return {"p": f"{text} ", "txbxContent": f" {text}"}.get(tag, text)

    def _format(self, style_id: str | None) -> dict[str, str]:
        """How a style formats text, with what it takes from the style that it is based on."""
        style = self.styles.get(style_id) if style_id else None
        return {} if style is None else self._format(_value(style, "basedOn")) | _format(style)


def _format(element: Element) -> dict[str, str]:
    return {setting.tag: setting.get("val", "") for setting in element.iterfind("rPr/*")}


def _value(parent: Element | None, path: str) -> str | None:
    """The value of a setting: `None` if it is not there, and "" if it is there with no value."""
    setting = None if parent is None else parent.find(path)
    return None if setting is None else setting.get("val", "")
