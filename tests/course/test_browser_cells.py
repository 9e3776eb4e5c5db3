"""Cells that cannot run in a browser. tests/browser has the tests that need one."""

from types import SimpleNamespace

from IPython.core.inputtransformer2 import TransformerManager

from exercises import _browser

CELL = "# Needs an installed Python: this cell starts a 'process'.\nstarted = True\n"


def run_marked_cell(monkeypatch, in_browser):
    cells = TransformerManager()
    shell = SimpleNamespace(input_transformers_cleanup=cells.cleanup_transforms)
    monkeypatch.setattr(_browser, "get_ipython", lambda: shell)
    monkeypatch.setattr(_browser, "IN_BROWSER", in_browser)
    _browser.watch_cells()
    names = {}
    exec(cells.transform_cell(CELL), names)
    return "started" in names


def test_a_marked_cell_runs_on_an_installed_python(monkeypatch, capsys):
    assert run_marked_cell(monkeypatch, in_browser=False)
    assert not capsys.readouterr().out


def test_in_a_browser_a_marked_cell_says_why_in_one_line(monkeypatch, capsys):
    assert not run_marked_cell(monkeypatch, in_browser=True)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("Needs an installed Python: this cell starts a 'process'.")
