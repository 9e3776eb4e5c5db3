"""The lessons and samples that come with the kit, and copying them out."""

import re
import shutil
import tomllib
from contextlib import suppress
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path

from agentkit.errors import SetupError
from agentkit.system.origin import NAME, requirement

Files = dict[Path, bytes]
"""Contents by relative path."""

PACKAGE = Path(__file__).resolve().parents[1]
COURSE = PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parent  # wheel, or clone

# What running things in a clone leaves behind. Someone's keys and conversations are among it.
LEFTOVERS = [".*", "__pycache__", "lesson*_data", "saved", "*-fresh*.ipynb"]
LEFTOVERS += ["*.db", "*.db[-.]*", "*.sqlite*", "*.rdb"]
ORIGINALS = ".originals"
DOTFILES = (".env.example", ".gitignore")
GITIGNORE = {Path(".gitignore"): b".env\n.venv/\n__pycache__/\n.ipynb_checkpoints/\n*.db*\n"}
REQUIREMENTS = Path("requirements.txt")
KIT_LINE = re.compile(rf"^{NAME}(?:\[(.*?)\])?(?:==\S+| @ \S+)?", re.MULTILINE)


def course_files() -> Files:
    """All that a clone has, so that every command and link in its pages works in the copy."""
    settings = tomllib.loads((COURSE / "pyproject.toml").read_text(encoding="utf-8"))
    wheel = settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    files: Files = {}
    for name in wheel["only-include"] + wheel["hooks"]["custom"]["files"]:
        files |= _read(PACKAGE if name == "agentkit" else COURSE / name, Path(name))
    for name in samples():
        files |= {"samples" / Path(name) / path: data for path, data in sample_files(name).items()}
    return files


def instructors_copy(hand_ins: Path) -> Path:
    """The course that we are in, or else the kit's own. Never one that a learner handed in."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        checks = (folder / "notebooks/exercises/grading").resolve()
        if checks.is_dir() and not checks.is_relative_to(hand_ins.resolve()):
            return folder
    return COURSE


def samples() -> dict[str, str]:
    """Each sample's name, and the first paragraph of its README."""
    found = {}
    for readme in sorted(COURSE.glob("samples/*/README.md")):
        text = re.sub(r"^#.*", "", readme.read_text(encoding="utf-8"), flags=re.MULTILINE)
        found[readme.parent.name] = " ".join(text.strip().split("\n\n")[0].split())
    return found


def sample_files(name: str) -> Files:
    """One sample as a project of its own. Its requirements say where to find this very kit."""
    files = GITIGNORE | _read(COURSE / "samples" / name, Path())
    needs = files[REQUIREMENTS].decode()
    files[REQUIREMENTS] = KIT_LINE.sub(lambda line: requirement(line[1] or ""), needs).encode()
    return files


def write(files: Files, folder: Path, *, force: bool) -> None:
    """Write all of the files, or none if that would lose somebody's changes."""
    if (folder / ".gitignore").exists():  # Ours is only a default.
        files = {path: data for path, data in files.items() if path not in GITIGNORE}
    targets = {folder / path: data for path, data in files.items()}
    changed = [
        path for path, data in targets.items() if path.exists() and path.read_bytes() != data
    ]
    if changed and not force:
        raise SetupError(
            "Nothing was written, because these files already exist with different contents:\n"
            + "".join(f"  {path}\n" for path in changed)
            + "Choose another folder, or add --force to overwrite them."
        )
    for path, data in targets.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def keep_originals(folder: Path) -> None:
    """Copy the notebooks of a download once, for `restore`. Other copies need none."""
    kept = folder / "notebooks" / ORIGINALS
    if folder == COURSE and not (folder / ".git").exists() and not kept.exists():
        with suppress(OSError):  # A folder that cannot be written to cannot be edited either.
            kept.mkdir()
            for path in folder.glob("notebooks/[0-9][0-9]_*.ipynb"):
                shutil.copy(path, kept)


def trust_lessons() -> None:
    """Sign the kit's own notebooks: JupyterLab strips the styles from unsigned outputs.

    A signature is of a notebook's contents, so it covers every exact copy and nothing else.
    """
    if not find_spec("nbformat"):
        return
    import nbformat
    from nbformat.sign import NotebookNotary

    with NotebookNotary() as notary:
        for path in COURSE.glob("notebooks/[0-9][0-9]_*.ipynb"):
            try:
                notary.sign(nbformat.read(path, as_version=4))
            except (ValueError, nbformat.ValidationError):
                continue  # One damaged lesson must not keep the others from opening.


def _read(source: Path, relative: Path) -> Files:
    if source.is_file():
        return {relative: source.read_bytes()}
    files: Files = {}
    for child in sorted(source.glob("*")):
        is_leftover = any(fnmatch(child.name, each) for each in LEFTOVERS)
        is_test_data = relative.parts[:1] == ("tests",) and child.suffix == ".db"
        if child != COURSE and (child.name in DOTFILES or is_test_data or not is_leftover):
            files |= _read(child, relative / child.name)
    return files
