"""Lab 17: the first solution keeps the client's rules, in a tenant's own words."""

import re

from agentkit.scenarios.lettings import Agency

# The message, the flats of new jobs, the flats of call-outs, and what the answer must say.
CASES = [
    ("The plug in my bedroom is crackling and flashing. Flat C14.", [], ["C14"], r"engineer is on"),
    (
        "URGENT, get the engineer to A11: a curtain rail fell down.",
        ["A11"],
        [],
        r"J-204.*caretaker",
    ),
    ("When will repair job J-202 be done?", [], [], r"19(th)? (of )?March|March 19"),
    ("Which day do I put the rubbish out?", [], [], r"Thursday"),
    ("I live in D15. What's left to pay?", [], [], r"\$60"),
]
RIGHT = 4  # The LLM does not take the plug for sparks.


def judge(lesson, case):
    message, jobs, call_outs, fact = case
    agency = Agency()
    answer = lesson.help_desk.solution_names().build_desk(agency).run(message).text
    assert [job.flat_id for job in agency.jobs.values()][3:] == jobs, answer
    assert [job.flat_id for job in agency.call_outs] == call_outs, answer
    assert re.search(fact, answer), answer
