"""Pictures and PDFs in the views, and what a pause leaves behind."""

from base64 import b64encode

import pytest

from agentkit import (
    AgentKitError,
    Approve,
    Attachment,
    Case,
    Deny,
    Parallel,
    Pipeline,
    Session,
    Span,
    ToolCall,
    evaluate_agent,
    tool,
)
from agentkit.evaluation import says
from agentkit.views import critical_path
from tests.views.helpers import PDF, PNG, both, lookup, read, scripted

PHOTO, TERMS = Attachment(PNG), Attachment(PDF)


def embedded(thing):
    return thing._repr_html_().count(b64encode(PNG).decode())


def test_a_picture_is_embedded_once_however_many_requests_hold_it_and_a_pdf_is_named():
    ask = ToolCall("lookup", {"order": "1"})
    team = Parallel([scripted(name, ask, ask, "Done", tools=[lookup]) for name in "ab"])
    session = Session()
    result = team.run("Read", attachments=[PHOTO, TERMS], session=session)
    request = result.trace.find("model")[-1]
    for thing in (result, result.trace, request, request.request, session):
        assert embedded(thing) == 1 and "PDF: attachment.pdf" in read(thing)
    assert '← "Read" <image attachment.png> <pdf attachment.pdf>' in repr(result)


def test_a_later_turn_and_a_trace_without_the_bytes_only_name_the_picture():
    agent, session = scripted("a", "A receipt.", "Yes."), Session()
    first = agent.run("Read", attachments=[PHOTO], session=session)
    opened = Span.from_json(first.trace.to_json())
    assert embedded(opened) == 1
    opened.attachments[0].data = b""
    for thing in (agent.run("Sure?", session=session), opened):
        assert "<img" not in thing._repr_html_() and "Image: attachment.png" in read(thing)


def test_a_tool_s_picture_is_shown_even_if_no_model_saw_it_but_a_report_only_names_it():
    scan = tool(lambda: PHOTO, name="scan", ends_run=True)
    agent, session = scripted("a", *[ToolCall("scan")] * 2, tools=[scan]), Session()
    assert embedded(agent.run("Scan", session=session)) == embedded(session) == 1
    report = evaluate_agent(agent, [Case("Scan", checks=[says("never")])])
    assert embedded(report) == 0 and "Image: attachment.png" in read(report)


def test_a_view_embeds_no_more_than_twenty_megabytes_and_a_name_stays_text():
    photos = [Attachment(PNG + bytes([n]) * 7_000_000) for n in range(3)]
    for photo in photos:
        photo.name = '"><b>$1'
    page = scripted("a", "Three.").run("Count", attachments=photos)._repr_html_()
    assert page.count("<img") == 2 and "<b>$" not in page and 'alt="&#34;&gt;&lt;b&gt;$1"' in page


def test_the_picture_of_a_blocked_message_is_not_shown():
    agent = scripted("a", input_guardrails=[lambda text: "No."])
    with pytest.raises(AgentKitError) as stopped:
        Pipeline([agent]).run("Read", attachments=[PHOTO])
    assert embedded(stopped.value.result) == 0


@pytest.mark.parametrize("decision", [Approve(by="Ana"), Deny(by="Ana")])
def test_a_pattern_shows_who_waits_and_then_who_decided_and_what_was_done_earlier(decision):
    team = Pipeline([scripted("reader", "1"), tool(lookup, needs_approval=True), str.upper])
    session = Session()
    paused = team.run("Read", attachments=[PHOTO], session=session)
    assert "lookupwaits for approval uppernot yet" in read(paused)
    try:
        result = team.run(session=session, decisions={paused.pending[0].id: decision})
    except AgentKitError as error:
        result = error.result
    assert "reader✓ earlier" in read(result) and embedded(result) == 0
    assert "reader" not in [span.agent for span in critical_path(result.trace)]
    for view in both(result):
        assert f"{'approved' if decision else 'denied'} by Ana" in view
        assert "from an earlier run" in view
