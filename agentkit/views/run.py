"""A run in a notebook."""

from html import escape

from agentkit.result import Result
from agentkit.views.text import result_text


def result_html(result: Result) -> str:
    return f'<pre class="mathjax_ignore">{escape(result_text(result))}</pre>'
