"""nbval's kernel, in a clean environment, with every message also shown to a `Screen`."""

import os
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel

from nbcheck.environment import clean_environment, scratch_settings
from nbcheck.screen import Json, Screen

CELL_TIMEOUT = 120


class Kernel(RunningKernel):  # type: ignore[misc]
    """A fresh kernel in a folder. Only a `live` one sees the user's own model and keys."""

    def __init__(self, folder: Path, *, live: bool = False) -> None:
        self.screen = Screen()
        self.reply: Json = {}
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        scratch = Path(self._scratch.name)
        env = os.environ | scratch_settings(scratch) if live else clean_environment(scratch)
        with mock.patch.dict(os.environ, env, clear=True):
            super().__init__(CURRENT_ENV_KERNEL_NAME, cwd=str(folder))
        path = str(Path(__file__).with_name("inside.py"))
        self.ask(f"get_ipython().nbcheck = __import__('runpy').run_path({path!r})")

    def execute_cell_input(self, cell_input: str, allow_stdin: bool | None = None) -> str:
        request_id: str = super().execute_cell_input(cell_input, allow_stdin)
        self.screen.start(request_id)
        self.reply = {}
        return request_id

    def get_message(self, stream: str, timeout: float | None = None) -> Any:
        message = super().get_message(stream, timeout)
        if stream == "iopub":
            self.screen.feed(message)
        elif message["parent_header"].get("msg_id") == self.screen.cell:
            self.reply = message["content"]
        return message

    def run(self, source: str, timeout: float = CELL_TIMEOUT) -> None:
        """Run a cell to its end."""
        request_id = self.execute_cell_input(source, allow_stdin=False)
        self.await_reply(request_id, timeout)
        self.await_idle(request_id, timeout)

    @property
    def error(self) -> str | None:
        """What the last cell raised. The reply knows even when no error output was sent."""
        if self.reply.get("status") != "error":
            return None
        return f"{self.reply['ename']}: {self.reply['evalue']}"

    def ask(self, source: str, timeout: float = CELL_TIMEOUT) -> None:
        """Run code of our own, and raise if it does."""
        self.run(source, timeout)
        if self.error:
            raise AssertionError(self.error.removeprefix("AssertionError: "))

    def stop(self) -> None:
        if hasattr(self, "km"):
            super().stop()
        self._scratch.cleanup()
