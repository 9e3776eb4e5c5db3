"""Serve the site from this computer to a room."""

import argparse
import socket
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

FOLDER = Path(__file__).resolve().parents[1] / "build/site"


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # One connection for many files.
    # A browser refuses these under any other type, and Windows may have its own idea of them.
    extensions_map: ClassVar = {
        ".css": "text/css",
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".svg": "image/svg+xml",
        ".wasm": "application/wasm",
    }

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # Keep a file, but ask if there is a newer.
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # A learner closed the tab.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the address on the screen."""


class Server(ThreadingHTTPServer):
    request_queue_size = 256  # A whole class opens the page at once.
    allow_reuse_address = sys.platform != "win32"  # There, it would share a port that is in use.

    def __init__(self, folder: Path, host: str, port: int) -> None:
        super().__init__((host, port), partial(Files, directory=str(folder)))
