"""Programs that use what c02edab added: summaries, blanked turns and saved traces.

That release ran them to make the fixtures in c02edab/. Never change one or rewrite a fixture.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from agentkit import Agent, GuardrailTripped, ScriptedModel, Session, SQLiteStore, use_model
from tests.released.programs import Guest, call, cancel, contents
from tests.runtime.traced_runs import RUNS, result_of


def no_secrets(text):
    return "It is secret." if "swordfish" in text else None


def desk():
    return Agent("desk", tools=[cancel], handoffs=[Agent("vault", input_guardrails=[no_secrets])])


SESSIONS = {
    "summarized": {
        "I am allergic to nuts": ["Noted."],
        "Thanks": ["The guest is allergic to nuts.", "You are welcome."],
        "Cancel 7": ["Allergic to nuts, and said thanks.", call("cancel", booking=7)],
    },
    "blanked": {"It is swordfish": [call("transfer_to_vault")], "Hello": ["Nothing.", "Hello."]},
}


def open_session(name, store):
    memory = {"max_turns": 1, "summarizer": Agent("scribe")}
    return Session(name, state=Guest(bookings=[7]), store=store, **memory)


def summary_and_contents(session):
    return {"summary": session.summary, **contents(session)}


def outline(trace):
    """What a program reads of each span."""
    return [
        [span.kind, span.name, list(span.path), span.status, span.output, span.usage.tokens]
        for span in trace.walk()
    ]


def write_fixtures(folder):
    store, expected = SQLiteStore(folder / "sessions-2.db"), {"sessions": {}, "traces": {}}
    for name, turns in SESSIONS.items():
        session = open_session(name, store)
        for text, script in turns.items():
            with use_model(ScriptedModel(script)), suppress(GuardrailTripped):
                desk().run(text, session=session)
        expected["sessions"][name] = summary_and_contents(session)
    store.close()
    shutil.rmtree(f"{store.path}.locks")
    for run in RUNS:
        trace = result_of(run).trace
        (folder / f"traces/{run.__name__}.json").write_text(trace.to_json(), encoding="utf-8")
        expected["traces"][run.__name__] = outline(trace)
    (folder / "expected-2.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
