"""Set up the course in .venv, then open it or test it.

    python start.py               open JupyterLab on lesson 00
    python start.py --local       the same, on a real LLM with no key (a 1.5 GB download, once)
    python start.py --local 8b    the same, on a better and slower one (4.9 GB, and 7 GB of memory)
    python start.py test          run every test and notebook, on the practice model
    python start.py test --live   run the lessons and live tests on your own model, under a cap
    python start.py site          build the course as a site that runs in a browser, in build/site
    python start.py serve         serve that site from this computer to a room
    python start.py setup         only set up

Other options are passed to JupyterLab or pytest, as in: python start.py --no-browser --port 9000
"""

import sys

# Old Pythons must be able to parse this file to get here, so it uses no syntax newer than 3.6.
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        f"The course needs Python 3.11 or later."  # SyntaxError here? Run: python3 start.py
        f" This is {sys.version.split()[0]}. Install a newer one from python.org, and run this"
        " again with it."
    )

import hashlib
import os
import platform
import signal
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.txt"  # Written last, so an install that was cut short has none.
OFFLINE = ROOT / "offline"  # Only in a bundle, from tools/bundle.py.
NEEDED = "agentkit anthropic dotenv ipykernel ipywidgets jupyterlab nbval onnxruntime openai"
# Four processes even on two cores, because many tests wait for a kernel or a server.
# A file stays in one process, since a notebook's cells need each other. Files keep their order,
# or else those with a few slow tests would start last.
SIDE_BY_SIDE = ["--numprocesses=4", "--dist=loadfile", "--no-loadscope-reorder"]
LONGEST_FOLDER = 90  # Windows allows 259 characters in a path, and some in .venv have over 160.

# Packages from elsewhere on this computer would pass for installed ones.
ENV = {
    name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")
}
ENV["PATH"] = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])


def python(*arguments: str) -> int:
    """Run the environment's Python, and return its exit code."""
    return subprocess.call([str(PYTHON), *arguments], cwd=ROOT, env=ENV)


def succeeds(code: str) -> bool:
    """Whether the environment has a Python that can run this code."""
    try:
        return not subprocess.run(
            [PYTHON, "-I", "-c", code], env=ENV, capture_output=True
        ).returncode
    except OSError:
        return False


def make_venv() -> None:
    """Make an empty environment, in place of whatever is there."""
    print("Making .venv", flush=True)
    base = getattr(sys, "_base_executable", sys.executable)  # Not the one about to be deleted.
    if subprocess.call([base, "-m", "venv", "--clear", str(VENV)], env=ENV):
        sys.exit(
            f"Could not make {VENV}. Close whatever is using it, delete it, and run this again. "
            "On Debian or Ubuntu, first run: sudo apt install python3-venv"
        )


def hints(built_for: str, machine: str, folder: str) -> list[str]:
    """What may stop an install on this kind of computer, whatever the network."""
    found = []
    if built_for.startswith("macosx") and machine == "x86_64":
        found.append(
            "This Python is for Intel Macs, where pip has to compile some packages. Use Python "
            "3.11 to 3.13, and install Xcode's command line tools and Rust. On Apple silicon, use "
            "an arm64 Python."
        )
    if built_for in ("win32", "win-arm64"):
        found.append(
            'On Windows, install the Python that python.org calls "Windows installer (64-bit)".'
        )
    if built_for.startswith("win") and len(folder) > LONGEST_FOLDER:
        found.append(
            "This folder's path may be too long for Windows. Move the folder to a short path, such "
            "as C:\\course."
        )
    return found


def install() -> None:
    """Install the kit, and all that the lessons and tests need, at the pinned versions."""
    print("Installing the packages. The first time, this takes a few minutes.", flush=True)
    options = ["--disable-pip-version-check", "--retries", "2", "--prefer-binary"]
    if OFFLINE.is_dir():
        options += ["--no-index", "--find-links", (OFFLINE / "wheels").as_uri()]
    if python("-m", "pip", "install", *options, "-c", "constraints.txt", "-e", ".[dev]"):
        if OFFLINE.is_dir():
            made_for = (OFFLINE / "made-for.txt").read_text(encoding="utf-8").strip()
            sys.exit(
                f"\nThis bundle is for {made_for}. You have Python {platform.python_version()} on "
                f"{platform.system()} {platform.machine()}. Use a Python that matches the bundle. "
                "If yours does, files may be missing: copy the whole folder again. Or, if you have "
                "a network, delete `offline` and run this again."
            )
        if sys.version_info[:2] > (3, 14):
            print("\nThe pinned packages are built for Python 3.11 to 3.14. Try one of those.")
        for hint in hints(sysconfig.get_platform(), platform.machine(), str(ROOT)):
            print(f"\n{hint}", flush=True)
        sys.exit(
            "\nThe packages could not be installed: pip's reason is above. Most often there is no "
            "network. Connect (behind a proxy, set HTTPS_PROXY) and run this again."
        )
    # This file says where the kit is, in UTF-8. Python 3.11 on Windows reads it in the code page,
    # and so misreads a folder such as C:\Users\José. A relative path has no such letters.
    for pointer in VENV.glob("Lib/site-packages/*agentkit_workshop.pth"):
        pointer.write_text(os.path.relpath(ROOT, pointer.parent), encoding="ascii")


def set_up() -> None:
    """Do whatever is still to do. When that is nothing, no network is touched."""
    recipe = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    wanted = hashlib.sha256(b"".join([bytes(ROOT), *recipe])).hexdigest().encode()
    present = f"from importlib.util import find_spec; assert all(map(find_spec, {NEEDED.split()}))"
    if not (STAMP.is_file() and STAMP.read_bytes() == wanted and succeeds(present)):
        same_python = f"assert sys.version_info[:2] == {sys.version_info[:2]}"
        if not succeeds(f"import sys, pip._internal.cli.main; {same_python}"):
            make_venv()
        STAMP.unlink(missing_ok=True)
        install()
        imports = "import " + ", ".join(NEEDED.split())
        if not succeeds(imports):  # pip takes a damaged package for an installed one.
            make_venv()
            install()
            if python("-c", imports):
                sys.exit(
                    "A package installs but will not load here: the reason is above. On Windows, "
                    '"DLL load failed" needs the latest Visual C++ Redistributable (x64) from '
                    "microsoft.com."
                )
        STAMP.write_bytes(wanted)
    if OFFLINE.is_dir() and python("tools/bundled_model.py", str(OFFLINE / "practice-model")):
        sys.exit(1)
    if python("-m", "agentkit.models.practice"):
        sys.exit(1)  # It has said what went wrong, and the fix.


def hand_over(*arguments: str) -> int:
    """Give the terminal, Ctrl-C included, to a program in the environment."""
    sys.stdout.flush()
    if os.name != "nt":
        os.chdir(ROOT)
        os.execve(PYTHON, [str(PYTHON), *arguments], ENV)
    signal.signal(signal.SIGINT, lambda *_: None)
    return python(*arguments)


def main(arguments: list[str]) -> int:
    command, options = "lab", arguments
    if arguments and not arguments[0].startswith("-"):
        command, *options = arguments
    if command not in ("lab", "test", "setup", "site", "serve"):
        print(f"There is no command {command!r}.\n\n{__doc__}", file=sys.stderr)
        return 2
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    set_up()
    if command != "test" and "--local" in options:
        size = [option for option in options if option.lower() in ("2b", "8b")]
        options = [option for option in options if option not in ("--local", *size)]
        if python("-m", "agentkit.cli", "local", "use", *size):
            return 1  # It has said what went wrong, and the fix.
    if command == "test":
        return hand_over("-m", "pytest", *([] if "--live" in options else SIDE_BY_SIDE), *options)
    if command == "lab":
        return hand_over("-m", "agentkit.cli", "lab", *options)
    if command in ("site", "serve"):
        script = "build_site.py" if command == "site" else "serve_site.py"
        return hand_over(f"tools/{script}", *options)
    print("Ready. To open the course: python start.py")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this again to continue.")
    except OSError as error:
        sys.exit(
            f"{error}\nRun this in a complete copy of the project, in a folder you can write to."
        )
