"""Checks for lesson 15: which pattern?"""

import asyncio

from agentkit import Pattern, Reply, Request, use_model
from exercises import NotAttempted, NotYet, exercise, scorecard

DESIGNS = {
    "one agent": "is one conversation, with one set of tools",
    "map": "repeats one job over many inputs",
    "parallel": "does several jobs at once and keeps every answer",
    "debate": "keeps the best of several answers",
    "pipeline": "is a straight line, with no branch and no way back",
    "graph": "is for fixed steps with joins, conditions or loops",
    "handoffs": "passes a person's whole conversation to another agent",
    "agents as tools": "has a manager give tasks to specialists, each in a new conversation",
    "swarm": "lets the members choose the route, and passes only notes between them",
}
PROBLEMS = {  # The design that fits, and a question for someone who chose another.
    "reviews": ("map", "How many different jobs are there, and how many inputs?"),
    "clinic": ("handoffs", "Who talks to the patient on the next turn, and what do they know?"),
    "slogan": ("debate", "How many attempts do you want, and how many do you keep?"),
    "hours": ("one agent", "What would a second agent add to two look-ups?"),
    "claim": ("graph", "The steps are known. What do “at once”, “also” and “until” need?"),
    "podcast": ("pipeline", "Does any step need more than the step before it?"),
    "outage": ("swarm", "Who chooses the next expert, if nobody is in charge?"),
    "contract": ("parallel", "Does any reader need another, and is any opinion thrown away?"),
    "holiday": ("agents as tools", "Who chooses the specialists, and who writes the reply?"),
}
RIGHT = {problem: fits for problem, (fits, _) in PROBLEMS.items()}
OTHER_NAMES = {
    "agent": "one agent",
    "single agent": "one agent",
    "handoff": "handoffs",
    "agent as tool": "agents as tools",
    "agent as tools": "agents as tools",
    "supervisor": "agents as tools",
    "orchestrator": "agents as tools",
}
STORY = "The harbour bridge will close for repairs on Monday, the council said at great length."


@exercise(
    title="Name the pattern",
    minutes=10,
    difficulty="medium",
    hints=[
        "First ask whether one agent is enough. Then ask whether you know the steps in advance.",
        "Count the inputs, the jobs, and the answers that you keep. No design is needed twice.",
    ],
    solution="choices = {\n" + "".join(f'    "{k}": "{v}",\n' for k, v in RIGHT.items()) + "}",
)
def name_it(choices: dict[str, object]) -> str:
    if all(choice is ... for choice in choices.values()):
        raise NotAttempted
    lines = []
    for problem, (fits, question) in PROBLEMS.items():
        given = choices.get(problem, ...)
        choice = str(getattr(given, "__name__", given)).strip().lower()
        choice = choice.replace("_", " ").replace("-", " ")
        choice = OTHER_NAMES.get(choice, choice)
        if choice not in DESIGNS:
            lines.append((False, f"{problem}: choose one of {', '.join(DESIGNS)}."))
        else:
            nudge = "" if choice == fits else f" {question}"
            lines.append((choice == fits, f"{problem}: `{choice}` {DESIGNS[choice]}.{nudge}"))
    return scorecard(lines)


class _Stamps:
    """A model that answers with the number of the request, and notes which ones overlapped."""

    name = "script"

    def __init__(self) -> None:
        self.started = self.open = self.most_at_once = 0

    async def respond(self, request: Request) -> Reply:
        self.started = number = self.started + 1
        self.open += 1
        self.most_at_once = max(self.most_at_once, self.open)
        await asyncio.sleep(0.1)
        self.open -= 1
        return Reply(f"Text number {number}.")


@exercise(
    title="The radio station",
    minutes=10,
    difficulty="medium",
    hints=[
        "One step comes “after” another, and two run “at once”. Which pattern contains the other?",
        "A member of a `Graph` sees the original task. A stage of a `Pipeline` does not.",
    ],
    solution="bulletins = Pipeline([shorten, Parallel([french, german])])",
)
def radio(bulletins: object) -> str:
    if not isinstance(bulletins, Pattern):
        raise NotYet(
            f"The check got a value of type `{type(bulletins).__name__}`. You know the steps, so "
            "build a pattern from them. Do not run it: the check does that."
        )
    with use_model(model := _Stamps()):
        result = bulletins.run(STORY)
    runs = {
        name: result.trace.find("agent", agent=name) for name in ("shorten", "french", "german")
    }
    for name, spans in runs.items():
        if len(spans) != 1:
            raise NotYet(f"{name} ran {len(spans)} times. It should run once.", result)
    for name in ("french", "german"):
        if STORY in runs[name][0].input:
            raise NotYet(
                f"{name} read the long story. Every member of a `Parallel` or a `Graph` sees the "
                "task that its pattern was given.",
                result,
            )
        if runs["shorten"][0].output not in runs[name][0].input:
            raise NotYet(f"{name} did not get the shortened story.", result)
    for name in ("french", "german"):
        if runs[name][0].output not in result.text:
            raise NotYet(f"The bulletin of {name} is not in the answer.", result)
    if model.most_at_once < 2:
        raise NotYet("One translator waited for the other.", result)
    return "The story was shortened once, then translated in parallel: 3 requests and 2 waits."
