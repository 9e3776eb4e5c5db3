"""A progress bar that leaves nothing behind, in a terminal or in a saved notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm  # type: ignore[import-untyped]

from agentkit.views import words
from agentkit.views.page import as_html


@contextmanager
def progress_bar(total: int, label: str) -> Iterator[Callable[[], object]]:
    """Show a bar while the block runs. Call what it yields once for each thing done."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        with tqdm(total=total, desc=words.harmless(label), leave=False, disable=None) as bar:
            yield bar.update
        return

    # Plain output that is updated in place. A widget would be broken once the notebook reopens.
    def picture(done: int) -> dict[str, Any]:
        bar = f'<progress value="{done}" max="{total}" style="width:20em"></progress>'
        return {"text/html": f"{as_html(label)} {bar} {done:,} of {total:,}"}

    shown, done = ipython.display.display(picture(0), raw=True, display_id=True), 0

    def advance() -> None:
        nonlocal done
        done += 1
        if done % (total // 100 + 1) == 0:  # A hundred updates at most: Jupyter limits their rate.
            shown.update(picture(done), raw=True)

    try:
        yield advance
    finally:
        shown.update({"text/html": "", "text/plain": ""}, raw=True)
