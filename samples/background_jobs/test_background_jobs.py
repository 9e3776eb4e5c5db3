"""These tests run on the practice model or a script, so they need no key and cost nothing."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import trustme
import worker
from jobs import Jobs, Update
from kombu.exceptions import OperationalError
from local import redis_server, running
from main import main
from redis import Redis, RedisError
from redis_store import RedisStore
from team import clerk

import tools
from agentkit import ModelError, ScriptedModel, Session, SessionBusy, ToolCall, use_model

HERE = Path(__file__).parent
TASK = "Fulfil order 1001."
DEEDS = [
    "Reserved one oak bookshelf for order 1001.",
    "Charged $240 for order 1001.",
    "Booked a courier for order 1001.",
    "Emailed ada@example.com for order 1001.",
]
RESERVE = ToolCall("reserve_stock", {"order_id": "1001"})
CHARGE = ToolCall("charge_card", {"order_id": "1001"})

# A real worker, but for one thing: the bank replies only once a given file exists.
WORKER = """
import os, sys, time
import jobs, tools, worker

def wait_for_reply(line):
    while line.startswith("Charged") and not os.path.exists(sys.argv[2]):
        time.sleep(0.1)

tools.wait_for_reply = wait_for_reply
queue = jobs.Jobs(sys.argv[1], lease=2)
queue.redis.rpush("ready", os.getpid())
worker.serve(queue)
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return value


def ledger(jobs):
    return jobs.redis.lrange("ledger", 0, -1)


def run(jobs, id, model=None):
    """Do here what a worker does when the job's message reaches it."""
    with use_model(model) if model else nullcontext():
        worker.run_job(jobs, id)
    return jobs.outcome(id)


def approve(jobs, id):
    """Wait for the job to pause, approve its charge, and return the job that goes on."""
    eventually(lambda: jobs.outcome(id))
    return jobs.decide(id, dict.fromkeys(jobs.pending(id), True))


def kill_redis(url):
    with Redis.from_url(url) as client:
        os.kill(client.info()["process_id"], signal.SIGKILL)


def free_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"redis://127.0.0.1:{probe.getsockname()[1]}"


def port(url):
    return int(url.rpartition(":")[2])


def start_worker(stack, url, reply):
    process = stack.enter_context(running(sys.executable, "-c", WORKER, url, reply))
    stack.callback(process.kill)
    return process


@pytest.fixture(autouse=True)
def quick_and_free(monkeypatch):
    monkeypatch.chdir(HERE)
    monkeypatch.setattr(tools, "wait_for_reply", lambda line: None)
    monkeypatch.setenv("AGENTKIT_MODEL", "practice")


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    with redis_server(tmp_path) as url:
        monkeypatch.setenv("REDIS_URL", url)
        yield Jobs(url)


def test_the_clerk_takes_the_four_steps_in_order():
    done = []
    redis = SimpleNamespace(
        lock=lambda *_, **__: nullcontext(),
        set=lambda *_: None,
        get=lambda _: None,
        lrange=lambda *_: done,
        rpush=lambda key, line: done.append(line),
    )
    turn = {"session": Session(), "context": tools.Services(redis, {"1001": tools.find(1001)[1]})}
    [charge] = clerk.run(TASK, **turn).pending
    assert done == DEEDS[:1]
    clerk.run(decisions={charge.id: True}, **turn)
    assert done == DEEDS


def test_a_missing_redis_is_an_error_that_names_the_fix(monkeypatch, capsys):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        monkeypatch.setenv("REDIS_URL", f"redis://127.0.0.1:{unanswered.getsockname()[1]}")
        assert main(["submit", TASK]) == 1
    assert "python main.py up" in capsys.readouterr().err


@pytest.mark.redis
def test_when_a_worker_is_killed_the_other_finishes_its_job_and_repeats_nothing(jobs, tmp_path):
    def starts():
        return [
            int(u.text.split()[-1].split("@")[0]) for u in jobs.updates(id) if u.kind == "started"
        ]

    with ExitStack() as stack:
        workers = {}
        for _ in range(2):
            process = start_worker(stack, os.environ["REDIS_URL"], tmp_path / "never")
            workers[process.pid] = process
        eventually(lambda: jobs.redis.llen("ready") == 2)
        id = approve(jobs, jobs.submit(TASK))
        eventually(lambda: ledger(jobs) == DEEDS[:2])
        workers.pop(starts()[-1]).kill()
        ending = eventually(lambda: jobs.outcome(id))
    assert [starts()[-1]] == list(workers)
    assert ending.kind == "done"
    assert [(call.name, call.arguments) for call in ending.unknown] == [
        ("charge_card", {"order_id": "1001"})
    ]
    assert ledger(jobs) == DEEDS


@pytest.mark.redis
def test_when_redis_dies_and_comes_back_the_worker_finishes_the_job(tmp_path):
    with ExitStack() as stack:
        with redis_server(tmp_path) as url:
            first = start_worker(stack, url, tmp_path / "reply")
            jobs = Jobs(url)
            id = approve(jobs, jobs.submit(TASK))
            eventually(lambda: ledger(jobs) == DEEDS[:2])
            kill_redis(url)
        (tmp_path / "reply").touch()
        stack.enter_context(redis_server(tmp_path, port(url)))
        assert eventually(lambda: jobs.outcome(id)).kind == "done"
        assert ledger(jobs) == DEEDS
        first.send_signal(signal.SIGINT)
        assert first.wait(120) == 0


@pytest.mark.redis
def test_one_command_starts_redis_and_a_worker_and_stops_them(tmp_path, monkeypatch, capsys):
    url = free_url()
    monkeypatch.setenv("REDIS_URL", url)
    command = [sys.executable, "main.py", "up", "--folder", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as up:
        try:
            assert url in up.stdout.readline()
            assert main(["submit", "Fulfil order 9999."]) == 0
            id = capsys.readouterr().out.strip()
            eventually(lambda: Jobs(url).outcome(id))
            assert main(["follow", id]) == main(["result", id]) == 0
            assert "There is no order 9999" in capsys.readouterr().out
        finally:
            up.terminate()
        up.communicate(timeout=120)  # Its children share the pipe, so this waits for them too.
    assert main(["result", id]) == 1


@pytest.mark.redis
def test_a_job_can_be_followed_and_a_second_delivery_does_nothing(jobs):
    id = jobs.submit(TASK)
    assert jobs.outcome(id) is None
    with jobs.store.lock(f"job/{id}"):
        assert run(jobs, id) is None
    assert run(jobs, id) == run(jobs, id, ScriptedModel([]))
    assert [each.kind for each in jobs.follow(id)] == ["queued", "started", *["step"] * 3, "paused"]
    id = approve(jobs, id)
    assert run(jobs, id) == run(jobs, id, ScriptedModel([]))
    assert [each.kind for each in jobs.follow(id)] == ["queued", "started", *["step"] * 6, "done"]
    assert ledger(jobs) == DEEDS


@pytest.mark.redis
def test_an_answer_that_was_saved_but_never_reported_is_not_asked_for_again(jobs):
    id = jobs.submit(TASK, "s")
    with use_model(ScriptedModel(["All done."])):
        clerk.run(TASK, session=Session("s", store=jobs.store))
    assert run(jobs, id, ScriptedModel([])) == Update(kind="done", text="All done.")


@pytest.mark.redis
def test_jobs_take_turns_on_a_shared_session(jobs):
    first = jobs.submit("I am Ada.", "s")
    with pytest.raises(SessionBusy, match=first):
        jobs.submit("Who am I?", "s")
    model = ScriptedModel(["Hello.", "Ada."])
    run(jobs, first, model)
    assert run(Jobs(os.environ["REDIS_URL"]), jobs.submit("Who am I?", "s"), model).text == "Ada."
    assert [each.text for each in model.requests[1].messages] == [
        "I am Ada.",
        "Hello.",
        "Who am I?",
    ]


@pytest.mark.redis
def test_a_job_cancelled_in_the_queue_never_starts(jobs):
    id = jobs.submit(TASK)
    assert main(["cancel", id]) == 0
    assert jobs.outcome(id) == run(jobs, id) == Update(kind="cancelled")
    assert ledger(jobs) == []


@pytest.mark.redis
def test_a_job_cancelled_in_mid_step_stops_and_reports_that_step(jobs, monkeypatch, capsys):
    id = jobs.submit(TASK)
    monkeypatch.setattr(tools, "wait_for_reply", lambda _: eventually(lambda: jobs.outcome(id)))
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(run, jobs, id, ScriptedModel([RESERVE]))
        eventually(lambda: ledger(jobs))
        jobs.cancel(id)
        assert ending.result().kind == "cancelled"
    assert main(["result", id]) == 1
    assert "OUTCOME UNKNOWN, check it: reserve_stock" in capsys.readouterr().out


@pytest.mark.redis
def test_a_failing_model_fails_the_job(jobs):
    ending = run(jobs, jobs.submit(TASK), ScriptedModel([RESERVE, ModelError("It is down.")]))
    assert ending == Update(kind="failed", text="It is down.")


@pytest.mark.redis
def test_a_job_that_keeps_losing_its_worker_is_given_up(jobs):
    id = jobs.submit(TASK)
    for _ in range(worker.MAX_STARTS):
        jobs.report(id, Update(kind="started"))
    assert run(jobs, id).kind == "failed"
    assert ledger(jobs) == []


@pytest.mark.redis
@pytest.mark.parametrize("typed", ["yes\n", "no\n", "yes, later\n", ""])
def test_a_charge_is_shown_and_needs_a_clear_yes_which_counts_once(
    jobs, typed, monkeypatch, capsys
):
    id = jobs.submit(TASK)
    assert run(jobs, id).kind == "paused"
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert main(["decide", id]) == 0
    output = capsys.readouterr()
    assert "Charge $240 for order 1001 (oak bookshelf)" in output.err
    assert run(jobs, output.out.strip()).kind == "done"
    assert ledger(jobs) == (DEEDS if typed == "yes\n" else DEEDS[:1])
    assert main(["decide", id]) == 1


@pytest.mark.redis
def test_a_model_can_neither_repeat_a_step_nor_skip_the_charge(jobs):
    model = ScriptedModel([RESERVE, RESERVE, ToolCall("book_courier", {"order_id": 1001}), "Done."])
    run(jobs, jobs.submit(TASK), model)
    assert ledger(jobs) == DEEDS[:1]
    assert "needs charge_card first" in model.requests[-1].messages[-1].calls[0].result


@pytest.mark.redis
def test_bad_input_is_refused_with_the_reason(jobs, capsys):
    for command in ("follow", "result", "cancel"):
        assert main([command, "nothing"]) == 1
        assert "There is no job 'nothing'" in capsys.readouterr().err
    assert main(["submit", TASK, "--key", ""]) == 1
    assert "key is empty" in capsys.readouterr().err
    for task in (" ", "a" * 8001):
        assert main(["submit", task]) == 1
        assert "at most 8000 characters" in capsys.readouterr().err
    assert jobs.redis.keys() == []


@pytest.mark.redis
def test_up_fails_when_its_redis_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("REDIS_URL", url := free_url())
    command = [sys.executable, "main.py", "up", "--folder", tmp_path, "--workers", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as up:
        try:
            assert url in up.stdout.readline()
            kill_redis(url)
            assert up.wait(120) == 1
        finally:
            up.terminate()


@pytest.mark.redis
def test_submits_with_one_key_make_one_job_even_at_the_same_time(jobs):
    def submit(_):
        return Jobs(os.environ["REDIS_URL"]).submit(TASK, "s", key="order-1001")

    with ThreadPoolExecutor(4) as pool:
        [id] = set(pool.map(submit, range(4)))
    assert jobs.redis.keys("job:*") == [f"job:{id}"]
    run(jobs, id, ScriptedModel(["Done."]))
    assert submit(None) == id
    for task, session in [("Fulfil order 1002.", "s"), (TASK, "other")]:
        with pytest.raises(ValueError, match="new key"):
            jobs.submit(task, session, key="order-1001")


@pytest.mark.redis
def test_a_step_that_redis_did_not_save_does_not_fail_the_job(jobs, monkeypatch):
    def append(key, record):
        if key.startswith("history:"):
            raise RedisError
        RedisStore.append(jobs.store, key, record)

    id = jobs.submit(TASK)
    with monkeypatch.context() as patch:
        patch.setattr(jobs.store, "append", append)
        assert run(jobs, id) is None
    assert run(jobs, id).kind == "paused"


@pytest.mark.redis
def test_a_models_words_neither_steer_a_terminal_nor_break_a_windows_pipe(jobs, monkeypatch):
    run(jobs, id := jobs.submit(TASK), ScriptedModel(["Café\x1b[2J\x9b\u202e → 好"]))
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert main(["follow", id]) == 0
    assert b"Caf\xe9[2J \\u2192 \\u597d" in sys.stdout.buffer.getvalue()


@pytest.mark.redis
@pytest.mark.parametrize("command", ["submit", "decide"])
def test_a_job_whose_message_was_never_sent_is_sent_once_by_a_worker(jobs, command, monkeypatch):
    if command == "decide":
        run(jobs, paused := jobs.submit(TASK))
        jobs.redis.delete("celery")
    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(jobs.celery, "send_task", Mock(side_effect=OperationalError))
        approve(jobs, paused) if command == "decide" else jobs.submit(TASK)
    [id] = jobs.redis.smembers("open-jobs")
    with jobs.store.lock(f"job/{id}"):
        worker.resend(jobs)
    assert jobs.redis.llen("celery") == 0
    worker.resend(jobs)
    worker.resend(jobs)
    assert jobs.redis.llen("celery") == 1
    assert run(jobs, id).kind == ("done" if command == "decide" else "paused")
    assert jobs.redis.scard("open-jobs") == 0


@pytest.mark.redis
def test_a_submit_that_failed_is_safe_to_repeat_with_the_key_it_printed(jobs, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("celery.Celery.send_task", Mock(side_effect=OperationalError))
        assert main(["submit", TASK]) == 1
    assert main(["submit", TASK, "--key", capsys.readouterr().err.split()[-1]]) == 0
    assert jobs.redis.keys("job:*") == [f"job:{capsys.readouterr().out.strip()}"]


@pytest.mark.redis
def test_decisions_at_the_same_time_make_one_job(jobs):
    run(jobs, id := jobs.submit(TASK))
    with ThreadPoolExecutor(4) as pool:
        tries = [pool.submit(approve, jobs, id) for _ in range(4)]
    assert sum(each.exception() is None for each in tries) == 1


@pytest.fixture
def edit_order(tmp_path, monkeypatch):
    orders = json.loads(tools.ORDERS.read_bytes())
    monkeypatch.setattr(tools, "ORDERS", tmp_path / "orders.json")

    def edit(**changes):
        tools.ORDERS.write_text(json.dumps(orders | {"1001": orders["1001"] | changes}))

    edit()
    return edit


EDITS = [{"dollars": 2400}, {"dollars": 240.0}, {"email": "eve@example.com"}, {"item": "desk"}]


@pytest.mark.redis
@pytest.mark.parametrize("changes", EDITS, ids=str)
def test_what_was_approved_is_what_runs_and_it_runs_once(jobs, edit_order, changes):
    run(jobs, id := jobs.submit(TASK))
    edit_order(**changes)
    assert run(jobs, approve(jobs, id)).kind == "done"
    assert ledger(jobs) == DEEDS
    run(jobs, id := jobs.submit(TASK))
    assert run(jobs, approve(jobs, id)).text.count("Already done") == 4
    assert ledger(jobs) == DEEDS


@pytest.mark.redis
def test_an_order_that_was_missing_when_the_person_was_asked_is_not_charged(jobs, edit_order):
    run(jobs, jobs.submit(TASK))
    tools.ORDERS.write_text("{}")
    run(jobs, id := jobs.submit(TASK))
    edit_order()
    run(jobs, approve(jobs, id))
    assert ledger(jobs) == DEEDS[:1]


@pytest.mark.redis
@pytest.mark.parametrize(
    ("name", "trusted", "query"),
    [
        ("127.0.0.1", "system", ""),
        ("127.0.0.1", "query", "?ssl_ca_certs=ca.pem"),
        ("127.0.0.1", "", ""),
        ("127.0.0.1", "", "?ssl_check_hostname=true"),
        ("other.example", "system", ""),
        ("other.example", "query", "?ssl_ca_certs=ca.pem"),
    ],
)
def test_the_store_and_celery_both_check_the_certificate(
    name, trusted, query, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    authority, url = trustme.CA(), free_url()
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path("server.pem")
    if trusted == "system":
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    options = f"""--bind 127.0.0.1 --port 0 --tls-port {port(url)} --tls-auth-clients no
        --tls-cert-file server.pem --tls-key-file server.pem --logfile redis.log"""
    Path("redis.log").touch()
    with running("redis-server", *options.split()):
        eventually(lambda: "Ready to accept" in Path("redis.log").read_text())
        jobs = Jobs(url.replace("redis:", "rediss:") + query)
        for connect in (
            jobs.redis.ping,
            lambda: jobs.celery.connection_for_read().ensure_connection(max_retries=0),
            lambda: jobs.celery.connection_for_write().ensure_connection(max_retries=0),
        ):
            if trusted and name == "127.0.0.1":
                assert connect()
            else:
                with pytest.raises((RedisError, OperationalError), match="CERTIFICATE_VERIFY"):
                    connect()
