"""From a template to HTML in which all that came from users, models and tools stays text."""

import re
import zlib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from agentkit.attachments import MAX_BYTES, Attachment
from agentkit.views import words

COLOURS = 7
"""How many there are in base.css."""
MAX_TEXT = 8_000


@dataclass
class Page:
    """What one view has used so far: its colours, its pictures, and its room for both."""

    text_room: int = 300_000
    picture_room: int = MAX_BYTES
    has_script: bool = False
    """Whether a script fills in the pictures. Then the HTML only names them, by their digest."""
    pictures: dict[str, Attachment] = field(default_factory=dict)
    colours: dict[str, str] = field(default_factory=dict)

    def render(self, view: str, styles: list[str], **values: Any) -> str:
        """A template, filled in and framed, with the style sheets that it needs."""
        body = _JINJA.get_template(f"{view}.html").render(page=self, **values)
        css = "".join(_source(f"{name}.css") for name in ["base", *styles])
        # The class is said thrice to outrank Jupyter's own rules. The others keep MathJax out.
        frame = '<div class="ak mathjax_ignore tex2jax_ignore">'
        return f"<style>.ak.ak.ak{{{css}}}</style>{frame}{body}</div>"

    def colour(self, name: str) -> str:
        """A CSS class for a name: where it can be, the same in every view and unlike the others."""
        first, taken = zlib.crc32(ascii(name).encode()), set(self.colours.values())
        choices = [f"c{(first + step) % COLOURS}" for step in range(COLOURS)]
        return self.colours.setdefault(name, min(choices, key=taken.__contains__))

    def quote(self, text: str) -> str:
        """A text in full, until the view has no more room."""
        quoted = words.clip(text, MAX_TEXT if self.text_room > 0 else 40)
        self.text_room -= len(as_html(quoted)) + 60  # With the tags around it.
        return quoted

    def picture(self, file: Attachment) -> Markup | None:
        """Where an <img> gets the file from. None if it is to be named, as it is a second time."""
        if file.kind != "image" or not file.data:
            return None
        if self.has_script:
            self.pictures[file.digest] = file
            return Markup('data-picture="{}"').format(file.digest)
        if file.digest in self.pictures or len(file.data) > self.picture_room:
            return None
        self.pictures[file.digest], self.picture_room = file, self.picture_room - len(file.data)
        return Markup('src="{}"').format(data_url(file))


def data_url(file: Attachment) -> str:
    """An address that holds the file itself."""
    return f"data:{file.media_type};base64,{file.base64.decode()}"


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
