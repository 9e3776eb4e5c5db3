"""Measuring agents on test sets.

`evaluate_agent` (runner.py) runs each `Case` (cases.py) as one or more attempts (attempt.py),
puts the result through the case's checks (checks.py), and returns a report (report.py).
`evaluate_routing` (routing.py) is a cheaper test, of an agent's first choice only.
"""

from agentkit.evaluation.files import load_cases
from agentkit.evaluation.judging import judge
from agentkit.evaluation.ready import called, called_before, never_says, not_called, says
from agentkit.evaluation.report import EvaluationReport

__all__ = [
    "EvaluationReport",
    "called",
    "called_before",
    "judge",
    "load_cases",
    "never_says",
    "not_called",
    "says",
]
