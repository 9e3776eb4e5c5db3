"""Sphinx's settings. Build the site with `python tools/export_html.py`."""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

from sphinx_site.sources import SECTIONS

project = html_title = "agentkit: the course"
extensions = ["myst_nb"]

nb_execution_mode = "off"  # Show the saved outputs.
nb_ipywidgets_js: dict[str, str] = {}  # These scripts would come from the internet.
myst_heading_anchors = 6  # Links name a heading as they do on GitHub.
smartquotes = False  # It would turn the two hyphens of an option into a dash.
highlight_language = "text"
# Any other warning makes the command fail.
suppress_warnings = [
    "misc.highlighting_failure",
    "myst.header",
    "myst-nb.lexer",  # A notebook that was never run does not name its language.
    "mystnb.unknown_mime_type",
    "toc.not_included",  # A page of source code is reached by a link only.
]

html_theme = "furo"
html_theme_options = {"dark_css_variables": {"color-foreground-primary": "#f0f0f0"}}
pygments_dark_style = "github-dark"
templates_path = ["templates"]
html_static_path = ["static"]
html_css_files = ["course.css"]
html_copy_source = html_show_copyright = html_use_index = False
html_show_search_summary = False  # A page that is opened from disk may not read other pages.


def follow_links(app: Sphinx, page: nodes.document) -> None:
    """Lead a link to a folder, or to a line of code, to the page that stands for it."""
    for link in page.findall(addnodes.pending_xref):
        if link["refdomain"] is None and (address := link["reftarget"].partition("#")[0]):
            name = app.env.relfn2path(address)[0]
            for other in (f"{name}/README", name):
                if other in app.env.found_docs:
                    link.attributes.update(refdomain="doc", reftarget=other, reftargetid=None)
            if name in SECTIONS:
                link["reftarget"] = name  # Its list on the front page.


def refuse_outside_files(app: Sphinx, page: nodes.document) -> None:
    """Sphinx would copy any file of this computer that a link or a picture names."""
    files = [(link, link["reftarget"]) for link in page.findall(addnodes.download_reference)]
    files += [(picture, picture["uri"]) for picture in page.findall(nodes.image)]
    for node, address in files:
        path = Path(app.env.relfn2path(address)[1]).resolve()
        # The parent, because myst-nb keeps the pictures from outputs beside the sources.
        if "://" in address or not path.is_relative_to(app.srcdir.parent):
            logging.getLogger(__name__).warning(f"not in the course: {address}", location=node)
            node.replace_self(nodes.inline(text=node.astext()))


def keep_columns(app: Sphinx, page: nodes.document) -> None:
    """Printed columns scroll on a narrow screen. Wrapped, they would be a jumble."""
    for block in page.findall(nodes.literal_block):
        if "output" in block["classes"] and len(re.findall(r"(?m)^.*\w  +\S", block.astext())) > 1:
            block["classes"].append("columns")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", follow_links)
    app.connect("doctree-read", keep_columns)
    app.connect("doctree-read", refuse_outside_files, priority=100)  # Before Sphinx copies them.
