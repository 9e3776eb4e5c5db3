"""The book of reservations, in SQLite. It knows nothing of agents."""

import datetime as dt
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from house import House

CREATE = """CREATE TABLE IF NOT EXISTS bookings (
    number INTEGER PRIMARY KEY AUTOINCREMENT, account, name, party_size, start, seated_at
)"""


@dataclass(frozen=True)
class Booking:
    number: int | None
    name: str
    party_size: int
    start: dt.datetime

    def __str__(self) -> str:
        when = f"{self.start:%A %Y-%m-%d at %H:%M}"
        return f"booking R-{self.number} for {self.name}, party of {self.party_size}, {when}"


class Book:
    """The book as one account may use it: all tables count, but only its own bookings show."""

    def __init__(self, house: House, path: Path, account: str) -> None:
        self.house, self.account = house, account
        self.db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        self.db.execute(CREATE)

    def mine(self) -> list[Booking]:
        """This account's coming bookings."""
        query = "SELECT number, name, party_size, start FROM bookings WHERE account = ?"
        rows = self.db.execute(f"{query} ORDER BY start", [self.account])
        held = [Booking(n, name, size, dt.datetime.fromisoformat(at)) for n, name, size, at in rows]
        return [each for each in held if each.start >= dt.datetime.now()]

    def get(self, booking_id: str | None) -> Booking:
        """One of them, by its id. With no id, the only one."""
        mine, number = self.mine(), str(booking_id or "").upper().strip("#R- ")
        found = [each for each in mine if number in ("", str(each.number))]
        if len(found) != 1:
            held = "; ".join(map(str, mine))
            raise ValueError(f"Which one? You have {held}." if mine else "You have no bookings.")
        return found[0]

    def free_times(self, party_size: int, day: dt.date) -> str:
        """When a party could sit down on that day."""
        starts = [dt.datetime.combine(day, time) for time in self.house.seatings]
        free = [f"{at:%H:%M}" for at in starts if self._table(Booking(None, "", party_size, at))]
        return f"Free times for {party_size} on {day:%A %Y-%m-%d}: {', '.join(free) or 'none'}."

    def save(self, wish: Booking) -> Booking:
        """Add a booking, or replace the one with its number. With no table, nothing changes."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")  # Nobody can take the table while we look.
            for held in self.mine():  # One table an evening, so a change of mind makes no second.
                if held.start.date() == wish.start.date() and held.number != wish.number:
                    raise ValueError(f"You already have {held}. Change that booking instead.")
            if (table := self._table(wish)) is None:
                free = self.free_times(wish.party_size, wish.start.date())
                raise ValueError(f"No table. We seat 1-{max(self.house.tables.values())}. {free}")
            row = wish.number, self.account, wish.name, wish.party_size, wish.start.isoformat()
            saved = self.db.execute("REPLACE INTO bookings VALUES (?,?,?,?,?,?)", [*row, table])
        return Booking(saved.lastrowid, wish.name, wish.party_size, wish.start)

    def cancel(self, booking: Booking) -> Booking:
        """Give the table back."""
        self.db.execute("DELETE FROM bookings WHERE number = ?", [booking.number])
        return booking

    def erase(self) -> None:
        """Remove all of this account's bookings, past ones too."""
        self.db.execute("DELETE FROM bookings WHERE account = ?", [self.account])
        self.db.execute("VACUUM")  # A deleted row can stay in the file until that is rewritten.

    def _table(self, wish: Booking) -> str | None:
        """The smallest free table that fits."""
        if wish.start < dt.datetime.now() or wish.start.time() not in self.house.seatings:
            return None
        meal = dt.timedelta(minutes=self.house.meal_minutes)
        rows = self.db.execute(
            "SELECT seated_at FROM bookings WHERE start > ? AND start < ? AND number IS NOT ?",
            [(wish.start - meal).isoformat(), (wish.start + meal).isoformat(), wish.number],
        )
        taken, seats = {table for (table,) in rows}, self.house.tables
        free = [each for each in seats if 0 < wish.party_size <= seats[each] and each not in taken]
        return min(free, key=lambda each: seats[each], default=None)
