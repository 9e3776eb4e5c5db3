"""From a string such as "anthropic:cheap" to a model object."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from agentkit.errors import SetupError
from agentkit.models.protocol import Model

if TYPE_CHECKING:
    from agentkit.models.service import ServiceModel


def build(spec: Model | str | None) -> Model:
    """The model itself, with no regard to `use_model` or to recording."""
    from agentkit.models.catalog import FORMS, identify

    if spec is not None and not isinstance(spec, str):
        if isinstance(spec, type) or not hasattr(spec, "respond"):
            raise SetupError(
                f"model= got a {type(spec).__name__}. It takes an object with an async "
                f"respond(request) method, or one of these strings: {FORMS}."
            )
        return spec
    provider, id, tier = identify(spec)
    if provider == "practice":
        return _practice()
    if provider == "local":
        from agentkit.models.local import LocalModel

        return LocalModel(id, tier)
    model = _adapter(provider)(id)
    model.tier = tier
    model.fixed_endpoint = model.endpoint()  # A missing key is found before any tool has run.
    return model


@cache
def _practice() -> Model:
    from agentkit.system.origin import install_line

    try:
        from agentkit.models.practice import PracticeModel
    except SetupError as error:
        raise SetupError(
            "No LLM is chosen, and the practice model is not installed. There are three ways on:\n"
            "- A hosted LLM: set AGENTKIT_MODEL to openai or anthropic, with OPENAI_API_KEY or "
            "ANTHROPIC_API_KEY, in .env or in the environment.\n"
            f"- An LLM on this computer: set AGENTKIT_MODEL=local. Run: {install_line('local')}\n"
            f"- The practice model, which is not an LLM. {error}"
        ) from None
    return PracticeModel()


@cache
def _adapter(provider: str) -> type[ServiceModel]:
    from agentkit.models.anthropic import AnthropicModel
    from agentkit.models.compatible import CompatibleModel, OllamaModel
    from agentkit.models.openai import OpenAIModel

    adapters = (OpenAIModel, AnthropicModel, OllamaModel, CompatibleModel)
    return next(adapter for adapter in adapters if adapter.provider == provider)
