"""What every model behind an HTTP service has in common.

An adapter supplies pure functions: `render` makes a request body, `read` makes a `Reply`, and
`assemble` turns a stream's events into the body that an unstreamed reply would have had. The
provider's SDK carries the JSON, signs in and retries. A request that is rejected may be sent
again in another form: see workarounds.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import httpx2

from agentkit.errors import SetupError
from agentkit.models import failures, prices, transport
from agentkit.models.catalog import accepted, within
from agentkit.models.clients import Endpoint, client_for, proxy_for
from agentkit.models.history import JSON, OutgoingMessage, expire_private, repair_history, stamp
from agentkit.models.protocol import Reply, Request
from agentkit.models.schemas import with_aliases, without_aliases
from agentkit.models.usage import Usage
from agentkit.models.workarounds import WORKAROUNDS, Workaround, remembered
from agentkit.system import keys
from agentkit.system.env import setting


class Attempt(NamedTuple):
    """One form of a request, ready to send."""

    request: Request
    workarounds: list[Workaround]
    body: JSON
    sent: bytes
    conversation: str
    origin: str | None
    """These two mark the reply's private data. See `expire_private`."""


class ServiceModel(ABC):
    """A model at a provider. The key and the address come from the settings unless given here."""

    provider: ClassVar[str]
    package: ClassVar[str]
    path: ClassVar[str]
    resource: ClassVar[str]
    """The attribute of an SDK client whose `create` posts to `path`."""
    key_variable: ClassVar[str]
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    default_key: ClassVar[str] = ""
    account_headers: ClassVar[dict[str, str]]
    """Headers that name your account, each with the setting that holds its value."""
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
        self._key, self._url, self._client = api_key and api_key.strip(), base_url, client
        self.key_source = self.key_variable if api_key is None else "api_key="
        self.url_source = self.url_variable if base_url is None else "base_url="
        self.fixed_endpoint: Endpoint | None = None
        """If this is set, the settings are not read again for each request."""
        keys.remember(self._key)
        if client is None:
            return
        if not all(hasattr(client, name) for name in ("__aenter__", self.resource.split(".")[0])):
            example = self.sdk().AsyncClient.__name__
            raise SetupError(f"client= takes an async client, such as {example}().")
        if api_key is not None or base_url is not None:
            raise SetupError("client= has its own key and address. Remove api_key= and base_url=.")
        self.key_source = self.url_source = "client="
        keys.remember_client(client)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    @classmethod
    def sdk(cls) -> Any:
        """The provider's package, imported on first use."""
        return import_module(cls.package)

    @property
    def priced(self) -> bool:
        """Whether replies come with a cost."""
        return prices.price_list(self.provider, self.id) is not None

    @property
    def asked_for(self) -> str:
        """The string that would choose this model. A recording files its replies under it."""
        return f"{self.provider}:{self.tier or self.id}"

    def endpoint(self) -> Endpoint:
        """The address and key to use right now."""
        if self._client is not None:
            return Endpoint(str(self._client.base_url), getattr(self._client, "api_key", "") or "")
        # An empty api_key= is a tenant with no key, who must not be served on yours.
        key = (setting(self.key_variable) if self._key is None else self._key) or self.default_key
        if not key:
            where = "" if self._key is not None else " in .env or in the environment"
            who = type(self).__name__.removesuffix("Model")
            raise SetupError(f"{who} needs an API key. Set {self.key_source}{where}.")
        if not (key.isascii() and key.isprintable()):
            raise SetupError(f"{self.key_source} holds a character that no key has. Copy it again.")
        keys.remember(key)
        url = self._url or self.configured_url()
        if not _is_web_address(url):
            example = self.default_url or "http://localhost:8000/v1"
            raise SetupError(
                f"{self.name} needs an address in {self.url_source}, such as {example}"
            )
        if self._key is not None or self.default_key:
            return Endpoint(url, key)
        return Endpoint(url, key, tuple((h, setting(s)) for h, s in self.account_headers.items()))

    def configured_url(self) -> str:
        """The address that the settings give."""
        return setting(self.url_variable) or self.default_url

    async def respond(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""
        endpoint = self.fixed_endpoint or self.endpoint()
        client = self.users_client() or await client_for(type(self), endpoint)
        settings, notes = accepted(self.name, request.settings)
        if self.tier == "cheap" and request.settings.effort is None:
            settings, _ = accepted(self.name, replace(settings, effort="low"))
        if settings is not request.settings:
            request = replace(request, settings=settings)
        # A model may reject one value of a setting and take another, so the values count too.
        values = settings.temperature, settings.effort, repr(request.output_schema)
        known = remembered(self.name, endpoint.url, hash(endpoint.key), *values)

        attempt = self._prepare(request, endpoint, list(known))
        while isinstance(outcome := await self._ask(client, endpoint, attempt), Exception):
            if not (another := self._work_around(outcome, attempt, request, endpoint)):
                # Out here it is not chained to the SDK's error, which holds the key.
                raise self._explain(outcome, client, endpoint, settings.timeout)
            attempt = another
        known += [each for each in attempt.workarounds if each.lasts and each not in known]
        notes += [f"{each.note}: {self.name} asked for that." for each in attempt.workarounds]
        return _finish(outcome, attempt, request, notes)

    def _prepare(self, request: Request, endpoint: Endpoint, changes: list[Workaround]) -> Attempt:
        """Write the body of a request, with these workarounds."""
        if self.needs_aliases:
            request = with_aliases(request)
        for change in changes:
            request = change.request(request)
        history, account = repair_history(request.messages), (endpoint.url, endpoint.key)
        setup = self.name, account, request.instructions, request.tools, request.output_schema
        origin = None if self.binds_reasoning else stamp(*account, 0)
        conversation = expire_private(history, setup, origin)
        body = self.render(request, history) | {"stream": True if request.on_text else None}
        for change in changes:
            change.body(body)
        sent = transport.encode(body, request.settings.extra)
        return Attempt(request, changes, body, sent, conversation, origin)

    async def _ask(self, client: Any, endpoint: Endpoint, attempt: Attempt) -> Reply | Exception:
        """Send one attempt. Return the reply, or the reason why there is none."""
        on_text, seconds = attempt.request.on_text, attempt.request.settings.timeout
        answer, in_listener = None, False
        try:
            if self._client is None:
                url = endpoint.url.rstrip("/") + self.path  # The SDK is slow to join these.
                answer = await transport.post(client, url, attempt.sent, seconds, bool(on_text))
            else:
                resource = attrgetter(self.resource)(client)
                answer = await transport.create(
                    client, resource, attempt.sent, seconds, attempt.body
                )
            if not on_text:
                return self.read(answer)
            events, text_in = [], self.text_reader()
            async with aclosing(answer):
                async for event in answer:
                    events.append(event)
                    if piece := text_in(event):
                        in_listener = True
                        on_text(piece)
                        in_listener = False
            return self.read(self.assemble(events))
        except Exception as error:
            if in_listener:  # The model is not to blame for that.
                raise
            if answer is not None and type(error) is self.sdk().APIConnectionError:
                return failures.Unfinished(None)
            return self.read_error(getattr(error, "body", None)) or error
        finally:
            if self._client is not None:  # It may have signed in just now.
                keys.remember_client(client)

    def _work_around(
        self, error: Exception, failed: Attempt, request: Request, endpoint: Endpoint
    ) -> Attempt | None:
        """The next form of the request to try, if the service's complaint suggests one."""
        said = failures.complaint(error) if getattr(error, "status_code", 0) in (400, 422) else ""
        for workaround in WORKAROUNDS:
            if workaround.answers(said) and workaround not in failed.workarounds:
                attempt = self._prepare(request, endpoint, [*failed.workarounds, workaround])
                if attempt.sent != failed.sent:
                    return attempt
        return None

    def _explain(self, error: Exception, client: Any, where: Endpoint, seconds: float) -> Exception:
        url, if_unknown = client.base_url, self.if_unknown.format(id=self.id)
        proxy = proxy_for(url) if self._client is None else None
        advice = self.key_source, self.url_source, self.if_down, if_unknown
        secrets = where.key, url.password
        return failures.explain(
            error, failures.Service(self.name, url, proxy, secrets, *advice), seconds
        )

    def users_client(self) -> Any:
        """The client to send through, if one was given as `client=`."""
        return self._client

    def text_reader(self) -> Callable[[JSON], str | None]:
        """`text_in` for one stream. Override this to remember earlier events."""
        return self.text_in

    def read_error(self, body: Any) -> Reply | None:
        """The reply in an error's body, where a service reports what a model did as an error."""
        return None

    def bill(self, input: int, output: int, *cache: int) -> Usage:
        """The usage of one request. `prices.cost` describes the counts."""
        cost = prices.cost(self.provider, self.id, input, output, *cache)
        return Usage(1, input, output, cost, cached_tokens=cache[0] if cache else 0)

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
    if not usage.tokens and reply.stop != "refusal":  # Uncounted, yet a budget needs a figure.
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


@lru_cache(maxsize=64)
def _is_web_address(url: str) -> bool:
    try:
        parts = httpx2.URL(url)
    except httpx2.InvalidURL:
        return False
    return parts.scheme in ("http", "https") and bool(parts.host) and (parts.port or 0) < 65536
