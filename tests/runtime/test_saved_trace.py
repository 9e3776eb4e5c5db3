import copy
import json
import random
from datetime import date
from pathlib import Path

import pytest

from agentkit import ModelError, Pattern, Reply, Settings, SetupError, Span, Usage
from tests.helpers import call, scripted
from tests.runtime import traced_runs as runs
from tests.runtime.traced_runs import RUNS, SECRET, result_of

HOSTILE = '<script>alert(1)</script>"><img src=x onerror=alert(1)> $a$ \x1b[2J\u202e é 😀 \ud83d'


def reopened(span):
    return Span.from_json(span.to_json())


@pytest.mark.parametrize("text", [SECRET, HOSTILE], ids=["plain", "hostile"])
@pytest.mark.parametrize("run", RUNS)
def test_a_saved_trace_opens_in_the_same_view(run, text):
    result = result_of(run, text)
    again = Span.from_json(result.trace.to_json().encode("ascii"))
    assert again._repr_html_() == result.trace._repr_html_()
    assert again.result._repr_html_() == result._repr_html_()
    assert (str(again), repr(again.result)) == (str(result.trace), repr(result))
    assert again.usage == result.usage
    assert again.to_json() == result.trace.to_json()
    assert "<script" not in again._repr_html_()


def test_a_part_of_a_run_can_be_saved_alone():
    [billing] = result_of(runs.delegation).trace.find("agent", "billing")
    assert str(reopened(billing)) == str(billing)


def test_our_errors_come_back_as_themselves_and_others_only_by_name():
    error = reopened(result_of(runs.outage).trace).error
    assert (type(error), error.status, str(error)) == (ModelError, 503, SECRET)
    [broken] = reopened(result_of(runs.mistakes).trace).find("tool", "broken")
    assert type(broken.error).__name__ == "KeyError"
    assert not isinstance(broken.error, KeyError)


def test_a_run_that_is_still_going_is_saved_as_it_stands():
    class Saves(Pattern):
        async def solve(self, task):
            return self.trace.to_json()

    span = Span.from_json(Saves().run("Go").text)
    assert (span.status, span.seconds) == ("running", span.seconds)


def test_a_run_deeper_than_pythons_stack_is_saved():
    top = span = Span("agent", "a", ("a",), "Go", status="ok")
    for _ in range(1500):
        span.children.append(span := Span("agent", "a", ("a",), "Go", status="ok"))
    again = reopened(top)
    assert len(again.find()) == 1501
    assert "levels deep" in str(again)


def test_values_that_json_cannot_hold_do_not_stop_the_saving():
    loop, deep = [], []
    loop += [loop, loop]
    for _ in range(5000):
        deep = [deep]
    odd = {"loop": loop, "deep": deep, "nan": float("nan"), "set": {1}, (1, 2): object()}
    text = Span("pattern", "p", ("p",), details=odd).to_json()
    json.loads(text, parse_constant=pytest.fail)
    details = Span.from_json(text).details
    assert (details["nan"], details["set"], details["1,2"]) == ("nan", [1], "<object>")
    assert details["loop"] == ["<the list that contains this>"] * 2


def test_no_key_is_saved(monkeypatch):
    monkeypatch.setenv("AGENTKIT_API_KEY", "made-up-key-1234")
    text = f"made-up-key-1234\nsk-{'a' * 30} and task-force-meeting-on-monday-morning"
    for run in RUNS:
        saved = result_of(run, text).trace.to_json()
        assert "made-up-key" not in saved and "sk-aaa" not in saved
        assert "task-force-meeting" in saved
    agent = scripted("a", "Hi", settings=Settings(extra={"token": SECRET}))
    assert SECRET not in agent.run("Hi").trace.to_json()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_opens(encoding):
    trace = result_of(runs.delegation, "Café").trace
    pretty = json.dumps(json.loads(trace.to_json()), indent=2, ensure_ascii=False)
    assert str(Span.from_json(pretty.replace("\n", "\r\n").encode(encoding))) == str(trace)
    assert str(Span.from_json(f"\ufeff{pretty}")) == str(trace)


def changed(position, run=runs.delegation, **fields):
    data = json.loads(result_of(run).trace.to_json())
    (data if position is None else data["spans"][position]).update(fields)
    return json.dumps(data)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (lambda: "", "not JSON"),
        (lambda: b"\xff\x00\xfe", "not JSON"),
        (lambda: changed(0)[:-40], "cut short"),
        (lambda: Path("trace.json"), r"read_bytes\(\)"),
        (lambda: "[]", "not an agentkit trace"),
        (lambda: '{"resourceSpans": []}', "not an agentkit trace"),
        (lambda: "[" * 500_000, "not JSON"),
        (lambda: changed(None, version=3), "newer agentkit"),
        (lambda: changed(None, version="1"), "with a version"),
        (lambda: changed(None, spans=[]), "and spans"),
        (lambda: changed(2, parent=2), "span 2.*earlier span"),
        (lambda: changed(2, parent=-1), "earlier span"),
        (lambda: changed(2, kind='"><b>'), "span 2.*kind"),
        (lambda: changed(0, end=float("nan")), "span 0.*end"),
        (lambda: changed(0, runs.swarm, details={"members": 3}), "members"),
        (lambda: changed(0, runs.swarm).replace('"note"', '"x"'), "note"),
    ],
)
def test_what_is_not_a_whole_trace_is_refused_with_the_reason(text, problem):
    with pytest.raises(SetupError, match=problem):
        Span.from_json(text())


def places(value):
    """Every list or dict in some JSON, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("run", RUNS)
def test_a_damaged_trace_is_refused_or_can_be_shown(run):
    chance = random.Random(1)
    whole = json.loads(result_of(run).trace.to_json())
    junk = [None, True, -1, 10**400, 1e308, float("nan"), "", HOSTILE, [], [[]], {}, {"a": [1]}]
    for _ in range(40):
        data = copy.deepcopy(whole)
        holder, key = chance.choice(list(places(data)))
        if chance.random() < 0.1:
            del holder[key]
        else:
            holder[key] = chance.choice(junk)
        try:
            span = Span.from_json(json.dumps(data))
        except SetupError:
            continue
        for shown in filter(None, [span, span.result]):
            assert "<script" not in shown._repr_html_()
            assert "\x1b" not in shown._as_text()


def test_a_trace_saved_in_version_1_still_opens():
    span = Span.from_json(Path(__file__).with_name("trace-v1.json").read_bytes())
    assert span.find("tool", "lookup")[0].output == f"{SECRET} was charged twice"
    assert span.usage.requests == 4


@pytest.mark.parametrize("run", [runs.delegation, runs.mistakes, runs.paused, runs.denied])
def test_version_1_tells_which_tools_ran(run):
    folder = Path(__file__).parents[1] / "released/c02edab/traces"
    old = Span.from_json((folder / f"{run.__name__}.json").read_bytes())
    then, now = (
        [(each.name, each.ran, each.arguments) for each in trace.find("tool")]
        for trace in (old, result_of(run).trace)
    )
    assert then == now != []


def test_converted_arguments_and_cached_tokens_are_saved():
    def pay(amount: float, day: date): ...

    paying = Reply("", [call("pay", amount="100.00", day="2026/1/2")], Usage(1, 9, cached_tokens=7))
    again = reopened(scripted("a", paying, "Paid.", tools=[pay]).run("Go").trace)
    [span] = again.find("tool")
    assert (span.ran, span.arguments) == (True, {"amount": 100.0, "day": "2026-01-02"})
    assert (span.input["amount"], again.usage.cached_tokens) == ("100.00", 7)


def test_arguments_that_a_guardrail_blocked_are_not_saved():
    guarded = scripted("b", input_guardrails=[lambda text: "No."])
    trace = scripted("a", call("b", task=SECRET), "Sorry.", tools=[guarded]).run("Go").trace
    [span] = trace.find("tool")
    assert span.arguments == {"task": SECRET}
    assert SECRET not in span.to_json()
    assert reopened(span).arguments == span.input


def test_saving_neither_uses_up_an_iterator_nor_looks_inside_an_object():
    class Client:
        def __init__(self):
            self.password = SECRET

    rows = iter([1, 2])
    span = reopened(Span("pattern", "p", ("p",), details={"rows": rows, "client": Client()}))
    assert span.details == {"rows": "<list_iterator>", "client": "<Client>"}
    assert list(rows) == [1, 2]
