"""The checks that run inside a notebook's kernel."""

import ast
import asyncio
import gc
import inspect
import os
import re
import sys
import threading
import traceback
from pathlib import Path
from textwrap import dedent
from typing import Any
from unittest import mock

import psutil
from IPython.core.getipython import get_ipython

# Only for this import, so that a lesson cannot come to depend on what is in tools/.
with mock.patch.object(sys, "path", [str(Path(__file__).parents[1]), *sys.path]):
    from nbcheck.answers import answers_to
    from nbcheck.unseen import evaluate

shell: Any = get_ipython()
proved: set[str] = set()

# ipykernel reads this before it has set it when a first cell awaits and raises an
# ExceptionGroup. It then never replies, and whoever waits for the reply stalls.
shell._last_traceback = None


async def prove(source: str) -> None:
    """Prove each exercise that this cell checks: starter, solutions and wrong answers."""
    from exercises import Exercise

    for node in ast.walk(ast.parse(shell.transform_cell(source))):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="check")):
                exercise = shell.user_ns.get(name)
                if isinstance(exercise, Exercise) and exercise.key not in proved:
                    proved.add(exercise.key)
                    # A later `progress()` must not count the solutions that are tried here.
                    with mock.patch.dict(os.environ, AGENTKIT_PROGRESS_FILE=os.devnull):
                        await _prove(exercise, ast.unparse(node))
                    exercise._revealed = False  # Nor may a later `demo()` show its traces.


async def _prove(exercise: Any, check: str) -> None:
    async def expect(label: str, answer: str, outcome: str, says: str = "") -> str:
        verdict = await _try_answer(answer, check)
        if verdict.outcome != outcome or says not in verdict.message:
            wanted = f"{outcome!r}" + (f" with the words {says!r}" if says else "")
            raise AssertionError(f"{exercise.key}: {label} must be {wanted}, but got\n{verdict!r}")
        return str(verdict.message)

    answers = answers_to(exercise.key)
    await expect("the starter", "", "not attempted")
    for number, solution in enumerate(exercise.solutions, 1):
        await expect(f"solution {number}", solution, "correct")
    for number, answer in enumerate(answers.also_right, 1):
        await expect(f"right answer {number}", answer, "correct")
    messages = [
        await expect(f"wrong answer {number}", wrong.source, "not yet", wrong.says)
        for number, wrong in enumerate(answers.wrong, 1)
    ]
    if len(set(messages)) < len(messages) or not all(wrong.says for wrong in answers.wrong):
        raise AssertionError(f"{exercise.key}: each wrong answer must get a message of its own.")


async def _try_answer(answer: str, check: str) -> Any:
    """Run an answer as the learner would, then put the notebook's names back."""
    names = shell.user_ns
    before = dict(names)
    try:
        source = f"{dedent(answer)}\n_verdict = {check}"
        # Through IPython's cache, so that `inspect.getsource` works as it does in a cell.
        code = compile(source, shell.compile.cache(source), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(awaiting := eval(code, names)):
            await awaiting
        return names["_verdict"]
    finally:
        for name in names.keys() - before.keys():
            del names[name]
        names.update(before)


def try_unseen(notebook: str) -> None:
    """Put the lesson's unseen inputs to the design that this notebook has built."""
    with mock.patch.dict(os.environ, AGENTKIT_PROGRESS_FILE=os.devnull):
        evaluate(notebook, shell.user_ns)


async def nothing_left_running() -> None:
    """Fail on work that could still print or fail, or that failed with nobody looking."""
    from agentkit.models.local import engine

    shared = {each.pid for each in engine.running()}  # The local LLM is meant to outlive a kernel.
    children = [child for child in psutil.Process().children() if child.pid not in shared]
    names = [child.name() for child in children]
    left = [f"the process {name}" for name in names if name != "conhost.exe"]  # Windows' console.
    for task in [each for each in gc.get_objects() if issubclass(type(each), asyncio.Task)]:
        code = getattr(task.get_coro(), "cr_code", None)
        name = code.co_qualname if code else task.get_name()
        if task._log_traceback:
            left.append(f"the task {name}, which raised {task.exception()!r}")
        elif task in asyncio.all_tasks() and task is not asyncio.current_task():
            file = code.co_filename if code else ""
            if not re.search(r"[\\/](ipykernel|tornado|zmq)[\\/]", file):
                left.append(f"the task {name}")
    frames = sys._current_frames()
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and thread.ident in frames:
            stack = traceback.walk_stack(frames[thread.ident])
            in_a_cell = any(frame.f_globals is shell.user_ns for frame, _ in stack)
            if in_a_cell or isinstance(thread, threading.Timer):
                left.append(f"the thread {thread.name}")
    if left:
        raise AssertionError(f"The notebook left behind {', '.join(left)}.")
