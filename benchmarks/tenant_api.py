"""Many conversations at once against samples/tenant_api on uvicorn. Fails if anything is lost.

    python benchmarks/tenant_api.py [--conversations 100] [--turns 3] [--delay 1]

The model is a loopback server that takes DELAY seconds a reply. A turn is four of its replies:
orchestrator, billing, billing, orchestrator. Half of the conversations stream. The two tenants use
the same session ids, and every message is unique, so a mix-up cannot go unseen.
"""

import argparse
import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_urlsafe

import httpx2

ROOT = Path(__file__).resolve().parents[1]
TENANTS = {"birch": "Birch Bakery", "cedar": "Cedar Cycles"}
KEYS = {tenant: token_urlsafe(32) for tenant in TENANTS}


@contextmanager
def service(delay: float) -> Iterator[str]:
    """Start the model and the sample, each in a process of its own, and yield the sample's URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "tests.servers", "--delay", str(delay)]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, text=True) as model,
        tempfile.TemporaryDirectory() as folder,
    ):
        assert model.stdout
        settings = {k: v for k, v in os.environ.items() if not k.startswith("AGENTKIT_")} | {
            "AGENTKIT_ENV_FILE": os.devnull,
            "AGENTKIT_MODEL": "compatible:local",
            "AGENTKIT_BASE_URL": f"{model.stdout.readline().strip()}/v1",
            **{f"TENANT_KEY_{tenant.upper()}": key for tenant, key in KEYS.items()},
        }
        main = str(ROOT / "samples" / "tenant_api" / "main.py")
        command = [sys.executable, main, "--port", str(port), "--folder", folder]
        with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and not _listening(port):
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{port}/api"
            finally:
                server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def converse(client: httpx2.AsyncClient, number: int, turns: int) -> list[float]:
    """Hold one conversation, check every answer and the stored history, and time each turn."""
    tenant, session = list(TENANTS)[number % 2], f"s{number // 2}"
    streaming = number // 2 % 2 == 1
    headers = {"Authorization": f"Bearer {KEYS[tenant]}"}
    headers["Accept"] = "text/event-stream" if streaming else "application/json"
    expected, seconds = [], []
    for turn in range(turns):
        message = f"{tenant}-{session}-turn{turn}"
        start = time.perf_counter()
        body = {"message": message, "session_id": session}
        response = (await client.post("/chat", json=body, headers=headers)).raise_for_status()
        seconds.append(time.perf_counter() - start)
        answer = json.loads(response.text.rpartition("\ndata: ")[2]).get("text", response.text)
        # The loopback model passes the message on as an invoice number, and quotes what came back.
        if not answer.endswith(f"{TENANTS[tenant]} has no invoice {message}."):
            raise ValueError(f"{message} was answered with {answer!r}")
        expected += [message, answer]
    stored = (await client.get(f"/sessions/{session}", headers=headers)).raise_for_status().json()
    if [each["text"] for each in stored["messages"]] != expected:
        raise ValueError(f"{tenant}'s session {session} holds {stored['messages']}")
    return seconds


async def measure(url: str, conversations: int, turns: int, delay: float) -> int:
    """Print the figures, and return how many conversations went wrong."""
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx2.AsyncClient(
        base_url=url, limits=limits, timeout=300, trust_env=False
    ) as client:
        await converse(client, 2 * conversations, 1)  # Warm up, in a session of its own.
        start = time.perf_counter()
        talks = (converse(client, number, turns) for number in range(conversations))
        outcomes = await asyncio.gather(*talks, return_exceptions=True)
        elapsed = time.perf_counter() - start
    errors = [each for each in outcomes if isinstance(each, BaseException)]
    seconds = [turn for each in outcomes if isinstance(each, list) for turn in each]
    print(f"conversations: {conversations} at once, {turns} turns each, in {elapsed:.1f} s")
    print(f"with an error, a wrong answer or a lost message: {len(errors)}")
    for error in errors[:5]:
        print(f"  {error!r}")
    if seconds:
        median, slowest = statistics.median(seconds), max(seconds)
        print(f"s a turn: {median:.2f} median, {slowest:.2f} slowest, {4 * delay:g} in the model")
    return len(errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--conversations", type=int, default=100)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--delay", type=float, default=1)
    options = parser.parse_args()
    with service(options.delay) as address:
        failed = asyncio.run(measure(address, options.conversations, options.turns, options.delay))
    sys.exit(1 if failed else 0)
