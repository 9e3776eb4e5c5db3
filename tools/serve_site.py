"""Serve the site from this computer to a room. Anyone on your network can read its files.

The site is built first if it is not there yet.
"""

import argparse
import socket
import sys
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import build_site
import psutil


class Files(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # One connection for many files.
    # A browser refuses these under any other type, and Windows may have its own idea of them.
    extensions_map = {  # noqa: RUF012 - The base class declares it so.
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


def addresses() -> list[str]:
    """This computer's addresses on the networks that it is connected to."""
    working = [name for name, card in psutil.net_if_stats().items() if card.isup]
    found = [each for name in working for each in psutil.net_if_addrs().get(name, [])]
    own = [each.address for each in found if each.family == socket.AF_INET]
    return [address for address in own if not address.startswith(("127.", "169.254."))]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python start.py serve", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=build_site.FOLDER)
    parser.add_argument("--port", type=int, default=8000, help="Default: 8000.")
    parser.add_argument("--host", default="", help="127.0.0.1 serves only this computer.")
    options = parser.parse_args(arguments)
    if not (options.folder / "run/course/course.zip").is_file():
        if options.folder != build_site.FOLDER:
            parser.error(f"{options.folder} is not a site. Build one: python start.py site FOLDER")
        build_site.main([])
    try:
        server = Server(options.folder, options.host, options.port)
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve there: {error}. Check --host, or try another port: --port 8001")
    with server, suppress(KeyboardInterrupt):
        hosts = [options.host] if options.host else addresses()
        print("Learners open:" if hosts else "This computer is on no network. Only you can open:")
        for host in hosts or ["localhost"]:
            print(f"\n    http://{host}:{server.server_port}/")
        print("\nAfter you change a lesson, run: python start.py site")
        print("To stop, press Ctrl-C.", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
