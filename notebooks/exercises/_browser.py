"""What a lesson does in a browser tab with a cell that needs a process or a socket.

Such a cell has a line like `# Needs an installed Python: this cell starts a process.` Everywhere
else that is only a comment, and the cell runs.
"""

import re

from IPython.core.getipython import get_ipython

from agentkit.system.browser import IN_BROWSER

MARK = re.compile(r"^# Needs an installed Python: (.+)$", re.MULTILINE)


def explain_instead(lines: list[str]) -> list[str]:
    """Turn a marked cell into one that says why it did not run."""
    if not (mark := MARK.search("".join(lines))):
        return lines
    notice = f"Needs an installed Python: {mark[1].strip()} The lesson's web page shows its output."
    return [f"print({notice!r})\n"]


def watch_cells() -> None:
    """From the next cell on, explain each marked cell. Outside a browser, do nothing."""
    if IN_BROWSER and (shell := get_ipython()):
        shell.input_transformers_cleanup.insert(0, explain_instead)
