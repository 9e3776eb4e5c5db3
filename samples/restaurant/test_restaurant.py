"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import datetime as dt
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import house
import pytest
from bookings import Book
from main import main

from agentkit import ModelError, ScriptedModel, ToolCall, use_model

BOOK = "Book a table for 8 tomorrow at 7pm. My name is Dana."


@pytest.fixture
def chat(tmp_path, monkeypatch, capsys):
    """Start the program, type the lines, leave, and return what it printed."""

    def visit(*lines, guest="dana", model="practice"):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        with use_model(model):
            assert main(["--folder", str(tmp_path), "--guest", guest]) == 0
        return capsys.readouterr().out

    return visit


@pytest.fixture
def book(tmp_path):
    return Book(house.load(), tmp_path / "bookings.db", "dana")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What appetizers do you have?", "Bruschetta"),
        ("How much is the tiramisu?", "Tiramisu ($9.00)"),
        ("Can you recommend something vegan?", "Try the Stuffed peppers"),
        ("What times are free for 2 tomorrow?", "17:00, 17:30"),
    ],
)
def test_questions_are_answered_from_the_data(chat, question, answer):
    assert answer in chat(question)


def test_a_booking_begun_on_one_visit_is_finished_and_changed_on_the_next(chat, book):
    first = chat("What desserts do you have?", "Great, book a table for 4 at 7pm")
    assert "[menu -> reservations]" in first
    assert "Where we left off" in chat("Tomorrow, for Dana")
    assert "Welcome back, Dana" in chat("Actually, make it 8pm")
    [booking] = book.mine()
    assert (booking.name, booking.party_size, booking.start.hour) == ("Dana", 4, 20)


def test_a_cancellation_waits_for_a_yes_even_across_a_restart(chat, book):
    chat(BOOK, "Cancel my booking", "no", "Please cancel my booking")
    assert len(book.mine()) == 1
    assert "Cancel booking R-1 for Dana" in chat("y")
    assert book.mine() == []


def test_a_new_conversation_still_knows_the_bookings(chat, book):
    assert "You have booking R-1" in chat(BOOK, "/new", "Show my bookings")
    chat("/new", "Cancel my booking", "y")
    assert book.mine() == []


def test_another_guest_can_neither_take_nor_cancel_the_table(chat, book):
    chat(BOOK)
    assert "17:00, 17:30, 20:30" in chat(BOOK.replace("Dana", "Sam"), guest="sam")
    assert "You have no booking R-1" in chat("Cancel booking R-1", "y", guest="sam")
    assert len(book.mine()) == 1


def test_the_last_table_is_sold_once(book):
    def race(number):
        with suppress(ValueError):
            book.add(f"Guest {number}", 8, dt.date.today() + dt.timedelta(days=1), dt.time(19))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(race, range(8)))
    assert len(book.mine()) == 1


@pytest.mark.parametrize(("size", "days", "hour"), [(0, 1, 19), (9, 1, 19), (2, -1, 19), (2, 1, 3)])
def test_an_impossible_table_is_refused(book, size, days, hour):
    with pytest.raises(ValueError, match="not available"):
        book.add("Dana", size, dt.date.today() + dt.timedelta(days=days), dt.time(hour))


def test_the_chat_goes_on_after_an_error_and_a_reply_stays_text(chat):
    script = [ModelError("The line is down."), ToolCall("transfer_to_menu"), "Back.\x1b[2J"]
    printed = chat("Hello", "Hello?", model=ScriptedModel(script))
    assert "Error: The line is down." in printed
    assert "menu> Back.[2J" in printed


def test_a_damaged_book_is_named_and_left_alone(tmp_path, capsys):
    (tmp_path / "bookings.db").write_text("Not a database, but a long enough line of text.")
    assert main(["--folder", str(tmp_path)]) == 2
    assert "bookings.db" in capsys.readouterr().err
    assert (tmp_path / "bookings.db").read_text().startswith("Not a database")
