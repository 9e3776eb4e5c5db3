"""A model's reply as HTML. Its Markdown is rendered, but nothing in it can run or load."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from agentkit.views import words


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other address, such as a script or a path on the Jupyter server, stays text."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _image(renderer: Any, tokens: Sequence[Token], index: int, *_: object) -> str:
    # To load an image would send its address, and any data that a model put in it, to a stranger.
    image = tokens[index]
    return str(escape(f"[image: {image.content} {image.attrs['src']}]"))


def _link(renderer: Any, tokens: Sequence[Token], index: int, *_: object) -> str:
    address = escape(tokens[index].attrs["href"])
    return f'<a href="{address}" title="{address}" target="_blank" rel="noopener noreferrer">'


# Without "reference", a list of sources such as "[1]: https://..." is shown and not swallowed.
_parser = _Parser("commonmark", {"html": False, "breaks": True})
_parser.enable(["table", "strikethrough"]).disable("reference")
_parser.add_render_rule("image", _image)
_parser.add_render_rule("link_open", _link)


@lru_cache(maxsize=128)
def markdown(text: str) -> Markup:
    """The HTML of a reply. JSON, as from an agent with an `output_type`, is shown as it is."""
    if text.startswith(("{", '["', "[{")):
        return Markup('<span class="text">{}</span>').format(words.harmless(text))
    # Cleaned last, because Markdown can spell an unsafe character as an entity.
    return Markup(words.harmless(_parser.render(text)))
