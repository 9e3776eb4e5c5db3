"""The HTTP side: one asyncio server on a thread of its own."""

import asyncio
import inspect
import itertools
import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.servers import cors
from tests.servers.cache import PromptCache
from tests.servers.dialects import Dialect
from tests.servers.replies import SPELL, Call, Hang, Raw, Say, Status
from tests.servers.rules import problems

KEY = "loopback-secret-0123456789"
PROVIDERS = ("openai", "anthropic", "compatible")
PATHS = {
    "/v1/responses": "openai",
    "/v1/messages": "anthropic",
    "/v1/chat/completions": "compatible",
    "/openai/responses": "openai",
    "/openai/deployments/[^/]+/chat/completions": "compatible",
    "/anthropic/v1/messages": "anthropic",
}
MODEL_IN_PATH = (  # Bedrock, and Vertex.
    "/model/([^/]+)/invoke",
    "/projects/.+/publishers/anthropic/models/([^/]+):(?:streamR|r)awPredict",
)
BLANK_FRAMES = "data:\n\n: alive\n\nevent: keepalive\ndata:  \n\nretry: 9\n\ndata: null\n\n"


@dataclass
class Seen:
    """One request, with its main parts in the same form for every protocol."""

    protocol: str
    body: dict
    headers: dict
    """Names are in lower case."""
    path: str = ""

    @property
    def key(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ")

    @property
    def instructions(self):
        inline = "".join(text for role, text in self.said if role in ("system", "developer"))
        system = self.body.get("system") or ""
        system = system if isinstance(system, str) else "".join(block["text"] for block in system)
        return self.body.get("instructions") or system or inline

    @property
    def tools(self):
        """The names of the tools on offer."""
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]

    @property
    def task(self):
        """What the user said last."""
        return [text for role, text in self.said if role == "user"][-1]

    @property
    def results(self):
        """The tool results that the request ends with."""
        last = itertools.takewhile(lambda pair: pair[0] == "tool", reversed(self.said))
        return [text for _, text in last][::-1]

    @property
    def said(self):
        """The conversation as (role, text). A call is ("call", name), a result ("tool", text)."""
        items, said = self.body.get("input") or self.body["messages"], []
        for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
            content = item.get("content") or []
            if isinstance(content, str) or item.get("role") == "tool":
                content = [{"text": content or ""}]
            for part in [
                *content,
                item,
                *(call["function"] for call in item.get("tool_calls", ())),
            ]:
                if part.get("type") in ("tool_result", "function_call_output"):
                    said.append(("tool", part.get("output", part.get("content"))))
                elif "arguments" in part or "input" in part:
                    said.append(("call", part["name"]))
                elif "text" in part:
                    said.append((item["role"], part["text"]))
        return said


def _read_request(target, body, headers):
    """A request as `Seen`. A cloud's form of a body is turned into the provider's own."""
    path = urlsplit(target).path  # A proxy is sent the whole address.
    for pattern in MODEL_IN_PATH:
        match = re.fullmatch(pattern, path)
        if match and "model" not in body and body.pop("anthropic_version", None):
            return Seen("anthropic", body | {"model": match[1]}, headers, path)
    protocol = next((name for known, name in PATHS.items() if re.fullmatch(known, path)), None)
    return Seen(protocol, body, headers, path)


def use_first_tool(seen):
    """Call the first tool on offer, with the task for each argument. Then quote its result."""
    if seen.results or not seen.tools:
        return " ".join(map(str, seen.results)) or "ok"
    tool = seen.body["tools"][0]
    tool = tool.get("function", tool)
    names = (tool.get("parameters") or tool["input_schema"]).get("properties", ())
    return Say(calls=[Call(tool["name"], dict.fromkeys(names, seen.task))])


class Server:
    origin = None
    """The web page that may call this server, if any."""

    def __init__(self, respond=lambda seen: "ok", *, delay=0, keep=True, dialect=None, cache=False):
        self.respond, self.delay, self.keep = respond, delay, keep
        self.dialect = dialect or Dialect()
        self.cache = PromptCache() if cache else None
        self.objections = []
        """The errors that the dialect sent. A client may learn from those, so they fail no test."""
        self.requests = []
        self.rejected = []
        """Why each invalid request was refused, and what `respond` raised."""
        self.connections = 0
        self._script = deque()

    def script(self, *replies):
        self._script.extend(replies)
        return self

    def model(self, provider="openai", id=None, *, api_key=KEY):
        """An adapter that talks to this server. Without an id it has a price, if any model does."""
        from agentkit.models.anthropic import AnthropicModel
        from agentkit.models.compatible import CompatibleModel
        from agentkit.models.openai import OpenAIModel

        adapter, default, url = {
            "openai": (OpenAIModel, "gpt-6-luna", f"{self.url}/v1"),
            "anthropic": (AnthropicModel, "claude-haiku-5-5", self.url),
            "compatible": (CompatibleModel, "local", f"{self.url}/v1"),
        }[provider]
        return adapter(id or default, api_key=api_key, base_url=url)

    @property
    def environ(self):
        keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AGENTKIT_API_KEY"), KEY)
        urls = dict.fromkeys(("OPENAI_BASE_URL", "AGENTKIT_BASE_URL"), f"{self.url}/v1")
        return keys | urls | {"ANTHROPIC_BASE_URL": self.url, "OLLAMA_HOST": self.url}

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        assert ready.wait(30), "The loopback server did not start."
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        assert not self.rejected, f"The server rejected a request: {self.rejected}"

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        listener = await asyncio.start_server(self._connection, "127.0.0.1", 0, backlog=2048)
        self.url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        ready.set()
        await self._stop.wait()
        listener.close()

    async def _connection(self, reader, writer):
        self.connections += 1
        with suppress(ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
                headers = {k.lower(): v.strip() for k, _, v in (x.partition(":") for x in lines)}
                content = await reader.readexactly(int(headers.get("content-length", 0)))
                seen = _read_request(first.split()[1], json.loads(content or "{}"), headers)
                if first.startswith("OPTIONS"):
                    writer.write(_whole(200, b"", extra=cors.preflight(seen, self.origin)))
                else:
                    await self._send(await self._choose(seen), seen, reader, writer)
                await writer.drain()
        writer.close()

    async def _choose(self, seen):
        if seen.protocol is None:
            return Status(404, "No such path.")
        if self.keep:
            self.requests.append(seen)
        found = problems(seen.protocol, seen.body)
        if seen.headers.get("content-type") != "application/json":
            found.append("the body is not declared as JSON")
        if "cache_control" in seen.body and any(re.fullmatch(p, seen.path) for p in MODEL_IN_PATH):
            found.append("cache_control: Extra inputs are not permitted")
        found += cors.problems(seen)
        if found:
            self.rejected.append(found)
            return Status(400, "; ".join(found))
        if objection := self.dialect.object_to(seen.body):
            self.objections.append(objection)
            return objection
        try:
            reply = self._script.popleft() if self._script else self.respond(seen)
            reply = await reply if inspect.isawaitable(reply) else reply
        except Exception as error:
            self.rejected.append(error)
            return Status(400, repr(error))
        await asyncio.sleep(self.delay)
        reply = Say(reply) if isinstance(reply, str) else reply
        if self.cache and isinstance(reply, Say):
            reply = self.cache.bill(reply, seen)
        return self.dialect.dress(reply, seen.body) if isinstance(reply, Say) else reply

    async def _send(self, reply, seen, reader, writer):
        allowed = cors.allow(self.origin)
        if isinstance(reply, Hang):
            await reader.read()
        elif isinstance(reply, Status) and reply.in_stream and seen.body.get("stream"):
            await self._stream(Say(), [reply.body], reader, writer)
        elif isinstance(reply, Status):
            headers = f"{reply.wait_header}: {reply.retry_after}\r\n{allowed}"
            writer.write(_whole(reply.code, reply.body or _error(reply.message), extra=headers))
        elif isinstance(reply, Raw):
            writer.write(_whole(200, reply.body, reply.content_type, allowed))
        else:
            body, events = SPELL[seen.protocol](reply, seen.body)
            if seen.body.get("stream"):
                await self._stream(reply, events, reader, writer)
            else:
                writer.write(_whole(200, body, extra=allowed))

    async def _stream(self, say, events, reader, writer):
        writer.write(
            b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
            b"transfer-encoding: chunked\r\n%s\r\n" % cors.allow(self.origin).encode()
        )
        ending = "end" if say.cut_after is None else say.cut_by
        failure = [_error("Overloaded")] if ending == "error" else []
        for event in [*itertools.islice(events, say.cut_after), *failure]:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"
            data = BLANK_FRAMES + data if say.blank_frames else data
            writer.write(f"{len(data):x}\r\n{data}\r\n".encode())
            await writer.drain()
        if ending == "hang":
            await reader.read()
        if ending in ("drop", "hang"):
            raise ConnectionResetError
        writer.write(b"0\r\n\r\n")


def _error(message):
    return {"type": "error", "error": {"type": "api_error", "message": message}}


def _whole(status, body, content_type="application/json", extra=""):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"HTTP/1.1 {status} -\r\ncontent-type: {content_type}\r\nset-cookie: visit=1\r\n{extra}"
    return f"{head}content-length: {len(content)}\r\n\r\n".encode() + content
