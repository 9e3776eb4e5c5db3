"""Lesson 27: agents across a network.

The SDK and httpx are imported where they are used, because `progress()` imports this file.
"""

import asyncio
import contextvars
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from agentkit.system import threads
from exercises import NotYet, exercise


@asynccontextmanager
async def connect(app: Any) -> AsyncIterator[Any]:
    """Start a Starlette app, and give an httpx client whose calls all go to it, with no socket."""
    import httpx

    async def far_away(*request: Any) -> None:
        # In the caller's context, the app's agent would join the caller's trace and budget.
        await asyncio.create_task(app(*request), context=contextvars.Context())

    client = httpx.AsyncClient(transport=httpx.ASGITransport(far_away))
    async with app.router.lifespan_context(app), client:
        yield client
        for _ in range(100):  # The SDK tidies up after its reply, and warns if it is cut short.
            await asyncio.sleep(0)


async def _call(function: Callable[..., object], *arguments: object) -> object:
    """Call the learner's function, whether or not it is async."""
    answer = function(*arguments)
    return await answer if inspect.isawaitable(answer) else answer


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

    for number, (state, expected) in enumerate(MEANINGS.items()):
        task = types.Task(id=f"claim-{number}", status={"state": f"TASK_STATE_{state}"})
        answer = threads.block(partial(_call, claim_status, _Client(task), task.id), nested=False)
        if answer != expected:
            raise NotYet(f'A task that is {state} is "{expected}". You returned `{answer!r}`.')
    return "You gave the right answer for all eight states, and made no second claim."


FIND = """
async def find_agent(http, urls, tag):
    for url in urls:
        response = await http.get(f"{url}/.well-known/agent-card.json")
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
COMPANY = "http://company.example"


def _company() -> Any:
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
        'Use `await http.get(f"{url}/.well-known/agent-card.json")`. If `.status_code` is not '
        "200, go on to the next URL.",
        'Look through `card.get("skills", [])`. Each skill has a list, `skill["tags"]`.',
    ],
    solution=FIND,
)
def discover(find_agent: Callable[[Any, list[str], str], object]) -> str:
    cases = [
        ("flights", ["travel", "finance"], "travel"),
        ("expenses", ["travel", "audit", "finance"], "finance"),
        ("hotels", ["travel", "bookings"], "travel"),
        ("invoices", ["no-card", "finance"], "finance"),
        ("rail", ["diary", "travel"], "travel"),
        ("visas", ["travel", "finance"], None),
    ]

    async def ask(names: list[str], tag: str) -> object:
        async with connect(_company()) as http:
            return await _call(find_agent, http, [f"{COMPANY}/{name}" for name in names], tag)

    for tag, names, expected in cases:
        story = f"For the tag `{tag}` among {', '.join(names)}"
        try:
            answer = threads.block(partial(ask, names, tag), nested=False)
        except NotImplementedError:
            raise
        except Exception as error:
            raise NotYet(f"{story}, your function raised {error!r}.") from None
        if answer != (expected and f"{COMPANY}/{expected}"):
            wanted = f"the URL of {expected}" if expected else "`None`"
            got = repr(answer).replace(COMPANY, "...")
            raise NotYet(f"{story}, it should return {wanted}, not `{got}`.")
    return "You found the right agent for five tags, and none for a tag that nobody has."
