"""Backbeat, a made-up rehearsal room that its members book by the hour."""

import datetime as dt
import re
from dataclasses import dataclass, field

TODAY = dt.date(2026, 3, 16)
"""A Monday. The calendar stands still, so that saved outputs never age."""
HOURS = [dt.time(hour) for hour in range(17, 22)]
MEMBERS = {"M-204": "The Late Trains", "M-311": "Velvet Otter", "M-478": "Brass Tacks"}


@dataclass(frozen=True)
class Booking:
    """One hour in the room."""

    member_id: str
    date: dt.date
    time: dt.time

    def __str__(self) -> str:
        return f"{MEMBERS[self.member_id]}, {_day(self.date)} at {self.time:%H:%M}"


def _bookings() -> dict[str, Booking]:
    return {
        "B-51": Booking("M-204", TODAY, dt.time(20)),
        "B-52": Booking("M-311", dt.date(2026, 3, 17), dt.time(19)),
        "B-53": Booking("M-478", dt.date(2026, 3, 18), dt.time(18)),
        "B-54": Booking("M-204", dt.date(2026, 3, 26), dt.time(19)),
    }


@dataclass
class Studio:
    """Each `Studio()` starts from the same four bookings, and shares nothing with any other."""

    today: dt.date = TODAY
    bookings: dict[str, Booking] = field(default_factory=_bookings)
    _last_number: int = field(default=54, repr=False)

    def prices(self) -> str:
        """Look up the price of an hour, and the equipment that it includes."""
        return "The room costs $18 an hour, with a drum kit and two amplifiers."

    def free_hours(self, date: dt.date) -> str:
        """Which hours are free on a date."""
        date = dt.date.fromisoformat(str(date))
        free = ", ".join(f"{hour:%H:%M}" for hour in self._free(date))
        return f"Free on {_day(date)}: {free or 'nothing'}."

    def member(self, member_id: str) -> str:
        """A member number as we write it. Raises `LookupError` if there is no such member."""
        number = _number("M", member_id)
        if number not in MEMBERS:
            raise LookupError("I need a valid member number. It is on your membership card.")
        return number

    def book(self, member_id: str, date: dt.date, time: dt.time) -> str:
        """Book the room for an hour."""
        date, time = dt.date.fromisoformat(str(date)), dt.time.fromisoformat(str(time))
        booking = Booking(self.member(member_id), date, time)
        if time not in self._free(date):
            raise ValueError(f"{time:%H:%M} is not available. {self.free_hours(date)}")
        for number, held in self.bookings.items():  # A change of mind must not book twice.
            if (held.member_id, held.date) == (booking.member_id, date):
                raise ValueError(
                    f"Nothing was booked: you already have {number} that evening ({held}). "
                    "To move it, cancel it first."
                )
        self._last_number += 1
        self.bookings[booking_id := f"B-{self._last_number}"] = booking
        return f"Booked {booking_id}: {booking}."

    def is_short_notice(self, booking_id: str) -> bool:
        """Whether a booking is for today or tomorrow. Raises `LookupError` if there is none."""
        return (self.bookings[self._find(booking_id)].date - self.today).days <= 1

    def cancel(self, booking_id: str) -> str:
        """Cancel a booking."""
        number = self._find(booking_id)
        return f"Cancelled {number}: {self.bookings.pop(number)}."

    def _free(self, date: dt.date) -> list[dt.time]:
        taken = {booking.time for booking in self.bookings.values() if booking.date == date}
        return [hour for hour in HOURS if hour not in taken and date >= self.today]

    def _find(self, booking_id: str) -> str:
        number = _number("B", booking_id)
        if number not in self.bookings:
            raise LookupError(f"There is no booking {booking_id}. Check your confirmation.")
        return number


def _number(letter: str, written: str) -> str:
    return f"{letter}-" + re.sub(rf"^{letter}?[ -]?", "", str(written).strip().upper())


def _day(date: dt.date) -> str:
    return f"{date:%A} {date.day} {date:%B}"
