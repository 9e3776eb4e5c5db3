"""An agent and its team in a notebook."""

from html import escape

from agentkit.runnable import Runnable


def team_html(top: Runnable) -> str:
    return f'<pre class="mathjax_ignore">{escape(repr(top))}</pre>'
