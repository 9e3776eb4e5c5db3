"""Runs the Python blocks of one Markdown page, in order and in one namespace."""

import ast
import asyncio
import inspect
import re
import sys
import types
from pathlib import Path
from textwrap import dedent

BLOCK = re.compile(r"^( *)```python\b[^\n]*\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


def run_code(source, file, names, wait=asyncio.run):
    """Run code that may use `await` at its top level, as a cell may."""
    code = compile(source, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(awaiting := eval(code, names)):
        wait(awaiting)


def run_page(path):
    text = path.read_text(encoding="utf-8")
    page = sys.modules["__main__"] = types.ModuleType("__main__")
    with asyncio.Runner() as runner:
        for block in BLOCK.finditer(text):
            # Blank lines in front, so that a traceback gives the line in the page.
            source = "\n" * text.count("\n", 0, block.start(2)) + dedent(block[2])
            run_code(source, str(path), vars(page), runner.run)


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
