"""A request that fails gives a short error that names the fix, and holds no key."""

import socket
import traceback

import pytest

from agentkit import (
    Agent,
    AnthropicModel,
    FallbackModel,
    ModelError,
    OpenAIModel,
    ScriptedModel,
    Settings,
    SetupError,
    evaluate_routing,
)
from agentkit.models.choose import get_model
from tests.models.asking import ask
from tests.servers import KEY, Call, Hang, Raw, Say, Status


def failure(model, **fields):
    with pytest.raises(ModelError) as caught:
        ask(model, **fields)
    error = caught.value
    assert KEY not in "".join(traceback.format_exception(error))
    assert (error.__cause__, error.__context__) == (None, None)
    assert len(str(error)) < 500
    return error


@pytest.mark.parametrize(
    ("status", "fix"),
    [
        (400, "Check the agent's settings"),
        (401, "Put a valid one in api_key="),
        (403, "Check what the key"),
        (404, "Check the model's id"),
        (429, "Wait"),
        (503, "Try again"),
    ],
)
def test_a_refused_request_names_the_fix_even_if_the_key_is_echoed(server, model, status, fix):
    server.respond = lambda seen: Status(status, f"Bad key {seen.key}. " * 100)
    error = failure(model)
    assert fix in str(error)
    assert model.name in str(error)
    assert (error.status, error.retry_after) == (status, 0.001)


def test_the_services_reason_is_quoted(server, model, on_text):
    server.script(Status(400, "The prompt is\ntoo long."))
    assert '"The prompt is too long."' in str(failure(model, on_text=on_text))


def test_a_rate_limit_and_a_server_error_are_retried(server, model, on_text):
    server.script(Status(429), Status(500), "Here.")
    assert ask(model, on_text=on_text).text == "Here."
    assert len(server.requests) == 3


def test_a_service_that_never_answers_times_out(server, model):
    server.respond = lambda seen: Hang()
    error = failure(model, settings=Settings(timeout=0.05))
    assert "within 0.05 seconds" in str(error)
    assert "Settings(timeout=" in str(error)
    assert error.status is None


def test_a_slow_reply_is_not_paid_for_again(server, model, on_text):
    server.respond = lambda seen: Hang()
    failure(model, on_text=on_text, settings=Settings(timeout=0.1))
    assert len(server.requests) <= 1  # On a busy computer it may not even have arrived.


@pytest.mark.parametrize(("settings", "seconds"), [({}, 600), ({"timeout": 60}, 60)])
def test_a_model_gets_ten_minutes_to_reason_unless_you_say(server, model, settings, seconds):
    ask(model, settings=Settings(effort="high", **settings))
    assert float(server.requests[0].headers["x-stainless-read-timeout"]) == seconds


NO_QUOTA = {"error": {"message": "You exceeded your quota.", "code": "insufficient_quota"}}


@pytest.mark.parametrize(
    "reply",
    [
        Status(429, body=NO_QUOTA),
        Status(429, body={"error": {"message": "No.", "code": "project_spend_limit_exceeded"}}),
        Status(402, "Insufficient Balance"),
        Status(400, "Your credit balance is too low to access the Anthropic API."),
    ],
)
def test_an_account_with_no_credit_is_asked_once(server, model, reply, on_text):
    server.respond = lambda seen: reply
    error = failure(model, on_text=on_text)
    assert ("Add credit" in str(error), error.status, len(server.requests)) == (True, reply.code, 1)


def test_no_credit_stops_a_routing_evaluation_at_once(server):
    server.respond = lambda seen: Status(429, body=NO_QUOTA)
    cases = {f"Message {number}": None for number in range(20)}
    with pytest.raises(ModelError, match="out of credit"):
        evaluate_routing(Agent("desk", model=server.model()), cases, concurrency=1)
    assert len(server.requests) == 1


def test_a_quota_for_this_minute_is_retried(server, model):
    server.script(Status(429, "You exceeded your current quota. Please retry in 1s."))
    assert ask(model).text == "ok"


def test_a_key_that_needs_a_workspace_names_the_setting(server):
    server.script(Status(400, "anthropic-workspace-id is required with this API key"))
    assert "ANTHROPIC_WORKSPACE_ID" in str(failure(server.model("anthropic")))


def test_a_stream_that_stalls_times_out(server, model):
    server.respond = lambda seen: Say("a b c d", cut_after=2, cut_by="hang")
    assert "within 0.2 seconds" in str(failure(model, on_text=len, settings=Settings(timeout=0.2)))


@pytest.mark.parametrize("cut_by", ["drop", "end", "error"])
def test_a_stream_that_dies_at_any_point_gives_nothing_partial(server, model, cut_by):
    events_before_the_last = {"openai": 10, "anthropic": 14, "compatible": 4}[model.provider]
    for count in range(events_before_the_last + 1):
        calls = [Call("refund", {"amount": 100})]
        server.script(Say("Refunding.", calls, think=True, cut_after=count, cut_by=cut_by))
        error = failure(model, on_text=len)
        assert "broke off its reply" in str(error)
        assert ("Overloaded" in str(error)) == (cut_by == "error")


@pytest.mark.parametrize(
    "raw", [Raw(b"<html>Sign in</html>", "text/html"), Raw(b"{"), Raw({"choices": None}), Raw([])]
)
def test_an_address_that_serves_something_else_is_named(server, model, raw):
    server.script(raw)
    assert "Check the address in base_url=" in str(failure(model))


def test_a_server_that_is_down_says_how_to_start_it(monkeypatch):
    with socket.socket() as deaf:  # Bound and not listening, so nothing else can have the port.
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setenv("OLLAMA_HOST", f"http://me:{KEY}@{address}")
        message = str(failure(get_model("ollama:tiny")))
    assert f"could not be reached at http://{address}. Start it with `ollama serve`" in message


def test_a_model_that_ollama_lacks_says_how_to_fetch_it(configured):
    configured.script(Status(404, "model not found"))
    assert "`ollama pull qwen3:8b`" in str(failure(get_model("ollama:qwen3:8b")))


@pytest.mark.parametrize(
    ("spec", "variable"),
    [
        ("openai", "OPENAI_API_KEY"),
        ("anthropic:smart", "ANTHROPIC_API_KEY"),
        ("compatible:x", "AGENTKIT_BASE_URL"),
    ],
)
def test_a_missing_setting_is_named_before_any_request(spec, variable):
    with pytest.raises(SetupError, match=variable):
        get_model(spec)


@pytest.mark.parametrize("key", [f"“{KEY}”", f"{KEY}\nX-Other: 1"])
def test_a_badly_pasted_key_is_refused_and_not_shown(server, key):
    with pytest.raises(SetupError, match="Copy it again") as caught:
        ask(server.model(api_key=key))
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("adapter", [OpenAIModel, AnthropicModel])
def test_a_tenant_with_an_empty_key_is_not_served_on_yours(configured, adapter):
    with pytest.raises(SetupError, match="Set api_key="):
        ask(adapter("cheap", api_key=""))
    assert configured.requests == []


def limit(error_code):
    error = {"type": "rate_limit_error", "message": "No.", "details": {"error_code": error_code}}
    return Status(429, body={"type": "error", "error": error})


@pytest.mark.parametrize(
    "reply",
    [
        limit("enforced_spend_limit_reached"),
        limit("contract_spend_limit_reached"),
        Status(400, "You have reached your specified API usage limits."),
        Status(400, "You have reached your specified workspace API usage limits."),
    ],
)
def test_a_spend_limit_is_no_outage_and_is_asked_once(server, reply, on_text):
    server.respond = lambda seen: reply
    error = failure(server.model("anthropic"), on_text=on_text)
    assert "raise its limit" in str(error)
    assert (error.outage, error.status, len(server.requests)) == (False, reply.code, 1)


@pytest.mark.parametrize(
    ("reply", "timeout"),
    [
        (Status(429, retry_after=3600), 600),
        (Status(529, retry_after=50), 2),
        (Status(429, retry_after="inf"), 2),
        (Status(503, retry_after="Fri, 01 Jan 2100 00:00:00 GMT"), 2),
        (Status(429, retry_after=50_000, wait_header="retry-after-ms"), 2),
    ],
)
def test_a_long_wait_is_left_to_the_caller(server, model, reply, timeout):
    server.script(reply)
    error = failure(model, settings=Settings(timeout=timeout))
    assert (error.outage, error.status, len(server.requests)) == (True, reply.code, 1)
    assert error.retry_after >= 50


def failed_replies(code):
    """Each way in which OpenAI reports an error with this code."""
    error = {"code": code, "message": "Not this."}
    failed = {"status": "failed", "error": error, "output": []}
    return [
        (Raw(failed), None),
        (Status(400, body={"error": error}), None),
        (Status(403, body={"error": error}), len),
        (Status(200, body={"type": "response.failed", "response": failed}, in_stream=True), len),
        (Status(200, body={"type": "error", **error}, in_stream=True), len),
        (Status(200, body={"type": "error", "error": error}, in_stream=True), len),
    ]


@pytest.mark.parametrize("code", ["invalid_prompt", "bio_policy", "misalignment_policy_violation"])
def test_a_prompt_that_openai_declines_never_goes_to_the_backup(server, code):
    for reply, listens in failed_replies(code):
        backup = ScriptedModel(["Sure."])
        agent = Agent("a", model=FallbackModel(server.script(reply).model(), backup))
        with pytest.raises(ModelError, match=f"declined.*Not this.*{code}") as caught:
            agent.run("Hi", on_event=listens and (lambda event: None))
        assert (caught.value.outage, backup.requests) == (False, [])


@pytest.mark.parametrize(
    ("code", "outage"),
    [("server_error", True), ("rate_limit_exceeded", True), ("context_length_exceeded", False)],
)
def test_a_reply_that_fails_is_an_outage_only_if_the_request_was_sound(server, code, outage):
    for reply, on_text in failed_replies(code)[3:]:
        assert failure(server.script(reply).model(), on_text=on_text).outage == outage
