"""Chat with the restaurant. Leave with /quit, and come back to the same conversation."""

import argparse
import sqlite3
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from bookings import Book
from house import House
from team import summarizer, triage

from agentkit import AgentKitError, Session, SQLiteStore, get_model, run_in_terminal
from tools import describe

HERE = Path(__file__).parent
SHOWN = ["list_menu", "look_up_dish", "book_table", "change_booking", "cancel_booking"]


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 when the guest leaves, and with 2 on a problem with a file or a setting."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", default="guest", help="whose conversation and bookings to open")
    parser.add_argument("--folder", type=Path, default=HERE / "saved", help="where both are kept")
    args = parser.parse_args(argv)
    try:
        house = House.model_validate_json((HERE / "data/restaurant.json").read_text("utf-8-sig"))
        store = SQLiteStore(args.folder / "sessions.db")
        guest: dict[str, object] = {"allergies": [], "diet": None, "said": []}
        session = Session(args.guest, state=guest, store=store, max_turns=20, summarizer=summarizer)
        if getattr(get_model(), "name", "") == "practice":
            print("This is the practice model, not an LLM. See .env.example.", file=sys.stderr)
        with suppress(EOFError, KeyboardInterrupt):
            chat(session, Book(house, args.folder / "bookings.db", args.guest))
    except (AgentKitError, OSError, ValueError, sqlite3.Error) as error:
        where = "bookings.db: " if isinstance(error, sqlite3.Error) else ""
        print(f"Error: {where}{error}", file=sys.stderr)
        return 2
    return 0


def chat(session: Session, book: Book) -> None:
    """Answer messages until the guest leaves."""
    ask = partial(describe, book)
    run = partial(run_in_terminal, triage, session=session, context=book, describe=ask, show=SHOWN)
    print(f"{book.house.name}. /new starts a new conversation, /forget erases you, /quit leaves.")
    if said := [message.text for message in session.recent_history(1) if message.text]:
        print(f"Welcome back. Where we left off: {said[-1]!r}")
    if session.pending:
        run(None)
    while (text := input("\nyou> ").strip()) != "/quit":
        if text == "/new":
            session.clear()
            print("A new conversation. Your bookings stand. Tell us again of any allergy.")
        elif text.lower().rstrip(".!") in ("/forget", "forget me"):  # No model can erase a guest.
            question = "".join(f"This cancels {each}.\n" for each in book.mine())
            if input(f"{question}Erase all we keep about you? [y/N] ").lower() in ("y", "yes"):
                session.delete()
                book.erase()
                print("It is all erased. If you go on, you are a new guest.")
        elif text:
            session.state["said"] = [*session.state["said"][-19:], text]  # For `book_table`.
            run(text)
            allergies, diet = ", ".join(session.state["allergies"]), session.state["diet"]
            print(f"[Allergies noted: {allergies or 'none'}. Diet noted: {diet or 'none'}.]")


if __name__ == "__main__":
    for stream in (sys.stdin, sys.stdout):  # A pipe on Windows cannot carry every character.
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main())
