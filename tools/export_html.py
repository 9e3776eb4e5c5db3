"""Build the course as a static site: the notebooks with their saved outputs, samples and manual.

Sphinx builds it, with the settings in tools/sphinx_site. Nothing is run. The pages and their
search need no server or network.
"""

import argparse
import io
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx_site.sources import copy_sources

ROOT = Path(__file__).resolve().parents[1]
SETTINGS = Path(__file__).resolve().parent / "sphinx_site"
GENERATOR = b'<meta name="generator" content="agentkit course export">'
"""Every page has this tag, so we can tell an earlier export from somebody's own files."""


def export(root: Path, folder: Path, runnable: bool = False) -> list[str]:
    """Write the site, and return Sphinx's warnings, such as a link that leads nowhere.

    With `runnable`, each lesson links to the folder that build_site.py adds.
    """
    folder.mkdir(parents=True, exist_ok=True)
    warnings = io.StringIO()
    with tempfile.TemporaryDirectory() as name, patch_docutils(SETTINGS), docutils_namespace():
        scratch = Path(name).resolve()
        sources, html, cache = scratch / "sources", scratch / "html", scratch / "cache"
        copy_sources(root.resolve(), sources, runnable)
        options = {"html_context.runnable": runnable}
        Sphinx(sources, SETTINGS, html, cache, "html", options, None, warnings).build()
        shutil.copytree(html, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    text = re.sub(r"\x1b\[[\d;]*m", "", warnings.getvalue())  # Remove the colours.
    text = text.replace(f"{sources}{os.sep}", "")
    # myst-nb writes line 11 of cell 48 as 480011.
    return re.sub(r"\.ipynb:(\d+)\d{4}:", r".ipynb, cell \1:", text).splitlines()


def holds_other_files(folder: Path) -> bool:
    """Whether this folder is neither empty nor an earlier export."""
    front = folder / "index.html"
    return any(folder.glob("*")) and not (front.is_file() and GENERATOR in front.read_bytes())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build/html")
    folder = parser.parse_args(arguments).folder
    if holds_other_files(folder):
        parser.error(f"{folder} holds other files. Name a new folder, or an earlier export.")
    try:
        problems = export(ROOT, folder)
    except OSError as error:
        sys.exit(f"{error}\nName a folder that you can write to.")
    except ValueError as error:
        sys.exit(str(error))
    print(f"Open {folder / 'index.html'}")
    if problems:
        sys.exit("\n  ".join(["The site was built, but these need fixing:", *problems]))


if __name__ == "__main__":
    main()
