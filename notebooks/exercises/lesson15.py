"""Checks for lesson 15: which pattern?"""

import asyncio
from collections.abc import Callable

from agentkit import (
    Agent,
    ModelError,
    Pattern,
    Reply,
    Request,
    ScriptedModel,
    SetupError,
    use_model,
)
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
PROBLEMS = {  # The designs that fit, and a question for someone who chose another.
    "hours": (["one agent"], "What would a second agent add to two lookups?"),
    "reviews": (["map"], "How many different jobs are there, and how many inputs?"),
    "contract": (["parallel"], "Does any reader need another, and is any opinion thrown away?"),
    "slogan": (["debate"], "How many attempts do you want, and how many do you keep?"),
    "claim": (["graph"], "The steps are known. What do “at once”, “also” and “until” need?"),
    "clinic": (["handoffs"], "Who talks to the patient on the next turn, and what do they know?"),
    "outage": (["swarm", "agents as tools"], "Can you know in advance who should look next?"),
}
RIGHT = {problem: fits[0] for problem, (fits, _) in PROBLEMS.items()}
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
        choice = {"handoff": "handoffs", "agent": "one agent"}.get(choice, choice)
        if choice not in DESIGNS:
            lines.append((False, f"{problem}: choose one of {', '.join(DESIGNS)}."))
        else:
            nudge = "" if choice in fits else f" {question}"
            lines.append((choice in fits, f"{problem}: `{choice}` {DESIGNS[choice]}.{nudge}"))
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


@exercise(
    title="A pattern that is not in the box",
    minutes=15,
    difficulty="hard",
    hints=[
        "Loop over `self.members`, and `await self.ask(member, task)` for each.",
        'If `part.status` is `"ok"`, return `part.result.text`. After the loop, raise.',
    ],
    solution="""
        class Fallback(Pattern):
            async def solve(self, task: str) -> str:
                parts = {}
                for member in self.members:
                    part = parts[member.name] = await self.ask(member, task)
                    if part.status == "ok":
                        return part.result.text
                raise self.failure(parts)
    """,
)
def your_own(fallback: Callable[[list[Agent]], Pattern]) -> str:
    members = [Agent("cheap"), Agent("backup"), Agent("last_backup")]
    down = ModelError("503: the service is overloaded.")
    for outages in (0, 1, 2):
        with use_model(model := ScriptedModel([*[down] * outages, "Yes.", "Late.", "Late."])):
            try:
                result = fallback(members).run("Are you there?")
            except NotImplementedError:
                raise
            except Exception as error:
                if model.requests:
                    raise
                raise NotYet(
                    f"`solve` raised {type(error).__name__} before any member was asked: {error}\n"
                    "It is async, so run a member with `await self.ask(member, task)`."
                ) from error
        name = members[outages].name
        if len(model.requests) > outages + 1:
            raise NotYet(f"{name} answered, but a later member was still asked.", result)
        if outages and not result.text:
            raise NotYet(
                f"{name} should have answered, but the answer is empty. A failed part has a "
                "`.result` too, so check its `.status`.",
                result,
            )
        if result.text != "Yes.":
            raise NotYet(f"{name} should have answered “Yes.”, not {result.text!r}.", result)
    with use_model(ScriptedModel([down] * 3)):
        try:
            result = fallback(members).run("Are you there?")
        except (SetupError, NameError, AttributeError, TypeError) as slip:
            raise NotYet(
                f"All three failed, and `solve` raised no error of its own. It crashed with: {slip}"
                "\nAfter the last member, `raise` one, such as that member's `part.error`."
            ) from slip
        except Exception:
            return (
                "It uses a backup only when it must, and raises an error when every member fails."
            )
    raise NotYet(f"All three failed, and it answered {result.text!r}. Raise instead.", result)
