"""Report every run to OpenTelemetry, so that it shows in a trace viewer. See docs/tracing.md."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from agentkit.errors import SetupError
from agentkit.system.origin import needs_extra

with needs_extra("otel"):
    from opentelemetry import context, trace

from agentkit.integrations import _otel_content as contents
from agentkit.integrations import _otel_names as names
from agentkit.run.scope import Scope
from agentkit.tracing.span import Span

__all__ = ["instrument", "uninstrument"]

log = logging.getLogger("agentkit.otel")


def instrument(
    tracer_provider: trace.TracerProvider | None = None, *, content: bool = False
) -> None:
    """From now on, report each run, model request and tool call in this process as a span.

    A second call replaces the first, so nothing is reported twice.

    Args:
        tracer_provider: Where the spans go. By default, to OpenTelemetry's global provider.
        content: Pass `True` to include prompts, replies, arguments, results and error messages.
    """
    if not isinstance(tracer_provider, trace.TracerProvider | None):
        raise SetupError(
            f"instrument() takes a TracerProvider, not a {type(tracer_provider).__name__}. "
            "Import it from opentelemetry.sdk.trace, and add your exporter to it."
        )
    if not isinstance(content, bool):  # The text "false" would count as true.
        raise SetupError(f"content= takes True or False, not a {type(content).__name__}.")
    tracer = trace.get_tracer("agentkit", tracer_provider=tracer_provider)
    Scope.observer = partial(_start, tracer, content)


def uninstrument() -> None:
    """Stop reporting. Spans that have started still end, and are sent."""
    Scope.observer = None


def _start(tracer: trace.Tracer, content: bool, spans: Sequence[Span]) -> Callable[[], None] | None:
    """Start OpenTelemetry's copy of the last span, and return the function that ends it."""
    try:
        name, attributes = names.identify(spans)
        kind = trace.SpanKind.CLIENT if spans[-1].kind == "model" else trace.SpanKind.INTERNAL
        exported = tracer.start_span(name, kind=kind, attributes=attributes)
    except Exception as error:
        _report(error)
        return None
    # It is now the current span, so a span that a tool or an HTTP client starts goes under it.
    token = context.attach(trace.set_span_in_context(exported))

    def end() -> None:
        context.detach(token)
        try:
            try:
                if exported.is_recording():  # It is not if the sampler left it out.
                    _fill_in(exported, spans, content)
            finally:
                exported.end()
        except Exception as error:
            _report(error)

    return end


def _fill_in(exported: trace.Span, spans: Sequence[Span], content: bool) -> None:
    span = spans[-1]
    name, attributes = names.identify(spans)  # Again, as another model may have answered.
    exported.update_name(name)
    exported.set_attributes(attributes | names.outcome(span))
    if span.status == "failed":
        exported.set_status(trace.StatusCode.ERROR, contents.error(span) if content else None)
    if content:
        exported.set_attributes(contents.attributes(span))


def _report(error: Exception) -> None:
    """A fault in tracing must not fail the run."""
    log.warning("A span was not reported in full: %s was raised.", type(error).__name__)
