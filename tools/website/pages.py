"""One file of the course as a whole page."""

from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import nbformat
from nbconvert import TemplateExporter

from website.prose import Prose, code_html

HERE = Path(__file__).resolve().parent
GENERATOR = '<meta name="generator" content="agentkit course export">'
# Whatever a saved output holds, the browser runs no script and fetches nothing from elsewhere.
POLICY = "default-src 'none'; img-src data:; style-src 'self' file: 'unsafe-inline'"


@dataclass
class Page:
    """A page's title and body, the files that it links to, and its links that lead nowhere."""

    title: str
    body: str
    linked: list[Path] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)

    def html(self, depth: int) -> str:
        """The whole document, for a place this many folders below the index."""
        up = "../" * depth
        return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
{GENERATOR}
<title>{escape(self.title)}</title>
<link rel="stylesheet" href="{up}style.css">
</head>
<body>
<nav><a href="{up}index.html">agentkit: the course</a></nav>
<main>
{self.body}
</main>
</body>
</html>
"""


def render(root: Path, source: Path) -> Page:
    """A notebook with its saved outputs, a Markdown document, or any other file as code."""
    prose = Prose(root, source)
    name = source.relative_to(root).as_posix()
    text = source.read_text(encoding="utf-8-sig")
    if source.suffix == ".ipynb":
        exporter = TemplateExporter(  # type: ignore[no-untyped-call]
            template_file=str(HERE / "notebook.html.j2"),
            filters={"prose": prose.html, "code": code_html},
        )
        body, _ = exporter.from_notebook_node(nbformat.reads(text, as_version=4))
    elif source.suffix == ".md":
        if source.parent.parent == root / "samples":
            links = (f"[`{each.name}`]({each.name})" for each in sorted(source.parent.glob("*.py")))
            text += f"\n\n## The code\n\n{' · '.join(links)}\n"
        body = prose.html(text)
    else:
        body = f"<h1>{escape(name)}</h1>\n{code_html(text, python=source.suffix == '.py')}"
    return Page(prose.title or name, body, prose.linked, prose.broken)
