"""Sessions, recordings and traces that a release wrote open whole, resume and replay."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from agentkit import RecordedModel, ScriptedModel, Span, SQLiteStore, use_model
from tests.released import programs, second_programs
from tests.released.programs import contents, open_session, restaurant

HERE = Path(__file__).parent
SECOND = json.loads((HERE / "c02edab/expected-2.json").read_bytes())


@pytest.fixture(params=["f75ffbf", "c02edab"])
def release(request):
    return HERE / request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_bytes())


@pytest.fixture
def store(release, tmp_path):
    with closing(SQLiteStore(shutil.copy(release / "sessions.db", tmp_path))) as store:
        yield store


@pytest.fixture
def second_store(tmp_path):
    with closing(SQLiteStore(shutil.copy(HERE / "c02edab/sessions-2.db", tmp_path))) as store:
        yield store


def go_on(session, *replies, task=None, approve=None):
    decisions = {each.id: approve for each in session.pending}
    with ScriptedModel(replies) as script, use_model(script):
        return restaurant().run(task, session=session, decisions=decisions)


@pytest.mark.parametrize("name", programs.SESSIONS)
def test_a_session_opens_whole(store, expected, name):
    assert contents(open_session(name, store)) == expected["sessions"][name]


def test_the_next_message_goes_to_the_agent_that_took_over(store):
    result = go_on(open_session("after a handoff", store), "You are welcome.", task="Thanks")
    assert result.last_agent == "bookings"
    assert len(result.trace.find("model")[0].request.messages) == 5


@pytest.mark.parametrize(("approve", "left"), [(True, []), (False, [7])])
def test_a_call_that_paused_inside_a_specialist_can_be_decided(store, approve, left):
    session = open_session("paused in a specialist", store)
    result = go_on(session, "Dealt with.", "All done.", approve=approve)
    assert (result.text, session.state.bookings, session.pending) == ("All done.", left, [])


def test_a_handoff_that_waited_takes_effect_after_the_decision(store):
    session = open_session("a handoff waits for the approval", store)
    result = go_on(session, "Cancelled.", "For when?", approve=True)
    assert (result.last_agent, session.state.bookings) == ("bookings", [])


@pytest.mark.parametrize("program", programs.RECORDINGS)
def test_a_recording_replays(release, expected, program):
    with use_model(RecordedModel(release / f"{program.__name__}.json")):
        assert program() == expected["recordings"][program.__name__]


@pytest.mark.parametrize("name", second_programs.SESSIONS)
def test_a_summary_and_a_blanked_turn_open_whole(second_store, name):
    session = second_programs.open_session(name, second_store)
    assert second_programs.summary_and_contents(session) == SECOND["sessions"][name]


def test_a_summarized_session_resumes_with_its_summary(second_store):
    session = second_programs.open_session("summarized", second_store)
    with ScriptedModel(["Done."]) as script, use_model(script):
        second_programs.desk().run(session=session, decisions={session.pending[0].id: True})
    assert "Allergic to nuts" in script.requests[0].messages[0].text
    assert session.state.bookings == []


@pytest.mark.parametrize("name", SECOND["traces"])
def test_a_saved_trace_opens_whole_and_shows(name):
    trace = Span.from_json((HERE / f"c02edab/traces/{name}.json").read_bytes())
    assert second_programs.outline(trace) == SECOND["traces"][name]
    assert trace.name in str(trace)
    assert trace.name in trace._repr_html_()
