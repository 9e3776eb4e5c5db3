"""Where this kit was installed from, and how to add one of its extras.

The kit is not on PyPI, so its name alone would not find it.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution

from agentkit.errors import SetupError
from agentkit.system.browser import IN_BROWSER

NAME = "agentkit-workshop"
VISUAL_CPP = "Install the latest Visual C++ Redistributable (x64) from microsoft.com."
"""The fix for "DLL load failed". On Windows, compiled packages need it, and pip lacks it."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Put this around the imports of an extra's libraries. If one is missing, it names the fix."""
    try:
        yield
    except ImportError as error:
        if IN_BROWSER:
            raise SetupError(f"This needs the installed course, not a browser ({error}).") from None
        if "DLL load failed" in str(error):
            raise SetupError(f"A package will not load ({error}). {VISUAL_CPP}") from error
        raise SetupError(
            f"This needs agentkit's `{extra}` extra ({error}). Run: {install_line(extra)}"
        ) from error


def install_line(extra: str) -> str:
    """The command that adds an extra to this installation."""
    installed = distribution(NAME)
    record = json.loads(installed.read_text("direct_url.json") or "{}")
    if record.get("dir_info", {}).get("editable"):  # Its address would put a copy in its place.
        return f'python -m pip install "{NAME}[{extra}]=={installed.version}"'
    return f'python -m pip install "{requirement(extra)}"'


def requirement(extras: str = "") -> str:
    """A line for pip that installs this same kit."""
    installed = distribution(NAME)
    name = f"{NAME}[{extras}]" if extras else NAME
    record = installed.read_text("direct_url.json")  # Installers write it: see PEP 610.
    if record is None:  # It came from a private index or a folder of wheels.
        return f"{name}=={installed.version}"
    origin = json.loads(record)
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        # The pip that comes with Python 3.11 refuses a repository's URL that has no host.
        url = url.replace("file:///", "file://localhost/")
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return f"{name} @ {url}"
