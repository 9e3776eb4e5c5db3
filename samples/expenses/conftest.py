"""A real uvicorn on a free loopback port, and a real PostgreSQL on a Unix socket of its own.

Tests marked `postgres` are left out where PostgreSQL is not installed.
"""

import datetime
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from pathlib import Path
from types import SimpleNamespace

import httpx
import psycopg
import pytest
import uvicorn
from claims import MAX_REQUEST
from main import HERE, open_claims
from signin import SignIn, load_people
from website import create_app

import tools
from agentkit import use_model

PEOPLE = load_people(HERE / "data" / "people.json")
PHOTO = b"\x89PNG\r\n\x1a\n" + bytes(100)
ON_DEBIAN = map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))
PG_CTL = shutil.which("pg_ctl", path=os.pathsep.join([*os.get_exec_path(), *ON_DEBIAN]))
PG_CTL = PG_CTL if os.name == "posix" else None
BOTH = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]


def expense(amount, merchant="Railink", category="travel", days_ago=1):
    date = datetime.date.today() - datetime.timedelta(days_ago)
    return {"merchant": merchant, "amount": str(amount), "category": category, "date": str(date)}


def pytest_addoption(parser):
    parser.addoption("--save-report", action="store_true", help="replace data/report.json")


def pytest_configure(config):
    config.addinivalue_line("markers", "postgres: needs PostgreSQL")


def pytest_collection_modifyitems(config, items):
    if not PG_CTL:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("postgres")])
        items[:] = [item for item in items if not item.get_closest_marker("postgres")]


def pytest_terminal_summary(terminalreporter):
    if not PG_CTL:
        note = "Left out: the tests marked postgres. To run them, install PostgreSQL."
        terminalreporter.write_line(note, yellow=True)


@pytest.fixture(scope="session")
def postgres():
    """The folder of its socket. PostgreSQL refuses to run as root, which CI often is."""
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # A socket's path must be short.

        def pg_ctl(*arguments):
            command = [Path(PG_CTL).resolve(), "-D", f"{folder}/data", "--silent", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        if user:
            shutil.chown(folder, user)
        pg_ctl("init", "-o", "--username=test --auth=trust --no-sync --no-locale --encoding=UTF8")
        pg_ctl("start", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        yield folder
        pg_ctl("stop", "-m", "immediate")


@pytest.fixture
def database(request):
    """The address of a new database, or None for SQLite."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return None
    server = f"host={request.getfixturevalue('postgres')} port=5432 user=test"
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(f"{server} dbname=postgres", autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name}")
    return f"{server} dbname={name}"


@pytest.fixture
def bank(monkeypatch):
    """Each payment that was sent, as (person, amount)."""
    sent = []
    monkeypatch.setattr(tools, "send_money", lambda to, amount, _: sent.append((to, amount)))
    return sent


@pytest.fixture
def start(tmp_path, database):
    """Opens the claims, as each start of the server does."""
    opened = []

    def start(model="practice"):
        with use_model(model):
            opened.append(open_claims(tmp_path, PEOPLE, database))
        return opened[-1]

    yield start
    for claims in opened:
        claims.store.close()


@pytest.fixture
def site(start, tmp_path):
    """`site.ana` and so on are clients that send that person's secret."""
    sign_in, claims = SignIn(PEOPLE, tmp_path / "secrets.json"), start()
    app, listener = create_app(claims, sign_in, []), socket.create_server(("127.0.0.1", 0))
    url = "http://{}:{}".format(*listener.getsockname())
    site = SimpleNamespace(url=url, claims=claims, secrets=sign_in.secrets, model="practice")
    site.headers = {id: {"Authorization": f"Bearer {s}"} for id, s in sign_in.secrets.items()}

    async def on_the_test_model(scope, receive, send):
        with use_model(site.model):
            await app(scope, receive, send)

    config = uvicorn.Config(on_the_test_model, log_config=None, ws_max_size=MAX_REQUEST)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    clients = {
        id: httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)
        for id, headers in (site.headers | {"stranger": {}}).items()
    }

    def stop():
        for client in clients.values():
            client.close()
        server.should_exit = True
        thread.join()

    vars(site).update(clients, stop=stop)
    yield site
    stop()
