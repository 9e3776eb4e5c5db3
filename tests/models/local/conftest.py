import pytest

from agentkit.models.local import engine
from tests.models.local import tiny


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user who has chosen the local LLM and downloaded nothing."""
    monkeypatch.setenv("AGENTKIT_LOCAL_DIR", str(tmp_path / "home"))
    (tmp_path / ".env").touch()
    monkeypatch.setenv("AGENTKIT_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.setenv("AGENTKIT_MODEL", "local")
    yield tmp_path / "home"
    engine.stop()


@pytest.fixture
def file(home, tmp_path, monkeypatch):
    """The model in AGENTKIT_LOCAL_FILE: a tiny one in Granite's format."""
    path = tiny.write(tmp_path / "tiny café.gguf", tiny.GRANITE)
    monkeypatch.setenv("AGENTKIT_LOCAL_FILE", str(path))
    return path
