"""`.env` as people really save it."""

import os

import pytest

from agentkit import Agent, SetupError
from agentkit.system.env import env_file, save_setting, setting


@pytest.fixture(autouse=True)
def env(tmp_path, monkeypatch):
    monkeypatch.delenv("AGENTKIT_ENV_FILE", raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "text",
    [
        "AGENTKIT_MODEL=openai",
        "\ufeffAGENTKIT_MODEL=openai\n",
        "# Mine\r\n\r\nAGENTKIT_MODEL=openai\r\n",
        "OTHER=1\rAGENTKIT_MODEL=openai\r",
        'AGENTKIT_MODEL="openai"\n',
        "AGENTKIT_MODEL=' openai '\n",
        "export AGENTKIT_MODEL=openai\n",
        "  AGENTKIT_MODEL =\topenai  \n",
        "AGENTKIT_MODEL\u00a0=\u00a0openai\u00a0\n",
        "AGENTKIT_MODEL=openai # for now\n",
        "AGENTKIT_MODEL=practice\nAGENTKIT_MODEL=openai\n",
        "a stray note\nAGENTKIT_MODEL=openai\n",
        "MINE=openai\nAGENTKIT_MODEL=${MINE}\n",
    ],
)
def test_common_ways_to_save_it_give_the_same_value(env, text):
    env.write_bytes(text.encode())
    assert setting("AGENTKIT_MODEL") == "openai"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252"])
def test_another_encoding_is_named_and_the_file_is_left_alone(env, encoding):
    content = "# Zoë\nOPENAI_API_KEY=hush\n".encode(encoding)
    env.write_bytes(content)
    for use in (lambda: setting("OPENAI_API_KEY"), lambda: save_setting("A", "b")):
        with pytest.raises(SetupError, match="not saved as UTF-8") as caught:
            use()
        assert str(env) in str(caught.value)
        assert "hush" not in str(caught.value).replace(str(env), "")
    assert env.read_bytes() == content


@pytest.mark.parametrize(
    "line",
    [
        "OPENAI_API_KEY: hush",
        "set OPENAI_API_KEY=hush",
        '$env:OPENAI_API_KEY="hush"',
        'OPENAI_API_KEY="hush',
    ],
)
def test_a_line_that_cannot_be_read_is_named_without_its_value(env, line, capsys, caplog):
    env.write_text(f"A=1\n\n{line}\n")
    with pytest.raises(SetupError, match=r"Line 3 of .*OPENAI_API_KEY=value$"):
        setting("OPENAI_API_KEY")
    assert setting("A") == "1"
    assert "hush" not in f"{capsys.readouterr()}{caplog.text}"


@pytest.mark.parametrize(
    "written",
    [
        r"C:\Users\ana\new models\tiny.gguf",
        r'"C:\Users\ana\new models\tiny.gguf"',
        r"'C:\Users\ana\new models\tiny.gguf'",
        r' "C:\\Users\\ana\\new models\\tiny.gguf" # Mine',
    ],
)
def test_a_windows_path_keeps_its_backslashes(env, written):
    env.write_text(f'\nFILE={written}\nOTHER="a\\tb"\n')
    assert (setting("FILE"), setting("OTHER")) == (r"C:\Users\ana\new models\tiny.gguf", "a\tb")


def test_the_environment_wins_unless_it_is_empty(env, monkeypatch):
    env.write_text("FIRST=file\nSECOND=file\nTHIRD=\n")
    monkeypatch.setenv("FIRST", "shell")
    monkeypatch.setenv("SECOND", "")
    assert [setting(name) for name in ("FIRST", "SECOND", "THIRD")] == ["shell", "file", None]


def test_the_nearest_file_is_read_and_a_folder_named_env_is_not(env, monkeypatch):
    env.write_text("WHERE=above\n")
    inner = env.parent / "a" / "b"
    (inner / ".env").mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert (setting("WHERE"), env_file()) == ("above", env)
    (inner.parent / ".env").write_text("WHERE=nearer\n")
    assert setting("WHERE") == "nearer"


def test_an_edit_takes_effect_at_once_and_never_enters_the_environment(env):
    for value in ("one", "three"):
        env.write_text(f"CHOICE={value}\n")
        assert setting("CHOICE") == value
    assert "CHOICE" not in os.environ


@pytest.mark.parametrize("value", ["plain", "it's #1", 'a"b\\c'])
def test_saving_keeps_the_rest_of_the_file(env, value):
    env.write_bytes("\ufeffMINE=old\r\n# Zoë's note\r\nOTHER=1".encode())
    assert save_setting("MINE", f" {value}\n") == env
    assert (setting("MINE"), setting("OTHER")) == (value, "1")
    text = env.read_text(encoding="utf-8")
    assert "# Zoë's note" in text
    assert "old" not in text


def test_a_first_save_goes_beside_the_example(env, monkeypatch):
    env.with_name(".env.example").touch()
    (env.parent / "notebooks").mkdir()
    monkeypatch.chdir(env.parent / "notebooks")
    assert save_setting("MINE", "1") == env
    assert os.name == "nt" or env.stat().st_mode & 0o077 == 0


def test_a_value_cannot_add_a_line(env):
    with pytest.raises(SetupError, match="one line"):
        save_setting("MINE", "1\nAGENTKIT_MODEL=openai")
    assert not env.exists()


@pytest.mark.parametrize("name", ["missing.env", "."])
def test_a_file_that_is_named_must_be_there(env, monkeypatch, name):
    env.write_text("AGENTKIT_MODEL=practice\n")
    monkeypatch.setenv("AGENTKIT_ENV_FILE", name)
    with pytest.raises(SetupError, match="Correct AGENTKIT_ENV_FILE"):
        Agent("a").run("Hello")
