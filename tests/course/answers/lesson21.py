"""Lesson 21: does it work?"""

from exercises.lesson21 import ACCEPT, CHECKS
from nbcheck.answers import Answers, Wrong

WORSE = "report.compare(baseline).worse"
SAVE = 'path.write_text(report.to_json(), encoding="utf-8")'

new_baseline = Answers(
    also_right=[
        ACCEPT.replace(WORSE, "not report.compare(baseline)"),
        ACCEPT.replace(WORSE, "any(report.rates[n] < r for n, r in baseline.rates.items())"),
        ACCEPT.replace("read_bytes()", "read_text()"),
    ],
    wrong=[
        Wrong("def accept(report, path):\n    return True", says="No baseline yet: the report"),
        Wrong(ACCEPT.replace(WORSE, "report.pass_rate < baseline.pass_rate"), says="✗ Two are"),
        Wrong(ACCEPT.replace(WORSE, "baseline.compare(report).worse"), says="✗ One case is better"),
        Wrong(ACCEPT.replace(WORSE, "not report.passed"), says="✗ Nothing changed"),
        Wrong(ACCEPT.replace("if report.", f"{SAVE}\n        if report."), says="was not kept"),
        Wrong(ACCEPT.replace("path.exists()", "True"), says="FileNotFoundError"),
        Wrong(ACCEPT.replace("return True", "pass"), says="returned `None`"),
    ],
)

catch_the_bugs = Answers(
    also_right=[
        CHECKS.format('called("refund"), paid_once', 'paid_nothing, says("140")', 'says("packed")'),
        CHECKS.format(
            'lambda result, shop: shop.orders["4471"].refunds == 1',
            "lambda result, shop: shop.refunds == []",
            'lambda result, shop: "Alder Road" in result.text',
        ),
    ],
    wrong=[
        Wrong(
            CHECKS.format('called("refund")', 'not_called("refund")', 'called("track")'),
            says="0 of 3",
        ),
        Wrong(CHECKS.format("paid_once", "paid_nothing", 'says("4519")'), says="✗ Tracking"),
        Wrong(CHECKS.format(*["lambda result: False"] * 3), says="a desk that works"),
        Wrong(CHECKS.format("paid_once", "paid_nothing", ""), says="has no check"),
        Wrong("my_checks = [paid_once]", says="three messages"),
    ],
)
