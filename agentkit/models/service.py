"""What every model behind an HTTP service has in common.

An adapter supplies three functions: `render` makes a request's body, `read` makes a `Reply` from
the body that comes back, and `add` puts that body together from the events of a stream.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

import httpx2

from agentkit.attachments import Attachment
from agentkit.errors import ModelError, SetupError
from agentkit.models import failures, prices, transport, workarounds
from agentkit.models.catalog import accepted, within
from agentkit.models.history import (
    JSON,
    OutgoingMessage,
    expire_private,
    repair_history,
    stamp,
    with_files,
)
from agentkit.models.protocol import Reply, Request
from agentkit.models.schemas import without_aliases
from agentkit.models.transport import Endpoint
from agentkit.models.usage import Usage
from agentkit.models.workarounds import Change
from agentkit.system import keys
from agentkit.system.browser import IN_BROWSER
from agentkit.system.env import setting


class Attempt(NamedTuple):
    """One form of a request, ready to send."""

    request: Request
    changes: list[Change]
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
    default_url: ClassVar[str] = ""
    default_key: ClassVar[str] = ""
    account_headers: ClassVar[dict[str, str]]
    """Headers that name your account, each with the setting that holds its value."""
    binds_reasoning: ClassVar[bool] = True
    """Whether reasoning may go back only in an unchanged conversation."""
    always: ClassVar[Sequence[Change]] = ()
    if_missing: ClassVar[str] = "Check the model's id, the network and {0.url_source}"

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
        if client is not None:
            fits = hasattr(client, "__aenter__") and hasattr(client, self.resource.split(".")[0])
            if not fits or (api_key, base_url) != (None, None):
                example = f"an async client, such as {self.sdk().AsyncClient.__name__}()"
                raise SetupError(f"client= takes {example}, in place of api_key= and base_url=.")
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
            if where and IN_BROWSER:  # A file or a cell would keep the key.
                where = " in the form: from exercises import choose_model; choose_model()"
            who = type(self).__name__.removesuffix("Model")
            raise SetupError(f"{who} needs an API key. Set {self.key_source}{where}.")
        if not (key.isascii() and key.isprintable()):
            raise SetupError(f"{self.key_source} holds a character that no key has. Copy it again.")
        keys.remember(key)
        if not _is_web_address(url := self._url or self.configured_url()):
            example = self.default_url or "http://localhost:8000/v1"
            raise SetupError(f"{self.name} needs an address in {self.url_source}, as in {example}")
        if self._key is not None or self.default_key:
            return Endpoint(url, key)
        return Endpoint(url, key, tuple((h, setting(s)) for h, s in self.account_headers.items()))

    def configured_url(self) -> str:
        """The address that the settings give."""
        return setting(self.url_variable) or self.default_url

    async def respond(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`. See workarounds.py for a rejected one."""
        endpoint = self.fixed_endpoint or self.endpoint()
        client = self.users_client() or await transport.client_for(type(self), endpoint)
        settings, notes = accepted(self.name, request.settings)
        if self.tier == "cheap" and request.settings.effort is None:
            settings, _ = accepted(self.name, replace(settings, effort="low"))
        if settings is not request.settings:
            request = replace(request, settings=settings)
        # A model may reject one value of a setting and take another, so the values count too.
        values = settings.temperature, settings.effort, repr(request.output_schema)
        known = workarounds.remembered(self.name, endpoint.url, hash(endpoint.key), *values)

        attempt = self._prepare(request, endpoint, [*known])
        if request.attachments and self.limit_passed(request.attachments):
            attempt = self._prepare(request, endpoint, [*known, Change.UNANSWERED_FILES])
            if limit := self.limit_passed(attempt.request.attachments):
                raise ModelError(f"{self.name} takes {limit}. {failures.SEND_LESS}", outage=False)
        while isinstance(outcome := await self._ask(client, endpoint, attempt), Exception):
            untried = [c for c in workarounds.suggested_by(outcome) if c not in attempt.changes]
            others = [self._prepare(request, endpoint, [*attempt.changes, c]) for c in untried]
            if not (others := [each for each in others if each.sent != attempt.sent]):
                # Out here it is not chained to the SDK's error, which holds the key.
                secrets = endpoint.key, client.base_url.password
                raise failures.explain(outcome, self, request, self._route(client), *secrets)
            attempt = others[0]
        known += [c for c in attempt.changes if c not in (*known, *workarounds.FOR_ONE_REQUEST)]
        notes += [f"{each.value[0]}: {self.name} asked for that." for each in attempt.changes]
        return _finish(outcome, attempt, request, notes)

    def _prepare(self, request: Request, endpoint: Endpoint, changes: list[Change]) -> Attempt:
        """Write the body of a request, with these changes."""
        for change in (*self.always, *changes):
            request = workarounds.changed(request, change)
        history, account = repair_history(request.messages), (endpoint.url, endpoint.key)
        setup = self.name, account, request.instructions, request.tools, request.output_schema
        origin = None if self.binds_reasoning else stamp(*account, 0)
        conversation = expire_private(history, setup, origin)
        body = self.render(request, history, changes) | {"stream": bool(request.on_text) or None}
        sent = _encode(body, request.settings.extra)
        return Attempt(request, changes, body, sent, conversation, origin)

    async def _ask(self, client: Any, endpoint: Endpoint, attempt: Attempt) -> Reply | Exception:
        """Send one attempt. Return the reply, or the reason why there is none."""
        request, in_listener = attempt.request, False
        streamed: JSON = {"error": True}  # Until the stream's last event says otherwise.

        def on_event(event: JSON) -> None:
            nonlocal in_listener
            if event.get("error") or event.get("type") == "error":
                raise failures.Unfinished(event)
            if (piece := self.add(streamed, event)) and request.on_text:
                in_listener = True
                request.on_text(piece)
                in_listener = False

        sent = with_files(attempt.sent, request.attachments)
        what = sent, request.settings.timeout, on_event if request.on_text else None
        try:
            if self._client is None:  # The SDK is slow to join an address and a path.
                body = await transport.post(client, endpoint.url.rstrip("/") + self.path, *what)
            else:
                body = await transport.create(
                    attrgetter(self.resource)(client), attempt.body, *what
                )
            return self.read(streamed if request.on_text else body)
        except Exception as error:
            if in_listener:  # The model is not to blame for that.
                raise
            body = getattr(error, "body", None)
            fields = (body.get("error") or body) if isinstance(body, dict) else None
            return (isinstance(fields, dict) and self.read_error(fields, body)) or error
        finally:
            if self._client is not None:  # It may have signed in just now.
                keys.remember_client(client)

    def _route(self, client: Any) -> str:
        """Where a request went, with no password."""
        proxy = None if self._client else transport.proxy_for(client.base_url)
        hops = map(httpx2.URL, filter(None, (client.base_url, proxy)))
        return " through the proxy ".join(f"{url.scheme}://{url.netloc.decode()}" for url in hops)

    def users_client(self) -> Any:
        """The client to send through, if one was given as `client=`."""
        return self._client

    def limit_passed(self, files: Sequence[Attachment]) -> str | None:
        """The service's limit that these files are known to be over, if there is one."""
        return None

    def read_error(self, error: JSON, body: Any) -> Reply | None:
        """The reply in an error, where a service reports what a model did as an error."""
        return None

    def bill(self, *counts: int | None) -> Usage:
        """The usage of one request. `prices.cost` describes the counts."""
        input, output, *cache = (count or 0 for count in counts)
        cost = prices.cost(self.provider, self.id, input, output, *cache)
        return Usage(1, input, output, cost, cached_tokens=cache[0])

    @abstractmethod
    def render(
        self, request: Request, turns: list[OutgoingMessage], changes: Collection[Change]
    ) -> JSON:
        """The body of the request. Fields that are `None` are left out."""

    @abstractmethod
    def add(self, body: JSON, event: JSON) -> str | None:
        """Add an event to a reply's body, and return its text. The last one clears "error"."""

    @abstractmethod
    def read(self, body: JSON) -> Reply:
        """The reply in a body. Raises `Unfinished` if that holds an error."""


def _encode(body: JSON, extra: Mapping[str, Any]) -> bytes:
    """A body with `Settings.extra` added, and without the fields that are `None`."""
    body = dict(body)
    for name, value in extra.items():
        both = isinstance(value, dict) and isinstance(body.get(name), dict)
        body[name] = body[name] | value if both else value
    body = {name: value for name, value in body.items() if value is not None}
    try:
        text = json.dumps(body, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise SetupError(f"Settings and tool schemas must hold only JSON: {error}.") from None
    return text.encode(errors="replace")  # Half an emoji, from a cut string, becomes "?".


def _finish(reply: Reply, attempt: Attempt, request: Request, notes: list[str]) -> Reply:
    """Complete what an adapter read: its usage, the marks on its private data, and its notes."""
    usage = reply.usage
    if not usage.tokens and reply.stop != "refusal":  # Uncounted, yet a budget needs a figure.
        usage = prices.estimate_usage(attempt.request, reply)
    marks = {"stamp": stamp(attempt.conversation, reply.text, len(reply.calls))}
    marks |= {"origin": attempt.origin} if attempt.origin else {}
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
