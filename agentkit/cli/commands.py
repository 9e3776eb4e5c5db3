"""The commands: what each takes and what it prints."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from agentkit.cli import course
from agentkit.cli.doctor import CHECKS, model_answers, need
from agentkit.cli.local import local
from agentkit.errors import AgentKitError, SetupError
from agentkit.system.origin import NAME, VISUAL_CPP

FIRST_LESSON = "00_start_here.ipynb"
FOLDER = click.Path(file_okay=False, path_type=Path)
force_option = click.option("--force", is_flag=True, help="Overwrite files that have changed.")


class Commands(click.Group):
    """Shows an error that the user can fix as one message, with exit code 1."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # As in `agentkit sample | head`. Click ends quietly.
        except (AgentKitError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=NAME)
def main() -> None:
    """A course on multi-agent systems, and samples to start your own project from."""
    # In a clone or a virtual environment, this environment's kernel wins over the user's others.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")


main.add_command(local)


@main.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@force_option
def init(folder: Path, force: bool) -> None:
    """Write the course into DIR."""
    course.write(course.course_files(), folder, force=force)
    course.trust_lessons()
    click.echo(f"The course is in {folder}. To open it, go there and run: agentkit lab")


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[DIR] [JUPYTERLAB OPTIONS]", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Open the course in JupyterLab.

    DIR is where the course is (default: here). JupyterLab gets any options, such as --no-browser.
    """
    folder = Path.cwd()
    if options and not options[0].startswith("-"):
        folder, options = Path(options[0]).resolve(), options[1:]
    if folder.name == "notebooks" and (folder / FIRST_LESSON).is_file():
        folder = folder.parent
    if not (folder / "notebooks" / FIRST_LESSON).is_file():
        raise SetupError(
            f"There is no notebooks/{FIRST_LESSON} in {folder}. Pass the course's folder as DIR, "
            "or create a new copy of the course with: agentkit init DIR"
        )
    need("jupyterlab")
    from jupyterlab.labapp import LabApp

    course.trust_lessons()
    os.chdir(folder)
    defaults = [f"--LabApp.default_url=/lab/tree/notebooks/{FIRST_LESSON}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        defaults.append("--allow-root")  # In a container there is often no other user.
    LabApp.launch_instance([*defaults, *options])


@main.command()
@click.argument("name", required=False)
@click.argument("folder", metavar="[DIR]", required=False, type=FOLDER)
@force_option
def sample(name: str | None, folder: Path | None, force: bool) -> None:
    """List the samples, or copy one into DIR.

    The copy is a project of its own. DIR defaults to the sample's name.
    """
    samples = course.samples()
    if name is None:
        page = click.HelpFormatter()
        page.write_dl(list(samples.items()))
        click.echo(f"{page.getvalue()}\nTo copy one: agentkit sample NAME DIR")
        return
    if name not in samples:
        raise click.UsageError(f"There is no sample {name!r}. Choose from: {', '.join(samples)}.")
    folder = folder or Path(name)
    course.write(course.sample_files(name), folder, force=force)
    click.echo(f"Copied {name} to {folder}. Read its README.md, and from that folder run:")
    click.echo("  python -m pip install -r requirements.txt\n  python -m pytest")


@main.command()
@click.option("--try-model", is_flag=True, help="Also send the model one short request.")
def doctor(try_model: bool) -> None:
    """Check the installation and settings, and say how to fix each problem."""
    failed = False
    for label, check in (CHECKS | ({"Trial request": model_answers} if try_model else {})).items():
        try:
            mark, found = click.style("ok  ", fg="green"), check()
        except AgentKitError as error:
            mark, found, failed = click.style("FAIL", fg="red"), str(error), True
        except ImportError as error:
            fix = "Install agentkit in a new virtual environment."
            fix = VISUAL_CPP if "DLL load failed" in str(error) else fix
            found = f"A package will not load ({error}). {fix}"
            mark, failed = click.style("FAIL", fg="red"), True
        click.echo(f"{mark}  {label:<15} {found}")
    if not try_model:
        click.echo(
            "No request was sent to the model. To send one, run: agentkit doctor --try-model"
        )
    sys.exit(int(failed))
