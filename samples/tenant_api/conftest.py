"""A real uvicorn on a free loopback port. Only a real connection can be hung up."""

import socket
import threading
from types import SimpleNamespace

import httpx2
import pytest
import uvicorn
from api import create_app
from tenants import DEMO_KEYS

from agentkit import use_model


@pytest.fixture
def service(tmp_path):
    """Has a client for each tenant. Set `.model` to change the model that every agent uses."""
    app = create_app(DEMO_KEYS, tmp_path)
    listener = socket.create_server(("127.0.0.1", 0))
    service = SimpleNamespace(model="practice", address=listener.getsockname())

    async def pinned(scope, receive, send):
        with use_model(service.model):
            await app(scope, receive, send)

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
