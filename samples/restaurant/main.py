"""Chat with the restaurant. Leave with /quit, and come back to the same conversation."""

import argparse
import sqlite3
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import house
from agents import triage
from bookings import Book

from agentkit import AgentKitError, Event, Pending, Session, SQLiteStore
from tools import Guest

SAVED = Path(__file__).parent / "saved"


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 when the guest leaves, and with 2 if a file cannot be opened."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", default="guest", help="whose conversation and bookings to open")
    parser.add_argument("--folder", type=Path, default=SAVED, help="where both are kept")
    args = parser.parse_args(argv)
    reading = house.DATA
    try:
        book = Book(house.load(), args.folder / "bookings.db", args.guest)
        store = SQLiteStore(args.folder / "sessions.db")
        session = Session(args.guest, state=Guest(), store=store, max_turns=20)
        reading = book.path
        book.mine()
    except AgentKitError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except (OSError, ValueError, sqlite3.Error) as error:
        print(f"Error: cannot read {reading}. Mend or restore it.\n{error}", file=sys.stderr)
        return 2

    show(f"{book.house.name}. /new starts a new conversation, and /quit leaves.\n")
    if said := [message for message in session.history if message.text][-2:]:
        show(f"Welcome back, {session.state.name or args.guest}. Where we left off:\n")
        for message in said:
            show(f"  {message.agent or 'you'}> {message.text}\n")
    with suppress(EOFError, KeyboardInterrupt):
        while take_turn(session, book):
            pass
    show("\nGoodbye. The conversation is saved.\n")
    return 0


def take_turn(session: Session, book: Book) -> bool:
    """Settle what waits for approval, or else answer one message. False means "leave"."""
    try:
        if pending := session.pending:  # Read from the store, so it also survives a restart.
            run(session, book, decisions={each.id: approves(each, book) for each in pending})
        elif (text := input("you> ").strip()) == "/quit":
            return False
        elif text == "/new":
            session.clear()
            show("A new conversation. Your bookings stand.\n")
        elif text:
            run(session, book, task=text)
    except AgentKitError as error:
        show(f"Error: {error}\n")
    return True


def approves(pending: Pending, book: Book) -> bool:
    """Show what the call would do, from the book and not in the model's words, and ask."""
    what = f"Run {pending.tool} with {pending.arguments}"
    if pending.tool == "cancel_booking":
        with suppress(ValueError):
            what = f"Cancel {book.get(str(pending.arguments['booking_id']))}"
    show(f"{what}?\n")
    return input("Approve? [y/N] ").strip().lower() in ("y", "yes")


def run(session: Session, book: Book, **turn: Any) -> None:
    """Run one turn, and print it as it happens. Ctrl-C stops the turn, not the program."""
    speaking = False

    def on_event(event: Event) -> None:
        nonlocal speaking
        if event.kind == "text":
            show(event.text if speaking else f"{event.agent}> {event.text}")
        elif speaking:
            show("\n")
        speaking = event.kind == "text"
        if event.kind == "handoff":
            show(f"  [{event.agent} -> {event.to}]\n")

    try:
        triage.run(session=session, context=book, on_event=on_event, **turn)
    except KeyboardInterrupt:
        show("\nStopped.\n")


def show(text: str) -> None:
    """Print at once, without the control characters that would let a reply steer the terminal."""
    print("".join(c for c in text if c.isprintable() or c in "\n\t"), end="", flush=True)


if __name__ == "__main__":
    sys.exit(main())
