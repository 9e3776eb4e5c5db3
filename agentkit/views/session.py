"""A session as a conversation, for those who read it on a page and not in the chat widget."""

from agentkit.session import Session
from agentkit.views import words
from agentkit.views.page import render
from agentkit.views.seen import Quoter


def session_html(session: Session) -> str:
    """The latest messages, who is on the line, the state, and the calls that wait."""
    return render(
        "session",
        ["session"],
        history=session.history,
        active=session.active_agent,
        state=words.plain(session.state),
        pending=session.pending,
        quote=Quoter(),
    )
