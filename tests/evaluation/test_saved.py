"""A report that is saved, opened again, shown and compared."""

import json
from pathlib import Path

import pytest

from agentkit import Agent, Case, ModelError, Pipeline, SetupError, evaluate_agent
from agentkit.evaluation import EvaluationReport, called, judge, says
from tests.helpers import Rule, call, scripted

FORMAT_1 = Path(__file__).with_name("report_format_1.json")


def track(order: str) -> str:
    """Find a parcel."""
    return "In Zürich."


def make_report(answer="In Zürich."):
    def decide(request):
        last = request.messages[-1]
        if last.text == "down":
            raise ModelError("Down.")
        return answer if last.calls else [call("track", order="7")]

    polite = judge("Polite.", model=Rule(lambda request: '{"reason": "Yes.", "passed": true}'))
    cases = [
        Case("Where?", checks=[says("zürich"), polite]),
        Case(["Hi", "Pay"], checks=[called("refund")]),
        Case("down", checks=[says("a")]),
    ]
    desk = Agent("desk", model=Rule(decide, cost=0.01), tools=[track])
    return evaluate_agent(desk, cases, repeats=2)


def test_an_opened_report_has_the_same_figures_and_looks_the_same():
    report = make_report()
    opened = EvaluationReport.from_json(report.to_json())
    for name in ("rates", "pass_rate", "interval", "passed_every_repeat", "usage", "stopped"):
        assert getattr(opened, name) == getattr(report, name)
    assert str(opened) == str(report)
    assert "Who called whom" in opened._repr_html_()
    assert EvaluationReport.from_json(opened.to_json().encode("utf-16")).rates == report.rates


def test_a_file_of_format_1_opens_and_is_compared_on_either_side():
    saved, worse = EvaluationReport.from_json(FORMAT_1.read_bytes()), make_report("Lost.")
    assert (saved.rates, len(saved.errors)) == ({"Where?": 1, "Hi → Pay": 0}, 2)
    assert saved.attempts[0].verdicts[1].reason == "Yes."
    assert saved.attempts[0].result.text == "In Zürich."
    assert saved.usage.by_agent["judge"].requests == 2
    assert worse.compare(saved).worse == saved.compare(worse).better == ["Where?"]
    assert "1 better" in saved.compare(worse)._repr_html_()


def test_no_key_is_saved_and_a_case_with_one_in_its_name_is_still_compared():
    keys = [f"sk-ant-api03-{letter * 40}" for letter in "ab"]
    cases = [Case(key, checks=[says(keys[0]), lambda result: result.text]) for key in keys]
    report = evaluate_agent(Pipeline([str.strip]), cases)
    assert "sk-ant" not in report.to_json()
    opened = EvaluationReport.from_json(report.to_json())
    assert len(report.compare(opened).rates) == len(opened.compare(report).rates) == 2


def test_a_key_that_a_reason_cuts_short_is_not_saved_either(monkeypatch):
    monkeypatch.setenv("AGENTKIT_API_KEY", key := "0123456789abcdef" * 2)
    desk = scripted("desk", call("track", order="x" * 70 + key), "Ok.", tools=[track])
    assert key[:16] not in evaluate_agent(desk, [Case("Hi", checks=[called("a")])]).to_json()


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda data: json.dumps(data)[:500], "cannot be opened"),
        (lambda data: "[" * 100_000, "cannot be opened"),
        (lambda data: FORMAT_1, "read_bytes"),
        (lambda data: json.dumps(data["attempts"][0]["trace"]), "format: Input should be"),
        (lambda data: json.dumps(data | {"version": 2}), "upgrade agentkit"),
        (lambda data: json.dumps(data | {"repeats": "many"}), "repeats"),
        (lambda data: json.dumps(data | {"names": ["a", "b", "c"]}), "do not match"),
        (lambda data: json.dumps(data | {"attempts": data["attempts"][:2]}), "do not match"),
        (lambda data: json.dumps(data).replace('"failed"', '"fine"'), "status"),
        (lambda data: json.dumps(data).replace('"parent": 0', '"parent": 99'), "damaged"),
    ],
)
def test_damaged_text_is_refused_with_the_cause(damage, problem):
    with pytest.raises(SetupError, match=problem):
        EvaluationReport.from_json(damage(json.loads(FORMAT_1.read_bytes())))
