"""`client=` goes through the SDK's own methods, where cloud clients and instrumenters work."""

import asyncio

import anthropic
import openai
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agentkit import (
    Agent,
    AnthropicModel,
    FallbackModel,
    ModelError,
    OpenAIModel,
    Request,
    ScriptedModel,
    Settings,
    SetupError,
)
from agentkit.integrations.otel import instrument, uninstrument
from agentkit.models.compatible import CompatibleModel
from tests.servers import KEY, Call, Say, Status


def bedrock(url):
    client = anthropic.AsyncAnthropicBedrock(api_key=KEY, aws_region="eu-west-1", base_url=url)
    return client, AnthropicModel("eu.claude", client=client), "/model/eu.claude/invoke"


def vertex(url):
    client = anthropic.AsyncAnthropicVertex(
        region="eu", project_id="shop", access_token=KEY, base_url=url
    )
    path = "/projects/shop/locations/eu/publishers/anthropic/models/claude:"
    return client, AnthropicModel("claude", client=client), path


def foundry(url):
    client = anthropic.AsyncAnthropicFoundry(api_key=KEY, base_url=f"{url}/anthropic")
    return client, AnthropicModel("claude", client=client), "/anthropic/v1/messages"


def azure(url):
    client = openai.AsyncAzureOpenAI(api_key=KEY, azure_endpoint=url, api_version="preview")
    return client, OpenAIModel("mine", client=client), "/openai/responses"


def azure_chat(url):
    client = openai.AsyncAzureOpenAI(api_key=KEY, azure_endpoint=url, api_version="preview")
    path = "/openai/deployments/mine/chat/completions"
    return client, CompatibleModel("mine", client=client), path


def closing(client, work):
    async def main():
        async with client:
            return await work

    return asyncio.run(main())


def ping() -> str:
    return "pong \ud83d"


@pytest.mark.parametrize(
    ("cloud", "streamed"),
    [  # Bedrock streams in a binary format, which the loopback server does not speak.
        (bedrock, False),
        *((cloud, s) for cloud in (vertex, foundry, azure, azure_chat) for s in (False, True)),
    ],
)
def test_a_cloud_client_runs_a_tool_loop_at_its_own_address(server, cloud, streamed):
    client, model, path = cloud(server.url)
    server.script(Say(calls=[Call("ping")], think=True), "Done.")
    settings = Settings(extra={"metadata": {"user_id": "7"}})
    agent = Agent("a", tools=[ping], model=model, settings=settings)
    result = closing(client, agent.run_async("Hi", on_event=(lambda e: None) if streamed else None))
    assert (result.text, result.usage.tokens) == ("Done.", 240)
    last = server.requests[1]
    assert last.path.startswith(path)
    assert (last.results, last.body["metadata"]) == (["pong ?"], {"user_id": "7"})
    assert any(word in str(last.body) for word in ("sealed-", "Let me see"))


@pytest.mark.parametrize("cloud", [bedrock, vertex, azure])
def test_a_cloud_clients_secret_stays_out_of_errors(server, cloud):
    client, model, _ = cloud(server.url)
    server.script(Status(403, f"{KEY} may not."))
    with pytest.raises(ModelError, match=r"\[key\] may not"):
        closing(client, model.respond(Request()))


def test_an_instrumenter_sees_the_request_and_each_event(server, on_text):
    client, seen = openai.AsyncOpenAI(api_key=KEY, base_url=f"{server.url}/v1"), []
    create = client.responses.create

    async def watch(stream):
        async for event in stream:
            seen.append(event.type)
            yield event

    async def traced(**arguments):
        seen.append(arguments["input"])
        answer = await create(**arguments)
        return watch(answer) if arguments.get("stream") else answer

    client.responses.create = traced
    reply = closing(client, OpenAIModel("cheap", client=client).respond(Request(on_text=on_text)))
    assert (reply.text, seen[0][0]["role"]) == ("ok", "user")
    assert ("response.completed" in seen) == bool(on_text)


def test_a_client_that_cannot_sign_in_says_why(server):
    async def no_token():
        raise RuntimeError("Run az login.")

    client = openai.AsyncAzureOpenAI(
        azure_ad_token_provider=no_token, azure_endpoint=server.url, api_version="preview"
    )
    with pytest.raises(ModelError, match="Run az login"):
        closing(client, OpenAIModel("mine", client=client).respond(Request()))


def test_the_other_providers_client_is_refused(server):
    with pytest.raises(SetupError, match="AsyncAnthropic"):
        AnthropicModel("cheap", client=azure(server.url)[0])


def test_a_client_that_is_told_to_wait_an_hour_gives_way_to_the_backup(server):
    client, model, _ = vertex(server.url)
    server.script(Status(429, retry_after=3600))
    either = FallbackModel(model, ScriptedModel(["Backup."]))
    assert (
        closing(client, either.respond(Request(settings=Settings(timeout=0.1)))).text == "Backup."
    )


@pytest.mark.parametrize("is_instrumented", [True, False])
def test_tokens_are_in_one_span_and_not_in_two(server, is_instrumented, on_event):
    spans, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    client = anthropic.AsyncAnthropic(
        api_key=KEY, base_url=server.url, open_telemetry={"tracer_provider": provider}
    )
    agent = Agent("a", model=AnthropicModel("cheap", client=client))
    if is_instrumented:
        instrument(provider)
    try:
        closing(client, agent.run_async("Hi", on_event=on_event))
    finally:
        uninstrument()
    counts = [
        each.attributes.get("gen_ai.usage.input_tokens") for each in spans.get_finished_spans()
    ]
    assert list(filter(None, counts)) == [100]
