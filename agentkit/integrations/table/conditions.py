"""Pick some of a column's values by a condition, such as "before May" or "other than Mill"."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

from agentkit.integrations.table import cells
from agentkit.integrations.table.cells import MISSING, NO_YEAR, YEAR, Date, number, read_dates
from agentkit.integrations.table.choices import choose, listed

# How a condition may start, and the test that each wording stands for.
COMPARISONS = {
    "before|under|below|less than|fewer than|<": operator.lt,
    "after|over|above|more than|greater than|>": operator.gt,
    "until|up to|through|at most|<=": operator.le,
    "since|from|at least|>=": operator.ge,
}
EXCLUSION = r"(?:other than|not|except(?: for)?|excluding) |!= ?"
RANGE = r"between (.+?) and (.+)|(?!up )(?:from )?(.+?) (?:to|through|until|-) (.+)"
LAST_SHORT_YEAR = 39  # 5/31/30 is read as 2030, but 5/31/55 is as likely to be in 1955


class Values:
    """One column's values. `decimal` is their decimal mark, if they are numbers."""

    def __init__(self, column: str, written: Iterable[str], decimal: str | None) -> None:
        self.column, self.decimal = column, decimal
        self.spellings: dict[str, str] = {}
        """Each value as it is first spelt, by its lower case: "harbour" is "Harbour"."""
        for cell in filter(None, written):
            self.spellings.setdefault(cell.casefold(), cell)
        self.assumed: set[str] = set()
        """What a comparison had to take for granted, in sentences."""
        self._present = [cell for cell in self.spellings if not MISSING.fullmatch(cell)]
        self._choices = listed([self.spellings[cell] for cell in self._present])
        self._packed = all(re.fullmatch(r"\d{6}(?:\d\d)?", cell) for cell in self._present)

    def select(self, wanted: str) -> tuple[set[str], str]:
        """The values that meet a condition, in lower case, and the condition in words."""
        if wanted.casefold() in self.spellings:  # first, so that "Not started" can be a value
            return self._one(wanted)
        if found := re.fullmatch(rf"(?:{EXCLUSION})(.+)", wanted, re.I):
            left_out, words = self.select(found[1])
            return {"", *self.spellings} - left_out, f"other than {words}"
        if found := re.fullmatch(RANGE, wanted, re.I):
            first, last = filter(None, found.groups())
            kept = self._compare(operator.ge, first) & self._compare(operator.le, last)
            if self._place(first)[: len(self._place(last))] > self._place(last):
                raise ValueError(f"{first} comes after {last}. Swap them, or list each value.")
            return kept, f"from {first} to {last} inclusive"
        for wording, test in COMPARISONS.items():
            if found := re.fullmatch(rf"({wording})(?: |(?<=[<>=]))([^=]+)", wanted, re.I):
                if self.decimal and found[1].lower() in ("before", "after", "since", "until"):
                    self._check_numbers_as_times(found[2])
                ends = " inclusive" * (found[1].lower() in ("until", "up to", "since", "from"))
                return self._compare(test, found[2]), wanted + ends
        parts = re.split(r",? or |,? and |, ", wanted.removeprefix("in "), flags=re.I)
        picked = [self._one(part) for part in parts]
        return {value for kept, _ in picked for value in kept}, " or ".join(w for _, w in picked)

    def _one(self, wanted: str) -> tuple[set[str], str]:
        """One value however it is spelt (5 is 5.0), or all the dates in a day, month or year."""
        known = self.spellings.get(wanted.casefold())
        dated = ":" not in wanted and read_dates([wanted]) and self._dates
        if dated and not known and (kept := self._compare(operator.eq, wanted)):
            return kept, f"in {wanted}"
        value = choose(self.column, wanted, self.spellings.values())
        kept = {value.casefold()}
        if dated:  # the same day or month, spelt another way or with a time after it
            dates = self._dates[0]
            kept |= {cell for cell in dates if dates[cell] == dates[value.casefold()]}
        # A leading zero marks a code, and 007 is not 7.
        elif self.decimal and not any(re.match(r"0\d", cell) for cell in self._present):
            amount, mark = number(value, self.decimal), self.decimal
            plain = (cell for cell in self._present if re.fullmatch(r"[-\d.,]+", cell))
            kept |= {cell for cell in plain if amount is not None and number(cell, mark) == amount}
        return kept, value

    def _compare(self, test: Callable[[Any, Any], bool], bound: str) -> set[str]:
        """The values that pass a test against a number or a date. A missing value never does."""
        if ":" in bound:
            raise ValueError(f"Cannot compare {self.column} with a time of day. Name a whole day.")
        limit = self._place(bound)
        if self._dates:
            self._check_order(bound, limit, ordered=test is not operator.eq)
        elif self.decimal:
            if self._packed:
                self._check_numbers_as_times(bound)
            cells.check_units(self.column, self.spellings.values(), self.decimal)
        places = {cell: self._place(self.spellings[cell]) for cell in self._present}
        if any(len(place) < len(limit) for place in places.values()):
            raise ValueError(f"{self.column} is less exact than {bound!r}. Name a month or a year.")
        return {cell for cell, place in places.items() if test(place[: len(limit)], limit)}

    def _place(self, text: str) -> tuple[Any, ...]:
        """Where a value or a bound stands in the column's order."""
        if self._dates:
            return self._date(text.casefold())
        if not (self.decimal and cells.is_number(text)):
            raise self._cannot_compare(repr(text[:50]))
        point, comma = number(text, "."), number(text, ",")
        if point is None or comma is None:  # a bound may be written either way
            return (comma if point is None else point,)
        if self.decimal == "," and point != comma and text.casefold() not in self.spellings:
            raise ValueError(f"{text} could mean {point} or {comma}. Write it with no separator.")
        return (point if self.decimal == "." else comma,)

    def _date(self, text: str) -> Date:
        if self._dates[1:]:
            raise ValueError(
                f"Cannot compare {self.column}: {self._present[0]} could start with the day or "
                "the month. Save the dates as 2030-05-31, or list the values, as 'A or B'."
            )
        readings = self._dates if text in self._dates[0] else read_dates([text])
        if readings[1:]:  # then it is written as the column is
            readings = read_dates([text, *self._present])
        if len(readings) != 1:
            raise self._cannot_compare(repr(text[:50]))
        year, *rest = readings[0][text]
        if year == NO_YEAR and len(self._years) > 1:
            raise ValueError(f"{self.column} covers several years. Add the year to {text!r}.")
        if year != NO_YEAR and NO_YEAR in self._years:
            raise ValueError(f"{self.column} gives no year. Name only the month.")
        year = min(self._years) if year == NO_YEAR else year
        return (year + 2000 if 0 <= year < 100 else year, *rest)

    def _check_order(self, bound: str, limit: Date, *, ordered: bool) -> None:
        """Refuse dates whose order depends on a century or a year that the file does not give."""
        short = [year for year in self._years if 0 <= year < 100]
        if not re.search(r"\d{4}|^\D+$", bound):
            short.append(limit[0] - 2000)
        if short and not bound.isalpha():
            if max(short) > LAST_SHORT_YEAR or limit[0] < 2000:
                raise ValueError(
                    f"Cannot compare {self.column}: the year {max(short):02} could be in either "
                    "century. Write each year with four digits."
                )
            self.assumed.add(f"Read the year {max(short):02} as {max(short) + 2000}.")
        if ordered and NO_YEAR in self._years:
            self._check_one_year(date[-1] for date in self._dates[0].values())

    def _check_numbers_as_times(self, bound: str) -> None:
        """A number such as 55, 2030.5 or 47514 may stand for a date, but it is not a year."""
        if self._dates:
            return
        whole = all(map(str.isdecimal, self._present))
        if YEAR.fullmatch(bound) and not (whole and any(len(c) == 4 for c in self._present)):
            raise self._cannot_compare(f"the year {bound}")
        if whole and all(1 <= int(cell) <= 12 for cell in self._present):
            self._check_one_year(map(int, self._present))

    def _check_one_year(self, written: Iterable[int]) -> None:
        """Refuse months that go round, such as October to February."""
        months = list(dict.fromkeys(written))
        falls = sum(first > second for first, second in pairwise([*months, months[0]]))
        in_order = months == sorted(months, reverse=falls > 1)
        one_winter = {12, 1} <= {*months} and sum(m % 12 + 1 not in months for m in months) == 1
        if one_winter or (not in_order and falls in (1, len(months) - 1)):
            raise ValueError(
                f"Cannot compare {self.column}: its months may run into a second year. "
                f"List them instead, as 'A or B'. They are: {self._choices}."
            )

    def _cannot_compare(self, bound: str) -> ValueError:
        return ValueError(
            f"Cannot compare {self.column} with {bound}. Only numbers, month names and dates "
            "that are all written one way, like 2030-05-31, have an order. List the values "
            f"instead, as 'A or B'. The choices are: {self._choices}."
        )

    @cached_property
    def _dates(self) -> list[dict[str, Date]]:
        """Each way to read the column as dates. Of numbers, only those like 20300131 are dates."""
        return [] if self.decimal and not self._packed else read_dates(self._present)

    @cached_property
    def _years(self) -> set[int]:
        return {date[0] for date in self._dates[0].values()}
