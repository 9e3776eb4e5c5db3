"""The model that `"local"` names: it gets the engine running, and has it answer."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import httpx2

from agentkit.errors import ModelError, SetupError
from agentkit.models.catalog import accepted
from agentkit.models.compatible import CompatibleModel
from agentkit.models.failures import Unfinished
from agentkit.models.history import JSON, repair_history
from agentkit.models.local import engine, granite, weights
from agentkit.models.local.client import Client
from agentkit.models.protocol import Reply, Request
from agentkit.system import threads
from agentkit.system.progress import Status, working

MAX_TOKENS = 1024
"""The longest reply, unless the agent's settings say otherwise. That is minutes of writing."""


class LocalModel:
    """An LLM on this computer. It is downloaded and started when it is first asked."""

    priced = False
    unreadable = ("image", "pdf")

    def __init__(self, size: str = "2b", tier: str | None = None) -> None:
        if tier == "cheap" and weights.is_fetched("2b") and weights.fits("2b", "8b"):
            size = "2b"  # Otherwise the configured size serves both tiers.
        self.size = size
        self.name = f"local:{weights.path(size).stem}"

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    async def respond(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""
        settings, notes = accepted(self.name, request.settings)
        settings = replace(
            settings,
            temperature=settings.temperature or 0,
            max_tokens=settings.max_tokens or MAX_TOKENS,
        )
        async with working("The local LLM is working") as status:
            reply = await _ask(self.size, replace(request, settings=settings), status)
        return replace(reply, notes=[*notes, *reply.notes])


async def _ask(size: str, request: Request, status: Status) -> Reply:
    def on_text(piece: str) -> None:
        if request.on_text and piece:
            status.hide()  # The words themselves now show that it is working.
            request.on_text(piece)

    for _ in range(2):  # An engine may be found at the moment that it exits.
        client = Client(await _running_engine(size, status), request.settings.timeout, status.say)
        status.say("waiting for its turn")
        async with client.http:
            try:
                template = (await client.call("/props")).get("chat_template", "")
            except httpx2.TransportError:
                await asyncio.sleep(0.2)  # A process closes its connections before its lock.
                continue
            respond = granite.respond if granite.is_granite(template) else _by_own_template
            with suppress(httpx2.TransportError, Unfinished):
                return await respond(client, request, on_text)
        break
    raise ModelError(
        "The local LLM stopped in the middle of a reply. Try again, and it will start afresh. "
        "If this keeps happening, the memory may be running out: close other programs."
    )


async def _running_engine(size: str, status: Status) -> engine.Engine:
    if running := engine.find(weights.path(size)):
        return running
    if not weights.is_fetched(size):
        if not status.is_shown:  # As in the chat widget, where nobody would see it download.
            raise SetupError(
                f"The local LLM is not downloaded yet. In a terminal: agentkit local use {size}"
            )
        status.announce(weights.announcement(size))
    cancelled = threading.Event()

    def on_progress(done: int, total: int) -> None:
        if cancelled.is_set():  # A thread cannot be stopped from outside.
            raise asyncio.CancelledError
        status.say(f"downloading, {done // 10**6:,} of {total // 10**6:,} MB")

    try:
        file = await threads.call(weights.fetch, on_progress, size)
    finally:
        cancelled.set()
    status.say("loading")
    started: engine.Engine = await threads.call(engine.start, file)
    return started


async def _by_own_template(
    client: Client, request: Request, on_text: Callable[[str], None]
) -> Reply:
    """For any other model: llama.cpp writes the prompt, by the template in the model's file."""
    chat = CompatibleModel("local")
    streamed: JSON = {"error": True}  # Until the stream's last event says otherwise.
    body = chat.render(replace(request, on_text=on_text), repair_history(request.messages))
    body |= request.settings.extra
    await client.generate("/v1/chat/completions", body, lambda e: on_text(chat.add(streamed, e)))
    return replace(chat.read(streamed), private=None)
