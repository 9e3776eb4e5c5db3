"""Serve the expenses assistant: a web page, MCP at /mcp and A2A at /a2a."""

import argparse
import os
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import uvicorn
from claims import MAX_REQUEST, Claims
from dotenv import dotenv_values
from ledger import Ledger
from postgres_store import PostgresStore
from signin import Person, SignIn, load_people
from website import create_app

from agentkit import AgentKitError, SQLiteStore, get_model

HERE = Path(__file__).parent


def open_claims(folder: Path, people: dict[str, Person], database: str | None = None) -> Claims:
    """Everything is in PostgreSQL if there is an address, and otherwise in two SQLite files."""
    if database:
        store = PostgresStore(database)
        return Claims(store, Ledger(store.pool.connection, "%s"), people)
    connect = partial(sqlite3.connect, folder / "ledger.db", timeout=30, isolation_level=None)
    ledger = Ledger(lambda: closing(connect()), "?")
    return Claims(SQLiteStore(folder / "conversations.db"), ledger, people)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, default=HERE / "saved", help="for what it saves")
    options = parser.parse_args()
    settings = {**dotenv_values(HERE / ".env", encoding="utf-8-sig"), **os.environ}
    try:
        get_model()  # A missing key is found now, and not by a claimant.
        options.folder.mkdir(0o700, parents=True, exist_ok=True)
        people = load_people(HERE / "data" / "people.json")
        sign_in = SignIn(people, options.folder / "secrets.json")
        claims = open_claims(options.folder, people, settings.get("EXPENSES_DATABASE"))
    except (AgentKitError, OSError, TypeError, ValueError) as error:
        sys.exit(str(error))
    hosts = (settings.get("EXPENSES_HOSTS") or "").replace(",", " ").split()
    print(f"Sign in with a secret from {options.folder / 'secrets.json'}", flush=True)
    app = create_app(claims, sign_in, hosts)
    uvicorn.run(app, host=options.host, port=options.port, ws_max_size=MAX_REQUEST)


if __name__ == "__main__":
    main()
