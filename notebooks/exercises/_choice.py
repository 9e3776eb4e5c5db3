"""A choice of model, as the chooser holds it: how it is read, tried and saved."""

import os
import re
from dataclasses import dataclass, field

from agentkit import Message, Request, Settings, SetupError
from agentkit.models.anthropic import AnthropicModel
from agentkit.models.build import build
from agentkit.models.catalog import identify
from agentkit.models.compatible import CompatibleModel
from agentkit.models.openai import OpenAIModel
from agentkit.models.protocol import Model, ToolSchema
from agentkit.models.service import ServiceModel
from agentkit.system.browser import IN_BROWSER
from agentkit.system.env import save_setting, setting

TAKES_A_KEY: dict[str, type[ServiceModel]] = {
    "openai": OpenAIModel,
    "anthropic": AnthropicModel,
    "compatible": CompatibleModel,
}
HOSTED = ("openai", "anthropic")
LESSONS = "AGENTKIT_LESSONS"
ADDRESS = CompatibleModel.url_variable
# It offers a tool because the lessons do, and a server refuses that for a model that takes none.
HELLO = Request(
    messages=[Message("user", "Say hello.")],
    tools=[ToolSchema("get_time", "Tell the time.", {"type": "object", "properties": {}})],
    settings=Settings(max_tokens=200),
)


@dataclass(frozen=True)
class Choice:
    """A field that is empty leaves its setting as it is."""

    provider: str
    name: str = ""
    address: str = ""
    key: str = field(default="", repr=False)
    replays: bool = False
    """Whether a lesson's unchanged cells still replay their recording."""

    @classmethod
    def current(cls) -> "Choice":
        """What the settings say now, without anything that may be a secret."""
        try:
            provider, _, name = (setting("AGENTKIT_MODEL") or "practice").partition(":")
            address, replays = setting(ADDRESS) or "", setting(LESSONS) == "recorded"
        except SetupError:  # The form must still open. `status` reports the problem.
            return cls("practice")
        name, address = ("" if may_be_secret(text) else text.strip() for text in (name, address))
        return cls(provider.strip().lower(), name, address, replays=replays)

    @property
    def spec(self) -> str:
        """The value for AGENTKIT_MODEL."""
        return f"{self.provider}:{self.name}" if self.name else self.provider

    def model(self) -> Model:
        """The model that this choice would give. Nothing is sent, downloaded or saved."""
        if self.provider in ("ollama", "compatible") and not self.name:
            raise SetupError("Give the name of a model that the server has.")
        _, id, tier = identify(self.spec)
        if self.provider not in TAKES_A_KEY:
            return build(self.spec)
        adapter = TAKES_A_KEY[self.provider]
        saved_key = setting(adapter.key_variable)
        if self.provider in HOSTED and not (self.key or saved_key):
            raise SetupError("Paste your API key first.")
        if self.address and saved_key and not self.key and self._changes_address():
            raise SetupError(
                f"The key in {adapter.key_variable} belongs to another address. Paste this "
                "server's key into the API key field. If the server needs no key, type any word "
                "there."
            )
        model = adapter(id, api_key=self.key or None, base_url=self.address or None)
        model.tier, model.key_source = tier, "the API key field"
        if self.provider == "compatible":
            model.url_source = "the Address field"
        model.endpoint()
        return model

    def save(self) -> str:
        """Write it to `.env`, and say what came of that."""
        values = {ADDRESS: self.address} if self.address else {}
        if self.key:
            values[TAKES_A_KEY[self.provider].key_variable] = self.key
        if self.provider != "practice" and self.replays != (setting(LESSONS) == "recorded"):
            values[LESSONS] = "recorded" if self.replays else "live"
        values["AGENTKIT_MODEL"] = self.spec
        if IN_BROWSER:
            os.environ.update(values)
            adapter = TAKES_A_KEY.get(self.provider)
            if adapter and setting(adapter.key_variable):  # A browser would keep `.env` for good.
                return (
                    f"The model answered. This notebook uses {self.spec} until you reload or "
                    "close it. Nothing was saved. In another lesson, run: "
                    "from exercises import choose_model; choose_model()"
                )
        for variable, value in values.items():
            path = save_setting(variable, value)
        if hidden := [variable for variable, value in values.items() if setting(variable) != value]:
            return (
                f"Saved to {path}, but your environment also sets {' and '.join(hidden)}, and the "
                "environment overrides that file. Unset it in your environment, then start "
                "JupyterLab again."
            )
        return f"The model answered. Saved AGENTKIT_MODEL={self.spec} to {path}."

    def _changes_address(self) -> bool:
        return (setting(ADDRESS) or self.address).rstrip("/") != self.address.rstrip("/")


def may_be_secret(text: str) -> bool:
    """Whether this looks like a key, or like an address with a password or a token in it."""
    return bool(re.search(r"(?<![\w-])sk-|://.*[@?]", text))


def status() -> str:
    """Which model the lessons will use, and what is still missing. It never quotes a key."""
    try:
        provider, size, _ = identify(None)
        replays = " Unchanged cells replay." if setting(LESSONS) == "recorded" else ""
        chosen = setting("AGENTKIT_MODEL")
        keys = {name: TAKES_A_KEY[name].key_variable for name in HOSTED}
        with_key = [name for name, variable in keys.items() if setting(variable)]
    except SetupError as error:
        return str(error)
    if not chosen and with_key:
        return (
            f"{keys[with_key[0]]} is set, but no model is chosen, so you are on the practice "
            "model. The key is not used until you choose its provider and save."
        )
    if provider == "practice":
        return "You are on the practice model. It is free, and it is not an LLM."
    if provider == "local":
        return f"You are on the local LLM ({size.upper()}). It is free, and it runs here.{replays}"
    if provider in HOSTED and provider not in with_key:
        return f"You chose {chosen}, but {keys[provider]} is not set. Paste a key and save."
    billed = " Each run is billed to your key." if provider in HOSTED else ""
    return f"You are on {chosen}.{billed}{replays}"
