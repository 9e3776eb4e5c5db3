"""Serve the agents to many tenants over HTTP."""

import argparse
import logging
import os
import sys
from pathlib import Path

import uvicorn
from api import create_app
from dotenv import dotenv_values
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from tenants import choose_keys

from agentkit import AgentKitError, get_model

HERE = Path(__file__).parent


def tracing(address: str) -> TracerProvider:
    """It sends from a thread of its own, so no request ever waits for the collector."""
    if not address.startswith(("http://", "https://")):
        raise ValueError("OTEL_EXPORTER_OTLP_ENDPOINT must be an address, with http:// or https://")
    exporter = OTLPSpanExporter(f"{address.rstrip('/')}/v1/traces", timeout=3)
    provider = TracerProvider(resource=Resource.create({"service.name": "tenant-api"}))
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, default=HERE / "saved", help="for the databases")
    options = parser.parse_args(arguments)
    logging.basicConfig(format="%(levelname)s: %(name)s: %(message)s")
    try:
        settings = {**dotenv_values(HERE / ".env", encoding="utf-8-sig"), **os.environ}
        backup, address = settings.get("BACKUP_MODEL"), settings.get("OTEL_EXPORTER_OTLP_ENDPOINT")
        keys, provider = choose_keys(settings, options.host), tracing(address) if address else None
        app = create_app(keys, options.folder, backup=backup, tracer_provider=provider)
    except (AgentKitError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    if getattr(get_model(), "name", "") == "practice":
        print("The practice model is not an LLM. For one, AGENTKIT_MODEL=local.", file=sys.stderr)
    uvicorn.run(app, host=options.host, port=options.port)
    return 0


if __name__ == "__main__":
    sys.exit(main())
