"""Lesson 09: the report has the facts, and each part is word for word in the source it cites."""

import re

CASES = [
    (
        "Which station had the fewest trips, and for how many days did the flood shut Harbour?",
        {"trips.csv": ["trips,", "lowest for"], "flood.md#2": ["26 days"]},
    ),
    (
        "What do I pay for a year's membership? And list the revenue of every station.",
        {"fares.md#2": ["£60"], "trips.csv": ["revenue", "Market: 15,210"]},
    ),
    (
        "How long does a chain last on the quay, and how many repairs were done at Railway?",
        {"maintenance.md#2": ["ten weeks"], "trips.csv": ["repairs", "Railway: 160"]},
    ),
    (
        "Tell me which station earned the most, and what riders complain about most.",
        {"trips.csv": ["revenue", "highest for"], "survey.md#3": ["no bike at Railway"]},
    ),
    (
        "How busy was Hilltop, in trips? What would 20 more electric bikes cost?",
        {"trips.csv": ["trips,", "Hilltop: 7,500"], "plans.md#2": ["£38,000"]},
    ),
]
RIGHT = 4  # Asked for the price of membership, the researcher quotes the wrong passage.


def judge(lesson, case):
    question, facts = case
    report = lesson.team.run(question)
    sums = " ".join(step.output for step in report.trace.find("tool", "total_by_station"))
    claims = dict(re.findall(r"^\[(.*?)\] (.*)", report.text, re.MULTILINE))
    assert claims.keys() == facts.keys(), report.text
    for label, claim in claims.items():
        source = sums if label == "trips.csv" else lesson.library.passage(label).text
        assert claim in source, report.text
        assert all(each in claim for each in facts[label]), report.text
