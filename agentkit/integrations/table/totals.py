"""Find the rows that sum up other rows. A label only suggests one: the arithmetic must agree."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import median

from agentkit.integrations.table.cells import MISSING, number

# The words that spreadsheets themselves write, in the commonest languages.
_SUM = (
    r"(?:grand |sub[- ]?|sous-|eind)?tota(?:l[set]?|al|ux)(?: général| general| geral)?|sum|summa"
    r"|(?:zwischen|gesamt|end)?summe|(?:gesamt)?ergebnis|(?:ins)?gesamt|i alt|yhteensä|razem|suma"
    r"|celkem|összesen|toplam|итого?|всего|[合小総总總][计計]|합계"
)
_MEAN = r"average|avg|mean|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均"
_WORD = re.compile(rf"(?<!\w)(?:{_SUM}|(?P<mean>{_MEAN}))(?!\w)")
# What a total's label may say beside its word: "Total sales", "Total (EUR)", "Total for 2030".
_GENERAL = re.compile(
    r"\(.*?\)|\b(?:for|all|amount|costs?|expenses|income|revenue|sales|20\d\d$)\b"
)
_BALANCE = re.compile(r"(?:opening|closing) balance\b.*|.*(?:brought|carried) forward")
_ODD = re.compile(r"(?:.+ )?(?:balance|\w*saldo)|all(?: \w+)?|overall|world")
_STATISTICS: dict[str, Callable[[list[Decimal]], object]] = {"median": median, "count": len}
_STATISTICS |= {"min": min, "minimum": min, "max": max, "maximum": max}


@dataclass
class Totals:
    """The rows that are not plainly data, by line."""

    certain: set[int] = field(default_factory=set)
    """These are left out."""
    unclear: set[int] = field(default_factory=set)
    """These can be read either way, so no figure may use one."""
    odd: set[int] = field(default_factory=set)
    """These are data, but an answer that uses one names it."""


@dataclass
class _Row:
    line: int
    first: str
    labels: list[str]
    """The cells that are not numbers, in lower case."""
    word: re.Match[str] | None
    """Where a label says "total", "average" or the like."""
    values: list[Decimal | None]
    plain: bool = False
    """Whether it is called a total and names nothing new: "Mill Total", but not "Total Wine"."""


def find_totals(table: dict[int, dict[str, str]], decimals: dict[str, str]) -> Totals:
    """Judge each row that has figures."""
    rows, found = _parse(table, decimals), Totals()
    means = _add_up(rows, found)
    _add_up([row for row in rows[::-1] if row.line not in found.certain], found)  # totals on top
    # "Average" may be a rating. It is a summary if the first and most such rows are true means.
    fits: dict[str, list[bool]] = {}
    for row in rows:
        fits.setdefault(row.word.string if row.word else "", []).append(row.line in means)
    summaries = {label for label, each in fits.items() if each[0] and 2 * sum(each) >= len(each)}
    whole = not any(value and value % 1 for row in rows if not row.word for value in row.values)
    for row in rows:
        if row.word and row.word.string in summaries:
            sure = found.certain or (whole and any(value and value % 1 for value in row.values))
            (found.certain if sure and row.line in means else found.unclear).add(row.line)
        elif row.plain or any(map(_BALANCE.fullmatch, row.labels)):
            found.unclear.add(row.line)
        elif row.word or any(map(_ODD.fullmatch, row.labels)):
            found.odd.add(row.line)
    found.unclear.update(row.line for row in rows[-10:] if _is_statistic(row, rows))
    # Totals stand above their rows or below them. What follows the last may be data, or a budget.
    if (end := max(found.certain, default=0)) and rows[0].line not in found.certain:
        last, *below = (row for row in rows if row.line >= end)
        found.unclear.update(row.line for row in below)
        if below and not last.word:  # then its figure may fit by chance
            found.certain.remove(last.line)
            found.unclear.add(last.line)
    return found


def _is_statistic(row: _Row, rows: list[_Row]) -> bool:
    """Whether a row such as "Max" holds what its name says, of the rows with no such name."""
    for name in _STATISTICS.keys() & row.labels:
        data = (r.values for r in rows if not r.word and _STATISTICS.keys().isdisjoint(r.labels))
        columns = ([each for each in col if each is not None] for col in zip(*data, strict=True))
        pairs = [pair for pair in zip(row.values, columns, strict=False) if pair[1][1:]]
        return 2 * sum(value == _STATISTICS[name](column) for value, column in pairs) > len(pairs)
    return False


def _parse(table: dict[int, dict[str, str]], decimals: dict[str, str]) -> list[_Row]:
    rows, names = [], {"", *(column.casefold() for column in next(iter(table.values())))}
    # A cell that every row has, such as "Population, total", tells none of them apart.
    everywhere = set.intersection(*({c.casefold() for c in row.values()} for row in table.values()))
    for line, cells in table.items():
        values = {column: number(cells[column], mark) for column, mark in decimals.items()}
        text = (cell.casefold() for column, cell in cells.items() if values.get(column) is None)
        labels = [cell for cell in text if not (MISSING.fullmatch(cell) or cell in everywhere)]
        words = (_WORD.search(label) for label in labels if label.count(" ") < 6)
        first, word = next(iter(cells.values())), next(filter(None, words), None)
        names.update([] if word else [first, *labels])
        rows.append(_Row(line, first, labels, word, list(values.values())))
    names |= {_subject(name) for name in names} if any(row.word for row in rows) else set()
    for row in rows:
        if row.word and not row.word["mean"]:
            row.plain = names.issuperset(map(_subject, row.labels))
    return [row for row in rows if any(value is not None for value in row.values)]


def _subject(label: str) -> str:
    """What a label names: "mill" in "Mill Total", and nothing in "Total sales:"."""
    return _GENERAL.sub("", _WORD.sub("", label)).strip(" :*-=")


def _add_up(rows: list[_Row], found: Totals) -> set[int]:
    """Compare rows with those before them, and note the totals. Returns the lines of the means."""
    means: set[int] = set()
    sums = [[Decimal(0)] * len(row.values) for row in rows[:1]]  # after each row of data
    starts, group_start, last = [0], 0, None  # where the rows of a total could start
    plain_rows = sum(row.plain for row in rows)
    for row in rows:
        unnamed = last and not (row.first or row.labels) and (last.first or last.labels)
        if last and (row.word or unnamed or row is rows[-1]):
            # One row is no proof for a first bare "Total", which is also a brand of petrol.
            brand = "total" in row.labels and not starts[1:] and len(rows) > 2
            brand &= len(row.labels) == 1 or plain_rows == 1
            fewest = 1 if row.plain and not brand else 2
            tried = {0, *starts[-50:], *([group_start] if row.word else [])}
            fits = max(_fitting(row, sums, start, fewest) for start in tried)
            most = 2 * fits > sum(value is not None for value in row.values)
            if row.word and row.word["mean"]:
                means |= {row.line} if most else set()
            elif (row.plain and fits) or (row.word and fits > 1) or (unnamed and most):
                found.certain.add(row.line)
            elif fits and (row.word or unnamed or any(map(_ODD.fullmatch, row.labels))):
                found.unclear.add(row.line)
            elif most or (unnamed and row is rows[-1]):
                found.odd.add(row.line)
            if row.line in found.certain or row.line in means:
                starts.append(len(sums) - 1)
                continue
        if last and row.first != last.first:
            group_start = len(sums) - 1
        sums.append([total + (new or 0) for total, new in zip(sums[-1], row.values, strict=True)])
        last = row
    return means


def _fitting(row: _Row, sums: list[list[Decimal]], start: int, fewest: int) -> int:
    """In how many columns a row is the sum, or the mean, of the rows from `start` on."""
    count, fits = len(sums) - 1 - start, []
    if count < fewest:
        return 0
    for value, end, before in zip(row.values, sums[-1], sums[start], strict=True):
        if value is not None:
            half = Decimal("0.5").scaleb(int(value.as_tuple().exponent))  # of its last digit
            total, rounding = end - before, min(half * (count + 1), abs(value) / 50) * row.plain
            if row.word and row.word["mean"]:
                total, rounding = total / count, half
            fits.append((value, abs(value - total) <= rounding + abs(value) / 10**12))
    # A total's row may also hold a year or a price. But a zero, or a single row, proves little.
    if row.plain and all(fit for _, fit in fits):
        return len(fits)
    return sum(fit and bool(value) for value, fit in fits) if count > 1 else 0
