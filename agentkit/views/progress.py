"""A progress bar that leaves nothing behind, in a terminal or in a saved notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm


@contextmanager
def progress_bar(total: int, label: str) -> Iterator[Callable[[], object]]:
    """Show a bar while the block runs. Call what it yields once for each thing done."""
    with tqdm(total=total, desc=label, leave=False, disable=None, file=sys.stderr) as bar:
        yield bar.update
