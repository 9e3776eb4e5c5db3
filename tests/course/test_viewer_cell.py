"""Lesson 24 sends a learner to the viewer only if the spans arrived there."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import nbformat
import pytest

from tests.course.notebooks import ROOT


@pytest.mark.parametrize(("status", "says"), [(200, "Open http"), (404, "Nothing arrived")])
def test_the_cell_says_whether_the_viewer_took_the_spans(status, says, capsys, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.send_response(status)
            self.end_headers()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    cells = nbformat.read(ROOT / "notebooks/24_running_it_for_real.ipynb", 4).cells
    [source] = [cell.source for cell in cells if 'viewer = ""' in cell.source]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        source = source.replace('""', f'"http://127.0.0.1:{server.server_port}"', 1)
        exec(source, {"memory": SimpleNamespace(get_finished_spans=list)})
    assert says in capsys.readouterr().out
