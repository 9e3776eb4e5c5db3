"""Lesson 09: the report has the facts, cites just the right sources, and has no other figure."""

import re

CASES = [
    (
        "Why did trips from College fall in the summer, and how many trips did each station have?",
        {"stations.md#3": ["students"], "trips.csv": ["15,700", "21,000", "11,800", "7,500"]},
    ),
    (
        "How long did the flood close Harbour, and which station earned the most revenue?",
        {"flood.md#2": ["26 days"], "trips.csv": ["revenue", "highest for Harbour"]},
    ),
    (
        "What do riders complain about most, and how many trips were made from Railway?",
        {"survey.md#3": ["morning"], "trips.csv": ["21,000"]},
    ),
    (
        "Which station needed the fewest repairs, and what does an annual membership cost?",
        {"trips.csv": ["repairs", "lowest for Hilltop"], "fares.md#2": ["£60"]},
    ),
    (
        "Who paid for the bikes and stations, and how much revenue did Market bring in?",
        {"finances.md#4": ["grant"], "trips.csv": ["15,210"]},
    ),
]
RIGHT = 4  # The most that it can be: the last two cases are not recorded.


def judge(lesson, case):
    question, facts = case
    report = lesson.team.run(question)
    sums = " ".join(step.output for step in report.trace.find("tool", "total_by_station"))
    claims = dict(re.findall(r"^\[(.*?)\] (.*)", report.text, re.MULTILINE))
    assert claims.keys() == facts.keys(), report.text
    assert not re.search(r"because (?!.*students.*lent).*lent", report.text), report.text
    for label, claim in claims.items():
        source = sums if label == "trips.csv" else lesson.library.passage(label).text
        assert lesson.figures(claim) <= lesson.figures(source), report.text
        assert all(each in claim for each in facts[label]), report.text
