"""Checks for lesson 11: parallel and pipeline."""

from collections.abc import Callable

from agentkit import ModelError, Parallel, Pattern, Result
from exercises import NotYet, exercise, scorecard

REVIEWERS = ("security", "performance", "style")


def _panel_says(**reviews: str | None) -> Result:
    """The result of a panel whose members say this. `None` is an outage."""

    def member(name: str) -> Callable[[str], str]:
        def review(task: str) -> str:
            if (text := reviews.get(name, "No faults found.")) is None:
                raise ModelError("503: the service is overloaded.")
            return text

        review.__name__ = name
        return review

    return Parallel(map(member, REVIEWERS), name="panel").run("Review the change.")


@exercise(
    title="A gate that fails safe",
    minutes=5,
    difficulty="easy",
    hints=[
        "There are two conditions. One is about `result.text`, the other about `result.parts`.",
        '`result.parts["security"].status` is `"ok"` or `"failed"`.',
    ],
    solution="""
        def may_merge(result) -> bool:
            return result.parts["security"].status == "ok" and "Blocker" not in result.text
    """,
)
def fail_safe(may_merge: Callable[[Result], bool]) -> str:
    cases = [
        ("Nobody found a fault", _panel_says(), True),
        ("Security found a blocker", _panel_says(security="Blocker: a leaked key."), False),
        ("Performance found a blocker", _panel_says(performance="Blocker: no end."), False),
        ("Style found a blocker", _panel_says(style="One Blocker: it is unreadable."), False),
        ("Security failed", _panel_says(security=None), False),
        ("Performance failed, and the rest found nothing", _panel_says(performance=None), True),
        ("Style failed, and the rest found nothing", _panel_says(style=None), True),
    ]
    lines = []
    for case, result, wanted in cases:
        if isinstance(allowed := may_merge(result), str):
            raise NotYet("`may_merge` returned text. Return `True` or `False`.")
        lines.append((bool(allowed) == wanted, f"{case}: {'allowed' if allowed else 'refused'}."))
    return scorecard(lines)


@exercise(
    title="The whole queue, without the password",
    minutes=10,
    difficulty="medium",
    hints=[
        "Solve it for one change first: what must happen to the text before the panel sees it?",
        "`Pipeline([redact, panel])` handles one change. Which pattern repeats a member?",
    ],
    solution="my_review = Map(Pipeline([redact, panel]), limit=2)",
)
def whole_queue(review: Pattern, queue: list[str]) -> str:
    if isinstance(review, Result):
        raise NotYet("That is the result of a run. Remove `.run(...)`: the check does that.")
    if not getattr(review, "takes_list", False):
        raise NotYet(
            "Your answer takes one text, but the queue is a list. Which pattern takes a list?"
        )
    result = review.run(queue)
    for span in result.trace.find("model"):
        if span.request and any("hunter2" in each.text for each in span.request.messages):
            ran = result.trace.find("function", "redact")
            late = " `redact` ran too late: it must be a stage before the reviewers." if ran else ""
            raise NotYet(f"{span.agent} was sent the password.{late}", result)
    reviews = {name: result.trace.find("agent", agent=name) for name in REVIEWERS}
    answers = {span.output: name for name, spans in reviews.items() for span in spans}
    code = [line for change in queue for line in change.splitlines()[1:] if "hunter2" not in line]
    for name, spans in reviews.items():
        tasks = [span.input or "" for span in spans]
        for task in tasks:
            if task and task in answers:
                message = f"{name} got only the review by {answers[task]}, and not the change."
                raise NotYet(f"{message} The reviewers should work in parallel.", result)
            if other := next((each for each in REVIEWERS if f"## {each}\n" in task), None):
                raise NotYet(f"{name} waited for {other}. They should work in parallel.", result)
        seen = sum(any(change.split("\n")[0] in task for task in tasks) for change in queue)
        if seen < len(queue):
            raise NotYet(f"{name} reviewed {seen} of the {len(queue)} changes.", result)
        if lost := [line for line in code if not any(line in task for task in tasks)]:
            raise NotYet(f"{name} was never shown `{lost[0]}`. Hide only the password.", result)
    return "All three reviewed every change, and the password reached no model."
