"""A server in a process of its own, so that a benchmark does not count its CPU."""

import argparse
import sys

from tests.servers import Server, use_first_tool

parser = argparse.ArgumentParser(description="Print a URL, and serve until stdin is closed.")
parser.add_argument("--delay", type=float, default=0, help="seconds before each reply")
with Server(use_first_tool, delay=parser.parse_args().delay, keep=False) as server:
    print(server.url, flush=True)
    sys.stdin.read()
