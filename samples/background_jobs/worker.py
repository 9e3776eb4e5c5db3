"""Running a job. Its message may come twice, or after a crash, so this is safe to repeat."""

import asyncio
import logging
import os
import socket
import threading
import time
from contextlib import suppress

from jobs import REDIS_DOWN, Job, Jobs, Update
from redis_store import LEASE
from team import clerk

from agentkit import AgentKitError, Budget, Event, Session, SessionBusy, get_model
from tools import Services, describe

MAX_STARTS = 5  # A job that kills every worker it reaches must not go round for ever.
NOT_NOW = (SessionBusy, *REDIS_DOWN)


def serve(jobs: Jobs) -> None:
    """Be a Celery worker. Agents mostly wait, so threads are enough."""

    @jobs.celery.task(name="run_job", shared=False)  # type: ignore[untyped-decorator]
    def deliver(id: str) -> None:
        run_job(jobs, id)

    def keep_resending() -> None:
        while True:
            with suppress(*NOT_NOW):
                resend(jobs)
            time.sleep(jobs.store.lease)

    jobs.redis.ping()  # A wrong address or certificate is reported now, and so is a missing key.
    if getattr(get_model(clerk.model), "name", "") == "practice":
        logging.warning("No LLM is chosen, so a script runs the jobs. See .env.example.")
    threading.Thread(target=keep_resending, daemon=True).start()
    options = ["--pool=threads", "--concurrency=4", "--prefetch-multiplier=1", "--without-mingle"]
    jobs.celery.worker_main(["--quiet", "worker", f"--hostname={os.getpid()}@%h", *options])


def resend(jobs: Jobs) -> None:
    """Send each open job that no worker holds, unless it may just be waiting for its turn."""
    queue_is_empty = not jobs.redis.llen("celery")
    for id in jobs.redis.sscan_iter("open-jobs"):
        if not jobs.redis.exists(f"{LEASE}job/{id}") and (queue_is_empty or jobs.updates(id)[1:]):
            jobs.send(id)


def run_job(jobs: Jobs, id: str) -> None:
    """If another worker has the job, or Redis is down, the job stays open and is sent again."""
    with suppress(*NOT_NOW), jobs.store.lock(f"job/{id}"):
        try:
            if not jobs.outcome(id):
                jobs.report(id, asyncio.run(work(jobs, jobs.find(id))))
        except Exception as error:
            if isinstance(error, NOT_NOW) or isinstance(error.__cause__, NOT_NOW):
                return
            logging.error("Job %s failed: %r", id, error)
            text = str(error) if isinstance(error, AgentKitError) else "See the worker's log."
            jobs.report(id, Update(kind="failed", text=text))
        jobs.redis.srem("open-jobs", id)


async def work(jobs: Jobs, job: Job) -> Update:
    """Start the job, or go on from where it stopped, and return how it ended."""
    session = Session(job.session_id, store=jobs.store, max_turns=4)
    so_far = session.history[job.start :]
    if so_far and so_far[-1].role == "assistant" and not so_far[-1].calls:
        return Update(kind="done", text=so_far[-1].text)  # Its worker died just before reporting.
    if jobs.is_cancelled(job.id):
        return Update(kind="cancelled")
    if sum(update.kind == "started" for update in jobs.updates(job.id)) >= MAX_STARTS:
        return Update(kind="failed", text=f"Gave up: it was interrupted {MAX_STARTS} times.")

    def report_step(event: Event) -> None:
        if event.call:
            news = event.call.result if event.kind == "tool_result" else "..."
            jobs.report(job.id, Update(kind="step", text=f"{event.call.name}: {news}"))

    name = f"{os.getpid()}@{socket.gethostname()}"
    jobs.report(job.id, Update(kind="started", text=f"on worker {name}"))
    is_slow = getattr(get_model(clerk.model), "name", "").startswith("local")
    run = clerk.run_async(
        None if so_far else job.task,  # With no task, a run goes on from where it stopped.
        session=session,
        context=Services(jobs.redis, job.approved),
        budget=Budget(requests=50, seconds=None if is_slow else 3600),
        decisions={c.id: job.decisions[c.id] for c in session.pending if c.id in job.decisions},
        on_event=report_step,
    )
    running = asyncio.create_task(run)
    while not running.done():
        if jobs.is_cancelled(job.id):
            return Update(kind="cancelled")  # asyncio.run() cancels the run, and waits for it.
        await asyncio.wait([running], timeout=0.2)
    result = running.result()
    ending = Update(kind="paused" if result.pending else "done", text=result.text)
    for call in result.pending:
        ending.pending[call.id], ending.records[call.id] = describe(call)
        ending.text += f"Needs approval: {ending.pending[call.id]}.\n"
    ending.text += f"python main.py decide {job.id}" if result.pending else ""
    return ending
