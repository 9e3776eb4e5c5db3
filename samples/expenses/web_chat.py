"""The chat widget in a web page, for any agent or pattern. page/chat.js is the other end."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from starlette.websockets import WebSocket, WebSocketDisconnect

from agentkit import Agent, Pattern, Session
from agentkit.widgets.controller import Controller


async def serve_chat(
    socket: WebSocket, agent: Agent[Any] | Pattern, session: Callable[[], Session], **options: Any
) -> None:
    """Talk until the page closes. The options go to `Controller`, and from there to each run.

    A controller waits for the store on its event loop. So each page gets a thread and a loop of
    its own, and a slow store stalls nobody else.
    """
    server, in_order = asyncio.get_running_loop(), asyncio.Lock()
    options = {"can_decide": False} | options

    async def deliver(text: str) -> None:
        async with in_order:
            await socket.send_text(text)

    def send(change: dict[str, Any]) -> None:
        asyncio.run_coroutine_threadsafe(deliver(json.dumps(change)), server)

    async def talk() -> None:
        controller = Controller(agent, session(), send, **options)
        with suppress(WebSocketDisconnect, KeyError, ValueError):  # It left, or sent no JSON text.
            while True:
                action = asyncio.run_coroutine_threadsafe(socket.receive_json(), server)
                controller.handle(await asyncio.wrap_future(action))
        if controller.turn.task:  # A phone that goes to sleep finds the reply when it wakes.
            await asyncio.wait([controller.turn.task])

    await socket.accept()
    await anyio.to_thread.run_sync(asyncio.run, talk(), limiter=anyio.CapacityLimiter(1))
