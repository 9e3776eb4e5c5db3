"""samples/expenses under load, on the practice model. Fails if anything is lost or paid twice.

    python benchmarks/expenses.py postgresql://user:password@localhost/scratch

It works in schemas of its own in that database, and drops them afterwards.
"""

import asyncio
import datetime
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

import httpx2
import psycopg
from psycopg.conninfo import make_conninfo
from websockets.asyncio.client import connect

from agentkit import Agent, Attachment, ScriptedModel, Session

SAMPLE = Path(__file__).resolve().parents[1] / "samples" / "expenses"
PEOPLE = {f"p{n}": {"name": f"P{n}", "manager": "p0" if n else "p1"} for n in range(101)}
TODAY = str(datetime.date.today())
PHOTO = b"\xff\xd8\xff" + os.urandom(5_000_000)


def new_schema(url: str, cleanup: ExitStack) -> str:
    db, name = cleanup.enter_context(psycopg.connect(url, autocommit=True)), uuid.uuid4().hex
    db.execute(f"CREATE SCHEMA b{name}")
    cleanup.callback(db.execute, f"DROP SCHEMA b{name} CASCADE")
    return make_conninfo(url, options=f"-c search_path=b{name}")


def open_claims(url: str | None, cleanup: ExitStack) -> Any:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    people = {id: import_module("signin").Person(id, **rest) for id, rest in PEOPLE.items()}
    claims = import_module("main").open_claims(folder, people, url)
    cleanup.callback(claims.store.close)
    return claims


def serve(folder: Path, url: str, cleanup: ExitStack) -> str:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    output = cleanup.enter_context((folder / f"{port}.log").open("w"))
    command = [sys.executable, "main.py", "--port", str(port)]
    settings = os.environ | {"EXPENSES_DATABASE": url, "AGENTKIT_MODEL": "practice"}
    process = subprocess.Popen(command, cwd=folder, env=settings, stdout=output, stderr=output)
    cleanup.enter_context(process)
    cleanup.callback(process.terminate)
    return f"127.0.0.1:{port}"


async def two_processes(url: str, cleanup: ExitStack) -> None:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "copy"
    shutil.copytree(SAMPLE, folder, ignore=shutil.ignore_patterns("saved", ".*"))
    (folder / "data" / "people.json").write_text(json.dumps(PEOPLE))
    servers = [serve(folder, url, cleanup) for _ in range(2)]
    http = httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(retries=8), timeout=120)
    for server in servers:
        await http.get(f"http://{server}/sign-in")
    secrets = json.loads((folder / "saved" / "secrets.json").read_text())
    headers = {id: {"Authorization": f"Bearer {secret}"} for id, secret in secrets.items()}

    async def say(n: int, turn: int, text: str) -> None:
        address, view = f"ws://{servers[(n + turn) % 2]}/chat", dict[str, Any]()
        options: Any = {"proxy": None, "open_timeout": 120, "ping_interval": None}
        async with connect(address, additional_headers=headers[f"p{n}"], **options) as chat:
            await chat.send(json.dumps({"kind": "send", "text": text}))
            while "refusal" not in view or view.get("working"):
                view |= json.loads(await chat.recv())

    def script(n: int) -> list[str]:
        claim = f"Claim {100 + n} for travel today, merchant Railink"
        return [
            claim,
            f"Claim {n} for meals today, merchant Lune",
            "What is the status of my claims?",
        ]

    async def person(n: int) -> None:
        for turn, text in enumerate(script(n)):
            await say(n, turn, text)

    started = time.perf_counter()
    await asyncio.gather(*map(person, range(1, 101)))
    seconds, claims = time.perf_counter() - started, open_claims(url, cleanup)
    for n in range(1, 101):
        history = Session(f"chat:p{n}", store=claims.store).history
        assert [each.text for each in history if each.starts_turn] == script(n), history
        assert sum(each.role == "assistant" and not each.calls for each in history) == 3, history
        made = [(each.status, each.expense.amount) for each in claims.mine(claims.people[f"p{n}"])]
        assert made == [("paid", n), ("waiting", 100 + n)], made
    print(f"100 people, 3 messages each, changing process each time: none lost, in {seconds:.0f} s")

    answers = Counter[int]()
    for claim in claims.inbox(claims.people["p0"])[:20]:
        path, form = f"claims/{claim.id}/decision", {"choice": "approve"}
        posts = (
            http.post(f"http://{server}/{path}", data=form, headers=headers["p0"])
            for server in servers * 5
        )
        answers.update(each.status_code for each in await asyncio.gather(*posts))
        logs = "".join(log.read_text() for log in folder.glob("*.log"))
        assert logs.count(f"for claim {claim.id}") == 1
    assert answers[200] == 20
    print(f"20 claims, 10 approvals of each at once: each paid once. Answers: {dict(answers)}")
    await http.aclose()


def filled(claims: Any, conversations: int) -> Any:
    """Ten claims wait. Each other conversation is a copy of a real turn, and has a paid claim."""
    for n in range(10):
        details = {"merchant": "Railink", "amount": 200 + n, "category": "travel", "date": TODAY}
        claim = claims.submit(claims.people["p1"], details, None)
    Agent("a", model=ScriptedModel(["Hi."])).run("Hi.", session=Session("0", store=claims.store))
    records = list(claims.store.load("history:0"))[::-1]
    for n in range(1, conversations - 10):
        claims.ledger.save(claim.model_copy(update={"id": str(n), "status": "paid"}))
        for record in records:
            claims.store.append(f"history:{n}", record)
    return claims


def inbox(name: str, few: Any, many: Any) -> None:
    times: list[list[float]] = [[], []]
    for _ in range(100):  # In turns, so that a busy machine slows both alike.
        for claims, taken in zip((few, many), times, strict=True):
            started = time.perf_counter()
            assert len(claims.inbox(claims.people["p0"])) == 10
            taken.append(1000 * (time.perf_counter() - started))
    small, large = map(statistics.median, times)
    print(f"{name}: the inbox takes {small:.1f} ms among 100, and {large:.1f} ms among 10,000")


def photo(name: str, store: Any) -> None:
    written, append = list[int](), store.append

    def counted(key: str, record: str) -> None:
        written[-1] += len(record)
        append(key, record)

    store.append, agent = counted, Agent("a", model=ScriptedModel(["Noted."] * 21))
    for turn in range(21):
        written.append(0)
        files = [] if turn else [Attachment(PHOTO)]
        agent.run("And this?", attachments=files, session=Session("photo", store=store))
    assert max(written[1:]) < 2000
    print(f"{name}: {written[0]:,} bytes with the photo, then up to {max(written[1:])} a turn")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.path.insert(0, str(SAMPLE))
    with ExitStack() as stack:
        asyncio.run(two_processes(new_schema(sys.argv[1], stack), stack))
    for kind, address in (("SQLite", None), ("PostgreSQL", sys.argv[1])):
        with ExitStack() as stack:
            both = [open_claims(address and new_schema(address, stack), stack) for _ in range(2)]
            inbox(kind, filled(both[0], 100), filled(both[1], 10_000))
            photo(kind, both[0].store)
