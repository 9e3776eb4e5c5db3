"""Lesson 26 needs a model that can see."""

import os
from unittest import mock

import pytest

from exercises.lesson26 import skip_the_local_llm


@pytest.mark.parametrize(("model", "replays"), [("local:8b", True), ("ollama:llava", False)])
def test_only_the_local_llm_gives_way_to_the_recording(model, replays):
    with mock.patch.dict(os.environ, AGENTKIT_MODEL=model):
        skip_the_local_llm()
        assert (os.environ.get("AGENTKIT_LESSONS") == "recorded") == replays
