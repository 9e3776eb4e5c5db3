"""A real uvicorn on a free loopback port. Only a real connection can be hung up."""

import socket
import threading
from contextlib import nullcontext
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn
from api import create_app
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from tenants import DEMO_KEYS

from agentkit import use_model
from agentkit.integrations.otel import uninstrument


@pytest.fixture
def service(tmp_path):
    """Has a client for each tenant. Set `.model` to change the model that every agent uses."""
    provider, traces = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(traces))
    with use_model("practice"):
        app = create_app(DEMO_KEYS, tmp_path, tracer_provider=provider)
    listener = socket.create_server(("127.0.0.1", 0))
    service = SimpleNamespace(model="practice", address=listener.getsockname(), app=app)
    service.traces, service.answered = traces, threading.Event()

    async def pinned(scope, receive, send):
        with use_model(service.model) if service.model else nullcontext():
            await app(scope, receive, send)
        service.answered.set()

    server = uvicorn.Server(uvicorn.Config(pinned, log_config=None, timeout_graceful_shutdown=5))
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()

    def client(tenant):
        url = "http://{}:{}/api".format(*service.address)
        headers = {"Authorization": f"Bearer {DEMO_KEYS[tenant]}"}
        return httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False)

    with client("birch") as service.birch, client("cedar") as service.cedar:
        yield service
    server.should_exit = True
    thread.join()
    app.state.store.close()
    uninstrument()
