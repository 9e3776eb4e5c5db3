import datetime as dt
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agentkit import Agent, ScriptedModel, Session, SQLiteStore, ToolCall, use_model
from agentkit.scenarios.restaurant import Restaurant
from tests.scenarios.host import make_team

FRIDAY, SATURDAY, SEVEN = dt.date(2030, 5, 17), dt.date(2030, 5, 18), dt.time(19)


def test_every_restaurant_starts_from_the_same_book():
    first = Restaurant()
    first.cancel("R-101")
    assert (len(first.bookings), len(Restaurant().bookings)) == (2, 3)


def test_a_full_sitting_is_refused_with_the_free_times_until_a_table_is_given_back():
    restaurant = Restaurant()
    with pytest.raises(ValueError, match="17:00, 17:30, 20:30, 21:00, 21:30"):
        restaurant.book("Dana", 6, SATURDAY, SEVEN)
    restaurant.cancel("r103")
    assert "R-104" in restaurant.book("Dana", 6, SATURDAY, SEVEN)


def test_guests_who_book_at_once_never_share_a_table():
    restaurant = Restaurant()

    def book(number):
        with suppress(ValueError):
            restaurant.book(f"Dana {chr(ord('A') + number)}", 2, FRIDAY, SEVEN)

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(book, range(10)))
    assert sorted(each.table for each in restaurant.bookings[3:]) == [1, 2, 3, 4, 5, 6]


def test_the_same_request_twice_books_once():
    restaurant = Restaurant()
    assert restaurant.book("Dana", 4, FRIDAY, SEVEN) == restaurant.book("dana", 4, FRIDAY, SEVEN)
    assert len(restaurant.bookings) == 4


def test_a_change_that_cannot_be_made_keeps_the_booking():
    restaurant = Restaurant()
    before = restaurant.booking("R-101")
    with pytest.raises(ValueError, match="no table for 8"):
        restaurant.change("R-101", 8, SATURDAY, SEVEN)
    assert restaurant.booking("R-101") == before
    assert "19:30" in restaurant.change("R-102", time=dt.time(19, 30))  # Not in its own way.


@pytest.mark.parametrize(
    ("request_", "says"),
    [
        ((" ", 2, FRIDAY, SEVEN), "name"),
        (("Dana", 0, FRIDAY, SEVEN), "1 to 8"),
        (("Dana", 9, FRIDAY, SEVEN), "1 to 8"),
        (("Dana", 2, dt.date(2030, 5, 14), SEVEN), "Today is 2030-05-15"),
        (("Dana", 2, FRIDAY, dt.time(12)), "Free times"),
    ],
)
def test_an_impossible_booking_says_why(request_, says):
    with pytest.raises(ValueError, match=says):
        Restaurant().book(*request_)


def test_a_book_in_a_file_outlives_the_instance_until_it_is_reset(tmp_path):
    path = tmp_path / "new" / "book.json"
    Restaurant(path).book("Zoë", 4, FRIDAY, SEVEN)
    assert "R-104" in Restaurant(path).find("zoë")
    Restaurant(path).reset()
    assert Restaurant(path).bookings == Restaurant().bookings


def test_the_menu_is_listed_searched_and_recommended_by_diet():
    restaurant = Restaurant()
    assert restaurant.menu("desserts", "vegan") == "Vegan desserts: Lemon sorbet ($7)."
    assert restaurant.search("Mushroom").startswith("Mushroom risotto")
    assert restaurant.search("sushi").startswith("I found no dish under those words.")
    assert "Stuffed peppers" in restaurant.recommend(diet="vegan")


@pytest.mark.parametrize("name", ["evening", "my wife", "Guest", "[Name]", "John Doe", "N/A"])
def test_a_model_that_books_under_no_name_is_told_to_ask(name):
    restaurant = Restaurant()
    call = ToolCall("book", {"name": name, "party_size": 2, "date": "2030-05-17", "time": "19:00"})
    with use_model(model := ScriptedModel([call, "Your name, please?"])):
        Agent("host", tools=[restaurant.book]).run("A table on Friday evening, with my wife")
    assert "needs the guest's name" in model.requests[1].messages[-1].calls[0].result
    assert len(restaurant.bookings) == 3


def test_a_change_of_mind_makes_no_second_booking():
    restaurant = Restaurant()
    restaurant.book("Dana", 4, FRIDAY, SEVEN)
    for date in FRIDAY, SATURDAY:
        with pytest.raises(ValueError, match=r"already booking R-104.*Change that one"):
            restaurant.book("dana", 4, date, dt.time(21))


@pytest.mark.parametrize("words", ["nut-free", "Something nut free", "no nuts", "peanut allergy"])
def test_nut_free_gives_only_safe_dishes_however_it_is_worded(words):
    restaurant = Restaurant()
    for answer in (
        restaurant.search(words),
        restaurant.menu(diet=words),
        restaurant.menu(diet="vegetarian", remembered=words),
        restaurant.search("nuts", remembered=words),
    ):
        assert "Lemon sorbet" in answer
        assert "Almond" not in answer
        assert "peppers" not in answer


def test_an_unsafe_dish_is_called_so_and_an_unknown_diet_is_refused():
    restaurant = Restaurant()
    assert "NOT nut-free" in restaurant.search("Is the almond cake nut free?")
    with pytest.raises(ValueError, match="None of the mains"):
        restaurant.recommend(diet="vegan", remembered="nut-free")
    with pytest.raises(ValueError, match="cannot check dishes for 'sesame'"):
        restaurant.search("sesame free")
    with pytest.raises(ValueError, match="cannot check dishes for 'halal'"):
        restaurant.menu(diet="halal")


# Each line: what the guest says, who must be on the line afterwards, and words of the reply.
CONVERSATIONS = [
    """
    What appetizers do you have? | menu | Bruschetta
    Great, book a table for 4 at 7pm | reservations | the name and the date
    Friday | reservations | the name
    Dana | reservations | Dana, party of 4, Friday 17 May at 19:00
    Actually, make it 8pm | reservations | Changed: booking R-104 for Dana, party of 4
    What's for dessert? | menu | Tiramisu
    Please cancel my booking | reservations | Cancelled: booking R-104
    """,
    """
    hi | triage | Hello
    ok can we get a table for two tomorrow | reservations | the name and the time
    7:30pm | reservations | the name
    my wife | reservations | the name
    Miguel Santos | reservations | Miguel Santos, party of 2, Thursday 16 May at 19:30
    Change the party size to 3 | reservations | R-104 for Miguel Santos, party of 3
    Do not cancel my booking | reservations | have done nothing
    """,
    """
    what do you recommend? | menu | Lamb ragu
    I'm vegan | menu | Stuffed peppers
    Book a table for six on Saturday at 7pm. My name is Dana. | reservations | no table for 6
    Book a table for six on Saturday at 8:30pm | reservations | Saturday 18 May at 20:30
    Book a table for six on Saturday at 9pm | reservations | already booking R-104
    Move my booking to Sunday | reservations | Sunday 19 May at 20:30
    """,
    """
    How much is the tiramisu? | menu | $9
    Is there anything gluten free? | menu | Gluten-free mains
    Which desserts are nut free? | menu | Tiramisu ($9), Lemon sorbet ($7).
    I need to cancel R-101 | reservations | Cancelled: booking R-101
    """,
]


@pytest.mark.parametrize("lines", CONVERSATIONS, ids=lambda lines: lines.split("|")[0].strip())
def test_the_practice_model_serves_plain_requests_across_restarts(lines, tmp_path):
    for line in lines.strip().splitlines():
        message, agent, words = (part.strip() for part in line.split("|"))
        # Nothing but the two files is carried from one turn to the next.
        restaurant = Restaurant(tmp_path / "book.json")
        triage, before = make_team(restaurant), restaurant.bookings
        session = Session("guest", store=SQLiteStore(tmp_path / "sessions.db"))
        result = triage.run(message, session=session)
        assert bool(result.pending) == words.startswith("Cancelled"), message
        if result.pending:
            assert restaurant.bookings == before
            result = triage.run(session=session, decisions={result.pending[0].id: True})
        assert session.active_agent == agent, message
        assert words in result.text, message
