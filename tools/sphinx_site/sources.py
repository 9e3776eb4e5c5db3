"""Copy the files that the site publishes. Sphinx sees only this copy, so it never sees a key."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import nbformat
from markdown_it import MarkdownIt

# The navigation: a folder, its heading and its files. A new file appears there by itself.
SECTIONS = {
    "notebooks": ("Lessons and labs", "[0-9]*.ipynb"),
    "samples": ("Samples", "*/README.md"),
    "docs": ("Manual", "*.md"),
}
PICTURES = {".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp"}
WELCOME = """# Multi-agent systems with agentkit

{}

The saved answers are recorded from a real LLM, unless a run's label says that the practice model
or a script gave them.
"""
TO_READ = """This is the course to read. To run the cells, chat with the agents and do the
exercises, get the course folder and run `python start.py` in it."""
TO_RUN = """Every lesson runs in this browser, with nothing to install, no account and no API key.
Your work stays on your computer.

<a class="run-lesson" href="run/notebooks/index.html?path=00_start_here.ipynb">Start lesson 00</a>
"""


def copy_sources(root: Path, folder: Path, runnable: bool) -> None:
    """Write the front page, and copy the files that it lists and all that those link to."""
    front, waiting, copied = WELCOME.format(TO_RUN if runnable else TO_READ), [], set()
    for name, (heading, pattern) in SECTIONS.items():
        files = [path for path in sorted((root / name).glob(pattern)) if is_public(root, path)]
        entries = "\n".join(path.relative_to(root).as_posix() for path in files)
        front += f"\n```{{toctree}}\n:caption: {heading}\n:name: {name}\n:maxdepth: 1\n\n"
        front += f"{entries}\n```\n"
        waiting += files
    folder.mkdir()
    (folder / "index.md").write_text(front, encoding="utf-8")
    while waiting:
        if (source := waiting.pop()) not in copied and is_public(root, source):
            copied.add(source)
            try:
                markdown = copy(source, source.relative_to(root), folder)
            except (AttributeError, ValueError, nbformat.ValidationError) as error:
                fix = "Repair the file, or remove the link to it."
                raise ValueError(f"{source} cannot be made into a page: {error}\n{fix}") from error
            waiting += linked_files(source, markdown)


def is_public(root: Path, path: Path) -> bool:
    """Whether this is a file of the course. Hidden files, such as `.env`, are private."""
    if not (path.is_file() and path.resolve().is_relative_to(root)):
        return False
    parts = path.resolve().relative_to(root).parts
    hidden = any(part.startswith(".") and part != ".env.example" for part in parts)
    return not hidden and path.suffix != ".env"


def copy(source: Path, name: Path, folder: Path) -> list[str]:
    """Copy one file in a form that Sphinx reads, and return its pieces of Markdown."""
    target = folder / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix.lower() in PICTURES:
        shutil.copyfile(source, target)
        return []
    text = source.read_text(encoding="utf-8-sig")
    markdown = []
    if source.suffix == ".ipynb":
        cells = nbformat.reads(text, as_version=4).cells
        markdown = [cell.source for cell in cells if cell.cell_type == "markdown"]
    elif source.suffix == ".md":
        if name.match("samples/*/README.md"):
            links = (
                f"[`{each.name}`](<{each.name}>)" for each in sorted(source.parent.glob("*.py"))
            )
            text += f"\n\n## The code\n\n{' · '.join(links)}\n"
        markdown = [text]
    else:  # A link to `loop.py` finds the page `loop.py.md`.
        target = target.with_name(f"{target.name}.md")
        fence = "```" + max(re.findall("`+", text), key=len, default="")
        language = "python" if source.suffix == ".py" else "text"
        text = f"# `{name.as_posix()}`\n\n{fence}{language}\n{text.rstrip()}\n{fence}\n"
    target.write_text(text, encoding="utf-8")
    return markdown


def linked_files(source: Path, markdown: list[str]) -> Iterator[Path]:
    """What the links and pictures point at. A link to a folder means its README."""
    for block in MarkdownIt().enable("table").parse("\n\n".join(markdown)):
        for token in block.children or []:
            address = str(token.attrGet("href") or token.attrGet("src") or "").partition("#")[0]
            if address and ":" not in address and not address.startswith("/"):
                path = (source.parent / unquote(address)).resolve()
                yield path / "README.md" if path.is_dir() else path
