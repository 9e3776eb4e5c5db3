"""Lesson 12: the slogan that suits the audience wins in two orders, with no other promise."""

import re

PRICE, TIME, AIR = r"£1\.50", r"(10|ten).min", r"fume|emission|exhaust"
CASES = [
    ("shoppers who hunt for a bargain", PRICE),
    ("travellers who have a train to catch", TIME),
    ("parents who worry about what their children breathe", AIR),
    ("families who struggle to pay their bills", PRICE),
    ("doctors with a very short lunch break", TIME),
]
RIGHT = 5


def judge(lesson, case):
    audience, fact = case
    slogan = lesson.fair_choice(lesson.proposers, lesson.judge_for(audience), lesson.brief)
    assert slogan, "The two verdicts differed."
    assert len(slogan.split()) <= 12, slogan
    facts = [each for each in (PRICE, TIME, AIR) if re.search(each, slogan, re.IGNORECASE)]
    assert facts == [fact], slogan
