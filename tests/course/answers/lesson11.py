"""Checks for lesson 11: parallel and pipeline."""

from nbcheck.answers import Answers, Wrong

fail_safe = Answers(
    also_right=[
        """
        def may_merge(result):
            if result.parts["security"].error:
                return False
            return not any("Blocker" in part.result.text for part in result.parts.values())
        """,
        """
        def may_merge(result):
            arrived = {name for name, part in result.parts.items() if part.status != "failed"}
            return "security" in arrived and result.text.count("Blocker") == 0
        """,
    ],
    wrong=[
        Wrong(
            'def may_merge(result): return "Blocker" not in result.text',
            says="✗ Security failed: allowed",
        ),
        Wrong(
            "def may_merge(result):\n"
            "    arrived = all(part.status == 'ok' for part in result.parts.values())\n"
            "    return arrived and 'Blocker' not in result.text",
            says="✗ Style failed, and the rest found nothing: refused",
        ),
        Wrong("def may_merge(result): return False", says="✗ Nobody found a fault: refused"),
    ],
)

whole_queue = Answers(
    also_right=[
        """
        guarded = [Pipeline([redact, each], name=each.name) for each in reviewers]
        my_review = Map(Parallel(guarded))
        """,
        """
        def review_one(change: str) -> str:
            return panel.run(change.replace("hunter2", "?")).text

        my_review = Map(review_one)
        """,
    ],
    wrong=[
        Wrong("my_review = Map(panel)", says="security was sent the password"),
        Wrong("my_review = Map(Pipeline([panel, redact]))", says="`redact` ran too late"),
        Wrong("my_review = Map(Pipeline([redact, security]))", says="performance reviewed 0"),
        Wrong("my_review = Pipeline([redact, panel])", says="takes one text"),
        Wrong("my_review = Map(Pipeline([redact, panel])).run(queue)", says="Remove `.run"),
        Wrong("my_review = Map(Pipeline([redact, *reviewers]))", says="only the review"),
        Wrong(
            "my_review = Map(Pipeline([lambda text: text.splitlines()[0], panel]))",
            says="never shown",
        ),
    ],
)
