"""How the practice model fills a schema. Today is Wednesday 6 March 2030."""

import pytest

from tests.practice.desk import TODAY, Desk, function, respond

TOUR = function("book_tour", "Book a boat tour.", name=str, party_size=int, date=str, time=str)
ORDER = function("track", "Say where an order is.", order_id=str)
ACCOUNT = ("checking", "savings")


def arguments(text, tool, instructions=TODAY):
    [call] = respond(text, tools=[tool], instructions=instructions).calls
    return call.arguments


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Book a tour for 4 at 7pm tomorrow, I'm Dana", ("Dana", 4, "2030-03-07", "19:00")),
        (
            "a tour for two next Friday at half past seven, name's Okafor",
            ("Okafor", 2, "2030-03-08", "19:30"),
        ),
        (
            "I'm Sam. Can we sail on March 14 at 6, there will be five of us",
            ("Sam", 5, "2030-03-14", "18:00"),
        ),
        (
            "Book for me and my wife on saturday 09:30 under Patel",
            ("Patel", 2, "2030-03-09", "09:30"),
        ),
        ("we're 6, the 12th at noon, name Chen", ("Chen", 6, "2030-03-12", "12:00")),
    ],
)
def test_a_count_is_told_from_a_date_and_a_time(text, expected):
    assert tuple(arguments(text, TOUR).values()) == expected


@pytest.mark.parametrize("text", ["Where is order #4471?", "where's 4471", "my 2 mugs, order 4471"])
def test_an_id_is_found_with_or_without_its_sign(text):
    assert arguments(text, ORDER) == {"order_id": "4471"}


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        (
            "fly 2 adults from Boston to San Francisco, direct only",
            {"origin": str, "destination": str, "passengers_": int, "direct_": bool},
            ["Boston", "San Francisco", 2, True],
        ),
        (
            "3 nights from May 2, no breakfast",
            {"check_in": str, "nights": int, "breakfast_": bool},
            ["2030-05-02", 3, False],
        ),
        (
            "put $1,250.50 into savings from checking",
            {"amount": float, "from_account": ACCOUNT, "to_account": ACCOUNT},
            [1250.5, "checking", "savings"],
        ),
        (
            "how much is 30 euros in yen",
            {"amount": float, "from_currency": str, "to_currency": str},
            [30, "EUR", "JPY"],
        ),
        (
            'tell kim@example.com "running late" with subject "Meeting"',
            {"email": str, "subject": str, "body": str},
            ["kim@example.com", "Meeting", "running late"],
        ),
        ("milk, eggs and brown bread", {"items": [str]}, [["milk", "eggs", "brown bread"]]),
        ("the printer is on fire, urgent", {"priority": ("low", "medium", "high")}, ["high"]),
        ("what is 17 times 23?", {"expression": str}, ["17 * 23"]),
    ],
)
def test_values_go_to_the_parameter_that_suits_them(text, fields, expected):
    assert list(arguments(text, function("do", "Do it.", **fields)).values()) == expected


def test_asks_for_what_is_missing_and_takes_bare_answers():
    desk = Desk(TOUR)
    assert "the name and the date" in desk.say("Book a tour for 4 at 7pm")
    assert "the name?" in desk.say("tomorrow")
    desk.say("Dana")
    expected = {"name": "Dana", "party_size": 4, "date": "2030-03-07", "time": "19:00"}
    assert desk.calls == [("book_tour", expected)]


def test_an_impossible_date_is_asked_for_again():
    assert "the date?" in Desk(TOUR).say("I'm Dana. A tour for 4 on February 30 at 7pm")


def test_a_value_may_come_from_the_instructions():
    found = arguments("Where is my order?", ORDER, "The customer's order id is A-981.")
    assert found == {"order_id": "A-981"}


def test_a_value_may_come_from_an_earlier_result():
    cancel = function("cancel_tour", "Cancel a tour.", booking_id=str)
    desk = Desk(TOUR, cancel, results={"book_tour": "Booked as T-204."})
    desk.say("I'm Dana. Book a tour for 4 tomorrow at 7pm")
    desk.say("Please cancel it")
    assert desk.calls == [("cancel_tour", {"booking_id": "T-204"})]


def test_the_name_of_a_thing_is_not_taken_for_the_user():
    boats = function("list_boats", "List the boats in the fleet.")
    desk = Desk(TOUR, boats, results={"list_boats": [{"name": "Margaret", "seats": 12}]})
    desk.say("Which boats are in your fleet?")
    assert "the name?" in desk.say("Book a tour for 4 tomorrow at 7pm")


def test_an_optional_choice_is_not_guessed_from_a_word_meant_for_another():
    tool = function(
        "total",
        "Add up.",
        column=("revenue", "visits"),
        shop_=("Market", "Quay"),
        by_=("month", "shop"),
    )
    assert arguments("What was the total revenue?", tool) == {"column": "revenue"}


def test_an_address_is_asked_for_rather_than_guessed():
    desk = Desk(function("redirect", "Redirect an order.", order_id=str, address=str))
    assert "the address?" in desk.say("I've moved, please redirect order 5520")
    desk.say("4 Mill Lane, Leeds")
    assert desk.calls == [("redirect", {"order_id": "5520", "address": "4 Mill Lane, Leeds"})]


def test_an_error_code_is_not_taken_for_an_id():
    assert "the order ID?" in Desk(ORDER).say("Where is my order? The page says E-402")


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("Review change #41.", {"change_number": int}, [41]),
        ("Review change #41.", {"change_id": int}, [41]),
        ("Is BA 249 late?", {"flight_number": str}, ["BA 249"]),
        ("Look at ID 4471", {"parcel_id": str}, ["4471"]),
        ("I'm 34, with a 2019 van", {"age": int, "van_year": int}, [34, 2019]),
        ("from April 2 to April 9", {"start": str, "end": str}, ["2030-04-02", "2030-04-09"]),
        ("Come to 12 Mill Road, it's urgent", {"address": str}, ["12 Mill Road"]),
        ("the dog is called Biscuit", {"pet_name": str}, ["Biscuit"]),
        ("My username is kim_92", {"username": str}, ["kim_92"]),
        ("Do it for Ana de la Cruz", {"name": str}, ["Ana de la Cruz"]),
        ("the card ending in 0042", {"last_four": str}, ["0042"]),
        ("Upgrade seat C14", {"seat_": str}, ["C14"]),
        ("Admit patient P-7", {"patient": str}, ["P-7"]),
        ("2 more bottles", {"quantity_": int}, [2]),
        ("on Sat", {"date": str}, ["2030-03-09"]),
    ],
)
def test_a_value_is_taken_whole_and_no_further(text, fields, expected):
    assert list(arguments(text, function("do", "Do it.", **fields)).values()) == expected


def test_what_was_counted_is_not_taken_for_a_name():
    desk = Desk(TOUR)
    desk.say("Book a tour tomorrow at 7pm")
    assert "the name?" in desk.say("2 people")


def test_a_question_after_a_deed_does_not_repeat_it():
    move = function("transfer", "Move money between accounts.", amount=float, to_account=ACCOUNT)
    desk = Desk(move, function("balance", "Get an account's balance.", account=ACCOUNT))
    desk.say("Put $20 into checking")
    desk.say("how much is in savings?")
    assert desk.calls == [("balance", {"account": "savings"})]


def test_a_correction_after_a_failure_tries_again():
    change = function("change_tour", "Change the time of a tour.", booking_id=str, time=str)
    desk = Desk(TOUR, change, status="error")
    desk.say("I'm Dana. Book a tour for 4 tomorrow at 7pm")
    desk.say("8pm instead")
    expected = {"name": "Dana", "party_size": 4, "date": "2030-03-07", "time": "20:00"}
    assert desk.calls == [("book_tour", expected)]


@pytest.mark.parametrize(
    "odd",
    [
        {"anyOf": [False, {"type": "string"}]},
        {"type": "array", "items": True},
        {"enum": ["left", 1]},
        {"enum": ["left", ["right"]]},
    ],
)
@pytest.mark.parametrize("text", ["number one", "go right"])
def test_an_unusual_schema_does_not_spoil_the_other_values(odd, text):
    assert arguments(text, function("do", "Do it.", query=str, way_=odd))["query"] == text
