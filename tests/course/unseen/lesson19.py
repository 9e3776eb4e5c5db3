"""Lab 19: the solution's briefing has the record and just the right story, at the right price."""

import re

from agentkit.scenarios.importer import Office

CASES = [
    ("Altomar", "Are the staff there unhappy with their pay?", ["14 deliveries"], ["12"], 0),
    ("Brisaverde", "Could their coffee be unsafe to drink?", ["9 deliveries"], ["8"], 0),
    ("Corvella", "Has it been too dry there?", ["never bought", "grade C"], ["13"], 40),
    ("Esperon", "Can lorries still reach the farm?", ["never bought", "no file"], ["9"], 40),
    ("Dunmara", "Have they been accused of bribery?", ["never bought", "grade A"], [], 40),
]
RIGHT = 4


def judge(lesson, case):
    supplier, worry, facts, stories, fee = case
    office = Office()
    team = lesson.briefings.solution_names().build_workflow(office)
    result = team.run(f"Supplier: {supplier}\n{worry}")
    assert all(fact in result.text for fact in facts), result.text
    assert re.findall(r"\[press-(\d+)\]", result.text) == stories, result.text
    assert office.spent == fee
    assert result.usage.requests <= 12 and result.usage.tokens <= 5_000
