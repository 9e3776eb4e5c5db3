"""Build the whole site: the pages of export_html.py, and a button that runs each lesson.

The folder asks no other host for anything. Only the first build needs a network.
"""

import argparse
import shutil
import sys
from pathlib import Path

from browser_site import lite
from browser_site.downloads import BuildError
from export_html import ROOT, export, holds_other_files

from agentkit import SetupError

FOLDER = ROOT / "build/site"


def build(root: Path, folder: Path) -> list[str]:
    """Write the site, and return the problems in its pages."""
    problems = export(root, folder, runnable=True)
    shutil.rmtree(folder / "run", ignore_errors=True)
    lite.build(root, folder / "run")
    return problems


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python start.py site", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER)
    folder = parser.parse_args(arguments).folder
    if holds_other_files(folder):
        parser.error(f"{folder} holds other files. Name a new folder, or an earlier site.")
    print("Building the site. The first time, this takes a few minutes.", flush=True)
    try:
        problems = build(ROOT, folder)
    except OSError as error:
        sys.exit(f"{error}\nName a folder that you can write to.")
    except (BuildError, SetupError, ValueError) as error:
        sys.exit(str(error))
    print(f"The site is in {folder}. Put it on any static host, or run: python start.py serve")
    if problems:
        sys.exit("\n  ".join(["The site was built, but these need fixing:", *problems]))


if __name__ == "__main__":
    main()
