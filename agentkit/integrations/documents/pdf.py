"""Read a PDF file page by page, with PDFium."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from agentkit.errors import SetupError
from agentkit.integrations.documents.passages import Contents, to_passages
from agentkit.integrations.documents.text import to_blocks
from agentkit.integrations.table.choices import listed
from agentkit.system.origin import needs_extra

MAX_PAGES = 2_000
MAX_CHARACTERS = 5_000_000
FEW_WORDS = 10  # a scanner may stamp this many on a page: its name, a date, a page number
SHORT_LINE = 0.85  # of the length of the line above or below

_one_at_a_time = threading.Lock()  # PDFium cannot be used by two threads at once


def read_pdf(path: Path) -> Contents:
    with needs_extra("documents"):
        import pypdfium2 as pdfium

    with _one_at_a_time:
        try:
            with closing(pdfium.PdfDocument(path.read_bytes())) as pdf:
                return _read_pages(pdf)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise SetupError("It is locked. Save a copy with no password.") from None
            raise SetupError("It is damaged, or is not a PDF file. Get a new copy.") from None


def _read_pages(pdf: Any) -> Contents:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if len(pdf) > MAX_PAGES:
        raise SetupError(f"It is over the limit of {MAX_PAGES:,} pages. Split it up.")
    passages, without_text, characters = [], [], 0
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as page:
            text = page.get_textpage().get_text_range()
            words = len(re.findall(r"\w+", text))
            if not words or (words < FEW_WORDS and any(page.get_objects([FPDF_PAGEOBJ_IMAGE]))):
                without_text.append(str(number))
        if (characters := characters + len(text)) > MAX_CHARACTERS:
            raise SetupError(f"It is over the limit of {MAX_CHARACTERS:,} characters. Split it up.")
        passages += to_passages(to_blocks(_lines(_clean(text))), page=number)

    left_out = []
    if without_text:
        pages = f"page{'s' * (len(without_text) > 1)} {listed(without_text, most=10)}"
        left_out.append(f"There is little or no text on {pages}. If it is a scan, run OCR on it.")
    if pdf.get_formtype():
        left_out.append("What is typed in its form fields is not read. Print it to a new PDF.")
    return Contents(passages, " ".join(left_out))


def _clean(text: str) -> str:
    """Undo the typesetting, so that words can be found as they are typed."""
    # PDFium writes U+FFFE for some hyphens that end a line. Each one stays, as on the page: nothing
    # in the file tells "manage-ment" from "help-desk".
    text = re.sub(r"\ufffe|(?<=\w)-\r?\n(?=\w)", "-", text).replace("\u00ad", "")
    text = re.sub("[\ufb00-\ufb06]", lambda fi: unicodedata.normalize("NFKC", fi[0]), text)
    return unicodedata.normalize("NFC", text)


def _lines(text: str) -> Iterator[str]:
    """A page's lines, with a blank one wherever a sentence ends short of the margin.

    A PDF file holds lines and no paragraphs, so this is the sign that a paragraph has ended.
    """
    lines = [line.strip() for line in text.splitlines()]
    for number, line in enumerate(lines):
        yield line
        width = max(map(len, lines[max(number - 1, 0) : number + 2]))
        ends_short = line.endswith((".", "!", "?")) and len(line) < SHORT_LINE * width
        # A page number alone would be a passage that comes up for every "how many?".
        if ends_short and not (number == len(lines) - 2 and lines[-1].isdigit()):
            yield ""
