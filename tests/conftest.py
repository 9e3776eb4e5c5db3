import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agentkit.models.choose import stand_ins
from agentkit.widgets import choosers
from tests.course.notebooks import ROOT

USAGE = {"input_tokens": 100_000, "output_tokens": 1, "prompt_tokens": 5, "completion_tokens": 1}
TEXT = {"type": "output_text", "text": "Hello", "annotations": []}
REPLY = {  # Reads as a reply of either Responses or Chat Completions.
    "status": "completed",
    "output": [{"type": "message", "id": "m", "role": "assistant", "content": [TEXT]}],
    "choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": "Hello"}}],
    "usage": USAGE,
}


@pytest.fixture
def hello_service():
    """A model on loopback that says hello, and keeps the path of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(REPLY).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def validate():
    """Run the project's own nbval set-up on notebooks, and return the exit code and report."""

    def validate(*arguments, env=None):
        command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "-rA"]
        command += ["--noconftest", "-p", "nbcheck.plugin", "-p", "suite", "-p", "live"]
        command += ["-p", "no:cacheprovider"]
        done = subprocess.run(
            [*command, *arguments], env=env, capture_output=True, errors="replace", timeout=300
        )
        return done.returncode, done.stdout + done.stderr

    return validate


@pytest.fixture(autouse=True)
def outside_any_lesson():
    """`use_recording` holds for a whole process, so it would reach the tests that come later."""
    yield
    stand_ins.clear()
    choosers.clear()
