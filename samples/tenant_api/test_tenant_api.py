"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import asyncio
import json
import re
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import api
import main
import pytest
import team
import turns
from tenants import DEMO_KEYS, choose_keys, owners

from agentkit import ModelError, Reply, ScriptedModel, ToolCall, use_model

SHOW, REFUND = "Show me invoice 1001.", "Refund invoice 1001."
STREAM = {"Accept": "text/event-stream"}
either_form = pytest.mark.parametrize("headers", [{}, STREAM], ids=["json", "events"])


def say(client, message, session="s", headers=None):
    return client.post("/chat", json={"message": message, "session_id": session}, headers=headers)


def decide(client, id, decision, headers=None):
    body = {"session_id": "s", "decisions": {id: decision}}
    return client.post("/approvals", json=body, headers=headers)


def events(response):
    assert response.headers["content-type"].startswith("text/event-stream")
    frames = [frame.split("\n") for frame in response.text.strip().split("\n\n")]
    return [(kind[len("event: ") :], json.loads(data[len("data: ") :])) for kind, data in frames]


def connect(service, headers, body=b""):
    """Send a request by hand, and leave the connection open."""
    headers = headers | {"Host": "test", "Content-Type": "application/json"}
    headers["Authorization"] = f"Bearer {DEMO_KEYS['birch']}"
    lines = ["POST /api/chat HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    connection = socket.create_connection(service.address, timeout=30)
    connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
    return connection


class Stuck:
    """A model that never finishes, and tells when it is asked and when it is cancelled."""

    def __init__(self, first_words=""):
        self.first_words = first_words
        self.asked, self.cancelled = threading.Event(), threading.Event()

    async def respond(self, request):
        if request.on_text:
            request.on_text(self.first_words)
        self.asked.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


def test_the_same_question_gets_each_tenant_its_own_data(service):
    assert "Harbour Cafe" in say(service.birch, SHOW).json()["text"]
    assert "Valley Tours" in say(service.cedar, SHOW).json()["text"]
    assert "has no invoice 2002" in say(service.birch, "Show me invoice 2002.").json()["text"]


def test_a_conversation_goes_on_under_the_id_it_was_given(service):
    session = service.birch.post("/chat", json={"message": SHOW}).json()["session_id"]
    say(service.birch, "Thanks!", session)
    messages = service.birch.get(f"/sessions/{session}").json()["messages"]
    assert [each["text"] for each in messages if each["role"] == "user"] == [SHOW, "Thanks!"]


def test_a_tenant_deletes_its_own_conversation_and_nobody_elses(service, tmp_path):
    service.model = ScriptedModel(["Hello."] * 3)
    say(service.birch, "My name is Quillfeather.")
    say(service.birch, "Hello", "other")
    assert service.cedar.delete("/sessions/s").status_code == 404
    for trick in ("birch%2Fs", "..%2Fbirch%2Fs", "%25", "*"):
        assert service.cedar.delete(f"/sessions/{trick}").status_code in (404, 422)
    assert service.birch.delete("/sessions/s", headers={"Authorization": "x"}).status_code == 401
    assert "Quillfeather" in service.birch.get("/sessions/s").text

    say(service.cedar, "Hello")
    assert service.birch.delete("/sessions/s").status_code == 204
    assert service.birch.get("/sessions/s").status_code == 404
    assert service.birch.delete("/sessions/s").status_code == 404
    assert service.app.state.store.ids() == ["birch/other", "cedar/s"]
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files and not any(b"Quillfeather" in path.read_bytes() for path in files)


def test_a_refund_that_waited_in_a_deleted_conversation_cannot_be_approved(service):
    [call] = say(service.birch, REFUND).json()["pending"]
    assert service.birch.delete("/sessions/s").status_code == 204
    assert decide(service.birch, call["id"], True).status_code == 404
    assert "is paid" in say(service.birch, SHOW).json()["text"]


@either_form
def test_a_request_is_one_trace_that_names_the_tenant_and_holds_no_secret(service, headers):
    assert "Harbour Cafe" in say(service.birch, SHOW, headers=headers).text
    assert service.answered.wait(30)
    spans = {span.name: span for span in service.traces.get_finished_spans()}
    request = spans["POST /api/chat"]
    assert request.attributes["tenant.id"] == "birch"
    assert spans["invoke_agent orchestrator"].parent == request.context
    assert spans["execute_tool show_invoice"].context.trace_id == request.context.trace_id
    sent = "".join(span.to_json() for span in service.traces.get_finished_spans())
    assert not any(secret in sent for secret in (SHOW, "Harbour Cafe", DEMO_KEYS["birch"]))


@either_form
def test_the_backup_answers_for_every_agent_when_the_model_goes_down(service, headers, monkeypatch):
    provider = ScriptedModel(["Hello.", *[ModelError("Overloaded.", status=529)] * 4])
    monkeypatch.setattr(team, "orchestrator", team.orchestrator.replace(model=provider))
    monkeypatch.setitem(team.ROSTERS, "free", [team.billing.replace(model=provider)])
    service.model, service.app.state.team = None, team.build_team("practice")
    assert say(service.birch, "Hello").json()["text"] == "Hello."
    assert "Harbour Cafe" in say(service.birch, SHOW, headers=headers).text
    provider.check_finished()


@pytest.mark.parametrize("name", ["BACKUP_MODEL", "OTEL_EXPORTER_OTLP_ENDPOINT"])
def test_a_bad_setting_stops_the_server_before_it_starts(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(main.uvicorn, "run", lambda app, **_: pytest.fail("It started."))
    monkeypatch.setenv("AGENTKIT_MODEL", "practice")
    monkeypatch.setenv(name, "nonsense")
    assert main.main(["--folder", str(tmp_path)]) == 1
    assert re.search("nonsense|must be an address", capsys.readouterr().err)


def test_only_the_pro_plan_has_the_analyst(service):
    assert "$3160" in say(service.cedar, "What is our total revenue?").json()["text"]
    service.model = ScriptedModel([ToolCall("analyst", {"task": "Revenue?"}), "I cannot."])
    say(service.birch, "What is our total revenue?")
    offered, told = service.model.requests
    assert [tool.name for tool in offered.tools] == ["billing"]
    assert "no tool named 'analyst'" in told.messages[-1].calls[0].result


def test_events_show_the_work_and_end_with_the_result(service):
    seen = events(say(service.birch, SHOW, headers=STREAM))
    assert seen[0] == ("session", {"session_id": "s"})
    assert ("tool_call", {"agent": "billing", "tool": "show_invoice"}) in seen
    kind, result = seen[-1]
    assert (kind, "Harbour Cafe" in result["text"]) == ("result", True)
    assert "".join(data["text"] for kind, data in seen if kind == "text") == result["text"]


@pytest.mark.parametrize(("decision", "status"), [(True, "is refunded"), (False, "is paid")])
def test_a_refund_waits_for_a_decision_which_counts_once(service, decision, status):
    [call] = say(service.birch, REFUND).json()["pending"]
    assert (call["tool"], call["arguments"]) == ("refund_invoice", {"invoice_id": "1001"})
    assert service.birch.get("/sessions/s").json()["pending"] == [call]
    assert "is paid" in say(service.birch, SHOW, "before").json()["text"]
    assert decide(service.birch, call["id"], "yes").status_code == 422
    assert decide(service.birch, call["id"], decision).json()["pending"] == []
    assert decide(service.birch, call["id"], True).status_code == 404
    assert status in say(service.birch, SHOW, "after").json()["text"]
    assert "is paid" in say(service.cedar, SHOW).json()["text"]


@either_form
def test_no_tenant_reaches_the_session_of_another(service, headers):
    [call] = say(service.birch, REFUND).json()["pending"]
    assert service.cedar.get("/sessions/s").status_code == 404
    assert decide(service.cedar, call["id"], True, headers).status_code == 404
    for id in ("birch/s", "../birch/s", "birch:s", "s\n", ""):
        assert say(service.cedar, "Hello", id, headers).status_code == 422
    service.model = ScriptedModel(["Hello."])
    say(service.cedar, "Hello", "s", headers)
    assert [each.text for each in service.model.requests[0].messages] == ["Hello"]
    assert service.birch.get("/sessions/s").json()["pending"] == [call]


@pytest.mark.parametrize("key", [b"", b"Bearer demo-only-birc", b"Basic x", b"Bearer \xe9"])
def test_a_wrong_key_is_a_401(service, key):
    assert say(service.birch, SHOW, headers={"Authorization": key}).status_code == 401


def test_bad_input_is_a_4xx_that_names_the_problem(service):
    service.model = ScriptedModel([])
    for body, problem in [
        (b"{}", "message: Field required"),
        (b'{"message": " \\n\\u001f"}', "message: String should match"),
        (b'{"message": NaN}', "message: Input should be a valid string"),
        (b'{"message": "\\ud800"}', "message: "),
        (b'{"message": "%s"}' % (b"a" * 8001), "at most 8000"),
        (b'{"message": "Hi", "tenant": "cedar"}', "tenant: Extra"),
        (b'{"message": "Hi", "\\ud800": 1}', "JSON to send"),
        (b'{"message": "\xe9"}', "pars"),
        # How deep a body is parsed before it is refused depends on the version of Python.
        (b"[" * 50_000, "pars|JSON to send"),
        (b'{"message": %s%s}' % (b"[" * 25_000, b"]" * 25_000), "pars|a valid string"),
        (b"[]", "JSON to send"),
        (b"Hello", "JSON to send"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = service.birch.post("/chat", content=body, headers=headers)
        assert response.status_code in (400, 422), body[:50]
        assert re.search(problem, response.json()["detail"])
    assert service.model.requests == []


@pytest.mark.parametrize("chunked", [False, True])
def test_an_oversized_body_is_refused_without_waiting_for_its_end(service, chunked):
    size = api.MAX_BODY_BYTES + 1
    headers = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": size}
    start = b"%x\r\n%s\r\n" % (size, b" " * size) if chunked else b""
    with connect(service, headers, start) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


@either_form
def test_a_failing_model_is_a_502_with_no_secret(service, headers):
    service.model = ScriptedModel([ModelError("http://inside.example refused sk-secret")])
    response = say(service.birch, SHOW, headers=headers)
    assert response.status_code == 502
    assert response.json() == {"detail": "The model failed to answer. Try again in a moment."}


def test_a_model_that_fails_in_mid_stream_ends_it_with_an_error_event(service):
    first = Reply("One moment.", [ToolCall("billing", {"task": SHOW})])
    service.model = ScriptedModel([first, "It is paid.", ModelError("sk-secret")])
    response = say(service.birch, SHOW, headers=STREAM)
    kind, data = events(response)[-1]
    assert (kind, data["status"]) == ("error", 502)
    assert "sk-secret" not in response.text


def test_the_local_model_has_no_time_limit(service, monkeypatch):
    monkeypatch.setattr(turns, "SECONDS", 0.01)
    service.model = ScriptedModel(["Hello."], delay=0.1)
    service.model.name = "local:slow"
    assert say(service.birch, "Hello").json()["text"] == "Hello."


def test_an_unasked_refund_waits_and_says_what_it_would_pay(service):
    refund = ToolCall("refund_invoice", {"invoice_id": "Invoice #1001"})
    service.model = ScriptedModel([ToolCall("billing", {"task": REFUND}), refund])
    [call] = say(service.birch, "Do not refund invoice 1001.").json()["pending"]
    assert call["description"] == "Refund $120 to Harbour Cafe for invoice 1001."


@pytest.mark.parametrize("model", ["practice", ScriptedModel([])])
def test_only_the_practice_model_is_announced(model, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(main.uvicorn, "run", lambda app, **_: app.state.store.close())
    with use_model(model):
        assert main.main(["--folder", str(tmp_path)]) == 0
    assert ("AGENTKIT_MODEL=local" in capsys.readouterr().err) == (model == "practice")


def test_a_run_that_takes_too_long_is_a_504(service, monkeypatch):
    monkeypatch.setattr(turns, "SECONDS", 0.05)
    service.model = Stuck()
    assert say(service.birch, SHOW).status_code == 504


@pytest.mark.parametrize(("headers", "first_words"), [({}, ""), (STREAM, ""), (STREAM, "Well,")])
def test_a_session_is_busy_until_its_client_hangs_up(service, headers, first_words):
    service.model = stuck = Stuck(first_words)
    body = b'{"message": "Hello", "session_id": "s"}'
    with connect(service, headers | {"Content-Length": len(body)}, body) as connection:
        assert stuck.asked.wait(30)
        if first_words:
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        service.model = ScriptedModel(["Hello, Cedar.", "Hello again."])
        for form in ({}, STREAM):
            assert say(service.birch, "Me too", headers=form).status_code == 409
            assert decide(service.birch, "any", True, form).status_code == 409
        assert service.birch.delete("/sessions/s").status_code == 409
        assert say(service.cedar, "Hello").json()["text"] == "Hello, Cedar."
        assert not stuck.cancelled.is_set()
    assert stuck.cancelled.wait(30)
    # The session is free once the store has let go of it, a moment after the model is stopped.
    tries = (say(service.birch, "Hello?") for _ in range(1000))
    answer = next(reply for reply in tries if reply.status_code != 409)
    assert answer.json()["text"] == "Hello again."


def test_demo_keys_are_for_loopback_only_and_real_keys_replace_them():
    assert choose_keys({}, "127.0.0.1") == DEMO_KEYS
    with pytest.raises(ValueError, match="demo keys are public"):
        choose_keys({}, "0.0.0.0")
    assert choose_keys({"TENANT_KEY_BIRCH": "k" * 32}, "0.0.0.0") == {"birch": "k" * 32}


def test_weak_shared_or_stray_keys_are_refused():
    with pytest.raises(ValueError, match="24 or more"):
        choose_keys({"TENANT_KEY_BIRCH": DEMO_KEYS["birch"]}, "127.0.0.1")
    with pytest.raises(ValueError, match="same key"):
        owners({"birch": "k" * 32, "cedar": "k" * 32})
    with pytest.raises(ValueError, match="Add that tenant"):
        owners({"brich": "k" * 32})


@pytest.mark.parametrize("headers", [{}, STREAM])
def test_no_control_character_reaches_a_clients_terminal_or_the_log(service, headers, caplog):
    words = "Café\x1b[2J\x9b\u202e"
    service.model = ScriptedModel([words, ModelError(words)])
    answer = say(service.birch, "Hello", headers=headers)
    assert say(service.birch, "Hello?", headers=headers).status_code == 502
    history = service.birch.get("/sessions/s")
    assert history.json()["messages"][1]["text"] == words
    for text in (answer.text, history.text, caplog.text):
        assert "[2J" in text
        assert text.replace("\n", "").isprintable()


@either_form
def test_a_message_leaves_a_waiting_refund_waiting_and_says_so(service, headers):
    [call] = say(service.birch, REFUND).json()["pending"]
    response = say(service.birch, "Any news?", headers=headers)
    answer = events(response)[-1][1] if headers else response.json()
    assert "still waiting" in answer["text"]
    assert answer["pending"] == [call]
    assert "Refunded $120" in decide(service.birch, call["id"], True).json()["text"]


def test_a_refund_that_pauses_while_a_message_is_on_its_way_is_not_denied(service, monkeypatch):
    def late_lock(key):
        monkeypatch.undo()
        assert say(service.birch, REFUND).json()["pending"]
        return service.app.state.store.lock(key)

    monkeypatch.setattr(service.app.state.store, "lock", late_lock)
    assert "still waiting" in say(service.birch, "Any news?").json()["text"]


def test_an_approval_is_void_once_its_invoice_has_changed(service):
    [call] = say(service.birch, REFUND).json()["pending"]
    for tenant in service.app.state.owners.values():
        tenant.invoices["1001"].dollars = 1200
    assert decide(service.birch, call["id"], True).status_code == 404
    [call] = service.birch.get("/sessions/s").json()["pending"]
    assert "Refund $1200" in call["description"]
    assert "Refunded $1200" in decide(service.birch, call["id"], True).json()["text"]


def test_a_slow_store_delays_only_the_requests_that_wait_for_it(service, monkeypatch):
    def slow_load(key):
        if ":birch/" in key and not go_on.is_set():
            waiting.release()
            assert go_on.wait(30)
        return load(key)

    load, waiting, go_on = service.app.state.store.load, threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(service.app.state.store, "load", slow_load)
    service.model = ScriptedModel(["Hello."] * 25)
    requests = [
        lambda id: say(service.birch, "Hello", id),
        lambda id: say(service.birch, "Hello", id, STREAM),
        lambda id: service.birch.get(f"/sessions/{id}"),
        lambda id: service.birch.delete(f"/sessions/{id}"),
    ] * 12  # More than the threads of a shared pool.
    with ThreadPoolExecutor(len(requests)) as pool:
        slow = [pool.submit(request, f"s{number}") for number, request in enumerate(requests)]
        assert all(waiting.acquire(timeout=30) for _ in slow)
        assert say(service.cedar, "Hello").json()["text"] == "Hello."
        assert service.cedar.get("/sessions/s").status_code == 200
        assert not any(each.done() for each in slow)
        go_on.set()
    assert {each.result().status_code for each in slow} == {200, 404}


def test_a_locked_ledger_delays_only_the_request_that_reads_it(service, monkeypatch):
    def refunded(account):
        reading.set()
        return original(account)

    original, reading = api.Account.refunded, threading.Event()
    monkeypatch.setattr(api.Account, "refunded", refunded)
    with closing(sqlite3.connect(service.app.state.ledger)) as db, ThreadPoolExecutor() as pool:
        db.execute("BEGIN EXCLUSIVE")
        slow = pool.submit(say, service.birch, REFUND)
        assert reading.wait(30)
        assert service.cedar.get("/sessions/s").status_code == 404
        assert not slow.done()
        db.rollback()
        assert slow.result().json()["pending"]
