"""Each reviewer's tool: a few rules, tried on the lines that the change adds."""

import re
from collections.abc import Iterator

from diffs import File
from redaction import scan

from agentkit import RunContext

SHOWN = 30  # How many findings a tool gives its model.
RULES = {
    "security": {
        r"(?<![\w.])(eval|exec)\(": "This runs any code that it is given.",
        r"shell\s*=\s*True|os\.system\(": "A shell reads this; pass a list of arguments.",
        r"""execute\(\s*(f["']|("[^"]*"|'[^']*')\s*(\+|%|\.format))""": (
            "SQL is built from text; pass the values as parameters."
        ),
        r"pickle\.loads?\(": "Unpickling runs code; use JSON for data you did not write.",
        r"verify\s*=\s*False": "The certificate is not checked.",
    },
    "performance": {r"\.readlines\(\)": "This holds the whole file in memory; loop over the file."},
    "performance in a loop": {
        r"\.execute\(": "A query runs on every turn of a loop; make it one query.",
        r"\b(requests|httpx)\.\w+\(": "Each turn of a loop waits for the network.",
        r"\.pop\(0\)|\.insert\(0,": "This moves the whole list each turn; use a deque.",
    },
    "style": {
        r"^\s*except\s*:": "A bare except hides every mistake; name the exception.",
        r"^\s*(print|breakpoint)\(": "This looks left over from debugging.",
        r"[=!]= None\b": "Compare with None by using `is`.",
        r"^\s*def .*=\s*(\[\]|\{\})": "All calls share this default; use None.",
        r"^.{101}": "The line is over 100 characters long.",
    },
}


def findings(area: str, files: list[File]) -> Iterator[tuple[str, str]]:
    """The place and the advice, for each added line that breaks a rule. Never the line itself."""
    for path, hunk in ((file.path, hunk) for file in files for hunk in file.hunks):
        secrets = scan(hunk, path)[1] if area == "security" else set()
        new = [(index, row) for index, row in enumerate(hunk.rows) if row[0] != "-"]
        loops: list[int] = []  # How far each loop around this line is indented.
        for number, (index, row) in enumerate(new, hunk.start):
            if not (code := row[1:].lstrip()):
                continue
            loops = [outer for outer in loops if outer < len(row) - len(code)]
            rules = RULES[area] | (RULES.get(f"{area} in a loop", {}) if loops else {})
            advice = [rules[pattern] for pattern in rules if re.search(pattern, row[1:])]
            if index in secrets:
                advice.append("A secret is in the source; read it from the environment.")
            yield from ((f"{path}:{number}", each) for each in advice if row[0] == "+")
            if code.startswith(("for ", "async for ", "while ")):
                loops.append(len(row) - len(code))


def _report(area: str, files: list[File]) -> str:
    lines = [f"{place} {advice}" for place, advice in findings(area, files)]
    if len(lines) > SHOWN:
        lines[SHOWN:] = [f"There are {len(lines) - SHOWN} more."]
    return "\n".join(lines) or f"The {area} rules found nothing."


def check_security(ctx: RunContext[list[File]]) -> str:
    """Review the change for secrets, injection and unsafe calls."""
    return _report("security", ctx.context)


def check_performance(ctx: RunContext[list[File]]) -> str:
    """Review the change for slow work in loops, and for wasted memory."""
    return _report("performance", ctx.context)


def check_style(ctx: RunContext[list[File]]) -> str:
    """Review the change for leftovers and for code that is hard to read."""
    return _report("style", ctx.context)
