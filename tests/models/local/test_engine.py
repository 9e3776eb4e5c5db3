"""The life of the shared process, on the real engine with a tiny model."""

import asyncio
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from agentkit import Agent, Budget, ModelError, Parallel, Settings, SetupError, get_model
from agentkit.cli import checks
from agentkit.models.local import engine
from tests.cli.command import agentkit
from tests.models.local import tiny

ENDLESS = {"logit_bias": [[ord("z"), 100]]}
# On Windows, the exit code of an access violation: 0xC0000005.
CRASH = "os._exit(-0x3FFFFFFB)" if os.name == "nt" else "os.kill(os.getpid(), 9)"


def hello(**settings):
    return Agent("a", settings=Settings(**settings)).run("Hello").text


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def on_first_word(action, **settings):
    """Run an agent that would write for long, and act on the engine once it has begun."""
    acted = []

    def on_event(event):
        if event.kind == "text" and not acted:
            acted.append(True)
            action(psutil.Process(engine.running()[0].pid))

    endless = Settings(max_tokens=8000, extra=ENDLESS, **settings)
    Agent("a", settings=endless).run("Hello", on_event=on_event)


def test_programs_that_start_at_once_share_one_engine_which_outlives_them(file):
    code = "from agentkit import Agent; print(Agent('a').run('Hello').text)"
    programs = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [program.communicate()[0] for program in programs] == ["Hi!\n"] * 3
    holders = [
        p for p in psutil.process_iter(["cmdline"]) if str(file) in (p.info["cmdline"] or ())
    ]
    assert [each.pid for each in holders] == [each.pid for each in engine.running()]
    assert len(holders) == 1


def test_it_listens_on_loopback_behind_a_key_that_only_this_user_can_read(file, home):
    result = Agent("a").run("Hello")
    (running,) = engine.running()
    process = psutil.Process(running.pid)
    assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
    refused = httpx2.post(f"{running.url}/completion", json={"prompt": "a"}, trust_env=False)
    assert refused.status_code == 401
    (note,) = home.glob("running/*.json")
    assert os.name == "nt" or note.stat().st_mode & 0o077 == 0
    log = note.with_suffix(".log").read_text()
    assert running.key not in f"{process.cmdline()} {running} {result._repr_html_()} {log}"
    engine.stop()
    assert engine.start(file).key != running.key


def test_a_proxy_in_the_environment_is_not_used(file, hello_service, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, hello_service.url.removesuffix("/v1"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert (hello(), hello_service.requests) == ("Hi!", [])


def test_it_exits_when_idle_and_comes_back(file, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(engine, "IDLE_SECONDS", 1.0)
        first = engine.start(file)
    wait_for(lambda: not psutil.pid_exists(first.pid))
    assert not list(home.glob("running/*.json"))
    assert hello() == "Hi!"


def test_after_a_kill_nothing_is_in_the_way(file, home):
    first = engine.start(file)
    consoles = 1 if os.name == "nt" else 0  # Windows starts a conhost.exe, which ends with it.
    assert len(psutil.Process(first.pid).children()) <= consoles
    psutil.Process(first.pid).kill()
    assert hello() == "Hi!"
    assert [each.pid != first.pid for each in engine.running()] == [True]


def test_a_crash_in_mid_reply_is_an_error(file):
    with pytest.raises(ModelError, match="stopped in the middle"):
        on_first_word(psutil.Process.kill)
    assert hello() == "Hi!"


def test_an_engine_that_ends_just_as_it_is_found_is_replaced(file):
    running = engine.start(file)
    process, address = psutil.Process(running.pid), ("127.0.0.1", httpx2.URL(running.url).port)
    process.suspend()

    async def run():
        asking = asyncio.ensure_future(Agent("a").run_async("Hello"))
        while not any(each.raddr == address for each in psutil.Process().net_connections()):
            assert not asking.done()
            await asyncio.sleep(0.02)
        process.kill()
        return await asking

    assert asyncio.run(run()).text == "Hi!"


def test_silence_in_mid_reply_times_out(file):
    with pytest.raises(ModelError, match=r"wrote nothing for 3 seconds.*Settings\(timeout"):
        on_first_word(psutil.Process.suspend, timeout=3)


def test_many_agents_at_once_all_get_their_turn(file):
    result = Parallel([Agent(f"a{number}") for number in range(30)]).run("Hello")
    assert [part.result.text for part in result.parts.values()] == ["Hi!"] * 30


def test_doctor_reports_on_it_and_one_command_stops_it(file, home):
    assert "is not running" in checks.local_llm()
    running = engine.start(file)
    assert f"runs as process {running.pid}" in checks.local_llm()
    assert agentkit("local", "stop").output == "Stopped the local LLM.\n"
    wait_for(lambda: not psutil.pid_exists(running.pid))
    assert not list(home.glob("running/engine-*"))
    assert "was not running" in agentkit("local", "stop").output


def test_doctor_downloads_nothing(home, monkeypatch):
    assert "not downloaded yet" in checks.local_llm()
    monkeypatch.setenv("AGENTKIT_MODEL", "practice")
    assert "agentkit local use" in checks.local_llm()
    assert not home.exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), "is cut off"),
        (lambda file: file.write_bytes(file.read_bytes()[:100]), "is cut off"),
        (lambda file: file.write_text("<html>Sign in</html>"), "not a model in the GGUF format"),
        (lambda file: file.write_bytes(b""), "not a model in the GGUF format"),
        (lambda file: file.unlink(), "No such file"),
        (lambda file: (file.unlink(), file.mkdir()), "Could not use"),
    ],
)
def test_a_bad_file_is_named_with_the_fix(file, spoil, message):
    spoil(file)
    with pytest.raises(SetupError, match=f"{message}.*AGENTKIT_LOCAL_FILE"):
        hello()
    assert engine.running() == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"import os; {CRASH}", "memory ran out"),
        ("raise ImportError('DLL load failed while importing xllamacpp')", r"Visual C\+\+"),
        ("raise ImportError('undefined symbol')", "force-reinstall xllamacpp"),
    ],
    ids=["crash", "dll", "damaged"],
)
def test_an_engine_that_cannot_start_is_explained(file, tmp_path, monkeypatch, source, message):
    (tmp_path / "xllamacpp.py").write_text(source)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(SetupError, match=message):
        hello()


def test_too_little_memory_is_found_before_loading(file, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=5e8))
    with pytest.raises(SetupError, match=r"needs 1\.0 GB of free memory, and there is 0\.5 GB"):
        hello()


@pytest.mark.parametrize("template", [tiny.GRANITE, tiny.PLAIN], ids=["granite", "other"])
def test_any_model_streams_counts_and_refuses_a_prompt_that_is_too_long(file, template):
    tiny.write(file, template)
    events = []
    result = Agent("a").run("Hello", on_event=events.append)
    assert [event.text for event in events if event.kind == "text"] == ["H", "i", "!"]
    assert (result.usage.output_tokens, result.usage.estimated) == (4, False)
    longer = Agent("a").run("Hello there")
    assert longer.usage.input_tokens == result.usage.input_tokens + len(" there")
    with pytest.raises(ModelError, match=r"has 9,\d+ tokens.*Nothing was trimmed.*max_turns"):
        Agent("a").run("x" * 9000)


def test_the_tiers_mean_the_one_model_which_has_no_price(file):
    assert {get_model(spec).name for spec in (None, "cheap", "smart")} == {"local:tiny café"}
    with pytest.raises(SetupError, match="known price"):
        Agent("a").run("Hello", budget=Budget(cost=1))
    with pytest.raises(SetupError, match="AGENTKIT_LOCAL_FILE"):
        get_model("local:llama3")
