"""Write English numbers in digits: "twenty-one" as 21, "third" as 3rd, "two point five" as 2.5."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {word: value for value, word in enumerate(_SMALL.split())}
CARDINALS |= {word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)}
CARDINALS |= {"nought": 0, "o": 0, "fourty": 40}
CARDINALS |= {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_IRREGULAR |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
ORDINALS = {
    _IRREGULAR.get(word, re.sub("y$", "ie", word) + "th"): value
    for word, value in CARDINALS.items()
    if value
}
VALUES = CARDINALS | ORDINALS


def with_digits(text: str) -> str:
    """The text, with each number that is spelled out in it written in digits."""
    pieces = re.split(r"([^\W_](?:[^\W_]|['-])*)", text)  # Words have the odd places.
    place = 1
    while place < len(pieces):
        digits, count = _read(_words_from(pieces, place))
        if count:
            pieces[place : place + 2 * count - 1] = [digits]
        place += 2
    return "".join(pieces)


def _words_from(pieces: list[str], place: int) -> list[str]:
    """The words from here to the next punctuation mark, as far as a number could reach."""
    words = [pieces[place].lower()]
    for gap in range(place + 1, min(place + 80, len(pieces) - 1), 2):
        if not pieces[gap].isspace():
            break
        words.append(pieces[gap + 1].lower())
    return words


def _read(words: list[str]) -> tuple[str, int]:
    """The number that these words start with, and how many of them it takes. Often, none."""
    zeros, total, count = "", 0, 0
    for position, word in enumerate(words):
        if word == "and" and total >= 10:
            continue
        parts = [_singular(part) for part in re.split("-and-|-", word)]
        if not total and CARDINALS.get(word) == 0:
            zeros, count = zeros + "0", position + 1
        elif ORDINALS.keys().isdisjoint(parts[:-1]) and (longer := _add(total, parts)):
            total, count = longer, position + 1
            if parts[-1] in ORDINALS:  # Its ending is the number's: "thirds" gives "3rds".
                return f"{zeros}{total}{word[-3:] if word.endswith('s') else word[-2:]}", count
        else:
            break
    decimals = _decimals(words[count:]) if count else ""
    if words[0] == "o" and count == 1 and not decimals:  # Alone, it is a letter.
        return "", 0
    whole = f"{zeros}{total or ''}"
    return (f"{whole}.{decimals}", count + 1 + len(decimals)) if decimals else (whole, count)


def _singular(word: str) -> str:
    return word if word == "seconds" else word.removesuffix("s")


def _add(total: int, parts: list[str]) -> int:
    """The number so far with these words after it, or 0 if they cannot be a part of it."""
    for part in parts:
        value = VALUES.get(part, 0)
        if value >= 100:  # It multiplies what has been said since the last larger word.
            said = total % (1000 if value == 100 else 1000 * value)
            if said >= value or (total and not said):
                return 0
            total += (said or 1) * value - said
        elif value and (total % 100 == 0 or (value < 10 and total % 100 in range(20, 100, 10))):
            total += value
        else:
            return 0
    return total


def _decimals(words: list[str]) -> str:
    """The digits of "point two five"."""
    digits = ""
    for word in words[1:] if words[:1] == ["point"] else ():
        if CARDINALS.get(word, 10) > 9:
            break
        digits += str(CARDINALS[word])
    return digits
