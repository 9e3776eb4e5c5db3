"""Validation shows that saved outputs are current. These show that they still fit the prose."""

import nbformat
import pytest

from agentkit.scenarios.shop import Shop
from tests.course.notebooks import ROOT


@pytest.mark.parametrize(
    ("lesson", "code", "shown"),
    [
        ("00", "billing.run(", "twice"),
        ("00", "desk.run(question)", "17 March"),
        ("00", "\ndesk.run(complaint)", "is being processed"),
        ("00", "fixed_desk.run(complaint)", "has been refunded"),
        ("01", "second_reply = ", "$498"),
        ("01", "and for order #4519", "$35"),
        ("01", "billing.run(", "[failed]"),
        ("01", "clerk.run(", "topic='shipping'"),
        ("02", "everything = ", "sign in again"),
        ("02", "everything.run(complaint)", "Refunded $140"),
        ("02", "shipping.run(complaint)", "R-4502"),
        ("02", "crowded = ", "everything: 6 of 6 right\nshipping: 6 of 6 right"),
        ("03", "small_desk.run(", "4 requests"),
        ("03", "Also, the app", "desk chooses billing, technical"),
        ("03", "broken_run = ", "I need your order ID"),
        ("03", "fixed_desk.run(", "17 March"),
        ("04", "evaluate_routing(desk, cases)", "7 of 7"),
        ("04", "before = ", "8 of 10"),
        ("04", "after = ", "10 of 10"),
        ("04", "held_out = ", "5 of 5"),
        ("04", "print(call.arguments)", "Returns and exchanges"),
        ("04", "fixed_desk.run(", "R-4502"),
    ],
)
def test_each_planned_failure_fails_and_each_fix_works(lesson, code, shown):
    (path,) = ROOT.glob(f"notebooks/{lesson}_*.ipynb")
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    (cell,) = [cell for cell in cells if code in f"\n{cell.source}"]
    texts = [each.get("text") or each.data.get("text/plain", "") for each in cell.outputs]
    assert shown in "".join(texts)


def test_only_a_second_charge_is_refunded_as_a_duplicate_and_only_once():
    shop = Shop()
    assert "only once" in shop.refund_duplicate("4502")
    assert "$249" in shop.refund_duplicate("#4471")
    assert "already" in shop.refund_duplicate("4471")
    assert shop.refunds == ["$249 for order 4471"]
