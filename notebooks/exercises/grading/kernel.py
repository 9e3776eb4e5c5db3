"""A kernel for one learner's notebook: in a scratch copy of the course, with no keys.

This guards against accidents. It is no sandbox: the code can reach whatever its user can.
"""

import os
import shutil
import site
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from threading import Event

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from agentkit.cli.course import LEFTOVERS
from agentkit.models.embedding import fetch
from exercises.grading.course import NOTEBOOKS

# Named one by one, since a key can have any name.
PASSED_ON = ["PATH", "PYTHONPATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH"]
PASSED_ON += ["COMSPEC", "PATHEXT", "SYSTEMROOT", "WINDIR"]


class Lost(Exception):
    """A cell ran out of time or ended its process, so this kernel is of no more use."""


@dataclass
class Kernel:
    """Runs cells. Nothing listens to their output, so an endless `print` fills no memory."""

    manager: KernelManager
    client: BlockingKernelClient
    scratch: Path
    cancelled: Event

    def run(self, source: str, seconds: float) -> str:
        """Run a cell, and return what it raised, if anything."""
        self.client.execute(source, allow_stdin=False, stop_on_error=False)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self.cancelled.is_set():
                raise KeyboardInterrupt
            with suppress(Empty):
                reply = self.client.get_shell_msg(timeout=0.2)["content"]
                if any(each["source"] == "ask_exit" for each in reply.get("payload", [])):
                    raise Lost("ended Python")
                return f"{reply['ename']}: {reply['evalue']}" if "ename" in reply else ""
            if not self.manager.is_alive():
                raise Lost("ended Python")
        raise Lost(f"took over {seconds:g} seconds")


@contextmanager
def fresh_kernel(cancelled: Event) -> Iterator[Kernel]:
    """Start a kernel on this Python, and kill it afterwards with all that it started."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        leave_out = shutil.ignore_patterns("*.ipynb", *LEFTOVERS)
        folder = shutil.copytree(NOTEBOOKS, scratch / "notebooks", ignore=leave_out)
        manager = KernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(scratch / "kernel.json"),
        )
        quiet = {"stdout": DEVNULL, "stderr": DEVNULL}
        manager.start_kernel(cwd=str(folder), env=_environment(scratch), **quiet)
        client = manager.blocking_client()
        try:
            client.start_channels(iopub=False, stdin=False, hb=False, control=False)
            yield Kernel(manager, client, scratch, cancelled)
        finally:
            manager.shutdown_kernel(now=True)
            client.stop_channels()


def _environment(scratch: Path) -> dict[str, str]:
    (scratch / ".env").touch()
    return {
        **{name: os.environ[name] for name in PASSED_ON if name in os.environ},
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"], str(scratch)),
        "PYTHONUSERBASE": site.getuserbase(),
        "AGENTKIT_ENV_FILE": str(scratch / ".env"),
        "AGENTKIT_PRACTICE_DIR": str(fetch().resolve()),
        # A leftover `%pip install`, or a choice of the local LLM, must download nothing.
        "PIP_NO_INDEX": "1",
        "HF_HUB_OFFLINE": "1",
    }
