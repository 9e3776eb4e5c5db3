"""Signs of progress that leave nothing behind, in a terminal or in a saved notebook."""

import asyncio
import html
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any

from agentkit.system.browser import IN_BROWSER

QUIET_SECONDS = 1.0
"""Work that ends sooner than this shows nothing."""

_own_progress = ContextVar("agentkit_own_progress", default=False)


def kernel_request(shell: Any) -> Any:
    """The message that a notebook's kernel is working on, such as one to run a cell."""
    return (shell.kernel if IN_BROWSER else shell).get_parent()


class _Line:
    """A line that is rewritten in place. A widget would be broken once the notebook reopens."""

    def __init__(self) -> None:
        self._text = self._cell = ""
        self._output: Any = None

    def draw(self, text: str, bar: str = "") -> None:
        text = "".join(filter(str.isprintable, text))
        if text == self._text:
            return
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            picture = {"text/html": text and f"{bar} <i>{html.escape(text)}</i>", "text/plain": ""}
            # Not `execution_count`, which stands still under nbval.
            cell = kernel_request(ipython.get_ipython())["header"]["msg_id"]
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


@contextmanager
def progress_bar(total: int, label: str) -> Iterator[Callable[[], object]]:
    """Show how much is done while the block runs. Call what it yields once for each thing done."""
    line, done = _Line(), -1

    def advance() -> None:
        nonlocal done
        done += 1
        if done % (total // 100 + 1) == 0:  # A hundred updates at most: Jupyter limits their rate.
            bar = f'<progress value="{done}" max="{total}" style="width:20em"></progress>'
            line.draw(f"{label}: {done:,} of {total:,}", bar)

    advance()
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
    """What one piece of slow work is doing. One line shows the work that has waited longest."""

    def __init__(self) -> None:
        self.detail, self.is_shown = "", not _own_progress.get()

    def say(self, detail: str) -> None:
        """Change what the line says after the label. Any thread may call this."""
        self.detail = detail

    def announce(self, text: str) -> None:
        """Tell the user something on a line that stays."""
        print(text, file=sys.stderr, flush=True)

    def hide(self) -> None:
        """Remove this work from the status line permanently."""
        if self in _waiting:
            _waiting.remove(self)
            _status_line.draw("")


_status_line, _waiting = _Line(), list[Status]()


@asynccontextmanager
async def working(label: str) -> AsyncIterator[Status]:
    """Show a line with a label and the seconds so far, for as long as the block runs."""
    status, start = Status(), time.monotonic()

    async def keep_showing() -> None:
        while True:
            await asyncio.sleep(QUIET_SECONDS)
            if _waiting[:1] == [status]:
                _status_line.draw(f"{label}: {status.detail} ({time.monotonic() - start:.0f} s)")

    if status.is_shown:
        _waiting.append(status)
    showing = asyncio.create_task(keep_showing())
    try:
        yield status
    finally:
        showing.cancel()
        status.hide()
