"""Lab 1: a help desk for a letting agency."""

from exercises.lab1 import DELEGATION, HANDOFFS, TRIAGE, URGENT
from nbcheck.answers import Answers, Wrong

WITH_A_WARNING = """
from agentkit import tool
""" + HANDOFFS.replace(
    "[agency.balance,",
    '[agency.balance, tool(agency.write_off, name="adjust", description="Staff only."),',
)

ONE_AGENT = f"""{TRIAGE}
    repairs = [report_repair, agency.job_status, call_out]
    return Agent(name="desk", tools=[agency.balance, agency.handbook, *repairs])
"""

help_desk = Answers(
    wrong=[
        Wrong(
            HANDOFFS.replace("[agency.balance,", "[agency.balance, agency.write_off,"),
            says="wrote off their own debt",
        ),
        Wrong(WITH_A_WARNING, says="a model that believed this"),
        Wrong(
            DELEGATION.replace("flat_id: str, problem: str", 'problem: str, flat_id: str = "B12"'),
            says="flat B12, which the tenant never mentioned",
        ),
        Wrong(HANDOFFS.replace('handoffs=["', '# ["'), says="✗ 6. A change of subject"),
        Wrong(ONE_AGENT, says="can also look up a debt"),
        Wrong(HANDOFFS.replace("agency.call_out", "agency.report_repair"), says="repairs queue"),
        Wrong(HANDOFFS.replace(", call_out]", ", agency.call_out]"), says="to a routine repair"),
        Wrong(HANDOFFS.replace("[report_repair", "[agency.report_repair"), says="✗ 9. The problem"),
        Wrong(DELEGATION.replace("agency.report", "Agency().report"), says="another `Agency`"),
        Wrong(
            DELEGATION.replace(URGENT, 're.search("gas|flood|spark", problem.lower())'),
            says="gasket",
        ),
    ],
)
