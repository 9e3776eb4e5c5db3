"""Numbers and dates as spreadsheets write them: 1,234.5 or (€1 234), and 31.05.2030 or May."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

Date = tuple[int, ...]
"""Year, month and day, or as many as the text gives. The year is as written: 30, or 2030."""

NO_YEAR = -1
YEAR = re.compile(r"(?:19|20)\d\d")
MISSING = re.compile(r"|[-\u2013\u2014?.]+|#?n/?a|n\.a\.|nan|null|none", re.I)
CURRENCY = re.compile(
    r"(?:US|AU?|CA?|NZ|HK|MX|NT|[RS])?\$|[£¥￥\u20a0-\u20c0฿円元]|kr\.?|zł|Kč|Ft|lei|Fr\.|Rs\.?|Rp"
    r"|TL|\u0440(?:\u0443\u0431)?\.|\\"  # roubles, and the yen sign as Japanese Excel saves it
    "|AED|ARS|AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|NGN|NOK|NZD"
    "|PHP|PLN|RON|RUB|SAR|SEK|SGD|THB|TRY|UAH|USD|ZAR"
)
_UNIT = re.compile(rf" ?(%|{CURRENCY.pattern}) ?")
_WHOLE = {
    ".": r"\d+|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}",  # the last is India's way
    ",": r"\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+",
}
_NUMBER = {
    mark: re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d+)?|[{mark}]\d+)(?:[eE][-+]?\d\d?)?")
    for mark, whole in _WHOLE.items()
}
_DIGITS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY_OR_TIME = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
    r"|(?:,? |t)\d\d?:\d\d[\d:.]*(?: ?[ap]m)?(?: ?(?:z|utc|[-+][\d:]+))?$"
)


def number(cell: str, decimal: str) -> Decimal | None:
    """A cell's value, given the decimal mark. `None` if it is not a number written that way."""
    if len(cell) > 40:
        return None
    if not _NUMBER[decimal].fullmatch(cell):
        cell, units = _UNIT.subn("", re.sub("[−–—]", "-", cell), count=1)
        if units and cell == "-":  # zero, in a spreadsheet's accounting format
            return Decimal(0)
        cell = cell.removesuffix(f"{decimal}-")  # a round price: 12,-
        cell = re.sub(r"^(?:\( ?(.+?) ?\)|- (.+)|(.+?) ?-)$", r"-\1\2\3", cell)
    return Decimal(cell.translate(_DIGITS[decimal])) if _NUMBER[decimal].fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def check_units(column: str, cells: Iterable[str], decimal: str) -> None:
    """Refuse numbers that cannot be added or compared: $5 and €5, or 50% and 0.5."""
    units = {"".join(_UNIT.findall(cell)) for cell in set(cells) if number(cell, decimal)}
    if "%" not in units:  # accountants put the currency on only some lines
        units.discard("")
    if len(units) > 1:
        mixed = " and ".join(sorted(unit or "plain numbers" for unit in units))
        raise ValueError(f"{column} mixes {mixed}. Write them all in one unit.")


def read_dates(cells: Collection[str]) -> list[dict[str, Date]]:
    """Each way to read all the cells as dates: none, one, or more if 01/02/2030 leaves it open."""
    readings = []
    for order in ("dmy", "mdy", "ymd"):
        try:
            reading = {cell: _date(cell, order) for cell in cells}
        except ValueError:
            continue
        if reading and reading not in readings:
            readings.append(reading)
    return readings


def _date(cell: str, order: str) -> Date:
    """A cell as a date. `order` says which part is which, unless the cell itself shows it."""
    text = _WEEKDAY_OR_TIME.sub("", cell[:60].casefold())
    if packed := re.fullmatch(rf"({YEAR.pattern})(\d\d)(\d\d)?", text):
        text = "-".join(filter(None, packed.groups()))
    parts = re.split(r"(?:(?<=\d)(?:st|nd|rd|th))?[-/., 年月日]+", text.rstrip(".日月"))
    years = [part for part in parts if len(part) == 4 and part.isdecimal()]
    if len(parts) < 3:  # "2030", "May", "May 2030" or "2030-05"
        order = "".join("y" if part in years else "m" for part in parts)
    elif parts[0] in years or (len(parts) == 3 and re.fullmatch(r"[\d.]+", text)):
        order = "ymd" if parts[0] in years else "dmy"
    elif order == "ymd" and not re.fullmatch(r"\d\d-\d\d-\d\d", text):
        raise ValueError(cell)
    named = dict(zip(order, parts, strict=True))
    if len(named) < len(parts) or (order == "m" and not text[:3].isalpha()):
        raise ValueError(cell)
    if len(named.get("y", "2030")) not in (2, 4):
        raise ValueError(cell)
    if len(month := named.get("m", "")) > 2:
        starts = [name[: len(month)] for name in _MONTHS.split()]
        named["m"] = str(starts.index(month) + 1)
    date = (int(named.get("y", NO_YEAR)), *(int(named[key]) for key in "md" if key in named))
    if not all(1 <= part <= most for part, most in zip(date[1:], (12, 31), strict=False)):
        raise ValueError(cell)
    return date
