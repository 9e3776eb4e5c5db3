"""Days as people name them. An LLM copies "Friday" well, and works out its date badly."""

import datetime as dt
from typing import Literal, get_args

Weekday = Literal["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
Day = Literal["today", "tomorrow", Weekday]


def date_of(day: str, today: dt.date) -> dt.date:
    """The date of a day in the week that starts today."""
    ahead = {"today": 0, "tomorrow": 1}
    for number, name in enumerate(get_args(Weekday)):
        ahead[name.lower()] = (number - today.weekday()) % 7
    if day.lower() not in ahead:
        raise ValueError(f"{day!r} is not a day. Give one of: {', '.join(get_args(Day))}.")
    return today + dt.timedelta(days=ahead[day.lower()])
