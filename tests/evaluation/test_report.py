"""The figures of a report, the comparison of two, and how both are shown."""

import random

import pytest

from agentkit import Agent, Case, ModelError, Pipeline, ScriptedModel, SetupError, evaluate_agent
from agentkit.evaluation import says
from agentkit.evaluation.noise import chance_by_luck

REPLIES = {"+": "yes", "-": "no", "?": ModelError("Down.")}


def report_of(*outcomes):
    """One case for each text, and one try for each of its signs."""
    cases = [Case(f"case {n}", checks=[says("yes")]) for n in range(len(outcomes))]
    replies = [REPLIES[sign] for signs in zip(*outcomes, strict=True) for sign in signs]
    agent = Agent("desk", model=ScriptedModel(replies))
    return evaluate_agent(agent, cases, repeats=len(outcomes[0]), concurrency=1)


def test_the_interval_is_wilsons():
    assert report_of(*"++++++++--").interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert report_of(*"+" * 10).interval == (pytest.approx(0.7225, abs=1e-4), 1)


def test_repeats_do_not_narrow_the_interval():
    assert report_of("+" * 20, "-" * 20).interval == report_of("+", "-").interval


def test_a_case_with_an_error_has_not_passed_every_repeat_but_may_have_failed_one():
    report = report_of("+++", "++-", "++?", "-??")
    assert report.passed_every_repeat == pytest.approx(1 / 3)
    assert report.pass_rate == pytest.approx(7 / 9)


def test_a_comparison_names_what_changed_and_what_it_left_out():
    change = report_of(*"+--+?").compare(report_of(*"-++++"))
    assert (change.better, change.worse) == (["case 0"], ["case 1", "case 2"])
    assert (change.left_out, change.difference) == (["case 4"], -0.25)
    assert "75% → 50%: 1 better, 2 worse, of 4 cases" in str(change)
    assert "within noise" in change._repr_html_()


def test_a_comparison_is_true_only_if_no_case_is_worse_or_has_lost_its_score():
    before = report_of(*"+-+")
    assert report_of(*"+++").compare(before)
    assert not report_of(*"-++").compare(before)
    assert not report_of(*"+??").compare(before)


def test_six_cases_that_all_move_one_way_are_more_than_noise_and_five_are_not():
    assert report_of(*"+" * 5).compare(report_of(*"-" * 5)).within_noise
    change = report_of(*"-" * 6).compare(report_of(*"+" * 6))
    assert (change.within_noise, change.p_value) == (False, 2 / 64)
    assert "worse overall" in str(change)


def test_many_repeats_of_one_case_are_still_one_case():
    assert report_of("+" * 30).compare(report_of("-" * 30)).within_noise


@pytest.mark.parametrize("size", [20, 300])
def test_equal_versions_are_seldom_called_different(size):
    luck = random.Random(1)

    def rate(chance):
        return sum(luck.random() < chance for _ in range(3)) / 3

    alarms = 0
    for _ in range(300):
        chances = [luck.random() for _ in range(size)]
        alarms += chance_by_luck([rate(each) - rate(each) for each in chances]) < 0.05
    assert alarms / 300 < 0.07


def test_a_large_set_gets_nearly_the_exact_chance():
    assert chance_by_luck([1] * 60 + [-1] * 40) == pytest.approx(0.0569, abs=0.001)


def test_reports_with_no_case_in_common_are_not_compared():
    with pytest.raises(SetupError, match="matched by name"):
        report_of("?").compare(report_of("+"))


def test_a_failure_is_shown_with_its_check_and_trace():
    report = report_of("+", "-")
    assert 'FAILED case 1\n       failed: says "yes": The answer was: "no"' in str(report)
    assert "script (not an LLM)" in str(report)
    assert report._repr_html_().count("Who called whom") == 1


def test_text_from_cases_models_and_checks_stays_text():
    text = "<img src=x>\x1b[2J"
    case = Case(text, name=text, checks=[says(f"{text}!"), lambda result: text])
    bad = evaluate_agent(Agent(text, model=ScriptedModel([text])), [case])
    good = evaluate_agent(Pipeline([str.strip]), [Case("a", name=text, checks=[says("a")])])
    for shown in (bad, bad.compare(good)):
        assert "&lt;img" in shown._repr_html_()
        assert "<img" not in shown._repr_html_()
        assert "\x1b" not in str(shown)


def test_a_large_report_stays_small_and_lists_failures_first():
    cases = [Case(f"{n} {'long ' * 4000}", checks=[says("yes")]) for n in range(200)]
    agent = Agent("desk", model=ScriptedModel(["yes"] * 100 + ["no " * 9000] * 100))
    report = evaluate_agent(agent, cases, concurrency=1)
    assert len(report._repr_html_()) < 450_000
    assert "report.failures[49].result" in report._repr_html_()
    assert len(str(report)) < 40_000
    assert "PASSED" not in str(report)
    assert "150 more cases left out" in str(report)
