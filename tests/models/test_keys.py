"""Keys stay out of what is saved, and ordinary text stays as it is."""

import base64
import random

import anthropic
import pytest

from agentkit import Agent, AnthropicModel, OpenAIModel, ScriptedModel

ORDINARY = [
    "sk-learn-pipeline-tutorial-2030",
    "https://example.com/sk-SK/sk-SK-translation_file_2030_final",
    "sk-learn-HistGradientBoostingClassifier",
    "sk-learn-Word2VecTransformerPipeline",
    "sk-admin-panel-redesign-notes-for-the-Bratislava-office-2030",
    "sk-proj-management-handbook-2030",
    "sk-internationalization-guide",
    "sk-2030-01-31-000123-000456",
    f"task-{'a1' * 20}",
]


def saved(text):
    return Agent("a", model=ScriptedModel(["ok"])).run(text).trace.to_json()


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_not_taken_for_a_key(text):
    assert text in saved(text)
    assert "[key]" not in saved(text)


def test_text_with_a_providers_shape_is_removed():
    chance = random.Random(1)

    def noise(length, more=b"-_"):
        return base64.b64encode(chance.randbytes(length), more).decode()[:length]

    keys = []
    for _ in range(100):
        keys += [f"sk-proj-{noise(48)}", f"sk-svcacct-{noise(156)}", f"sk-ant-api03-{noise(95)}"]
        keys += [f"sk-{noise(48, b'aa')}", f"sk-{chance.randbytes(16).hex()}"]
        keys += [f"sk-or-v1-{chance.randbytes(32).hex()}", f"gsk_{noise(52, b'aa')}"]
        keys += [f"AIza{noise(35)}"]
    text = saved(" ".join(keys))
    assert not [key for key in keys if key[-12:] in text]


def test_a_key_of_any_shape_is_removed_once_it_is_in_use(monkeypatch):
    keys = ["from the settings", "given-as-api-key", "given-as-api-key-too", "inside/a+client"]
    assert all(key in saved(key) for key in keys)
    monkeypatch.setenv("AGENTKIT_API_KEY", keys[0])
    OpenAIModel("cheap", api_key=keys[1])
    OpenAIModel("cheap", api_key=keys[2])
    AnthropicModel("cheap", client=anthropic.AsyncAnthropic(api_key=keys[3]))
    assert "x[key] x[key] x[key] x[key]." in saved(" ".join(f"x{key}" for key in keys) + ".")
