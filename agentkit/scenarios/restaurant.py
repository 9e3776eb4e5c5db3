"""The Olive Branch, a made-up restaurant: a menu, six tables and a book of reservations.

Every `Restaurant()` starts from the same book on the same day, so a lesson can be run again.
What cannot be done raises `ValueError`, in words that a model can pass on to the guest.
"""

import datetime as dt
import re
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from pydantic import TypeAdapter

Course = Literal["appetizers", "mains", "desserts", "drinks"]
Diet = Literal["vegetarian", "vegan", "gluten-free", "nut-free", "dairy-free", "egg-free"]

TODAY = dt.date(2030, 5, 15)  # A Wednesday.
TABLES = {1: 2, 2: 2, 3: 4, 4: 4, 5: 6, 6: 8}
"""The seats at each table."""
SEATINGS = [dt.time(hour, minute) for hour in range(17, 22) for minute in (0, 30)]
MEAL = dt.timedelta(minutes=90)

ALLERGENS = {"nut-free": "nuts", "dairy-free": "cheese cream", "egg-free": "eggs pasta"}
"""The ingredients that each of these diets rules out."""
DIET_WORDS = {
    "vegetarian": "vegetarian veggie meat",
    "vegan": "vegan",
    "gluten-free": "gluten wheat coeliac celiac",
    "nut-free": "nut peanut almond walnut hazelnut cashew",
    "dairy-free": "dairy milk lactose cheese cream",
    "egg-free": "egg",
}
FILLER = """
    a an the and or of to for from with without no not none any anything something free i m am is
    it my me we do you have has what which can cannot don t eat avoid contain please allergy
    allergies allergic intolerant intolerance diet safe food dish dishes option menu that tree
"""
NOT_NAMES = """
    monday tuesday wednesday thursday friday saturday sunday today tonight tomorrow morning
    afternoon evening night weekend next this wife husband partner friend family mother father son
    daughter guest customer user person people party table booking reservation dinner birthday name
    full unknown anonymous none null n not no yes please provided specified tbd placeholder someone
    i me us we you my our your the a and for s mr mrs ms
"""


@dataclass(frozen=True)
class Dish:
    """One line of the menu."""

    name: str
    course: Course
    price: int
    contains: str
    diets: tuple[Diet, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} (${self.price})"

    def suits(self, diet: str) -> bool:
        """Whether someone on this diet can eat it."""
        if diet in ALLERGENS:
            return not _words(ALLERGENS[diet]) & _words(self.contains)
        return diet in self.diets


_ANY: tuple[Diet, ...] = ("vegetarian", "vegan", "gluten-free")
MENU = (  # The kitchen's favourite stands first in each course.
    Dish("Burrata", "appetizers", 12, "cheese, tomato, basil", ("vegetarian", "gluten-free")),
    Dish("Bruschetta", "appetizers", 8, "bread, tomato, garlic", ("vegetarian", "vegan")),
    Dish("Calamari", "appetizers", 13, "seafood, squid, flour, lemon"),
    Dish("Marinated olives", "appetizers", 6, "olives, orange, fennel", _ANY),
    Dish("Lamb ragu", "mains", 24, "meat, lamb, pasta, tomato, cheese"),
    Dish("Sea bass", "mains", 27, "seafood, fish, potato, lemon", ("gluten-free",)),
    Dish("Mushroom risotto", "mains", 21, "rice, mushrooms, cheese", ("vegetarian", "gluten-free")),
    Dish("Stuffed peppers", "mains", 19, "peppers, rice, pine nuts", _ANY),
    Dish("Tiramisu", "desserts", 9, "coffee, cream, eggs, chocolate", ("vegetarian",)),
    Dish("Almond cake", "desserts", 8, "nuts, almonds, eggs", ("vegetarian", "gluten-free")),
    Dish("Lemon sorbet", "desserts", 7, "lemon, mint", _ANY),
    Dish("House red", "drinks", 9, "wine", _ANY),
    Dish("Lemonade", "drinks", 5, "lemon, sugar", _ANY),
)


@dataclass(frozen=True)
class Booking:
    """One table, held for one meal."""

    id: str
    name: str
    party_size: int
    start: dt.datetime
    table: int
    cancelled: bool = False

    def __str__(self) -> str:
        when = f"{_day(self.start)} at {self.start:%H:%M}"
        return f"booking {self.id} for {self.name}, party of {self.party_size}, {when}"

    __repr__ = __str__


_FIRST_PAGE = (
    Booking("R-101", "Priya", 2, dt.datetime(2030, 5, 16, 19, 30), table=1),
    Booking("R-102", "Okafor", 8, dt.datetime(2030, 5, 18, 19, 0), table=6),
    Booking("R-103", "Lindqvist", 6, dt.datetime(2030, 5, 18, 19, 0), table=5),
)


class Restaurant:
    """The business behind the tools. Given a `path`, it keeps its book in that JSON file."""

    name = "The Olive Branch"
    today = TODAY

    def __init__(self, path: str | Path | None = None) -> None:
        self._path = Path(path) if path else None
        self._lock = threading.Lock()  # Tools run at the same time, and a table is sold only once.
        self._json = TypeAdapter(list[Booking])
        saved = self._path.read_bytes() if self._path and self._path.exists() else None
        book = self._json.validate_json(saved) if saved else _FIRST_PAGE
        self._book = {booking.id: booking for booking in book}

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self.bookings)} bookings>"

    @property
    def bookings(self) -> list[Booking]:
        """Every booking that stands."""
        return [booking for booking in list(self._book.values()) if not booking.cancelled]

    def reset(self) -> None:
        """Go back to the book that every restaurant starts with."""
        with self._lock:
            self._book = {booking.id: booking for booking in _FIRST_PAGE}
            if self._path:
                self._path.unlink(missing_ok=True)

    def menu(
        self, course: Course | None = None, diet: str | None = None, remembered: str | None = None
    ) -> str:
        """The dishes that suit both `diet` and the guest's `remembered` one, by course."""
        diets = _diets(diet, remembered)
        lines: dict[str, list[str]] = {}
        for dish in _dishes(course, diets):
            heading = f"{', '.join(diets)} {dish.course}".strip()
            lines.setdefault(heading.capitalize(), []).append(str(dish))
        return "\n".join(f"{heading}: {', '.join(dishes)}." for heading, dishes in lines.items())

    def search(self, words: str, remembered: str | None = None) -> str:
        """The dishes that hold the most of the words. "No nuts" finds dishes without them."""
        wanted = _words(words)
        named = [dish for dish in MENU if _words(dish.name) <= wanted]
        if re.search(r"free\b|\b(no|not|without|avoid)\b|n't|allerg|intoleran", words.lower()):
            # The rest of the words are read as diets, so that an unknown one is refused.
            subjects = " ".join([*get_args(Course), *(dish.name for dish in named)])
            rest = [w for w in re.findall(r"[^\W_]+", words) if not _words(w) <= _words(subjects)]
            diets, wanted = _diets(" ".join(rest), remembered), set()
        else:
            diets = _diets(remembered)
        if diets and named:
            return "\n".join(_verdict(dish, diets) for dish in named)
        safe = _dishes(None, diets)
        hits = {d: len(wanted & _words(f"{d.name} {d.contains} {' '.join(d.diets)}")) for d in safe}
        if not (most := max(hits.values())):
            if diets:
                return self.menu(None, " ".join(diets))
            courses = ", ".join(get_args(Course))
            return f"I found no dish under those words. Ask to see the menu, or one of: {courses}."
        return "\n".join(f"{dish}: {dish.contains}." for dish in safe if hits[dish] == most)

    def recommend(
        self, course: Course | None = None, diet: str | None = None, remembered: str | None = None
    ) -> str:
        """The kitchen's favourite among the dishes that suit: a main, unless told otherwise."""
        diets = _diets(diet, remembered)
        return f"Try the {_verdict(_dishes(course or 'mains', diets)[0], diets)}"

    def free_times(self, party_size: int, date: dt.date) -> str:
        """When a party of this size could sit down on that day."""
        _check(party_size, date)
        times = [t for t in SEATINGS if self._table(party_size, dt.datetime.combine(date, t))]
        listed = ", ".join(f"{time:%H:%M}" for time in times) or "none"
        return f"Free times for {party_size} on {_day(date)}: {listed}."

    def book(self, name: str, party_size: int, date: dt.date, time: dt.time) -> str:
        """Hold the smallest free table that fits. Asking twice for the same books it once.

        A change of mind must not make a second booking, so a name holds only one.
        """
        name, start = name.strip(), dt.datetime.combine(date, time, tzinfo=None)
        invented = re.search(r"[\d_<>\[\]{}]|\b(john|jane) doe\b", name.lower())
        if invented or set(re.findall(r"\w+", name.lower())) <= set(NOT_NAMES.split()):
            raise ValueError(f"A booking needs the guest's name, and {name!r} is not one. Ask.")
        with self._lock:
            for held in self._under(name):
                if (held.party_size, held.start) != (party_size, start):
                    raise ValueError(
                        f"Nothing was booked: there is already {held}. Change that one."
                    )
                return f"Confirmed: {held}."
            new = Booking(f"R-{101 + len(self._book)}", name, party_size, start, table=0)
            return f"Confirmed: {self._seat(new)}."

    def find(self, name: str) -> str:
        """The bookings under a name."""
        found = [f"Found {booking}." for booking in self._under(name)]
        return "\n".join(found) or f"There is no booking under the name {name}."

    def booking(self, booking_id: str) -> Booking:
        """The booking with this id, written as "R-101", "r101" or "101"."""
        booking = self._book.get(f"R-{booking_id.upper().strip().lstrip('#R- ')}")
        if booking is None:
            raise ValueError(f"There is no booking {booking_id}. Check the ID with the guest.")
        if booking.cancelled:
            raise ValueError(f"Booking {booking.id} has already been cancelled.")
        return booking

    def change(
        self,
        booking_id: str,
        party_size: int | None = None,
        date: dt.date | None = None,
        time: dt.time | None = None,
    ) -> str:
        """Move or resize a booking. If that cannot be done, it stays as it was."""
        with self._lock:
            old = self.booking(booking_id)
            day, hour = date or old.start.date(), time or old.start.time()
            size = old.party_size if party_size is None else party_size
            new = replace(old, party_size=size, start=dt.datetime.combine(day, hour, tzinfo=None))
            if new == old:
                return f"Nothing changed in {old}. Give a new date, time or party size."
            return f"Changed: {self._seat(new)}."

    def cancel(self, booking_id: str) -> str:
        """Give the table back."""
        with self._lock:
            return f"Cancelled: {self._write(replace(self.booking(booking_id), cancelled=True))}."

    def _under(self, name: str) -> list[Booking]:
        return [each for each in self.bookings if each.name.casefold() == name.strip().casefold()]

    def _table(self, party_size: int, start: dt.datetime, moving: str = "") -> int | None:
        taken = {b.table for b in self.bookings if abs(b.start - start) < MEAL and b.id != moving}
        return next(
            (t for t, seats in TABLES.items() if seats >= party_size and t not in taken), None
        )

    def _seat(self, booking: Booking) -> Booking:
        size, start = booking.party_size, booking.start
        _check(size, start.date())
        table = self._table(size, start, booking.id) if start.time() in SEATINGS else None
        if table is None:
            others = self.free_times(size, start.date())
            raise ValueError(f"There is no table for {size} at {start:%H:%M}. {others}")
        return self._write(replace(booking, table=table))

    def _write(self, booking: Booking) -> Booking:
        book = self._book | {booking.id: booking}
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_bytes(self._json.dump_json(list(book.values()), indent=2))
        self._book = book
        return booking


def _check(party_size: int, date: dt.date) -> None:
    if not 1 <= party_size <= max(TABLES.values()):
        raise ValueError(f"We seat parties of 1 to {max(TABLES.values())}.")
    if date < TODAY:
        raise ValueError(f"{date} is in the past. Today is {TODAY}.")


def _diets(*texts: str | None) -> list[str]:
    """The diets that the texts name, however they are worded. An unknown one is refused."""
    found: set[str] = set()
    for word in re.findall(r"[^\W_]+", " ".join(filter(None, texts)).lower()):
        diets = {diet for diet, words in DIET_WORDS.items() if _words(word) <= _words(words)}
        if not diets and not _words(word) <= _words(FILLER):
            raise ValueError(
                f"We cannot check dishes for {word!r}, so please ask the staff. "
                f"The diets are {', '.join(DIET_WORDS)}."
            )
        found |= diets
    return [diet for diet in DIET_WORDS if diet in found]


def _dishes(course: Course | None, diets: list[str]) -> list[Dish]:
    if course not in (None, *get_args(Course)):
        raise ValueError("The courses are appetizers, mains, desserts and drinks.")
    dishes = [d for d in MENU if course in (None, d.course) and all(map(d.suits, diets))]
    if not dishes:
        raise ValueError(f"None of the {course} is {' and '.join(diets)}. Try another course.")
    return dishes


def _verdict(dish: Dish, diets: list[str]) -> str:
    unmet = [f"NOT {diet}" for diet in diets if not dish.suits(diet)]
    return f"{dish}: {dish.contains}." + (
        f" It is {' and '.join(unmet or diets)}." if diets else ""
    )


def _words(text: str) -> set[str]:
    return {word.removesuffix("s").removesuffix("e") for word in re.findall(r"\w+", text.lower())}


def _day(date: dt.date) -> str:
    return f"{date:%A} {date.day} {date:%B}"
