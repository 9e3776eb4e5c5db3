"""Signs of progress that leave nothing behind, in a terminal or in a saved notebook."""

import asyncio
import html
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any

QUIET_SECONDS = 1.0
"""Work that ends sooner than this shows nothing."""
BLANK = {"text/html": "", "text/plain": ""}

_own_progress = ContextVar("agentkit_own_progress", default=False)


@contextmanager
def progress_bar(total: int, label: str) -> Iterator[Callable[[], object]]:
    """Show a bar while the block runs. Call what it yields once for each thing done."""
    label = "".join(filter(str.isprintable, label))
    done = 0

    def draw() -> None:
        bar = f'<progress value="{done}" max="{total}" style="width:20em"></progress>'
        count = f"{done:,} of {total:,}"
        line.draw(f"{label}: {count}", f"{html.escape(label)} {bar} {count}")

    def advance() -> None:
        nonlocal done
        done += 1
        if done % (total // 100 + 1) == 0:  # A hundred updates at most: Jupyter limits their rate.
            draw()

    line = _Line()
    draw()
    try:
        yield advance
    finally:
        line.draw("")


@contextmanager
def own_progress() -> Iterator[None]:
    """Show no status line for work that starts in this block: the caller shows its own."""
    token = _own_progress.set(True)
    try:
        yield
    finally:
        _own_progress.reset(token)


class Status:
    """What one piece of slow work is doing."""

    def __init__(self, label: str) -> None:
        self._label, self._detail, self._start = label, "", time.monotonic()
        self.is_shown = not _own_progress.get()

    def say(self, detail: str) -> None:
        """Change what the line says after the label. Any thread may call this."""
        self._detail = detail

    def announce(self, text: str) -> None:
        """Tell the user something on a line that stays."""
        print(text, file=sys.stderr, flush=True)

    def hide(self) -> None:
        """Remove this work from the status line permanently."""
        if self in _line.waiting:
            _line.waiting.remove(self)
            _line.draw("")

    async def keep_showing(self) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        while True:
            if _line.waiting[:1] == [self]:
                seconds = time.monotonic() - self._start
                _line.draw(f"{self._label}: {self._detail} ({seconds:.0f} s)")
            await asyncio.sleep(QUIET_SECONDS)


@asynccontextmanager
async def working(label: str) -> AsyncIterator[Status]:
    """Show a line with a label and the seconds so far, for as long as the block runs."""
    status = Status(label)
    if status.is_shown:
        _line.waiting.append(status)
    showing = asyncio.create_task(status.keep_showing())
    try:
        yield status
    finally:
        showing.cancel()
        status.hide()


class _Line:
    """A line that is drawn over. `_line` shows the work that has waited longest."""

    def __init__(self) -> None:
        self.waiting: list[Status] = []
        self._text = ""
        self._cell = ""
        self._output: Any = None

    def draw(self, text: str, markup: str = "") -> None:
        if text == self._text:
            return
        if ipython := _notebook():
            # Plain output, updated in place. A widget would be broken once the notebook reopens.
            picture = {"text/html": markup or f"<i>{html.escape(text)}</i>"} if text else BLANK
            # Not `execution_count`, which stands still under nbval.
            cell = ipython.get_ipython().get_parent()["header"]["msg_id"]
            if text and cell != self._cell:  # One output for a cell, however many requests.
                self._output = ipython.display.display(picture, raw=True, display_id=True)
                self._cell = cell
            else:
                self._output.update(picture, raw=True)
        elif sys.stderr and sys.stderr.isatty():  # Under pythonw.exe there is none.
            # Going back with backspaces keeps whatever the program has printed on this line.
            padded = text.ljust(len(self._text))
            print(padded + "\b" * len(padded), end="", file=sys.stderr, flush=True)
        self._text = text


_line = _Line()


def _notebook() -> Any:
    """The IPython package, if this code runs in a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    return ipython if ipython and hasattr(ipython.get_ipython(), "kernel") else None
