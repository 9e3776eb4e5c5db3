"""Runs in the browser when a kernel starts, so that a lesson needs no set-up cell."""

import gc
import importlib
import io
import json
import os
import sys
import sysconfig
import zipfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import course_page  # From kernel.js.
from pyodide.ffi import JsException, jsnull, run_sync


class FetchOnImport:
    """The last place where `import` looks: the packages that the site has."""

    def __init__(self) -> None:
        self.wheels: dict[str, list[str]] = json.loads(course_page.packages)
        self.installed: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.wheels:
            return None
        for wheel in self.wheels[name]:
            if wheel not in self.installed:
                self.install(wheel)
        importlib.invalidate_caches()
        return PathFinder.find_spec(name)

    def install(self, wheel: str) -> None:
        try:
            content = course_page.download(wheel).to_bytes()
        except JsException:
            raise ConnectionError(
                f"Could not download {wheel} from the course's site. Check your connection, and "
                "run the cell again."
            ) from None
        zipfile.ZipFile(io.BytesIO(content)).extractall(sysconfig.get_path("purelib"))
        self.installed.add(wheel)


def ask(prompt: str = "") -> str:
    """Stands in for `input`. JupyterLite's own needs a service worker."""
    answer = run_sync(course_page.prompt(str(prompt)))
    if not isinstance(answer, str):
        raise EOFError("The question was cancelled.")
    return answer


def refuse_password(prompt: str = "", stream: object = None) -> str:
    raise OSError("getpass does not work in a browser. Type a key into lesson 00's form.")


def run_at_once(pool: object, job: Callable[..., Any], /, *args: Any, **named: Any) -> Future[Any]:
    """Stands in for a pool's `submit`, which OpenTelemetry uses. A browser has no threads."""
    future: Future[Any] = Future()
    try:
        future.set_result(job(*args, **named))
    except Exception as error:
        future.set_exception(error)
    return future


def with_nulls(value: Any) -> Any:
    """A widget's message, fit to send. None would become `undefined`, and never arrive."""
    if isinstance(value, dict):
        return {key: with_nulls(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [with_nulls(each) for each in value]
    return jsnull if value is None else value


def start() -> None:
    gc.disable()  # Imports are quicker without it. agentkit collects in its own way.
    sys.meta_path.append(FetchOnImport())
    sys.path.append("/course")
    os.chdir("/course/notebooks")
    ThreadPoolExecutor.submit = run_at_once  # type: ignore[method-assign]

    from pyodide_kernel import kernel_instance as kernel
    from pyodide_kernel.comm import Comm

    publish = Comm.publish_msg
    Comm.publish_msg = lambda self, kind, data=None, **rest: publish(
        self, kind, with_nulls(data or {}), **rest
    )
    kernel.interpreter.Completer.use_jedi = False  # It is 5 MB, and Tab works without it.
    run_cell = kernel.run

    async def run_with_files(code: str) -> Any:
        kernel.interpreter.input, kernel.interpreter.getpass = ask, refuse_password
        await course_page.sync()
        importlib.invalidate_caches()
        try:
            return await run_cell(code)
        finally:
            await course_page.sync()

    kernel.run = run_with_files


start()
