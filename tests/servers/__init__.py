"""A loopback server that speaks all three protocols, and rejects what the services reject.

    with Server() as server:
        server.script(Say(calls=[Call("lookup", {"order": "4471"})]), "It was refunded.")
        agent = Agent("billing", tools=[lookup], model=server.model("anthropic"))
        assert agent.run("Order 4471?").text == "It was refunded."
        assert server.requests[1].results == ["refunded"]

The providers are "openai" (Responses), "anthropic" (Messages) and "compatible" (Chat Completions).
Replies are streamed when asked, and connections are kept alive.

- A reply is a string, a `Say`, an HTTP `Status(429)`, a `Hang()` or a `Raw` body.
- Once the script has run out, `Server(respond=fn)` is asked: `fn(seen)` returns a reply, or an
  awaitable of one. Without it the server answers "ok".
- `Server(delay=1)` waits before each reply, for any number of requests at once.
- `server.environ` holds the variables that point model strings, or another process, at it.
- An invalid request gets a 400, and fails the `with` block as it ends.
- `Server(dialect=Gemini())` also keeps one service's own rules: see dialects.py.
- `Server(cache=True)` counts tokens, and keeps a prompt cache by the published rules: see cache.py.
- `server.origin = "http://localhost:8000"` lets that web page call it: see cors.py.
- `problems(protocol, body)` is the validator by itself.
- `python -m tests.servers [--delay S]` runs one in its own process, and prints its URL. It calls
  the first tool on offer, and answers once it has a result.
"""

from tests.servers.replies import Call, Hang, Raw, Say, Status
from tests.servers.rules import problems
from tests.servers.server import KEY, PROVIDERS, Seen, Server, use_first_tool

__all__ = [
    "KEY",
    "PROVIDERS",
    "Call",
    "Hang",
    "Raw",
    "Say",
    "Seen",
    "Server",
    "Status",
    "problems",
    "use_first_tool",
]
