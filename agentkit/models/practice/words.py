"""The little English grammar that the practice model knows."""

import re
from collections.abc import Sequence
from functools import lru_cache

WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")


def vocabulary(text: str) -> frozenset[str]:
    """A set of words, written as a line of text."""
    return frozenset(text.split())


# Words that hold a sentence together, or frame a request, and say nothing of its subject.
FILLER = vocabulary("""
    a about above actually after again all already also always am an and another any anyone
    anything are aren't around as ask at available be because been before being below between both
    but by called can can't cannot could couldn't currently dear did didn't do does doesn't doing
    don't done each either else even ever every few find fine for from get gets getting give go
    going gonna good got great had has hasn't have haven't having he hello help her here hey hi
    him his how how's i i'd i'll i'm i've if im in instead into is isn't it it's its just kind
    kindly know let let's like look looking make many may maybe me might mine more most much must
    my myself named near need needs no nor not now of off oh ok okay on once one only onto or other
    our out over per perfect please pls put quite really right said say see shall she should show
    so some something sorry still such sure take tell than thank thanks that that's the their them
    then there there's these they think this those though through to too try trying under until up
    us use using very via wanna want wanted wants was wasn't we we'd we'll we're well were what
    what's whats when when's where where's whether which while who who's whom whose why will with
    within without won't wonder wondering would yeah yes yet you you're your yours
""")
ANY_FILLER = "|".join(sorted(FILLER - {"one"}))
NEGATION = re.compile(r"\b(?:no|not|non|never|without|except|skip|instead of)\b|n't\b", re.I)


def plain(name: str) -> str:
    """`party_size` and `partySize` as "party size"."""
    return re.sub(r"[_\-\s]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()


def words(text: str) -> list[str]:
    """The words of a text, in lower case."""
    return WORD.findall(text.lower())


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """A word without its ending, so that "charge", "charges" and "charged" compare equal."""
    word = re.sub(r"(?<=..)ies$", "y", word.removesuffix("'s"))
    word = re.sub(r"(?<=..[^su])s$", "", word)
    word = re.sub(r"(?<=...)(?:ation|ing|ed|e)$", "", word)
    return re.sub(r"(?<=..)(.)\1$", r"\1", word)


def stems(text: str) -> set[str]:
    """What a text is about: the stems of all its words but the filler."""
    return {stem(word) for word in words(text.replace("-", " ")) if word not in FILLER}


def sentences(text: str) -> list[str]:
    """A text cut at line breaks and at the ends of sentences."""
    ends = r"\n|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM][rs]\.)(?<!Mrs\.)(?<!\.[a-z]\.)(?<!^\d\.) +"
    return [part.strip() for part in re.split(ends, text, flags=re.M) if part.strip()]


def mention(name: str, text: str) -> re.Match[str] | None:
    """Where a text names something, with underscores or with spaces."""
    spelled = r"[_\- ]?".join(map(re.escape, plain(name).split()))
    return re.search(rf"(?<![\w'])(?:{spelled})(?![\w'])", text, re.I) if spelled else None


def negated(text: str, position: int) -> bool:
    """Whether the few words before a position, in the same clause, say no."""
    clause = re.split(r"[,.;!?\n]|\b(?:but|and)\b", text[max(0, position - 60) : position])[-1]
    return bool(NEGATION.search(" ".join(clause.split()[-4:])))


def listed(items: Sequence[str], joiner: str = "and") -> str:
    """Items as a phrase: "a, b and c"."""
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else "".join(items)
