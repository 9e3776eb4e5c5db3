"""Get a diff from git, or from a pipe."""

import re
import shutil
import subprocess
from pathlib import Path

from diffs import DiffError

MAX_BYTES = 100_000
"""About 25,000 tokens, and each reviewer reads all of it twice."""
PLAIN = ["--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"]
"""The same format whatever the user's git settings are, with none of their diff programs."""


def decode(data: bytes) -> str:
    """A diff's text, without the colours that may have been added."""
    if len(data) > MAX_BYTES:
        raise DiffError(f"The diff is over {MAX_BYTES:,} bytes. Give it fewer files: see --path.")
    return re.sub(r"\x1b\[[\d;]*m", "", data.decode("utf-8-sig", errors="replace"))


def git_diff(repo: Path, revision: str, paths: list[str]) -> bytes:
    """What `git diff REVISION -- PATHS` prints."""
    if revision.startswith("-"):  # Git would take it for an option, and some options write files.
        raise DiffError(f"{revision!r} is not a revision. Try HEAD~1 or main...HEAD.")
    if not shutil.which("git"):
        raise DiffError("git was not found. Install it, or try --example.")
    _git(repo, "rev-parse", "--git-dir")  # Outside a repository, git would compare plain files.
    return _git(repo, "diff", *PLAIN, "--submodule=short", revision, "--", *paths)


def _git(repo: Path, *arguments: str) -> bytes:
    git = subprocess.run(["git", "-C", repo, *arguments], input=b"", capture_output=True)
    if git.returncode:
        fix = "Check --repo, and name a commit or a range such as HEAD~1 or main...HEAD."
        raise DiffError(f"git said: {git.stderr.decode(errors='replace')}{fix}")
    return git.stdout
