"""The packages that a notebook can import in the browser. Each is fetched when first imported.

Dependencies are not followed, so these lists name them too.
"""

import json
import shutil
from importlib.metadata import distribution, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from browser_site import bytecode, downloads

# Copied from this environment, so they have the versions in constraints.txt. They are pure Python,
# or work without their compiled part.
COPIED = {
    "the kernel": """asttokens comm executing ipython ipython-pygments-lexers matplotlib-inline
        prompt-toolkit pure-eval pygments stack-data traitlets wcwidth""",
    "agentkit": """annotated-types docstring-parser genai-prices httpx2 idna jinja2
        markupsafe pydantic python-dateutil python-dotenv six typing-extensions
        typing-inspection""",
    "widgets": "anywidget ipywidgets markdown-it-py mdurl psygnal",
    "hosted models": "anthropic anyio openai sniffio",
    "lesson 16": "annotated-doc fastapi starlette",
    "lesson 24": "opentelemetry-api opentelemetry-sdk opentelemetry-semantic-conventions",
    "lesson 27": """a2a-sdk certifi google-api-core googleapis-common-protos h11 httpcore httpx
        json-rpc packaging proto-plus protobuf sse-starlette""",
}
# Downloaded for Pyodide.
DOWNLOADED = [
    *(f"{name}=={version(name)}" for name in ("jiter", "pydantic-core", "pypdfium2")),
    "httpx2-jsfetch==1.0",
    "micropip==0.11.1",
    "numpy==2.6.0",  # The release in constraints.txt, for Python 3.11, has no such wheel.
]
# Large, and seldom or only partly imported: their bytecode would cost more time than it saves.
NOT_COMPILED = ("anthropic", "google", "openai", "pypdfium2")
LEFT_OUT = {".dll", ".dylib", ".pyc", ".pyd", ".so"}


def write(wheels: list[Path], folder: Path) -> None:
    """Write an archive for each package, and a list of the ones that each import needs."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for wheel in [*wheels, *map(downloads.wheel, DOWNLOADED)]:
        shutil.copyfile(wheel, folder / wheel.name)
    for name in " ".join(COPIED.values()).split():
        pack(name, folder)
    bytecode.add([path for path in folder.iterdir() if not path.name.startswith(NOT_COMPILED)])
    index: dict[str, list[str]] = {}
    for path in sorted(folder.iterdir()):
        with ZipFile(path) as archive:
            tops = {name.split("/")[0].removesuffix(".py") for name in archive.namelist()}
        for module in filter(str.isidentifier, tops):
            index.setdefault(module, []).append(path.name)
    (folder / "index.json").write_text(json.dumps(index, sort_keys=True))


def pack(name: str, folder: Path) -> None:
    installed = distribution(name)
    path = folder / f"{name.replace('-', '_')}-{installed.version}.zip"
    with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in installed.files or []:
            if file.parts[0] != ".." and file.suffix not in LEFT_OUT:
                archive.write(file.locate(), file.as_posix())
