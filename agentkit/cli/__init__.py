"""The `agentkit` command. Each function below is a command, and its docstring is its help."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper
from pathlib import Path
from textwrap import fill
from typing import Any

from agentkit.cli import course
from agentkit.cli.checks import doctor
from agentkit.errors import AgentKitError, SetupError
from agentkit.models.catalog import LOCAL_SIZES
from agentkit.system.env import save_setting
from agentkit.system.origin import NAME, needs_extra

FIRST_LESSON = "notebooks/00_start_here.ipynb"


def init(folder: Path, force: bool) -> None:
    """Write the course into DIR."""
    course.write(course.course_files(), folder, force=force)
    course.trust_lessons()
    print(f"The course is in {folder}. To open it, go there and run: agentkit lab")


def lab(options: list[str]) -> None:
    """Open the course, in DIR or here, in JupyterLab. That gets any options, such as --port."""
    folder = Path(options.pop(0) if options and not options[0].startswith("-") else ".").resolve()
    if folder.name == "notebooks" and (folder.parent / FIRST_LESSON).is_file():
        folder = folder.parent
    if not (folder / FIRST_LESSON).is_file():
        raise SetupError(
            f"There is no {FIRST_LESSON} in {folder}. Pass the course's folder as DIR, "
            "or create a new copy of the course with: agentkit init DIR"
        )
    with needs_extra("lessons"):
        from jupyterlab.labapp import LabApp

    course.trust_lessons()
    course.keep_originals(folder)
    os.chdir(folder)
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        options.append("--allow-root")  # In a container there is often no other user.
    LabApp.launch_instance([f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}", *options])


def sample(name: str | None, folder: Path | None, force: bool) -> None:
    """List the samples, or copy one into DIR as a project of its own."""
    if name is None:
        for each, summary in course.samples().items():
            print(fill(summary, 79, initial_indent=f"{each:<18}", subsequent_indent=" " * 18))
        print("\nTo copy one: agentkit sample NAME DIR")
        return
    folder = folder or Path(name)
    course.write(course.sample_files(name), folder, force=force)
    print(f"Copied {name} to {folder}. Read its README.md, and from that folder run:")
    print("  python -m pip install -r requirements.txt\n  python -m pytest")


def grade(folder: Path, csv: Path | None, run: bool, seconds: float) -> None:
    """Show who solved what, from FOLDER, which holds a folder or zip file for each learner."""
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder. Name the one that holds the hand-ins.")
    if not seconds > 0:
        raise SetupError("--seconds must be above zero.")
    sys.path.insert(0, str(course.instructors_copy(folder) / "notebooks"))
    with needs_extra("lessons"):
        grading = import_module("exercises.grading.command")
    grading.grade(folder, csv, run, seconds)


def use(size: str) -> None:
    """Download the local LLM, start it, and choose it in .env."""
    from agentkit.models.local import engine, weights

    if not weights.is_fetched(size):
        from tqdm import tqdm  # type: ignore[import-untyped]

        print(weights.announcement(size), flush=True)
        with tqdm(total=weights.SIZES[size].bytes, unit="B", unit_scale=True) as bar:
            weights.fetch(lambda done, total: bar.update(done - bar.n), size)
    engine.start(weights.fetch(size=size))  # A model that will not load must not be saved.
    spec = "local" if size == "2b" else f"local:{size}"
    path = save_setting("AGENTKIT_MODEL", spec)
    print(f"The local LLM is ready, and AGENTKIT_MODEL={spec} is saved in {path}.")
    if os.environ.get("AGENTKIT_MODEL", "").strip() not in ("", spec):
        print("AGENTKIT_MODEL is also set in this terminal, which overrides .env. Unset it.")


def stop() -> None:
    """Stop the local LLM and free its memory. It starts again when it is needed."""
    from agentkit.models.local import engine

    print("Stopped the local LLM." if engine.stop() else "The local LLM was not running.")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. An error that the user can fix is one message, with exit code 1."""
    if isinstance(sys.stdout, TextIOWrapper):  # A Windows code page may lack a letter of a path.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _parser()
    known, others = parser.parse_known_args(arguments)
    command = vars(known).pop("command")
    if command is lab:
        known.options = others
    elif others:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    # In a clone or a virtual environment, this environment's kernel wins over the user's others.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    try:
        command(**vars(known))
    except (AgentKitError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped.")


def _parser() -> ArgumentParser:
    def add(group: Any, command: Callable[..., None], **options: Any) -> Any:
        about = command.__doc__
        parser = group.add_parser(command.__name__, help=about, description=about, **options)
        parser.set_defaults(command=command)
        return parser

    top = ArgumentParser("agentkit", description="A course on multi-agent systems, and samples.")
    top.add_argument("--version", action="version", version=f"agentkit, version {version(NAME)}")
    commands = top.add_subparsers(required=True)
    init_parser, sample_parser = add(commands, init), add(commands, sample)
    init_parser.add_argument("folder", metavar="DIR", type=Path)
    sample_parser.add_argument("name", metavar="NAME", nargs="?", choices=list(course.samples()))
    sample_parser.add_argument("folder", metavar="DIR", nargs="?", type=Path)
    for parser in (init_parser, sample_parser):
        parser.add_argument("--force", action="store_true", help="Overwrite changed files.")
    add(commands, lab, usage="agentkit lab [DIR] [JUPYTERLAB OPTIONS]", allow_abbrev=False)
    option = add(commands, grade).add_argument
    option("folder", metavar="FOLDER", type=Path)
    option("--csv", metavar="FILE", type=Path, help="Also write every result to this file.")
    option("--run", action="store_true", help="Run the checks again. This runs the learners' code.")
    option("--seconds", type=float, default=60, help="A cell's time under --run. Default: 60.")
    add(commands, doctor).add_argument("--try-model", action="store_true", help="Send a request.")
    local = commands.add_parser("local", help="Run a real LLM on this computer, with no API key.")
    local_commands = local.add_subparsers(required=True)
    add(local_commands, use).add_argument(
        "size", nargs="?", default="2b", choices=LOCAL_SIZES, type=str.lower, help="Default: 2b."
    )
    add(local_commands, stop)
    return top
