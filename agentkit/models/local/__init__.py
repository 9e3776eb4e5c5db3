"""`AGENTKIT_MODEL=local`: a real LLM on your own computer, with no key.

weights.py gets the model's file. server.py is the process that runs it, and engine.py starts and
stops that process. client.py talks to it. model.py answers a request, and granite.py and
granite_prompt.py hold what is particular to the default model.
"""

from importlib.util import find_spec

from agentkit.system.origin import needs_extra

with needs_extra("local"):
    if not find_spec("xllamacpp"):  # Only the engine's own process imports it.
        raise ImportError("No module named 'xllamacpp'")
    from agentkit.models.local.model import LocalModel

__all__ = ["LocalModel"]
