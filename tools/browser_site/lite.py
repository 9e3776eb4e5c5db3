"""Put together the site's `run` folder: JupyterLite, Python, the packages and the course."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from sphinx_site.sources import is_public

from agentkit.models import embedding
from browser_site import bytecode, downloads, packages
from browser_site.downloads import BuildError

HERE = Path(__file__).resolve().parent
LABEXTENSIONS = Path(sys.prefix, "share/jupyter/labextensions")
WIDGETS = ["@jupyter-widgets/jupyterlab-manager", "anywidget", "jupyterlab_pygments"]
PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
ONNX_FILES = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"]
APPS = ["notebooks", "tree", "edit"]
HEAD = """<link rel="stylesheet" href="../course/page.css">
<script defer src="../course/check.js"></script>
<script type="module" src="../course/page.js"></script>
"""
# Nothing else in `notebooks` is published: it may be the instructor's own work, or hold a key.
COURSE_FILES = ["[0-9]*.ipynb", "*.py", "exercises/*.*", "pictures/**/*", "recordings/**/*"]


def build(root: Path, folder: Path) -> None:
    """Write all that a browser needs in order to run the lessons of `root`."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ZipFile(downloads.wheel(downloads.KERNEL)).extractall(scratch / "kernel")
        (kernel,) = scratch.glob("kernel/**/@jupyterlite/pyodide-kernel-extension")
        copy_lessons(root, scratch / "lite/files")
        run_jupyterlite(scratch / "lite", [kernel, *(LABEXTENSIONS / w for w in WIDGETS)], folder)
    for page in (folder / app / "index.html" for app in APPS):
        start_with_our_script(page)
    add_pyodide(folder / "pyodide")
    copy(downloads.npm_package(downloads.ONNX_RUNTIME) / "dist", ONNX_FILES, folder / "ort")
    copy(embedding.fetch(), list(embedding.FILES), folder / "practice")
    refresh(root, folder)


def refresh(root: Path, folder: Path) -> None:
    """The quick part of a build: the packages, our scripts, and the text of the course's files."""
    own = folder.glob("extensions/@jupyterlite/*/static/pypi/*.whl")  # The kernel's own Python.
    packages.write([each for each in own if "nbextension" not in each.name], folder / "packages")
    copy_lessons(root, folder / "files")
    add_course(root, folder / "course")
    bytecode.add([folder / "course/course.zip"])


def copy(source: Path, names: list[str], target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


def course_files(root: Path) -> list[Path]:
    """The files in `notebooks` that a learner gets."""
    found = [path for pattern in COURSE_FILES for path in (root / "notebooks").glob(pattern)]
    return sorted(path for path in found if is_public(root, path) and "-fresh" not in path.name)


def copy_lessons(root: Path, folder: Path) -> None:
    """Copy the files that JupyterLite lists and opens."""
    names = [path.relative_to(root / "notebooks").as_posix() for path in course_files(root)]
    copy(root / "notebooks", names, folder)
    for path in folder.rglob("*.svg"):  # JupyterLite cannot show one with a letter such as →.
        path.write_bytes(path.read_text(encoding="utf-8").encode("ascii", "xmlcharrefreplace"))
    for path in folder.glob("*.ipynb"):
        notebook = json.loads(path.read_text(encoding="utf-8-sig"))
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell["metadata"]["trusted"] = True  # Or the saved views would lose their styles.
        path.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), encoding="utf-8")


def run_jupyterlite(lite: Path, extensions: list[Path], folder: Path) -> None:
    """Have JupyterLite write its pages, with the settings in jupyter-lite.json."""
    shutil.copyfile(HERE / "jupyter-lite.json", lite / "jupyter-lite.json")
    settings = {
        "apps": APPS,
        "federated_extensions": [str(each) for each in extensions],
        "output_dir": str(folder.resolve()),
        "ignore_sys_prefix": True,  # Whatever else is installed here stays out.
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
    }
    (lite / "jupyter_lite_config.json").write_text(json.dumps({"LiteBuildConfig": settings}))
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    done = subprocess.run(command, cwd=lite, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise BuildError(f"{done.stdout[-2000:]}{done.stderr[-2000:]}\nJupyterLite's build failed.")


def add_pyodide(folder: Path) -> None:
    source = downloads.npm_package(downloads.PYODIDE)
    copy(source, PYODIDE_FILES, folder)
    bytecode.add([folder / "python_stdlib.zip"])
    # Pyodide's own list names packages that are on another host.
    lock = json.loads((source / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))


def add_course(root: Path, folder: Path) -> None:
    """Write our scripts, and the archive that a kernel unpacks when it starts."""
    copy(HERE / "web", [path.name for path in (HERE / "web").glob("*.*")], folder)
    zip_writer = downloads.npm_package(downloads.ZIP_WRITER) / "esm/browser.js"
    shutil.copyfile(zip_writer, folder / "fflate.js")
    package = [path for path in (root / "agentkit").rglob("*") if path.suffix != ".pyc"]
    with ZipFile(folder / "course.zip", "w", ZIP_DEFLATED) as archive:
        for path in [*sorted(package), *course_files(root)]:
            if is_public(root, path):
                archive.write(path, path.relative_to(root))


def start_with_our_script(page: Path) -> None:
    html = page.read_text(encoding="utf-8")
    page.write_text(html.replace("</head>", f"{HEAD}</head>"), encoding="utf-8")
