"""Small PDF and Word files, written byte by byte so that a test can shape or damage them."""

import io
import zipfile
from xml.sax.saxutils import escape

PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)


def pdf(*pages: str, trailer: str = "", catalog: str = "") -> bytes:
    """A PDF file with the lines of each text on a page. A line that is `PICTURE` draws one."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 595 842] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /BaseEncoding "
        "/WinAnsiEncoding /Differences [1 /fi] >> >>",
    ]
    for page in pages:
        stream = "\n".join(
            line if line == PICTURE else f"BT /F 10 Tf 50 {800 - 14 * row} Td <{_hex(line)}> Tj ET"
            for row, line in enumerate(page.splitlines())
        )
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}"
    return f"{body}{table}{end}\n%%EOF\n".encode()


def _hex(line: str) -> str:
    return line.replace("\ufb01", "\x01").encode("cp1252").hex()


def docx(
    *body: str, footnote: str = "", footer: str = "", compression: int = zipfile.ZIP_DEFLATED
) -> bytes:
    """A Word file with these paragraphs and tables. Its styles have German ids, as Word's may."""
    names = {"Titel": "Title", "berschrift1": "heading 1", "berschrift2": "heading 2"}
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="{id}"><w:name w:val="{name}"/></w:style>'
        for id, name in (names | {"Liste": "List Bullet"}).items()
    )
    styles += '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    parts = {
        "document": f"<w:body>{''.join(body)}</w:body>",
        "styles": styles,
        "footer1": paragraph(footer),
        "footnotes": f'<w:footnote w:id="2">{paragraph(footnote)}</w:footnote>',
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, xml in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{xml}</w:{name}>")
        link = '<Relationships><Relationship Id="r1" Target="footer1.xml"/></Relationships>'
        archive.writestr("word/_rels/document.xml.rels", link)
    return file.getvalue()


def paragraph(text: str, style: str = "") -> str:
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<w:p>{properties}{run(text)}</w:p>"


def heading(text: str, level: int = 1) -> str:
    return paragraph(text, f"berschrift{level}")


def run(text: str, properties: str = "") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def table(*rows: list[str]) -> str:
    """A cell that is "^" is merged with the one above."""

    def cell(text: str) -> str:
        merge = "<w:vMerge/>" if text == "^" else '<w:vMerge w:val="restart"/>'
        return f"<w:tc><w:tcPr>{merge}</w:tcPr>{paragraph(text.strip('^'))}</w:tc>"

    xml = "".join(f"<w:tr>{''.join(map(cell, row))}</w:tr>" for row in rows)
    return f"<w:tbl>{xml}</w:tbl>"
