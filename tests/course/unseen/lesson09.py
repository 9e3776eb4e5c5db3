"""Lesson 09: the report has the facts, and each part is word for word in the source it cites."""

import re

CASES = [
    (
        "Why did the council start the scheme, and how much revenue did each station earn?",
        {"overview.md#2": ["bus route"], "trips.csv": ["revenue", "Market: 15,210"]},
    ),
    (
        "Which station had the most trips, and what did it cost to rebuild the flooded docks?",
        {"trips.csv": ["trips,", "highest for Railway"], "flood.md#4": ["£14,000"]},
    ),
    (
        "How many bikes were stolen? And how many repairs did College need?",
        {"maintenance.md#4": ["Three bikes"], "trips.csv": ["repairs", "College: 90"]},
    ),
    (
        "Tell me how far an electric bike goes on one battery, and Hilltop's total trips.",
        {"ebikes.md#4": ["55 kilometres"], "trips.csv": ["Hilltop: 7,500"]},
    ),
    (
        "We need the repairs for every station, and also what the transport officer recommends.",
        {"trips.csv": ["Harbour: 352", "Hilltop: 70"], "plans.md#5": ["enlarging the Railway"]},
    ),
]
RIGHT = 5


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
