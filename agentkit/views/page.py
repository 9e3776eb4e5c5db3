"""From a template to HTML in which all that came from users, models and tools stays text."""

import re
import zlib
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from agentkit.attachments import Attachment
from agentkit.views import words

COLOURS = 7
"""How many there are in base.css."""
MAX_TEXT = 8_000
MAX_HTML = 300_000
"""The most characters of quoted text in one view, once escaped."""


class Colours(dict[str, str]):
    """A CSS class for each name: where it can be, the same in every view and unlike the others."""

    def pick(self, name: str) -> str:
        first = zlib.crc32(ascii(name).encode())
        choices = [f"c{(first + step) % COLOURS}" for step in range(COLOURS)]
        taken = set(self.values())
        return self.setdefault(name, next((c for c in choices if c not in taken), choices[0]))

    __missing__ = pick


class Quoter:
    """Quotes texts in full, until the view has no more room."""

    room = MAX_HTML

    def __call__(self, text: str) -> str:
        quoted = words.clip(text, MAX_TEXT if self.room > 0 else 40)
        self.room -= len(as_html(quoted)) + 60  # With the tags around it.
        return quoted


def address_of(picture: Attachment) -> str:
    """A data URL, which holds the picture itself."""
    return f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"


def render(
    view: str,
    styles: list[str],
    team: Iterable[str] = (),
    pictures: dict[str, Attachment] | None = None,
    **values: Any,
) -> str:
    """A template, filled in and framed, with the style sheets that it needs.

    The names in `team` get their colours first, so that they match from one view to the next.
    """
    colours = Colours()
    for name in team:
        colours.pick(name)
    values["pictures"] = pictures
    body = _JINJA.get_template(f"{view}.html").render(colours=colours, quote=Quoter(), **values)
    css = "".join(_source(f"{name}.css") for name in ["base", *styles])
    # The class is said thrice to outrank Jupyter's own rules. The others keep MathJax out.
    return (
        f"<style>.ak.ak.ak{{{css}}}</style>"
        f'<div class="ak mathjax_ignore tex2jax_ignore">{body}</div>'
    )


def as_html(value: Any) -> Markup:
    """What a template makes of each value. Markup is ours, and all else is somebody's text."""
    if isinstance(value, Markup):
        return value
    text = str(escape(words.harmless(str(value))))
    # On a page that strips classes, two dollar signs in one element would turn into maths.
    return Markup(text.replace("$", "<span>$</span>").replace("\n", "<br>"))


@cache
def _source(name: str) -> str:
    """A file without its layout and comments, which every saved output would otherwise repeat."""
    text = (files(__package__) / "templates" / name).read_text(encoding="utf-8")
    if name.endswith(".css"):
        text = re.sub(r"(?s)/\*.*?\*/", "", text)
        return re.sub(r"\s*([{};,])\s*|(:) ", r"\1\2", text).replace(";}", "}").strip()
    return re.sub(r"\n\s*", "", text)


_JINJA = Environment(
    loader=FunctionLoader(_source), autoescape=True, finalize=as_html, undefined=StrictUndefined
)
_JINJA.globals["words"] = words
