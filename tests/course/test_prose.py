"""What JupyterLab makes of the lessons' text."""

import re

import nbformat
import pytest

from tests.course.notebooks import ROOT


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.name[:2])
def test_no_two_prices_turn_the_words_between_them_into_maths(path):
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "markdown":
            for line in re.sub(r"(?s)```.*?```|`[^`]*`", "", cell.source).splitlines():
                assert line.count("$") < 2, f"Put the prices in backticks: {line}"
