"""What the services ask of a request that comes from a web page."""

OLLAMA_ALLOWS = """
    authorization, content-type, user-agent, accept, x-requested-with, openai-beta,
    x-stainless-arch, x-stainless-async, x-stainless-lang, x-stainless-os, x-stainless-timeout,
    x-stainless-package-version, x-stainless-retry-count, x-stainless-runtime
"""
DIRECT_ACCESS = "anthropic-dangerous-direct-browser-access"


def allow(origin):
    return f"access-control-allow-origin: {origin}\r\n" if origin else ""


def preflight(seen, origin):
    """The headers that answer a browser's question. Ollama allows only the headers on its list."""
    asked = seen.headers.get("access-control-request-headers", "")
    names = " ".join(OLLAMA_ALLOWS.split()) if seen.protocol == "compatible" else asked
    return f"{allow(origin)}access-control-allow-headers: {names}\r\naccess-control-max-age: 0\r\n"


def problems(seen):
    from_a_page = seen.protocol == "anthropic" and "origin" in seen.headers
    if from_a_page and seen.headers.get(DIRECT_ACCESS) != "true":
        return [f"CORS requests must set '{DIRECT_ACCESS}' header"]
    return []
