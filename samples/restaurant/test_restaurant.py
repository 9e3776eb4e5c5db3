"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import datetime as dt
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from bookings import Book, Booking
from house import House
from main import HERE, main

from agentkit import ScriptedModel, SQLiteStore, ToolCall, use_model

HOUSE = House.model_validate_json((HERE / "data/restaurant.json").read_bytes())
BOOK = "Book a table for 8 tomorrow at 7pm. My name is Dana."


def evening(days=1, hour=19):
    return dt.datetime.combine(dt.date.today() + dt.timedelta(days), dt.time(hour))


@pytest.fixture
def chat(tmp_path, monkeypatch, capsys):
    """Start the program, type the lines, leave, and return what it printed."""

    def visit(*lines, guest="dana", model="practice"):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        with use_model(model):
            assert main(["--folder", str(tmp_path), "--guest", guest]) == 0
        return "".join(capsys.readouterr())

    return visit


@pytest.fixture
def book(tmp_path):
    return Book(HOUSE, tmp_path / "bookings.db", "dana")


def calls(agent, *replies):
    """A model that goes to an agent and gives these replies, whatever the guest says."""
    return ScriptedModel([ToolCall(f"transfer_to_{agent}"), *replies, *["Done."] * 3])


def booking(name="Dana", days=1, time="19:00"):
    date = str(evening(days).date())
    return ToolCall("book_table", {"name": name, "party_size": 4, "date": date, "time": time})


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What appetizers do you have?", "Bruschetta ($8.00): bread, tomato, garlic. Allergens: g"),
        ("How much is the tiramisu?", "Tiramisu ($9.00): coffee, cream, eggs, chocolate. Allergen"),
        ("Can you recommend something vegan?", "Stuffed peppers"),
        ("What times are free for 2 tomorrow?", "17:00, 17:30"),
    ],
)
def test_questions_are_answered_from_the_data(chat, question, answer):
    assert answer in chat(question)


def test_a_booking_begun_on_one_visit_is_finished_and_changed_on_the_next(chat, book):
    first = chat("What desserts do you have?", "Great, book a table for 4 at 7pm")
    assert "[menu -> reservations]" in first
    assert "Where we left off" in chat("Tomorrow, for Dana")
    chat("Actually, make it 8pm")
    assert book.mine() == [Booking(1, "Dana", 4, evening(hour=20))]


def test_a_cancellation_waits_for_a_yes_even_across_a_restart(chat, book):
    chat(BOOK, "Cancel my booking", "yes, if it is free", "Please cancel my booking", "/quit")
    assert len(book.mine()) == 1
    assert "Cancel booking R-1 for Dana" in chat("y")
    assert book.mine() == []


def test_a_new_conversation_knows_the_bookings_and_no_allergy(chat):
    _, after = chat("I am allergic to eggs", BOOK, "/new", "Show my bookings").split("A new")
    assert "You have booking R-1" in after
    assert "Allergies noted: none" in after


def test_another_guest_can_neither_take_nor_cancel_the_table(chat, book):
    chat(BOOK)
    assert "17:00, 17:30, 20:30" in chat(BOOK.replace("Dana", "Sam"), guest="sam")
    assert "You have no bookings" in chat("Cancel booking R-1", "y", guest="sam")
    assert len(book.mine()) == 1


def test_the_last_table_is_sold_once(tmp_path):
    def race(book):
        with suppress(ValueError):
            book.save(Booking(None, "Dana", 8, evening()))

    books = [Book(HOUSE, tmp_path / "bookings.db", str(number)) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(race, books))
    assert sum(len(book.mine()) for book in books) == 1


@pytest.mark.parametrize(("size", "days", "hour"), [(0, 1, 19), (9, 1, 19), (2, -1, 19), (2, 1, 3)])
def test_an_impossible_table_is_refused(book, size, days, hour):
    with pytest.raises(ValueError, match="No table"):
        book.save(Booking(None, "Dana", size, evening(days, hour)))


def test_a_damaged_book_is_named_and_left_alone(tmp_path, capsys):
    (path := tmp_path / "bookings.db").write_bytes(b"Not a database, but a long enough text.")
    with use_model(ScriptedModel([])):
        assert main(["--folder", str(tmp_path)]) == 2
    assert "bookings.db" in capsys.readouterr().err
    assert path.read_bytes().startswith(b"Not a database")


@pytest.mark.parametrize("name", ["Guest", "[Name]", "John Doe", " "])
def test_a_name_must_come_from_the_guest(chat, book, name):
    printed = chat("A table for 4 tomorrow at 7pm", model=calls("reservations", booking(name)))
    assert "book_table did not go through" in printed
    assert book.mine() == []


def test_a_change_of_mind_never_makes_a_second_booking_unasked(chat, book):
    change = ToolCall("change_booking", {"time": "20:00"})
    model = calls("reservations", booking(), booking(time="20:00"), change, booking(days=2))
    printed = chat("I'm Dana", "Make it 8pm", "Or a day later", "no", model=model)
    assert printed.count("book ANOTHER table") == 1
    assert [each.start for each in book.mine()] == [evening(hour=20)]
    chat("One more table", "y", model=ScriptedModel([booking(days=2)]))
    assert len(book.mine()) == 2


def test_only_the_allergy_that_the_guest_has_is_noted(chat):
    printed = chat("I'm not allergic to fish and I am allergic to nuts", "What desserts are there?")
    assert "Allergies noted: nuts." in printed
    assert "Lemon sorbet" in printed
    assert "Almond" not in printed


def test_the_guest_sees_when_a_model_only_claims_to_have_noted_an_allergy(chat):
    printed = chat("No nuts for me", model=ScriptedModel(["I have noted that."]))
    assert "Allergies noted: none." in printed


@pytest.mark.parametrize("order", [1, -1])
def test_an_allergy_filters_a_list_in_the_same_reply_and_after_a_restart(chat, order):
    note, show = ToolCall("remember_needs", {"allergies": ["nuts"]}), ToolCall("list_menu")
    first = chat("No nuts. The menu?", model=calls("menu", [note, show][::order]))
    clear = ToolCall("remember_needs", {"allergies": []})
    for printed in (first, chat("Again?", model=ScriptedModel([clear, show]))):
        assert "Lemon sorbet" in printed
        assert "Almond" not in printed


def test_no_dish_is_offered_for_an_allergy_that_we_do_not_track(chat):
    note = ToolCall("remember_needs", {"allergies": ["other"]})
    printed = chat("No sesame. The menu?", model=calls("menu", note, ToolCall("list_menu")))
    assert "ask the staff" in printed
    assert "$" not in printed


def test_a_long_conversation_is_sent_as_a_summary_and_20_turns(chat):
    model = ScriptedModel([*["Noted."] * 20, "The guest has a birthday.", "Of course."])
    chat("It is my birthday", *["Hi"] * 19, "Remember?", model=model)
    messages = model.requests[-1].messages
    assert "The guest has a birthday." in messages[0].text
    assert sum(message.starts_turn for message in messages) == 20


@pytest.mark.parametrize("words", ["/forget", "Forget me."])
def test_forget_me_leaves_no_byte_of_the_guest_and_all_of_the_others(chat, tmp_path, words):
    def is_kept(word):
        return any(
            word in path.read_bytes().lower() for path in tmp_path.glob("*.db*") if path.is_file()
        )

    chat("I'm allergic to eggs", "/new", BOOK, words, "no")
    chat("Book a table for 2 tomorrow at 7pm. My name is Sam.", guest="sam")
    assert is_kept(b"dana")
    assert is_kept(b"eggs")
    assert "This cancels booking R-1 for Dana" in chat(words, "y")
    assert not is_kept(b"dana")
    assert not is_kept(b"eggs")
    assert "You have booking R-2" in chat("Show my bookings", guest="sam")


def test_an_erasure_that_fails_says_so(chat, book, tmp_path, monkeypatch, capsys):
    chat(BOOK)
    monkeypatch.setattr("sys.stdin", io.StringIO("/forget\ny\n"))
    with SQLiteStore(tmp_path / "sessions.db").lock("dana"), use_model("practice"):
        assert main(["--folder", str(tmp_path), "--guest", "dana"]) == 2
    assert "It is all erased" not in capsys.readouterr().out
    assert len(book.mine()) == 1
