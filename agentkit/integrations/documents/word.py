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
PART = re.compile(
    r"word/(_rels/)?(document|styles|settings|footnotes|endnotes|header|footer)\d*\.xml(\.rels)?"
)
# Deleted and moved text, a second copy of a text box for old programs, and formatting.
NOT_SHOWN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}
NOT_READ = {"oMath", "altChunk", "sym", "chart", "OLEObject", "relIds"}  # the last is SmartArt
CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
# Word stores an inserted symbol as its place in a font. These are the common ones.
SYMBOLS = {
    "Symbol": dict(zip(b"abdglmpsDSW\xa3\xb0\xb1\xb3\xb4", "αβδγλμπσΔΣΩ≤°±≥×", strict=True)),
    "Wingdings": dict(zip(b"o\xa8\xe0\xfb\xfc\xfd\xfe", "☐☐→✗✓☒☑", strict=True)),
}
OFF = (None, "0", "false", "off")


def read_word(path: Path) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            return _Document(archive).contents()
    except (SetupError, PermissionError):
        raise
    except Exception as error:  # zipfile, zlib and the XML parser each have their own
        fix = "Save it as .docx with no password."
        raise SetupError(f"It is damaged, locked or in another format. {fix}") from error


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
        if tag in ("p", "r"):
            inherited = (inherited if tag == "r" else {}) | self._format(element)
        if tag in NOT_SHOWN or (tag == "r" and inherited.get("vanish") not in OFF):
            return ""
        if tag in NOT_READ:
            font = SYMBOLS.get(element.get("font", ""), {})
            symbol = font.get(int(element.get("char", "0"), 16) % 256)
            self.incomplete |= not symbol
            return symbol or "\ufffd"
        if tag == "fldChar":  # A field's code may hold text. Only its result is on the page.
            step = {"begin": [*self.fields, False], "separate": [*self.fields[:-1], True]}
            self.fields = step.get(element.get("fldCharType", ""), self.fields[:-1])
        if tag == "checkBox":
            state = "checked" if element.find("checked") is not None else "default"
            return "☐ " if _value(element, state) in OFF else "☒ "
        if tag == "ddList" and (entries := element.findall("listEntry")):  # a drop-down list
            return entries[int(_value(element, "result") or 0)].get("val", "")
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

    def _format(self, element: Element) -> dict[str, str]:
        """How a paragraph, a run or a style formats text, with what it takes from its style."""
        names = (_value(element, path) for path in ("pPr/pStyle", "rPr/rStyle", "basedOn"))
        style = self.styles.get(next(filter(None, names), ""))
        own = {setting.tag: setting.get("val", "") for setting in element.iterfind("rPr/*")}
        return own if style is None else self._format(style) | own


def _value(parent: Element | None, path: str) -> str | None:
    """The value of a setting: `None` if it is not there, and "" if it is there with no value."""
    setting = None if parent is None else parent.find(path)
    return None if setting is None else setting.get("val", "")
