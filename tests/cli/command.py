"""Running the `agentkit` command in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from types import SimpleNamespace

from agentkit.cli import main


def agentkit(*arguments):
    """Its exit code, and all that it printed."""
    output, code = io.StringIO(), 0
    with redirect_stdout(output), redirect_stderr(output):
        try:
            main(list(arguments))
        except SystemExit as ended:
            code = ended.code
    if isinstance(code, str):  # Python prints it, and exits with 1.
        return SimpleNamespace(exit_code=1, output=output.getvalue() + code)
    return SimpleNamespace(exit_code=code, output=output.getvalue())
