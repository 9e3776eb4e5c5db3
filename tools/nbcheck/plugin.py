"""Makes nbval strict. On its own it lets several kinds of wrong notebook pass."""

import copy
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile, find_comment_markers

from nbcheck import unseen
from nbcheck.kernel import Kernel
from nbcheck.screen import sanitised

SKIP = ("metadata", "execution_count")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.nbval_lax:
        raise pytest.UsageError("--nbval-lax compares nothing. Leave it out.")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, Any]:
    found = yield
    return [
        Notebook.from_parent(parent, path=file_path) if isinstance(each, IPyNbFile) else each
        for each in found
    ]


class Notebook(IPyNbFile):  # type: ignore[misc]
    """One notebook, run once: its cells, its exercises, and what it leaves behind."""

    @property
    def live(self) -> bool:
        return bool(self.config.getoption("live", False))

    def setup(self) -> None:
        self.kernel = Kernel(self.path.parent, live=self.live)

    def teardown(self) -> None:
        if self.kernel is not None:
            self.kernel.stop()

    def collect(self) -> Iterator[pytest.Item]:
        for item in super().collect():
            cell, number = item.cell, item.cell_num
            yield Cell.from_parent(
                self, name=item.name, cell_num=number, cell=cell, options=item.options
            )
            if ".check(" in cell.source and not self.live:
                call = f"await get_ipython().nbcheck['prove']({cell.source!r})"
                yield Question.from_parent(self, name=f"Exercise in cell {number}", source=call)
        if unseen.file_of(self.path.name).exists() and not self.live:
            call = f"get_ipython().nbcheck['try_unseen']({self.path.name!r})"
            yield Question.from_parent(self, name="Works on unseen inputs", source=call)
        call = "await get_ipython().nbcheck['nothing_left_running']()"
        yield Question.from_parent(self, name="Leaves nothing running", source=call)

    def late_output(self) -> str | None:
        """What earlier cells have shown since they ended, if anything."""
        late, self.kernel.screen.late = self.kernel.screen.late, []
        return f"Output came after its cell had ended: {'; '.join(late)}" if late else None


class Cell(IPyNbCell):  # type: ignore[misc]
    """nbval runs the cell and compares. This refuses the ways round that."""

    def setup(self) -> None:
        """nbval would mark every cell after a time-out as expected to fail."""

    def runtest(self) -> None:
        notebook, kernel = self.parent, self.parent.kernel
        tags = self.cell.metadata.get("tags", [])
        if any(find_comment_markers(self.cell.source)) or any(
            tag.startswith(("nbval-", "pytest-validate", "skip-execution")) for tag in tags
        ):
            self.raise_cell_error("Every cell is run and compared. Remove the nbval marker.")
        self.saved = copy.deepcopy(self.cell.outputs)  # nbval merges these in place.
        notebook.timed_out = False
        try:
            super().runtest()
        finally:  # Also after a failure, so that the next cell is not blamed for this change.
            fingerprint = kernel.screen.widget_fingerprint()
        if notebook.timed_out:
            self.raise_cell_error("The cell ran out of time.")
        if kernel.error and "raises-exception" not in tags:
            self.raise_cell_error(f"The cell raised {kernel.error}")
        if late := notebook.late_output():
            self.raise_cell_error(late)
        if notebook.live:
            return
        if self.cell.execution_count is None:
            self.raise_cell_error("The cell was saved unrun. Run tools/run_notebooks.py.")
        if "raises-exception" in tags and not kernel.error:
            self.raise_cell_error("The cell is tagged raises-exception, but raised nothing.")
        if fingerprint != self.cell.metadata.get("widgets_show"):
            self.raise_cell_error(
                "The widgets do not show what they did when the notebook was saved.",
                f"They now show {kernel.screen.widgets()}",
            )

    def compare_outputs(self, test: Any, ref: Any, skip_compare: Any = None) -> bool:
        """Compare what ends up on the screen, output by output, so that order counts."""
        if self.parent.live or (self.parent.kernel.error and not self.options["check_exception"]):
            return True  # Wording is free on a live model, and an error is reported as such.
        shown = self.parent.kernel.screen.outputs()
        if len(shown) != len(self.saved):
            self.comparison_traceback = [
                f"Saved {len(self.saved)} outputs, but got {len(shown)}: {str(shown)[:2000]}"
            ]
            return False
        compare = super().compare_outputs
        return all(
            compare(
                [nbformat.from_dict(sanitised(new))], [nbformat.from_dict(sanitised(old))], SKIP
            )
            for new, old in zip(shown, self.saved, strict=True)
        )


class Question(pytest.Item):
    """A check that runs in the notebook's kernel, between cells or after the last."""

    def __init__(self, *, source: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source = source

    def runtest(self) -> None:
        notebook = self.parent
        assert isinstance(notebook, Notebook)
        notebook.kernel.ask(self.source, self.config.option.nbval_cell_timeout)
        if late := notebook.late_output():
            raise AssertionError(late)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        return str(excinfo.value) or "The kernel did not answer in time."

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}::{self.name}"
