import asyncio
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from agentkit import Agent, Attachment, Reply, ScriptedModel, SetupError, Usage
from agentkit.integrations.otel import instrument, uninstrument
from tests.helpers import call, scripted
from tests.runtime import traced_runs as runs
from tests.runtime.traced_runs import RUNS, SECRET, result_of


class Collected:
    """A provider that keeps its spans in memory."""

    def __init__(self):
        self.provider, self._exporter = TracerProvider(), InMemorySpanExporter()
        self.provider.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.span = self.provider.get_tracer("test").start_as_current_span

    @property
    def spans(self):
        return sorted(self._exporter.get_finished_spans(), key=lambda span: span.start_time)

    def one(self, name):
        [span] = [span for span in self.spans if span.name == name]
        return span

    def above(self, span):
        """The names from the top down to this span."""
        parents = [each for each in self.spans if span.parent == each.context]
        return [*(self.above(parents[0]) if parents else []), span.name]

    def text(self):
        return "".join(span.to_json() for span in self.spans)


@pytest.fixture
def seen():
    collected = Collected()
    instrument(collected.provider)
    yield collected
    uninstrument()


def test_a_delegation_is_a_tree_with_the_conventions_names(seen):
    result = result_of(runs.delegation)
    assert seen.above(seen.one("execute_tool lookup")) == [
        "invoke_agent desk",
        "execute_tool billing",
        "invoke_agent billing",
        "execute_tool lookup",
    ]
    tokens = (span.attributes.get("gen_ai.usage.input_tokens", 0) for span in seen.spans)
    assert sum(tokens) == result.usage.input_tokens


def test_content_names_an_attachment_and_holds_none_of_it(seen):
    instrument(seen.provider, content=True)
    scripted("desk", "A dot.").run("What is it?", attachments=[Attachment(b"GIF89a")])
    assert "<image attachment.gif>" in seen.text()
    assert not any(form in seen.text() for form in ("GIF89a", "R0lGODlh"))


def test_a_request_names_its_provider_model_usage_and_cost(seen):
    agent = scripted("desk", Reply("Hi", usage=Usage(1, 10, 5, 0.25, cached_tokens=8)))
    agent.model.name = "ollama:granite:2b"
    agent.run("Hi")
    chat = seen.one("chat granite:2b")
    assert chat.kind == trace.SpanKind.CLIENT
    assert dict(chat.attributes) == {
        "gen_ai.operation.name": "chat",
        "gen_ai.agent.name": "desk",
        "gen_ai.provider.name": "ollama",
        "gen_ai.request.model": "granite:2b",
        "gen_ai.response.model": "granite:2b",
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.cache_read.input_tokens": 8,
        "gen_ai.usage.output_tokens": 5,
        "agentkit.usage.cost": 0.25,
        "agentkit.usage.estimated": False,
        "agentkit.status": "ok",
    }


def test_every_gen_ai_name_is_one_of_the_conventions(seen):
    instrument(seen.provider, content=True)
    for run in RUNS:
        result_of(run)
    used = {name for span in seen.spans for name in span.attributes if name.startswith("gen_ai")}
    assert len(used) > 15
    assert used <= {each for each in vars(gen_ai_attributes).values() if isinstance(each, str)}
    operations = {span.attributes.get("gen_ai.operation.name") for span in seen.spans} - {None}
    assert operations <= {each.value for each in gen_ai_attributes.GenAiOperationNameValues}


@pytest.mark.parametrize("run", RUNS)
def test_each_span_is_reported_once_and_with_no_content(run, seen, caplog):
    instrument(seen.provider)
    result = result_of(run)
    last = [span for span in seen.spans if span.context.trace_id == seen.spans[-1].context.trace_id]
    assert len(last) == len(result.trace.find())
    assert SECRET.lower() not in seen.text().lower()
    assert not [each for each in caplog.records if not each.name.startswith("agentkit")]


def test_the_model_that_answered_is_the_one_named(seen):
    result_of(runs.fallback)
    assert seen.one("chat small").attributes["gen_ai.provider.name"] == "backup"
    assert seen.one("chat small").attributes["agentkit.fell_back"] is True


def test_a_guardrail_and_a_summary_are_spans_of_their_own(seen):
    result_of(runs.blocked_output)
    assert seen.one("guardrail _quote").attributes["agentkit.status"] == "denied"
    result_of(runs.summarized)
    scribe = [span for span in seen.spans if span.name == "invoke_agent scribe"][-1]
    assert seen.above(scribe) == ["invoke_agent desk", "summary scribe", "invoke_agent scribe"]


def test_a_failure_is_marked_and_a_pause_is_not(seen):
    result_of(runs.outage)
    chat = seen.one("chat script")
    assert (chat.status.status_code, chat.attributes["error.type"]) == (
        trace.StatusCode.ERROR,
        "ModelError",
    )
    result_of(runs.paused)
    waiting = seen.one("execute_tool lookup")
    assert (waiting.status.is_unset, waiting.attributes["agentkit.status"]) == (True, "pending")


def test_content_is_sent_on_request_but_never_a_key(seen, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-1234")
    instrument(seen.provider, content=True)
    result_of(runs.delegation, "Café")
    lookup = seen.one("execute_tool lookup").attributes
    assert json.loads(lookup["gen_ai.tool.call.arguments"]) == {"order": "Café"}
    assert lookup["gen_ai.tool.call.result"] == "Café was charged twice"
    messages = json.loads(seen.spans[-1].attributes["gen_ai.input.messages"])
    assert [each["role"] for each in messages] == ["user", "assistant", "tool"]
    assert messages[1]["parts"][0]["id"] == messages[2]["parts"][0]["id"]
    for run in RUNS:
        result_of(run, f"made-up-key-1234 sk-{'a' * 30}")
    assert "[key] [key]" in seen.one("execute_tool broken").status.description
    assert "made-up-key" not in seen.text() and "sk-aaa" not in seen.text()


async def awaited(agent):
    await agent.run_async("Go")


async def streamed(agent):
    around = trace.get_current_span()
    async for _ in agent.stream("Go"):
        assert trace.get_current_span() is around


@pytest.mark.parametrize(
    "start",
    [
        lambda agent: agent.run("Go"),
        lambda agent: asyncio.run(awaited(agent)),
        lambda agent: asyncio.run(streamed(agent)),
        lambda agent: asyncio.run(asyncio.to_thread(agent.run, "Go")),
    ],
    ids=["blocking", "awaited", "streamed", "in a thread"],
)
def test_it_nests_under_the_caller_and_a_tools_spans_nest_under_it(seen, start):
    def plain() -> str:
        with seen.span("query"):
            return scripted("inner", "Hi").run("Go").text

    async def waits() -> str:
        with seen.span("fetch"):
            return "Done"

    with seen.span("request") as request:
        start(scripted("desk", [call("plain"), call("waits")], "Done", tools=[plain, waits]))
        assert trace.get_current_span() is request
    top = ["request", "invoke_agent desk"]
    inner = ["execute_tool plain", "query", "invoke_agent inner"]
    assert seen.above(seen.one("invoke_agent inner")) == [*top, *inner]
    assert seen.above(seen.one("fetch")) == [*top, "execute_tool waits", "fetch"]


def test_runs_at_the_same_time_each_keep_their_own_caller(seen):
    def serve(name):
        with seen.span(name):
            Agent(name, model=ScriptedModel(["Hi"], delay=0.02)).run("Go")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, "abcdefgh"))
    chats = sorted(seen.above(span) for span in seen.spans if span.name == "chat script")
    assert chats == [[name, f"invoke_agent {name}", "chat script"] for name in "abcdefgh"]


def test_a_stream_that_is_closed_early_ends_its_spans(seen):
    async def forever() -> str:
        await asyncio.Event().wait()

    async def hang_up():
        async with aclosing(scripted("desk", call("forever"), tools=[forever]).stream("Go")) as run:
            await anext(event async for event in run if event.kind == "tool_call")

    asyncio.run(hang_up())
    for name in ("invoke_agent desk", "execute_tool forever"):
        assert seen.one(name).attributes["agentkit.status"] == "interrupted"


def test_it_can_be_switched_off_even_in_mid_run(seen):
    def stop() -> str:
        uninstrument()
        return "Done"

    scripted("desk", call("stop"), "Done", tools=[stop]).run("Go")
    assert {span.name for span in seen.spans} >= {"invoke_agent desk", "execute_tool stop"}
    assert len(seen.spans) == 3


@pytest.mark.parametrize("place", ["Tracer.start_span", "Span.set_attributes", "Span.end"])
def test_a_fault_in_the_sdk_does_not_fail_the_run(seen, place, caplog, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError(SECRET)

    monkeypatch.setattr(f"opentelemetry.sdk.trace.{place}", fail)
    assert result_of(runs.delegation).text == SECRET
    assert "RuntimeError" in caplog.text and SECRET not in caplog.text


def test_wrong_arguments_are_refused():
    with pytest.raises(SetupError, match="takes a TracerProvider"):
        instrument("my collector")
    with pytest.raises(SetupError, match="True or False"):
        instrument(content="false")


def send_to(seen, port):
    exporter = OTLPSpanExporter(f"http://127.0.0.1:{port}/v1/traces", timeout=30)
    seen.provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=1))


def test_runs_finish_while_the_collector_hangs_and_awkward_text_still_arrives(seen, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    received, hanging, wake = [], threading.Event(), threading.Event()

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            hanging.set()
            wake.wait(30)
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                received.extend(span for scope in resource.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        send_to(seen, server.server_port)
        instrument(seen.provider, content=True)
        result_of(runs.handoff)
        assert hanging.wait(30)
        for run in RUNS:
            result_of(run, "\x00 😀 \ud83d")
        assert not received
        wake.set()
        seen.provider.shutdown()
        server.shutdown()
    assert len(received) == len(seen.spans)
    assert any("😀" in each.value.string_value for span in received for each in span.attributes)


def test_runs_finish_while_the_collector_refuses_connections(seen, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1/traces"
        seen.provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=0.1)))
        for _ in range(2):
            assert result_of(runs.delegation).text == SECRET
            seen.provider.force_flush()
        seen.provider.shutdown()


def test_with_no_provider_it_uses_the_global_one_even_if_that_is_set_later():
    program = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
from agentkit import Agent, ScriptedModel
from agentkit.integrations.otel import instrument
instrument()
Agent("early", model=ScriptedModel(["Hi"])).run("Hi")
trace.set_tracer_provider(provider := TracerProvider())
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
Agent("late", model=ScriptedModel(["Hi"])).run("Hi")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert "invoke_agent late" in printed and "early" not in printed
