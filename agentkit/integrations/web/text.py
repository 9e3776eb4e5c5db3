"""Turn a web page into text. Only the page's own markup decides what is left out."""

import turbohtml
from turbohtml.detect import Detection, detect

_NOT_CONTENT = "script, style, template, svg, nav, [role=navigation], [hidden]"
# Without these marks, an old price runs into the new one, and 10 cubed reads as 103.
_MARKS = {"del, s, strike": "[struck out: {}] ", "sup": "^{}", "option": "{}; "}


def plain_text(body: bytes, charset: str | None, limit: int) -> str:
    """Text, JSON or XML. Past `limit` characters it is incomplete."""
    found = detect(body, Detection(tld="uk"))  # With no hint of Western Europe, "£3" reads "Ł3".
    named = _encoding(charset)
    codec = f"whatwg-{named}" if named and not found.bom else found.codec
    return body.decode(codec or "utf-8").removeprefix("\ufeff").strip()[: limit + 1]


def page_text(body: bytes, charset: str | None, limit: int) -> str:
    """An HTML page's text. Past `limit` characters it may be incomplete, so cut it there."""
    named = _encoding(charset)
    page = turbohtml.parse(body, encoding=named, detect_encoding=bool(charset))
    page.remove(_NOT_CONTENT)
    for selector, mark in _MARKS.items():
        before, after = mark.split("{}")
        for element in page.select(selector):
            element.insert(0, turbohtml.Text(before))
            element.append(turbohtml.Text(after))
    for table in page.select("table:has(table)"):  # it lays out the page, and holds no data
        for element in [table, *table.select(":scope > * > tr, :scope > * > tr > *")]:
            element.tag = "div"
    content = turbohtml.Element("div")
    content.extend(_main_parts(page))
    for table in content.select("table"):
        text = _table_text(table, limit) if limit > 0 else ""
        limit -= len(text)
        table.tag, table.text = "pre", text
    return content.to_text().strip()


def _encoding(charset: str | None) -> str | None:
    """What a browser takes this name for. It ignores one such as utf8mb4, and goes by the bytes."""
    try:
        return turbohtml.parse(b"", encoding=charset).encoding if charset else None
    except LookupError:
        return None


def _main_parts(page: turbohtml.Document) -> list[turbohtml.Element]:
    """What the page marks as its main content, and the facts beside it. Or else all of it."""
    mains = [each for each in _outermost(page, "main, [role=main]") if each.text.strip()]
    if not mains:
        return page.select("body")
    for main in mains:
        main.extract()
    return mains + _outermost(page, "table, dl, address")


def _outermost(page: turbohtml.Document, selector: str) -> list[turbohtml.Element]:
    return page.select(f":is({selector}):not(:is({selector}) *)")


def _table_text(table: turbohtml.Element, limit: int) -> str:
    """A line for each row. A merged cell is repeated, so every value stays under its heading."""
    for cell in table.select("td, th"):
        cell.text = " ".join(cell.to_text().split())
    text = "".join(f"{caption.to_text().strip()}\n" for caption in table.select("caption"))
    for row in table.rows():
        for position, value in enumerate(row, start=1):
            text += value + (" | " if position < len(row) else "\n")
            if len(text) > limit:
                return text
    return text
