import datetime as dt

import pytest

from agentkit.scenarios.week import date_of

WEDNESDAY = dt.date(2030, 5, 29)


@pytest.mark.parametrize(
    ("day", "ahead"),
    [("today", 0), ("Wednesday", 0), ("tomorrow", 1), ("friday", 2), ("Tuesday", 6)],
)
def test_a_day_is_the_next_one_of_that_name(day, ahead):
    assert date_of(day, WEDNESDAY) == WEDNESDAY + dt.timedelta(days=ahead)


def test_anything_else_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="today, tomorrow, Monday"):
        date_of("soon", WEDNESDAY)
