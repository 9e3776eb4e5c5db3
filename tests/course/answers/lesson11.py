"""Checks for lesson 11: parallel and pipeline."""

from nbcheck.answers import Answers, Wrong

fail_safe = Answers(
    also_right=[
        """
        def may_merge(result):
            if result.parts["security"].error:
                return False
            return not any("BLOCK" in part.result.text for part in result.parts.values())
        """,
        """
        def may_merge(result):
            arrived = {name for name, part in result.parts.items() if part.status != "failed"}
            return "security" in arrived and result.text.count("BLOCK") == 0
        """,
    ],
    wrong=[
        Wrong(
            'def may_merge(result): return "BLOCK" not in result.text',
            says="✗ Security failed: allowed",
        ),
        Wrong(
            "def may_merge(result):\n"
            "    arrived = all(part.status == 'ok' for part in result.parts.values())\n"
            "    return arrived and 'BLOCK' not in result.text",
            says="✗ Reliability failed, and the rest passed: refused",
        ),
        Wrong("def may_merge(result): return False", says="✗ All three passed: refused"),
        Wrong(
            'def may_merge(result): return result.parts["security"].result.text == "PASS"',
            says="✗ Performance blocked: allowed",
        ),
    ],
)

whole_queue = Answers(
    also_right=[
        "my_review = Map(Pipeline([redact, panel, safe_gate]))",
        """
        guarded = [Pipeline([redact, each], name=each.name) for each in panel.members]
        my_review = Map(Pipeline([Parallel(guarded), safe_gate]))
        """,
        """
        def review_one(change: str) -> str:
            return safe_review.run(redact(change)).text

        my_review = Map(review_one)
        """,
    ],
    wrong=[
        Wrong("my_review = Map(safe_review)", says="was sent a password"),
        Wrong("my_review = Map(Pipeline([safe_review, redact]))", says="`redact` ran too late"),
        Wrong("my_review = Map(Pipeline([redact, security]))", says="performance reviewer read"),
        Wrong("my_review = Map(redact)", says="security reviewer read the code of change 1 0"),
        Wrong("my_review = Pipeline([redact, safe_review])", says="takes one text"),
        Wrong("my_review = Map(redact).run([clean])", says="Remove `.run"),
        Wrong("my_review = Map(Pipeline([redact, panel]))", says="were: none"),
        Wrong("my_review = Map(Pipeline([redact, panel, lambda _: 'Merge it.']))", says="Merge it"),
        Wrong("my_review = Map(Pipeline([redact, Parallel([security, safe_review])]))", says="2 t"),
    ],
)
