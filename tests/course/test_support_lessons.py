"""Validation shows that saved outputs are current. These show that they still fit the prose."""

from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(
    ("lesson", "code", "shown"),
    [
        ("00", "\ndesk.run(complaint)", "desk chooses billing"),
        ("00", "result = confused_desk.run", "was delivered"),
        ("00", "with no_keys()", "OPENAI_API_KEY"),
        ("01", "Request(instructions, messages))", "From my instructions"),
        ("02", "result = everything.run(question)", "Refunded $140"),
        ("02", 'show_picks(shipping, "practice")', "✓ track_parcel      Order #4502 is late"),
        ("03", "forgetful_desk.run", "What does the screen say?"),
        ("03", "careful_desk.run", "sign in again"),
        ("03", "where is my parcel", "desk chooses billing, shipping"),
        ("04", "before = ", '"My card was declined.": expected billing, chose shipping'),
        ("04", "after = ", "100%"),
        ("04", "held_out = ", "Misrouted"),
        ("04", "returns = ", "chosen='billing'"),
        ("04", "guided_desk = ", "100%"),
        ("05", "runaway_desk().run(impatient)", "110 requests"),
        ("05", "boss.run(complaint)\n", "Budget(depth=5)"),
    ],
)
def test_each_planned_failure_fails_and_each_fix_works(lesson, code, shown):
    (path,) = NOTEBOOKS.glob(f"{lesson}_*.ipynb")
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    (cell,) = [cell for cell in cells if code in f"\n{cell.source}"]
    texts = [
        output.get("text") or output.get("evalue") or output.data.get("text/plain", "")
        for output in cell.outputs
    ]
    assert shown in "".join(texts)
