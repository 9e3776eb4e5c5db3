"""Make a folder from which `python start.py` sets up the course with no network.

It holds the course, the practice model, and the pinned packages for each system and Python named.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import bundled_model
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
# Named one by one, so that nothing else in the instructor's folder is handed to the class.
COURSE = {
    "agentkit",
    "benchmarks",
    "docs",
    "notebooks",
    "porting",
    "samples",
    "tests",
    "tools",
    ".ci",
}
COURSE |= {"start.py", "conftest.py", "pyproject.toml", "constraints.txt", "environment.yml"}
COURSE |= {"README.md", "CHANGELOG.md", "LICENSE", ".env.example", ".gitignore"}


class System(NamedTuple):
    """What the markers in constraints.txt ask about a computer, and the wheels it can use."""

    sys_platform: str
    platform_system: str
    platform_machine: str
    tags: list[str]


def linux(machine: str) -> System:
    """Any Linux with glibc 2.28 or later. pip does not work out the older tags by itself."""
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(28, 16, -1)]
    return System("linux", "Linux", machine, [*tags, f"manylinux2014_{machine}"])


SYSTEMS = {
    "windows": System("win32", "Windows", "AMD64", ["win_amd64"]),
    "macos": System("darwin", "Darwin", "arm64", ["macosx_14_0_arm64"]),
    "linux": linux("x86_64"),
    "linux-arm": linux("aarch64"),
}


def pins_for(constraints: str, system: System, version: str) -> set[str]:
    """The pins that apply on another computer. pip would judge their markers by this one."""
    there = {
        "implementation_name": "cpython",
        "os_name": "nt" if system.sys_platform == "win32" else "posix",
        "platform_machine": system.platform_machine,
        "platform_python_implementation": "CPython",
        "platform_system": system.platform_system,
        "python_full_version": version,
        "python_version": version.rpartition(".")[0],
        "sys_platform": system.sys_platform,
    }
    return {
        f"{pin.name}{pin.specifier}"
        for pin in _parse(constraints)
        if pin.marker is None or pin.marker.evaluate(there)
    }


@cache
def _parse(constraints: str) -> list[Requirement]:
    lines = (line.partition("#")[0].strip() for line in constraints.splitlines())
    return [Requirement(line) for line in lines if line]


def download(arguments: Iterable[str], system: System, version: str, wheels: Path) -> None:
    """Fetch ready-built packages only: a learner may have no compiler."""
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", "--python-version", version, "--dest", str(wheels)]
    command += [f"--platform={tag}" for tag in system.tags]
    subprocess.run([*command, *arguments], check=True)


def download_packages(project: Path, system: System, python: str, wheels: Path) -> None:
    """Fetch all that `start.py` installs on one system, on any patch release of one Python."""
    constraints = (project / "constraints.txt").read_text(encoding="utf-8")
    for_any_system = (parse_wheel_filename(each.name) for each in wheels.glob("*-none-any.whl"))
    fetched = {f"{name}=={version}" for name, version, *_ in for_any_system}
    for version in (f"{python}.{patch}" for patch in range(40)):
        if pins := pins_for(constraints, system, version) - fetched:
            download(["--no-deps", *sorted(pins)], system, version, wheels)
            fetched |= pins
    settings = tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))
    # pip builds the kit itself, and for an editable install the backend also asks for editables.
    download([*settings["build-system"]["requires"], "editables"], system, python, wheels)


def copy_course(project: Path, folder: Path) -> None:
    """Copy the course as it stands, without keys, progress or anything else that git ignores."""
    lines = (project / ".gitignore").read_text(encoding="utf-8").split()
    private = shutil.ignore_patterns(".env*", "*.env", *(Path(line).name for line in lines))

    def ignore(parent: str, names: list[str]) -> set[str]:
        if Path(parent) == project:
            return set(names) - COURSE
        return private(parent, names) - {".env.example"}

    shutil.copytree(project, folder, ignore=ignore)


def bundle(folder: Path, systems: list[str], pythons: list[str]) -> None:
    """Make the bundle. The folder appears only once it is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="unfinished-") as scratch:
        draft = Path(scratch, "course")
        copy_course(ROOT, draft)
        for name, python in product(systems, pythons):
            print(f"Fetching the packages for {name}, Python {python}", flush=True)
            download_packages(draft, SYSTEMS[name], python, draft / "offline/wheels")
        bundled_model.pack(draft / "offline/practice-model")
        made_for = f"Python {', '.join(pythons)} on {', '.join(systems)}"
        (draft / "offline/made-for.txt").write_text(made_for + "\n", encoding="utf-8")
        draft.rename(folder)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="a folder that does not exist yet, such as dist/course")
    add("--systems", nargs="+", choices=SYSTEMS, default=["windows", "macos", "linux"])
    add("--pythons", nargs="+", choices=PYTHONS, default=PYTHONS)
    given = parser.parse_args(arguments)
    folder = given.folder.resolve()
    if folder.exists():
        parser.error(f"{given.folder} exists. Delete it, or name a new folder.")
    if any(folder.is_relative_to(ROOT / name) for name in COURSE):
        parser.error(f"{given.folder} is inside what is copied. Name another, such as dist/course.")
    try:
        bundle(folder, given.systems, given.pythons)
    except subprocess.CalledProcessError:
        sys.exit("No bundle was made: pip's reason is above. Connect, or leave that system out.")
    except OSError as error:
        sys.exit(f"No bundle was made: {error}\nIt needs a network, and room in that folder.")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Made {given.folder} ({size / 1e6:,.0f} MB). Copy it, and in it run: python start.py")


if __name__ == "__main__":
    main()
