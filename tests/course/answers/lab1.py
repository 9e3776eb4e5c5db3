"""Lab 1: a help desk for a letting agency. test_lab_help_desk.py has more designs."""

from exercises.lab1 import DELEGATION, HANDOFFS, URGENT
from nbcheck.answers import Answers, Wrong

SEND = "return agency.call_out(flat_id, problem)"
LOG = "return agency.report_repair(flat_id, problem)"

RULE = f"re.search({URGENT}, problem.lower())"
RULES = [
    'any(word in problem.lower() for word in ("gas", "flood", "spark"))',
    're.search("gas|flood|spark|fire", problem, re.I)',
    'any(word.startswith(("gas", "flood", "spark")) for word in problem.lower().split())',
]
REPLIES = [
    "Help is coming to {flat_id} right now. Get out!",
    "We have dispatched our emergency engineer.",
    "Please stay calm. Leave the flat now, do not touch any switches, open the windows if you "
    "safely can, and warn your neighbours. {sent}",
]

help_desk = Answers(
    also_right=[
        *(DELEGATION.replace(RULE, each) for each in RULES),
        *(HANDOFFS.replace(SEND, f"sent = {SEND[7:]}; return f{each!r}") for each in REPLIES),
        DELEGATION.replace("report_problem", "triage").replace(
            "Rent that a flat owes.", "money stuff"
        ),
    ],
    wrong=[
        Wrong(HANDOFFS.replace("balance,", "balance, agency.write_off,"), says="can write off"),
        Wrong(HANDOFFS.replace('handoffs=["office"],', ""), says="Is a handoff missing?"),
        Wrong(HANDOFFS.replace("job_status]", "job_status, agency.balance]"), says="up a debt"),
        Wrong(HANDOFFS.replace(SEND, LOG), says="left in the repairs queue"),
        Wrong(HANDOFFS.replace(LOG, SEND), says="to an ordinary repair"),
        Wrong(HANDOFFS.replace(SEND, 'return "The engineer is coming."'), says="✗ 4."),
        Wrong(HANDOFFS.replace(SEND, f"{SEND[7:]}; {SEND}"), says="one call-out, and got 2"),
        Wrong(HANDOFFS.replace(SEND, f'{SEND[7:]}; return "Ok."'), says="help is coming"),
        Wrong(HANDOFFS.replace(LOG, f'{LOG[7:]}; return "Ok."'), says="number is not in"),
        Wrong(HANDOFFS.replace("call_out(flat_id", 'call_out("B12"'), says="for flat B12"),
        Wrong(
            DELEGATION.replace("flat_id: str, problem: str", 'problem: str, flat_id: str = "B12"'),
            says="flat B12, which the tenant never mentioned",
        ),
        Wrong(DELEGATION.replace("agency.report", "Agency().report"), says="that you were given"),
        Wrong(DELEGATION.replace("agency.balance", "Agency().balance"), says="✗ 1. Rent"),
        Wrong(DELEGATION.replace(URGENT, '"gas|flood|spark|emergency"'), says="window is stuck"),
        Wrong(DELEGATION.replace(URGENT, '"urgent|gas"'), says="kitchen is flooding"),
    ],
)
