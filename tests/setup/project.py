"""A copy of the project as a fresh clone would be."""

import shutil

from tests.course.notebooks import ROOT


def fresh_copy(folder):
    ignored = [line.strip("/") for line in (ROOT / ".gitignore").read_text().splitlines()]
    return shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", *ignored))
