import asyncio
import gc
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from agentkit import Agent, ScriptedModel, Session, SetupError, ToolCall
from agentkit.integrations.mcp import MCPConnection

COMMAND = [sys.executable, Path(__file__).with_name("mcp_server.py")]


def paged(schemas, *flags):
    tools = [{"name": name, "inputSchema": {"type": "object"} | s} for name, s in schemas.items()]
    script = Path(__file__).with_name("paged_server.py")
    return MCPConnection([sys.executable, script, json.dumps(tools), *flags])


def call(connection, tool, /, **arguments):
    found = next(each for each in connection.tools() if each.schema.name == tool)
    return asyncio.run(found.invoke(arguments, None))


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PRIVATE", "mine")
        with MCPConnection(COMMAND, env={"GIVEN": "yours"}) as connection:
            yield connection


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def http_server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*COMMAND, str(port)], stderr=subprocess.DEVNULL) as process:
        while not listens(port):  # On Windows, the process that we started is only a launcher.
            assert process.poll() is None
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/mcp"
        process.kill()


def test_one_connection_serves_blocking_and_async_runs(server):
    agent = Agent("calculator", tools=server.tools(only=["add"]))
    assert "42" in agent.run("Add 40 and 2").text
    assert "13" in asyncio.run(agent.run_async("Add 6 and 7")).text
    assert call(server, "pid") == call(server, "pid")


def test_a_gated_tool_runs_only_once_it_is_approved(server):
    agent = Agent("clerk", tools=server.tools(only=["note"], needs_approval=["note"]))
    session = Session()
    (pending,) = agent.run('Keep the note "milk"', session=session).pending
    assert call(server, "note", text="first") == "first"
    assert "first,milk" in agent.run(session=session, decisions={pending.id: True}).text


def test_tools_can_be_filtered_prefixed_and_gated(server):
    tools = server.tools(only=["add", "geometry.area"], needs_approval="add", prefix="math_")
    assert {t.schema.name: t.needs_approval for t in tools} == {
        "math_add": True,
        "math_geometry_area": False,
    }
    assert all(each.needs_approval for each in server.tools(needs_approval=True))


@pytest.mark.parametrize("option", ["only", "needs_approval"])
def test_a_misspelt_name_is_refused_with_the_real_ones(server, option):
    with pytest.raises(SetupError, match=r"no tool 'ad'\. Choose from: add, note"):
        server.tools(**{option: ["ad"]})


def test_a_server_gets_only_the_variables_it_is_given(server):
    assert call(server, "variable", name="GIVEN") == "yours"
    assert call(server, "variable", name="PRIVATE") == "unset"


def test_a_picture_and_a_pdf_come_back_as_attachments(server):
    model = ScriptedModel([ToolCall("receipts"), "Done."])
    Agent("a", tools=server.tools(), model=model).run("Fetch them.")
    assert [file.data for file in model.requests[1].attachments] == [b"GIF89a", b"%PDF-"]
    assert "Two." in model.requests[1].messages[1].calls[0].result


def test_results_and_errors_come_back_as_text(server):
    assert call(server, "geometry_area", corner={"x": 3, "y": 4}) == "12"
    assert call(server, "picture") == "(image/png content, which cannot be shown)"
    with pytest.raises(RuntimeError, match="Out of stock"):
        call(server, "refuse")


def test_a_paged_list_is_read_whole_and_illegal_names_stay_distinct():
    names = ["a.b", "a_b", "a/b", "x" * 70, "x" * 71]
    with paged({name: {"properties": {"$top": {}}} for name in names}) as connection:
        legal = [each.schema.name for each in connection.tools()]
        assert legal == ["a_b_2", "a_b", "a_b_3", "x" * 64, "x" * 58 + "_2"]
        for name, spelling in zip(names, legal, strict=True):
            assert json.loads(call(connection, spelling, _top=1)) == {name: {"$top": 1}}


def test_a_list_that_never_ends_is_refused():
    with pytest.raises(SetupError, match="limit of 1,000 pages"):
        paged({"again": {}}, "endless").tools()


def test_references_are_written_out_and_recursion_is_left_open():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/Node"}}}
    schema = {
        "$defs": {"Node": node},
        "properties": {"head": {"$ref": "#/$defs/Node"}, "definitions": {"type": "array"}},
        "anyOf": [{"properties": {"other": {"$ref": "other.json"}}, "required": ["other"]}],
        "required": ["head"],
    }
    with paged({"walk": schema}) as connection:
        assert connection.tools()[0].schema.parameters == {
            "type": "object",
            "properties": {
                "head": {"type": "object", "properties": {"next": {}}},
                "definitions": {"type": "array", "items": {}},
                "other": {},
            },
            "required": ["head"],
        }


@pytest.mark.parametrize(("tool", "said"), [("die", "stopped before"), ("hang", "did not answer")])
def test_a_server_that_dies_or_hangs_is_an_error_result_and_is_replaced(tool, said, monkeypatch):
    monkeypatch.setattr("agentkit.integrations.mcp.link.MIN_PATIENCE", 1)
    with MCPConnection(COMMAND, timeout=1) as connection:
        first = int(call(connection, "pid"))
        model = ScriptedModel([ToolCall(tool), "It failed."])
        result = Agent("caller", model=model, tools=connection.tools(only=[tool])).run("Go")
        assert said in result.trace.find("tool")[0].output
        second = int(call(connection, "pid"))
        assert not psutil.pid_exists(first)
    assert not psutil.pid_exists(second)
    with pytest.raises(SetupError, match="after close"):
        call(connection, "pid")


@pytest.mark.parametrize("over_http", [False, True])
def test_a_time_out_cancels_that_one_call_only(over_http, request):
    async def scenario(wait, note):
        await note.invoke({"text": "kept"}, None)
        slow = asyncio.create_task(wait.invoke({}, None))
        await asyncio.sleep(1.5)
        beside = asyncio.create_task(wait.invoke({"seconds": 1}, None))
        with pytest.raises(ConnectionError, match="did not answer within 2 seconds"):
            await slow
        assert await beside == "waited"
        assert await note.invoke({"text": "after"}, None) == "kept,cancelled,after"

    target = request.getfixturevalue("http_server") if over_http else COMMAND
    with MCPConnection(target, timeout=2) as connection:
        note, wait = connection.tools(only=["note", "wait"])
        asyncio.run(scenario(wait, note))


def test_a_changed_list_is_seen_and_moves_no_name_or_approval_to_another_tool(server):
    def gated(**options):
        return {each.name: each.needs_approval for each in server.tools(**options)}

    call(server, "change", add="pay.out")
    assert gated(needs_approval=["pay.out"])["pay_out"]
    call(server, "change", add="pay_out")
    now = gated(needs_approval=["pay.out"])
    assert (now["pay_out"], now["pay_out_2"]) == (True, False)
    assert (call(server, "pay_out"), call(server, "pay_out_2")) == ("pay.out", "pay_out")
    assert all(gated(needs_approval=True).values())

    call(server, "change", remove="pay.out")
    assert "pay_out" not in gated()
    with pytest.raises(SetupError, match=r"no tool 'pay\.out'"):
        gated(needs_approval=["pay.out"])


def test_a_program_that_never_closes_leaves_no_server():
    program = (
        "import asyncio, sys; from agentkit.integrations.mcp import MCPConnection\n"
        "(pid,) = MCPConnection(sys.argv[1:]).tools(only=['pid'])\n"
        "print(asyncio.run(pid.invoke({}, None)))"
    )
    done = subprocess.run([sys.executable, "-c", program, *COMMAND], capture_output=True)
    assert not done.stderr
    assert not psutil.pid_exists(int(done.stdout))


def test_a_server_that_dies_while_idle_is_started_again_before_the_next_calls():
    async def at_once(tool):
        return await asyncio.gather(*(tool.invoke({"text": text}, None) for text in "abc"))

    with MCPConnection(COMMAND) as connection:
        psutil.Process(int(call(connection, "pid"))).kill()
        notes = asyncio.run(at_once(*connection.tools(only=["note"])))
        assert sorted(max(notes, key=len).split(",")) == ["a", "b", "c"]


def test_an_older_server_that_dies_while_idle_is_started_again_too():
    before = set(psutil.Process().children(recursive=True))
    with paged({"a": {}}) as connection:
        for process in set(psutil.Process().children(recursive=True)) - before:
            process.kill()
        assert call(connection, "a") == '{"a": {}}'


def test_a_cancelled_call_keeps_the_connection_and_closing_ends_a_waiting_one():
    async def scenario(connection):
        wait, pid = connection.tools(only=["wait"]) + connection.tools(only=["pid"])
        before = await pid.invoke({}, None)
        cancelled, waiting = (asyncio.create_task(wait.invoke({}, None)) for _ in range(2))
        await pid.invoke({}, None)
        cancelled.cancel()
        assert await pid.invoke({}, None) == before
        await asyncio.to_thread(connection.close)
        with pytest.raises(ConnectionError, match="outcome of wait is unknown"):
            await waiting
        assert cancelled.cancelled()

    with MCPConnection(COMMAND) as connection:
        asyncio.run(scenario(connection))


def test_a_server_that_cannot_start_says_why_without_its_key():
    script = "import os, sys; sys.exit('bad token ' + os.environ['TOKEN'])"
    with pytest.raises(SetupError, match=r"bad token \*\*\*$"):
        MCPConnection([sys.executable, "-c", script], env={"TOKEN": "very-secret"}).tools()
    with pytest.raises(SetupError, match=r"no-such-program.*Check that the command runs"):
        MCPConnection(["no-such-program"]).tools()
    with pytest.raises(SetupError, match="a command as a list"):
        MCPConnection("python server.py")


def test_a_server_that_never_speaks_is_ended():
    before = psutil.Process().children()
    silent = MCPConnection([sys.executable, "-c", "import time; time.sleep(60)"], start_timeout=0.3)
    with pytest.raises(SetupError, match=r"start_timeout=0\.3"):
        silent.tools()
    assert set(psutil.Process().children()) <= set(before)


def test_a_dropped_connection_ends_its_server():
    before = set(psutil.Process().children())
    tools = paged({"a": {}}).tools()
    gc.collect()
    (process,) = set(psutil.Process().children()) - before
    del tools
    gc.collect()
    for _ in range(200):
        if process.is_running():
            time.sleep(0.05)
    assert not process.is_running()


def test_streamable_http_works_and_its_death_is_an_error(http_server):
    async def add():
        async with MCPConnection(http_server) as connection:
            (tool,) = connection.tools(only=["add"])
            return await asyncio.gather(*(tool.invoke({"a": n, "b": 1}, None) for n in range(3)))

    assert asyncio.run(add()) == ["1", "2", "3"]
    with MCPConnection(http_server) as connection:
        (pid,) = connection.tools(only=["pid"])
        with pytest.raises(ConnectionError, match="outcome of die is unknown"):
            call(connection, "die")
        with pytest.raises(ConnectionError, match="is down"):
            asyncio.run(pid.invoke({}, None))


def test_a_connection_lasts_across_cells_under_nbval(tmp_path):
    cells = [
        "from agentkit.integrations.mcp import MCPConnection\n"
        f"server = MCPConnection({[str(part) for part in COMMAND]!r})",
        "(add,) = server.tools(only=['add'])",
        "assert await add.invoke({'a': 1, 'b': 2}, None) == '3'",
        "from agentkit import Agent",
        "assert '42' in Agent('a', tools=[add]).run('Add 40 and 2').text",
        "server.close()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
    nbformat.write(notebook, tmp_path / "cells.ipynb")
    subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "cells.ipynb"],
        cwd=tmp_path,
        check=True,
    )


@pytest.mark.install
def test_the_reference_time_server_works(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = tmp_path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    install = ["install", "--quiet", "--no-compile", "mcp-server-time==2026.10.19"]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    with MCPConnection([python, "-m", "mcp_server_time", "--local-timezone", "UTC"]) as connection:
        zones = {"source_timezone": "UTC", "target_timezone": "Asia/Tokyo"}
        assert "T21:00:00+09:00" in call(connection, "convert_time", time="12:00", **zones)
