import importlib
import sys

import pytest

from agentkit import SetupError


@pytest.mark.parametrize(("extra", "library"), [("mcp", "mcp"), ("otel", "opentelemetry")])
def test_a_missing_extra_names_what_to_install(monkeypatch, extra, library):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, f"agentkit.integrations.{extra}", raising=False)
    with pytest.raises(SetupError, match=rf"pip install .*\[{extra}\]"):
        importlib.import_module(f"agentkit.integrations.{extra}")
