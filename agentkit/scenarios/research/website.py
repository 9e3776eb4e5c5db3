"""The library as a council would publish it: a little text inside a lot of website."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from jinja2 import Template

from agentkit.integrations.documents import Documents


class Website:
    """A web server on loopback, in a thread of its own, so it outlives the cell that starts it."""

    def __init__(self, documents: Documents) -> None:
        self._pages = pages = _render(documents)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                name = urlsplit(self.path).path.strip("/") or "index"
                if name not in pages:
                    return self.send_error(404)
                body = pages[name].encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/html; charset=utf-8")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                """Keep request logs out of whichever cell happens to be running."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.pages = list(pages)
        """The names of the pages. Each is at f"{url}/{name}"."""

    def html(self, name: str) -> str:
        """A page exactly as a browser receives it."""
        if name not in self._pages:
            raise ValueError(f"There is no page {name!r}. The pages are: {', '.join(self.pages)}.")
        return self._pages[name]

    def stop(self) -> None:
        """Stop serving. It is safe to call this twice."""
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Website at {self.url}: {len(self.pages)} pages>"


def _render(documents: Documents) -> dict[str, str]:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = Template(source, autoescape=True)
    titles: dict[str, str] = {}
    paragraphs: dict[str, list[str]] = {}
    for passage in documents.passages:
        name = passage.source.rpartition(".")[0]
        titles.setdefault(name, passage.heading)
        paragraphs.setdefault(name, []).append(passage.text)
    contents = [f"{title} is at /{name}." for name, title in titles.items()]
    pages = {"index": template.render(title="Library", paragraphs=contents, titles=titles)}
    for name, title in titles.items():
        pages[name] = template.render(title=title, paragraphs=paragraphs[name], titles=titles)
    return pages
