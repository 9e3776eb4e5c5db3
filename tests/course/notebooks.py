"""Small notebooks for tests."""

from pathlib import Path
from textwrap import dedent

import nbformat
from nbformat import v4

from run_notebooks import METADATA

ROOT = Path(__file__).resolve().parents[2]


def cell(source, *outputs, count=1, **metadata):
    source = dedent(source).strip()
    return v4.new_code_cell(source, outputs=list(outputs), execution_count=count, metadata=metadata)


def printed(text):
    return v4.new_output("stream", name="stdout", text=text)


def shown(text):
    return v4.new_output("display_data", data={"text/plain": text})


def write(path, *cells):
    nbformat.write(v4.new_notebook(cells=list(cells), metadata=nbformat.from_dict(METADATA)), path)
    return path


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
