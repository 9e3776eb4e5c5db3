"""Lesson 09: the report has the facts, and each part is word for word in the source it cites."""

import re

CASES = [
    (
        "How long was Harbour closed by the flood, and how many trips did each station have?",
        {"flood.md#2": ["26 days"], "trips.csv": ["trips,", "Hilltop: 7,500"]},
    ),
    (
        "What revenue did Market bring in? Also, what does an annual membership cost?",
        {"trips.csv": ["revenue", "Market: 15,210"], "fares.md#2": ["£60"]},
    ),
    (
        "I need the riders' most common complaint, and the number of repairs at Hilltop.",
        {"survey.md#3": ["no bike at Railway"], "trips.csv": ["repairs", "Hilltop: 70"]},
    ),
    (
        "Which station needed the most repairs, and what is the price of buying an electric bike?",
        {"trips.csv": ["repairs", "Harbour: 352"], "ebikes.md#4": ["£1,900"]},
    ),
    (
        "Give me the trips per station. And how much money does the council have for next year?",
        {"trips.csv": ["trips,", "highest for Railway"], "plans.md#1": ["£45,000"]},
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
