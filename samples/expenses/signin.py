"""Who is asking. A program sends a person's secret as a bearer token; a browser gets a cookie."""

import hmac
import json
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

COOKIE, COOKIE_SECONDS = "signed_in", 12 * 3600


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    manager: str  # The id of the person who decides their claims.

    is_authenticated = True  # Libraries expect these two of Starlette's `request.user`.
    display_name = property(lambda self: self.id)


def load_people(path: Path) -> dict[str, Person]:
    people = {id: Person(id, **rest) for id, rest in json.loads(path.read_bytes()).items()}
    for person in people.values():
        if person.manager == person.id or person.manager not in people:
            raise ValueError(f"In {path}, the manager of {person.id} must be another id there.")
    return people


class SignIn:
    """The secrets are in the JSON file at `path`. Whoever has none there gets a new one."""

    def __init__(self, people: dict[str, Person], path: Path) -> None:
        self.people = people
        with FileLock(f"{path}.lock"):  # Two processes may start at the same moment.
            known = json.loads(path.read_bytes()) if path.exists() else {}
            self.secrets = {id: known.get(id) or secrets.token_urlsafe(24) for id in people}
            if self.secrets != known:
                new = path.with_suffix(".new")
                new.touch(0o600)
                new.write_text(json.dumps(self.secrets, indent=2))
                new.replace(path)

    def by_secret(self, given: str) -> Person | None:
        ids = [id for id, secret in self.secrets.items() if _same(secret, given.strip())]
        return self.people[ids[0]] if ids else None

    def identify(self, request: HTTPConnection) -> Person | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return self.by_secret(token)
        cookie = request.cookies.get(COOKIE, "")
        until, _, id = cookie.rpartition(":")[0].partition(":")
        is_signed = id in self.people and _same(cookie, self._cookie(id, until))
        return self.people[id] if is_signed and int(until) > time.time() else None

    def remember(self, person: Person, response: Response, *, secure: bool) -> None:
        cookie = self._cookie(person.id, str(int(time.time()) + COOKIE_SECONDS))
        response.set_cookie(COOKIE, cookie, secure=secure, httponly=True, samesite="strict")

    def _cookie(self, id: str, until: str) -> str:
        """Signed with the person's secret, so a new secret signs them out everywhere."""
        signature = hmac.new(self.secrets[id].encode(), f"{until}:{id}".encode(), "sha256")
        return f"{until}:{id}:{signature.hexdigest()}"


@dataclass
class Gate:
    """Middleware. It sets `request.user`, which only paths that start like `public` may lack."""

    app: ASGIApp
    sign_in: SignIn
    public: tuple[str, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan":
            request = HTTPConnection(scope)
            scope["user"], origin = self.sign_in.identify(request), request.headers.get("origin")
            # SameSite is not enough: to a browser, every port of localhost is the same site.
            if origin and origin.partition("://")[2] != request.headers.get("host"):
                answer = PlainTextResponse("Requests from other sites are refused.", 403)
            elif not scope["user"] and not scope["path"].startswith(self.public):
                fix = "Sign in again, or send the header Authorization: Bearer YOUR_SECRET."
                answer = PlainTextResponse(fix, 401, {"WWW-Authenticate": "Bearer"})
                if "text/html" in request.headers.get("accept", ""):
                    answer = RedirectResponse("/sign-in", 303)
        await answer(scope, receive, send)


def _same(a: str, b: str) -> bool:
    return hmac.compare_digest(a.encode(), b.encode())
