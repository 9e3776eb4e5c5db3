"""A learner may run a cell again. These cells start servers and workers, so they must allow it."""

import socket
import sys
from unittest import mock
from urllib.parse import urlsplit

import nbformat

from agentkit.models.choose import stand_ins
from tests.course.notebooks import ROOT
from tests.course.run_page import run_code


def runner(lesson):
    """A function that runs the lesson's cell which holds some text, and the names that it sets."""
    (path,) = ROOT.glob(f"notebooks/{lesson}_*.ipynb")
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    names = {}

    def run(*texts):
        for text in texts:
            (source,) = [source for source in cells if text in source]
            if source.startswith("%%writefile"):
                magic, _, code = source.partition("\n")
                names["Path"](magic.split()[1]).write_text(code, encoding="utf-8")
            else:
                run_code(source, "cell", names)

    return run, names


def listens(url):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_a_job_can_be_broken_and_resumed_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run, names = runner("16")
    with mock.patch.dict(stand_ins), mock.patch.dict(sys.modules):
        run(
            "use_recording(",
            "def do(",
            "STEPS = ",
            "def slow_charge",
            "def crash",
            "def charge_once",
        )
        for cell, charges in [("result = clerk.run", 2), ("def resume", 1)] * 2:
            run(cell)
            assert names["ledger"].read_text().count("Charged") == charges
    names["store"].close()
