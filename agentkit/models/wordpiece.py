"""Text as the numbers that the embedding model reads, one for each word or piece of a word."""

import re
import string
import unicodedata
from functools import lru_cache

MARKERS = r"(\[(?:PAD|UNK|CLS|SEP|MASK)\])"
CHINESE = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f"
    "\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f]"
)
LONGEST_WORD = 100


def tokenize(text: str, vocabulary: dict[str, int]) -> list[int]:
    """The text's tokens, as BERT's WordPiece makes them, without the two that go around them."""
    tokens = []
    for place, part in enumerate(re.split(MARKERS, text)):
        plain = "".join(map(_plain, unicodedata.normalize("NFD", part)))
        for word in [part] if place % 2 else plain.split():
            tokens += _pieces(word, vocabulary) or [vocabulary["[UNK]"]]
    return tokens


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """In lower case, with no accent, and between spaces if it counts as a word by itself."""
    category = unicodedata.category(character)
    if character in "\t\n\r":
        return " "
    if category in ("Cc", "Cf", "Co", "Mn") or character == "\ufffd":
        return ""
    if category[0] == "P" or character in string.punctuation or CHINESE.match(character):
        return f" {character} "
    return character.lower()


def _pieces(word: str, vocabulary: dict[str, int]) -> list[int]:
    """Take the longest known piece each time. A word with an unknown part has no pieces."""
    tokens: list[int] = []
    while 0 < len(word) <= LONGEST_WORD:
        prefix = "##" if tokens else ""
        ends = (end for end in range(len(word), 0, -1) if prefix + word[:end] in vocabulary)
        if not (end := next(ends, 0)):
            return []
        tokens.append(vocabulary[prefix + word[:end]])
        word = word[end:]
    return tokens
