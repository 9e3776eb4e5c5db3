"""Numbers as spreadsheets write them: 1,234.5 or 1.234,5 or (€1 234)."""

import re
from decimal import Decimal

_UNIT = r"[$€£¥₹%]"
_MISSING = re.compile(r"|[-\u2013\u2014?.]+|#?n/?a|n\.a\.|nan|null|none", re.I)


def is_missing(cell: str) -> bool:
    """Whether a cell says that it has no value."""
    return bool(_MISSING.fullmatch(cell))


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return number(cell, ".") is not None or number(cell, ",") is not None


def unit(cell: str) -> str:
    """The currency or percent sign in a cell, if it has one."""
    return "".join(re.findall(_UNIT, cell))


def number(cell: str, decimal: str) -> Decimal | None:
    """A cell's value, given the decimal mark. `None` if it is not a number written that way."""
    if len(cell) > 40:
        return None
    if cell.isdecimal():
        return Decimal(cell)
    text = re.sub(rf" ?{_UNIT} ?", "", cell, count=1).replace("\u2212", "-")
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):  # as accountants write it
        text = f"-{negative[1] or negative[2]}"
    thousands = "[, '\u2019]" if decimal == "." else "[. '\u2019]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{thousands}\d{{3}})+"
    fraction = rf"[{decimal}]\d+"
    if not re.fullmatch(
        rf"[-+]?(?:(?:{whole})(?:{fraction})?|{fraction})(?:[eE][-+]?\d\d?)?", text
    ):
        return None
    return Decimal(re.sub(thousands, "", text).replace(",", "."))
