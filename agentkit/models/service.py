"""What every model behind an HTTP service has in common.

An adapter supplies pure functions: `render` makes a request body, `read` makes a `Reply`, and
`assemble` turns a stream's events into the body that an unstreamed reply would have had. The
provider's SDK carries the JSON, and does the signing in, the retries and the event parsing.
A request that is rejected may be sent again in another form: see workarounds.py.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Collection
from contextlib import aclosing
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import httpx2

from agentkit.errors import SetupError
from agentkit.models import prices, transport
from agentkit.models.catalog import accepted, within
from agentkit.models.clients import Endpoint, client_for
from agentkit.models.failures import Failure, Unfinished, error_body, explain
from agentkit.models.history import JSON, OutgoingMessage, expire_private, repair_history, stamp
from agentkit.models.protocol import Reply, Request
from agentkit.models.schemas import with_aliases, without_aliases
from agentkit.models.schemas import with_schema as with_schema
from agentkit.models.usage import Usage
from agentkit.models.workarounds import Workaround, remembered, suggested_by
from agentkit.system.env import setting
from agentkit.system.keys import remember


class Attempt(NamedTuple):
    """One form of a request, ready to send."""

    request: Request
    workarounds: list[Workaround]
    sent: bytes
    fields: Collection[str]
    """The names in the body that are ours, and not from `Settings.extra`."""
    conversation: str
    origin: str | None
    """These two mark the reply's private data. See `expire_private`."""


class ServiceModel(ABC):
    """A model at a provider. The key and the address come from the settings unless given here."""

    provider: ClassVar[str]
    path: ClassVar[str]
    resource: ClassVar[str]
    """The attribute of an SDK client whose `create` posts to `path`."""
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    default_key: ClassVar[str] = ""
    options: ClassVar[JSON] = {}
    binds_reasoning: ClassVar[bool] = True
    """Whether reasoning may go back only in an unchanged conversation."""
    needs_aliases: ClassVar[bool] = False
    """Whether the names of a tool's parameters must be plain ASCII."""
    if_down: ClassVar[str] = "Check the network and the address."
    if_unknown: ClassVar[str] = "Check the model's id against the provider's list."

    def __init__(
        self,
        id: str,
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        client: Any = None,
    ) -> None:
        _, self.id, self.tier = within(self.provider, id.removeprefix(f"{self.provider}:"))
        self.name = f"{self.provider}:{self.id}"
        needed = "__aenter__", self.resource.partition(".")[0]
        if client is not None and not all(hasattr(client, name) for name in needed):
            raise SetupError(
                f"client= takes an async client, such as {self.sdk().AsyncClient.__name__}()."
            )
        if client is not None and (api_key is not None or base_url is not None):
            raise SetupError("client= has its own key and address. Remove api_key= and base_url=.")
        remember(api_key.strip() if api_key else getattr(client, "api_key", None))
        self._key, self._url, self._client = api_key, base_url, client
        self.key_source = self.key_variable if api_key is None else "api_key="
        self.url_source = self.url_variable if base_url is None else "base_url="
        if client is not None:
            self.key_source = self.url_source = "client="

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @property
    def priced(self) -> bool:
        """Whether replies come with a cost."""
        return prices.price_list(self.provider, self.id) is not None

    def endpoint(self) -> Endpoint:
        """The address and key to use right now."""
        if self._client is not None:
            return Endpoint(str(self._client.base_url), getattr(self._client, "api_key", "") or "")
        # An empty api_key= is a tenant with no key, who must not be served on yours.
        key = setting(self.key_variable) if self._key is None else self._key.strip()
        key = key or self.default_key
        if not key:
            where = "" if self._key is not None else " in .env or in the environment"
            who = type(self).__name__.removesuffix("Model")
            raise SetupError(f"{who} needs an API key. Set {self.key_source}{where}.")
        if not (key.isascii() and key.isprintable()):
            raise SetupError(f"{self.key_source} holds a character that no key has. Copy it again.")
        url = self._url or self.configured_url()
        if not _is_web_address(url):
            raise SetupError(
                f"{self.name} needs an address in {self.url_source}, "
                f"such as {self.default_url or 'http://localhost:8000/v1'}"
            )
        return Endpoint(url, key, yours=self._key is None and not self.default_key)

    def configured_url(self) -> str:
        """The address that the settings give."""
        return setting(self.url_variable) or self.default_url

    async def respond(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""
        endpoint = self.endpoint()
        client = self._client or await client_for(self.connect, endpoint)
        settings, notes = accepted(self.name, request.settings)
        if self.tier == "cheap" and request.settings.effort is None:
            settings, _ = accepted(self.name, replace(settings, effort="low"))
        request = replace(request, settings=settings)
        # A model may reject one value of a setting and take another, so the values count too.
        values = settings.temperature, settings.effort, repr(request.output_schema)
        known = remembered(self.name, endpoint.url, hash(endpoint.key), *values)

        attempt = self._prepare(request, endpoint, list(known))
        while isinstance(outcome := await self._ask(client, attempt), Failure):
            attempt = self._work_around(outcome, attempt, request, endpoint)
        known += [each for each in attempt.workarounds if each not in known]
        notes += [f"{each.note}: {self.name} asked for that." for each in attempt.workarounds]
        return _finish(outcome, attempt, request, notes)

    def _prepare(self, request: Request, endpoint: Endpoint, changes: list[Workaround]) -> Attempt:
        """Write the body of a request, with these workarounds."""
        if self.needs_aliases:
            request = with_aliases(request)
        for change in changes:
            request = change.change_request(request)
        history = repair_history(request.messages)
        setup = self.name, endpoint[:2], request.instructions, request.tools, request.output_schema
        origin = None if self.binds_reasoning else stamp(endpoint.url, endpoint.key, 0)
        conversation = expire_private(history, setup, origin)
        body = self.render(request, history)
        if request.on_text:
            body["stream"] = True
        for change in changes:
            change.change_body(body)
        sent = transport.encode(body, request.settings.extra)
        return Attempt(request, changes, sent, body.keys(), conversation, origin)

    def _work_around(
        self, failure: Failure, failed: Attempt, request: Request, endpoint: Endpoint
    ) -> Attempt:
        """The next form of the request to try. If there is none, raise the failure's error."""
        for workaround in suggested_by(failure.complaint):
            if workaround not in failed.workarounds:
                attempt = self._prepare(request, endpoint, [*failed.workarounds, workaround])
                if attempt.sent != failed.sent:
                    return attempt
        raise failure.error  # Out here it is not chained to the SDK's error, which holds the key.

    async def _ask(self, client: Any, attempt: Attempt) -> Reply | Failure:
        # The listener is called outside `_receive`, so that its errors are not blamed on the model.
        async with aclosing(self._receive(client, attempt)) as received:
            async for piece in received:
                if not isinstance(piece, str):
                    outcome = piece
                elif attempt.request.on_text:
                    attempt.request.on_text(piece)
        return outcome

    async def _receive(
        self, client: Any, attempt: Attempt
    ) -> AsyncGenerator[str | Reply | Failure]:
        """Yield each piece of text if someone is listening, and then the outcome."""
        seconds = attempt.request.settings.timeout
        answer = None
        try:
            answer = await self._send(client, attempt, seconds)
            if attempt.request.on_text:
                events, text_in = [], self.text_reader()
                async with aclosing(transport.events_of(answer)) as stream:
                    async for event in stream:
                        events.append(event)
                        if piece := text_in(event):
                            yield piece
                answer = self.assemble(events)
            yield self.read(answer)
        except Exception as error:
            dropped = answer is not None and type(error) is self.sdk().APIConnectionError
            cause = Unfinished(None) if dropped else error
            yield self.read_error(error_body(error)) or explain(self, client, cause, seconds)

    async def _send(self, client: Any, attempt: Attempt, seconds: float) -> Any:
        """Send the request, and return the reply's body, or its stream if someone is listening."""
        timeout = _timeout(seconds)
        if self._client is not None:
            resource = attrgetter(self.resource)(client)
            return await transport.call_create(resource, attempt.sent, attempt.fields, timeout)
        options = {**self.options, "timeout": timeout}
        stream_type = attempt.request.on_text and self.sdk().AsyncStream[object]
        return await transport.post_json(client, self.path, attempt.sent, options, stream_type)

    def text_reader(self) -> Callable[[JSON], str | None]:
        """`text_in` for one stream. Override this to remember earlier events."""
        return self.text_in

    def read_error(self, body: Any) -> Reply | None:
        """The reply in an error's body, where a service reports the model's mistake as an error."""
        return None

    def bill(self, input: int, output: int, cached: int = 0, written: int = 0) -> Usage:
        """The usage of one request. `input` includes what was cached or written to the cache."""
        cost = prices.cost(self.provider, self.id, input, output, cached, written)
        return Usage(1, input, output, cost, cached_tokens=cached)

    @staticmethod
    @abstractmethod
    def sdk() -> Any:
        """The provider's package, imported on first use."""

    @staticmethod
    @abstractmethod
    def connect(endpoint: Endpoint, http: httpx2.AsyncClient) -> Any:
        """A new SDK client."""

    @abstractmethod
    def render(self, request: Request, turns: list[OutgoingMessage]) -> JSON:
        """The body of the request. Fields that are `None` are left out."""

    @abstractmethod
    def text_in(self, event: JSON) -> str | None:
        """The piece of the answer that one event of a stream carries, if any."""

    @abstractmethod
    def assemble(self, events: list[JSON]) -> JSON:
        """A whole stream as one body. Raises `Unfinished` if its end is missing."""

    @abstractmethod
    def read(self, body: JSON) -> Reply:
        """The reply in a body."""


def _finish(reply: Reply, attempt: Attempt, request: Request, notes: list[str]) -> Reply:
    """Complete what an adapter read: its usage, the marks on its private data, and its notes."""
    usage = reply.usage
    if not usage.tokens:  # The server did not count, and a budget still needs a figure.
        wrote = len(reply.text) + sum(len(f"{c.name}{c.arguments}") for c in reply.calls)
        usage = Usage(1, len(attempt.sent) // 4, wrote // 4, estimated=True)
    marks = {"stamp": stamp(attempt.conversation, reply.text, len(reply.calls))}
    if attempt.origin:
        marks["origin"] = attempt.origin
    private = {**(reply.private or {}), **marks} if reply.stop == "done" else None
    calls = [] if reply.stop == "refusal" else reply.calls
    if attempt.request.tools is not request.tools:
        calls = without_aliases(calls, request.tools)
    return Reply(reply.text, calls, usage, reply.stop, private, [*notes, *reply.notes])


@lru_cache(maxsize=64)  # These are slow to make.
def _timeout(seconds: float) -> httpx2.Timeout:
    return httpx2.Timeout(seconds, connect=min(seconds or 5, 5))


@lru_cache(maxsize=64)
def _is_web_address(url: str) -> bool:
    try:
        parts = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host) and (parts.port or 0) < 65536
