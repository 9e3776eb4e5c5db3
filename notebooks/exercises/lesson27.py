"""Lesson 27: agents across a network.

The SDK and the web server are imported where they are used, because `progress()` imports this file.
"""

import asyncio
import inspect
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from exercises import NotYet, exercise


class LocalServer:
    """Serves `make_app(url)` inside a `with` block, on a port that only this computer can reach."""

    def __init__(self, make_app: Callable[[str], Any]) -> None:
        self._make_app = make_app
        self.url = ""

    def __enter__(self) -> Self:
        import uvicorn

        self._port = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._port.getsockname()[1]}"
        try:
            app = self._make_app(self.url)
        except BaseException:
            self._port.close()
            raise
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
        self._web = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._web.run, args=[[self._port]], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._web.should_exit = True
        self._thread.join()
        self._port.close()


STATUS = """
async def claim_status(client, task_id):
    task = await client.get_task(types.GetTaskRequest(id=task_id))
    if task.status.state == TaskState.TASK_STATE_COMPLETED:
        return "paid"
    ended = ["TASK_STATE_REJECTED", "TASK_STATE_FAILED", "TASK_STATE_CANCELED"]
    return "stopped" if TaskState.Name(task.status.state) in ended else "waiting"
"""
MEANINGS = {
    "INPUT_REQUIRED": "waiting",
    "COMPLETED": "paid",
    "REJECTED": "stopped",
    "WORKING": "waiting",
    "FAILED": "stopped",
    "SUBMITTED": "waiting",
    "CANCELED": "stopped",
    "AUTH_REQUIRED": "waiting",
}


class _Client:
    """In place of the SDK's client. It knows one task, and sends no message."""

    def __init__(self, task: Any) -> None:
        self.task = task

    async def get_task(self, request: Any, **_: object) -> Any:
        if request.id != self.task.id:
            raise NotYet(f"You asked for the task `{request.id}`. Use the `task_id` that you get.")
        return self.task

    def send_message(self, *_: object, **__: object) -> None:
        raise NotYet("You sent a message, which makes a second claim. Only look up the task.")


@exercise(
    title="Has it been paid?",
    minutes=5,
    difficulty="easy",
    hints=[
        "The state is in `task.status.state`. Compare it with `TaskState.TASK_STATE_COMPLETED`.",
        "The table's last row has the three states of a task that ended without a result.",
    ],
    solution=STATUS,
)
def ask_again(claim_status: Callable[[Any, str], object]) -> str:
    from a2a import types

    async def ask(client: _Client) -> object:
        answer = claim_status(client, client.task.id)
        return await answer if inspect.isawaitable(answer) else answer

    with ThreadPoolExecutor(1) as thread:  # A notebook's own event loop is busy with this check.
        for number, (state, expected) in enumerate(MEANINGS.items()):
            status = types.TaskStatus(state=f"TASK_STATE_{state}")
            client = _Client(types.Task(id=f"claim-{number}", status=status))
            answer = thread.submit(asyncio.run, ask(client)).result()
            if answer != expected:
                raise NotYet(f'A task that is {state} is "{expected}". You returned `{answer!r}`.')
    return "You gave the right answer for all eight states, and made no second claim."


FIND = """
def find_agent(urls, tag):
    for url in urls:
        response = httpx.get(f"{url}/.well-known/agent-card.json", trust_env=False)
        if response.status_code != 200:
            continue
        if any(tag in skill["tags"] for skill in response.json().get("skills", [])):
            return url
    return None
"""
SKILLS = {
    "diary": [],
    "travel": [["flights"], ["hotels", "rail"]],
    "audit": [["expenses-audit"]],
    "finance": [["invoices"], ["payroll", "expenses"]],
    "bookings": [["hotels"]],
}
"""The tags of each skill of each agent."""


def _company(url: str) -> Any:
    """An app with the first lines of a card under /NAME, for each agent in `SKILLS`."""
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    routes = []
    for name, skills in SKILLS.items():
        card: dict[str, object] = {"name": name, "description": "Ask finance about expenses."}
        if skills:
            card["skills"] = [{"id": f"skill-{n}", "tags": tags} for n, tags in enumerate(skills)]
        routes.append(Route(f"/{name}/.well-known/agent-card.json", JSONResponse(card)))
    return Starlette(routes=routes)


@exercise(
    title="Who can do it?",
    minutes=7,
    difficulty="medium",
    hints=[
        'Get `f"{url}/.well-known/agent-card.json"` as the lesson did. If `.status_code` is not '
        "200, go on to the next URL.",
        'Look through `card.get("skills", [])`. Each skill has a list, `skill["tags"]`.',
    ],
    solution=FIND,
)
def discover(find_agent: Callable[[list[str], str], object]) -> str:
    cases = [
        ("flights", ["travel", "finance"], "travel"),
        ("expenses", ["travel", "audit", "finance"], "finance"),
        ("hotels", ["travel", "bookings"], "travel"),
        ("invoices", ["no-card", "finance"], "finance"),
        ("rail", ["diary", "travel"], "travel"),
        ("visas", ["travel", "finance"], None),
    ]
    with LocalServer(_company) as server:
        for tag, names, expected in cases:
            story = f"For the tag `{tag}` among {', '.join(names)}"
            try:
                answer = find_agent([f"{server.url}/{name}" for name in names], tag)
            except NotImplementedError:
                raise
            except Exception as error:
                raise NotYet(f"{story}, your function raised {error!r}.") from None
            if answer != (expected and f"{server.url}/{expected}"):
                wanted = f"the URL of {expected}" if expected else "`None`"
                got = repr(answer).replace(server.url, "...")
                raise NotYet(f"{story}, it should return {wanted}, not `{got}`.")
    return "You found the right agent for five tags, and none for a tag that nobody has."
