"""Dates and times as people say them."""

import re
from datetime import date, datetime, time

from dateutil import parser
from dateutil.relativedelta import relativedelta

from agentkit.models.practice.words import ANY_FILLER

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|fri|thurs?|tues?|weekend|(?-i:Mon|Wed|Sat))"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?\b(?!:\d| ?[ap]m\b| people)"
_YEAR = r"(?:,? (?:19|20)\d\d\b)?"
_NO_NOUN = rf"(?= ?(?:$|[^\w ]|\n)| (?:\d\d?[:ap]|(?:{ANY_FILLER})\b))"
_OFFSETS = {"yesterday": -1, "day after tomorrow": 2, "tomorrow": 1, "tmrw": 1, "next week": 7}

DATE = (
    rf"\b(?:\d{{4}}-\d\d-\d\d(?!\d)|(?:{_WEEKDAY},? )?(?:{_MONTH}\.? (?:the )?{_DAY}{_YEAR}"
    rf"|(?:the )?{_DAY} (?:of )?{_MONTH}(?! \d\d?\b(?! ?[:ap])){_YEAR}"
    rf"|the \d\d?(?:st|nd|rd|th){_NO_NOUN})|\d\d?/\d\d?(?:/\d{{2,4}})?\b"
    rf"|(?:(?:next|this|last) )?{_WEEKDAY}\b|(?:{'|'.join(_OFFSETS)}|today|tonight)\b"
    r"|this (?:morning|afternoon|evening)|in (?:\d{1,3}|a) (?:day|week|month)s?\b)"
)
TIME = (
    r"(?<![\d$.])(?:(?:half|quarter) (?:past|to) \d\d?(?: ?[ap]m)?\b|\b(?:noon|midday|midnight)\b"
    r"|\b\d\d?(?:[:.]\d\d| [0-5]\d)? ?(?:[ap]m\b|[ap]\.m\.?|o'?clock|-?ish\b)"
    r"|\d\d?:\d\d(?::\d\d)?\b"
    rf"|(?:(?<=\bat )|(?<=\baround ))\d\d?(?:[. ][0-5]\d)?(?![.,]\d|%)"
    rf"(?:{_NO_NOUN}|(?= (?:to(?:day|night|morrow)|next|sharp|{_WEEKDAY}))))"
)
STATED_TODAY = re.compile(
    r"\b(?:today(?:'s date)?|current date)(?: is|:) (?:[a-z]+day,? )?"
    rf"(\d{{4}}-\d\d-\d\d|{_MONTH} {_DAY},? \d{{4}}|{_DAY} {_MONTH},? \d{{4}})",
    re.I,
)


def today(instructions: str) -> date:
    """The date that the instructions state, as in "Today is 2030-01-31", or else the real one."""
    stated = STATED_TODAY.search(instructions)
    return (stated and read_date(stated[1], date.today())) or date.today()


def spell_out_ranges(text: str) -> str:
    """Turn "May 3 to 5" into "May 3 to May 5"."""
    span = rf"\b({_MONTH}) ({_DAY}) ?(?:-|to|until|through) ?({_DAY})(?! {_MONTH})"
    return re.sub(span, r"\1 \2 to \1 \3", text, flags=re.I)


def read_date(said: str, start: date, *, past: bool = False) -> date | None:
    """The first such date from `start` on or, in a sentence about the past, the latest so far."""
    said = said.lower().replace("weekend", "saturday")
    try:
        if said in _OFFSETS:
            return start + relativedelta(days=_OFFSETS[said])
        if re.match("today|tonight|this (morning|afternoon|evening)", said):
            return start
        if ahead := re.fullmatch(r"in (\w+) (day|week|month)s?", said):
            count = 1 if ahead[1] == "a" else int(ahead[1])
            days = {"day": 1, "week": 7, "month": 0}[ahead[2]]
            return start + relativedelta(days=count * days, months=0 if days else count)
        spelled = said.replace("tues", "tue").replace("thurs", "thu") if "day" not in said else said
        day = parser.parse(spelled, default=datetime.combine(start, time()), fuzzy=True).date()
        if re.search(r"\d{4}|/.*/", said):
            return day
        if not re.search(r"\d", said):
            period = relativedelta(weeks=1)
            if "last" in said or ("next" in said and day == start):
                return day - period if "last" in said else day + period
        else:
            period = relativedelta(months=12 if re.search(f"{_MONTH}|/", said) else 1)
        if past:
            return day - period if day > start else day
        return day + period if day < start else day
    except (ValueError, OverflowError):  # such as February 30
        return None


def read_time(said: str, context: str = "") -> time | None:
    """A time of day. With no am, pm or other hint, 1 to 8 mean the afternoon or evening."""
    said = said.lower()
    numbers = [int(number) for number in re.findall(r"\d+", said)]
    if not numbers:
        return time(0 if said == "midnight" else 12)
    hour, minute = [*numbers, 0][:2]
    if hour > 23 or minute > 59:
        return None
    if half := re.search(r"([ap])\.?m", said):
        hour = hour % 12 + 12 * (half[1] == "p")
    elif 0 < hour < 12 and said[0] != "0" and not re.search("morning|breakfast", context, re.I):
        hour += 12 * bool(hour <= 8 or re.search(r"evening|night\b|dinner", context, re.I))
    if part := re.match("(half|quarter) (past|to)", said):
        minute = 30 if part[1] == "half" else 15
        if part[2] == "to":
            hour, minute = (hour - 1) % 24, 60 - minute
    return time(hour, minute)
