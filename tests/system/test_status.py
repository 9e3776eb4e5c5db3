"""The line that shows that a slow reply is on its way."""

import asyncio
import io
import sys

import pytest

from agentkit import together
from agentkit.system import progress
from nbcheck.kernel import Kernel


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def line(self):
        """What a person sees now, and where the cursor is."""
        shown, cursor = [], 0
        for character in self.getvalue():
            if character == "\b":
                cursor -= 1
            else:
                shown[cursor : cursor + 1] = character
                cursor += 1
        return "".join(shown).rstrip(), cursor


@pytest.fixture
def work(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)

    async def work(label, look=lambda: None):
        async with progress.working(label) as status:
            status.say("reading")
            for _ in range(5):
                await asyncio.sleep(0)
            return look()

    return work


def test_work_side_by_side_shares_one_line_which_leaves_nothing_behind(work, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    terminal.write("you> ")
    (during, _), _ = asyncio.run(together([work("First", terminal.line), work("Second")]))
    assert during.startswith("you> First: reading (")
    assert terminal.line() == ("you>", len("you> "))


def test_nothing_is_written_to_a_pipe_or_over_a_callers_own_progress(work, monkeypatch, capsys):
    asyncio.run(work("First"))
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with progress.own_progress():
        asyncio.run(work("First"))
    assert terminal.getvalue() == ""


def test_in_a_notebook_each_cell_gets_one_line_of_its_own(tmp_path):
    kernel = Kernel(tmp_path)
    try:
        kernel.ask("import asyncio\nfrom agentkit.system import progress")
        kernel.ask("progress.QUIET_SECONDS = 0")
        for _ in range(2):
            kernel.ask(
                "for _ in range(2):\n"
                "    async with progress.working('Slow'):\n"
                "        for _ in range(5): await asyncio.sleep(0)"
            )
            assert len(kernel.screen._shown) == 1
        assert kernel.screen.late == []
    finally:
        kernel.stop()
