"""Run agents as background jobs. Start with: python main.py up"""

import argparse
import os
import re
import signal
import sys
import time
import uuid
from contextlib import ExitStack
from pathlib import Path

from dotenv import dotenv_values
from jobs import REDIS_DOWN, Jobs
from local import redis_server, running
from worker import serve

from agentkit import AgentKitError

HERE = Path(__file__).parent
DEFAULT_URL = "redis://127.0.0.1:6390"

parser = argparse.ArgumentParser(description=__doc__)
add = parser.add_subparsers(dest="command", required=True).add_parser
start = add("up", help="start Redis and a worker, until Ctrl-C")
start.add_argument("--workers", type=int, default=1)
start.add_argument("--folder", type=Path, default=HERE / "saved", help="for Redis's data")
add("worker", help="start one more worker, on any machine that can reach REDIS_URL")
submit = add("submit", help="queue a job, and print its id")
submit.add_argument("task")
submit.add_argument("--session", help="a conversation to start or go on with")
submit.add_argument("--key", help="the same key makes only one job")
add("follow", help="show a job's progress until it ends").add_argument("id")
add("result", help="show how a job ended").add_argument("id")
add("decide", help="approve or deny, and print the next job's id").add_argument("id")
add("cancel", help="stop a job").add_argument("id")
add("ledger", help="list all that the tools have really done")


def say(text: str, *, aside: bool = False) -> None:
    """Print text, without the control characters that would steer a terminal or reorder a line."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)
    file = sys.stderr if aside else sys.stdout
    text = text.encode(file.encoding, "backslashreplace").decode(file.encoding)  # For Windows.
    print(text, file=file, flush=True)


def up(jobs: Jobs, url: str, folder: Path, workers: int) -> None:
    """Run until Ctrl-C. Fail if Redis goes, or the last worker does."""
    if sys.platform == "win32" or not (port := re.fullmatch(r"redis://127\.0\.0\.1:(\d+)", url)):
        raise ValueError(f"`up` needs Linux, macOS or WSL, and a REDIS_URL like {DEFAULT_URL}.")
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with redis_server(folder, int(port[1])), ExitStack() as stack:
        command = [sys.executable, __file__, "worker"]
        started = [stack.enter_context(running(*command)) for _ in range(workers)]
        say(f"Redis is at {url}. Workers: {workers}. Ctrl-C stops them all.")
        while jobs.redis.ping() and (not started or any(w.poll() is None for w in started)):
            time.sleep(1)
        raise OSError("Every worker has stopped.")


def act(options: argparse.Namespace) -> int:
    settings = {**dotenv_values(HERE / ".env", encoding="utf-8-sig"), **os.environ}
    url = settings.get("REDIS_URL") or DEFAULT_URL
    if not re.fullmatch(r"[1-9]\d*", lease := settings.get("LEASE_SECONDS") or "15"):
        raise ValueError("LEASE_SECONDS must be a whole number, 1 or more.")
    jobs = Jobs(url, int(lease))
    match options.command:
        case "up":
            up(jobs, url, options.folder, options.workers)
        case "worker":
            serve(jobs)
        case "submit":
            say(jobs.submit(options.task, options.session, key=options.key))
        case "decide":
            decisions = {}
            for call, what in jobs.pending(options.id).items():
                say(f"{what}? [y/N]", aside=True)
                decisions[call] = sys.stdin.readline().strip().lower() in ("y", "yes")
            say(jobs.decide(options.id, decisions))
        case "cancel":
            jobs.cancel(options.id)
        case "ledger":
            say("\n".join(map(str, jobs.redis.lrange("ledger", 0, -1))))
        case "result" if not jobs.outcome(options.id):
            say("The job has not ended yet. `follow` waits for it.", aside=True)
            return 3
        case "follow" | "result":
            only_last = options.command == "result"
            for update in jobs.updates(options.id)[-1:] if only_last else jobs.follow(options.id):
                say(f"{update.kind:9} {update.text.strip()}".replace("\n", "\n" + " " * 10))
            for doubtful in update.unknown:
                say(f"OUTCOME UNKNOWN, check it: {doubtful.name} {doubtful.arguments}")
            return 0 if update.kind == "done" and not update.unknown else 1
    return 0


def main(arguments: list[str] | None = None) -> int:
    options = parser.parse_args(arguments)
    key = getattr(options, "key", None)
    options.key = uuid.uuid4().hex if key is None else key  # So a failed submit is safe to repeat.
    try:
        return act(options)
    except REDIS_DOWN as error:
        say(f"{error} Check REDIS_URL, or start Redis: python main.py up", aside=True)
        if options.command == "submit":
            say(f"To be sure of only one job, submit again with --key {options.key}", aside=True)
    except (AgentKitError, LookupError, OSError, ValueError) as error:
        say(str(error), aside=True)
        if options.command == "up" and getattr(error, "errno", None):
            say("`up` needs redis-server, and a free port in REDIS_URL.", aside=True)
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main())
