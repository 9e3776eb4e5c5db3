"""A lesson as it was published, for a learner who wants to start it again."""

import json
import os
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

from agentkit import SetupError
from agentkit.cli.course import COURSE, ORIGINALS
from agentkit.system.browser import IN_BROWSER

HERE = Path(__file__).resolve().parents[1]


def restore(lesson: int) -> None:
    """Write a fresh copy of a notebook beside yours, as in `restore(3)`. Yours stays as it is."""
    name, original = (_from_the_site if IN_BROWSER else _original)(f"{lesson:0>2}_")
    copies = (HERE / name.replace(".ipynb", f"-fresh{number}.ipynb") for number in count(1))
    copy = next(path for path in copies if not path.exists())
    copy.write_bytes(original)
    print(f"Open {copy.name} in the file browser. Your own notebook was not changed.")


def _original(prefix: str) -> tuple[str, bytes]:
    """From the installed kit, from what `agentkit lab` kept of a download, or from git."""
    for folder in (COURSE / "notebooks", HERE / ORIGINALS):
        names = [path.name for path in folder.glob("*.ipynb") if path.name.startswith(prefix)]
        if names and folder != HERE:
            return (name := min(names, key=len)), (folder / name).read_bytes()
    for commit in ("@{upstream}", "HEAD"):  # The learner may have committed their edits.
        with suppress(OSError, subprocess.CalledProcessError):
            for name in _git("ls-tree", "--name-only", commit).decode().splitlines():
                if name.startswith(prefix):
                    return name, _git("show", f"{commit}:./{name}")
    raise SetupError(
        f"There is no original of notebook {prefix[:-1]} here. Check the number, as in restore(3). "
        "If it is right, download the course again, and copy the notebook from there."
    )


def _from_the_site(prefix: str) -> tuple[str, bytes]:
    """In a browser, a learner's edits stay in its storage, so the site still has the original."""
    from pyodide.http import open_url

    site = os.environ["AGENTKIT_SITE_URL"]
    for file in json.load(open_url(f"{site}api/contents/all.json"))["content"]:
        if file["name"].startswith(prefix):
            return file["name"], open_url(f"{site}files/{file['name']}").read().encode()
    raise SetupError(f"There is no notebook {prefix[:-1]}. Check the number, as in restore(3).")


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=HERE, capture_output=True, check=True).stdout
