"""Run notebooks on the practice model and save their outputs in place.

A notebook whose outputs have not changed, apart from times and ports, stays as it is.
"""

import argparse
import hashlib
import sys
from collections import Counter
from pathlib import Path
from queue import Empty
from typing import Any

import nbformat

from nbcheck.kernel import CELL_TIMEOUT, Kernel
from nbcheck.screen import sanitised

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def run_notebook(path: Path) -> list[str]:
    """Run and save one notebook, and return what went wrong in it."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata, notebook.nbformat_minor = nbformat.from_dict(METADATA), 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}

    problems = []
    kernel = Kernel(path.parent)
    try:
        for number, cell in enumerate(c for c in notebook.cells if c.cell_type == "code"):
            try:
                problems += [f"cell {number} {p}" for p in run_cell(kernel, cell, number + 1)]
            except Empty:
                return [*problems, f"cell {number} took over {CELL_TIMEOUT} s. Nothing was saved."]
    finally:
        kernel.stop()
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    return problems + [f"showed, after its cell had ended, {late}" for late in kernel.screen.late]


def run_cell(kernel: Kernel, cell: Any, count: int) -> list[str]:
    """Run one cell and put its outputs in it."""
    kernel.run(cell.source)
    outputs = kernel.screen.outputs()
    for output in [*outputs, *cell.outputs]:
        if output["output_type"] == "execute_result":
            output["execution_count"] = count
    if sanitised(outputs) != sanitised(cell.outputs):
        cell.outputs = nbformat.from_dict(outputs)
    cell.execution_count = count
    if fingerprint := kernel.screen.widget_fingerprint():
        cell.metadata["widgets_show"] = fingerprint

    planned = "raises-exception" in cell.metadata.get("tags", [])
    if kernel.error and not planned:
        return ["\n".join([f"raised {kernel.error}", *kernel.reply["traceback"]])]
    if not planned and any(output["output_type"] == "error" for output in outputs):
        return ["shows an error, from an object that could not display itself."]
    if planned and not kernel.error:
        return ["is tagged raises-exception, but raised nothing."]
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="notebooks or folders (default: all)")
    failed = False
    for given in parser.parse_args().paths or [NOTEBOOKS]:
        if not given.exists():
            parser.error(f"{given} does not exist")
        for path in sorted(given.glob("*.ipynb")) if given.is_dir() else [given]:
            problems = run_notebook(path.resolve())
            print(f"{path.name}: {'FAILED' if problems else 'saved'}", *problems, sep="\n  ")
            failed |= bool(problems)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
