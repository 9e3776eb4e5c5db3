"""Views as Chromium lays them out, from a phone to half a screen."""

import pytest

from agentkit import (
    Agent,
    Budget,
    Case,
    Parallel,
    Reply,
    Swarm,
    ToolCall,
    Usage,
    evaluate_agent,
    evaluate_routing,
)
from agentkit.evaluation import says
from tests.views.helpers import lookup, scripted
from tests.views.test_arrows import random_graph

pytestmark = pytest.mark.browser

LONG = "customer_satisfaction_and_retention_specialist"
JUPYTER = 136
"""The pixels of a window's width that JupyterLab keeps for itself."""

FAULTS = """() => {
    const faults = [], all = selector => [...document.querySelectorAll(selector)]
    const box = element => element.getBoundingClientRect()
    for (const each of all(".ak, .tree, .ak :has(>.bill)"))
        if (each.scrollWidth > each.clientWidth + 1) faults.push(`cut: ${each.innerText}`)
    for (const tree of all(".tree")) {
        const axis = box(tree.querySelector(".track"))
        if (axis.width < 70) faults.push("the timeline is too short")
        for (const bar of tree.querySelectorAll(".track i")) {
            const at = name => axis.left + axis.width * bar.style.getPropertyValue(name)
            const off = [box(bar).left - at("--t0"), box(bar).right - at("--t1")]
            if (off.some(by => Math.abs(by) > 3.5)) faults.push(`a bar is displaced by ${off}`)
        }
    }
    for (const each of all(".what")) if (box(each).width < 110) faults.push("a line is squeezed")
    const figures = ".ak-time, .bill td:not(.name), .figure, .case>b, .failed+*>.top small"
    for (const each of all(figures)) {
        const range = document.createRange()
        range.selectNodeContents(each)
        const lines = [...range.getClientRects()]
        if (lines.some(a => lines.some(b => a.top >= b.bottom - 2)))
            faults.push(`wrapped: ${each.innerText}`)
        if (range.getBoundingClientRect().width > box(each).width + 1)
            faults.push(`too wide: ${each.innerText}`)
    }
    return faults.map(each => each.slice(0, 80))
}"""

CROSSINGS = """() => [...document.querySelectorAll(".flow")].flatMap((flow, number) => {
    const boxes = [...flow.querySelectorAll(".box")].map(each => each.getBoundingClientRect())
    const within = p => b => p.x > b.left + 2 && p.x < b.right - 2 && p.y > b.top + 2
        && p.y < b.bottom - 2
    const crosses = path => Array.from({length: 40}, (_, n) => n / 40 * path.getTotalLength())
        .map(length => path.getPointAtLength(length).matrixTransform(path.getScreenCTM()))
        .some(point => boxes.some(within(point)))
    return [...flow.querySelectorAll("path")].some(crosses) ? [number] : []
})"""


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    from suite import chromium
    from tests.browser.lab import QUIET

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=QUIET).new_page()


def show(page, things):
    views = "".join(thing._repr_html_() for thing in things)
    page.set_content(f'<!doctype html><body style="margin:0 0 0 {JUPYTER}px">{views}')
    page.evaluate("document.querySelector('.case details')?.setAttribute('open', '')")


def awkward_views():
    """Long names, big figures, two models, scores, and a deep tree."""
    used = Usage(1, 1_234_567, 23_456, cost=12.5, estimated=True)
    big = scripted(LONG, Reply("Done", usage=used, model="openai:gpt-5-mini-2025-08-07"))
    small = scripted("small", Reply("Done", usage=Usage(1, 12, 3, cost=0.000012)), delay=0.01)
    billing = Agent(f"billing_{LONG}", description="Charges and refunds.", tools=[lookup])
    desk = Agent("desk", tools=[billing, Agent("shipping")], model="practice")
    costly = Parallel([big, small, desk]).run("I was charged twice for order #4471.")
    deep = scripted("bottom", "Done")
    for number in range(24):
        deep = scripted(f"a{number}", ToolCall(deep.name, {"task": "Go"}), "Done", tools=[deep])
    cases = [Case(f"Hello {LONG}", checks=[says("nothing like this")])]
    report = evaluate_agent(desk, cases, repeats=2)
    routing = evaluate_routing(desk, {"I want a refund": "shipping", "Hello": None})
    tall = deep.run("Go", budget=Budget(requests=None, depth=None))
    # The routing report is not last, as the style sheet of a later view must not undo it.
    return [costly, costly.usage, tall, report, routing, report.compare(report)]


def test_bars_are_true_and_figures_are_whole_at_every_width(page):
    show(page, awkward_views())
    assert page.locator(".track i").count() > 50 and page.locator(".bill").count() >= 3
    for width in (390, 520, 640, 740, 910):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(FAULTS) == [], width


def test_no_arrow_runs_through_a_box(page):
    graphs = [graph for seed in range(20) if (graph := random_graph(seed))]
    names = [[f"{name}{n}" for n in range(size)] for name in ("a", LONG) for size in (2, 3, 5, 7)]
    show(page, [*(Swarm(map(Agent, each)) for each in names), *graphs])
    assert page.locator(".flow path").count() > 150
    assert page.evaluate(CROSSINGS) == []
