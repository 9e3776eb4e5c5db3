"""Submit a job, follow it, decide on it, cancel it. Redis holds the job; Celery carries its id."""

import hashlib
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from celery import Celery
from kombu.exceptions import OperationalError
from pydantic import BaseModel
from redis import RedisError
from redis_store import RedisStore

from agentkit import Session, SessionBusy, ToolCall

ENDINGS = ("done", "failed", "cancelled", "paused")
REDIS_DOWN = (RedisError, OperationalError)


class Update(BaseModel):
    """One line of a job's progress."""

    kind: Literal["queued", "started", "step", "done", "failed", "cancelled", "paused"]
    text: str = ""
    unknown: list[ToolCall] = []  # On an ending: the calls that may or may not have taken effect.
    pending: dict[str, str] = {}  # On a pause: what each waiting call would do, by its id,
    records: dict[str, Any] = {}  # and the records that this was written from.


class Job(BaseModel):
    id: str
    task: str
    session_id: str
    start: int  # How many messages the session had before this job.
    decisions: dict[str, bool] = {}  # After a pause: whether each waiting call may run,
    approved: dict[str, Any] = {}  # and the records of those that may, as the person saw them.


class Jobs:
    def __init__(self, url: str, lease: float = 15) -> None:
        self.store = RedisStore(url, lease)
        self.redis = self.store.redis
        self.celery = Celery("jobs", broker_read_url=url, broker_write_url=url)
        if url.startswith("rediss:"):  # The store checks certificates. Celery must be told to.
            self.celery.conf.broker_use_ssl = {"ssl_cert_reqs": "required"}

    def submit(self, task: str, session_id: str | None = None, *, key: str | None = None) -> str:
        """Queue a job and return its id. However often you submit with one `key`, it is one job."""
        if not task.strip() or len(task) > 8000:
            raise ValueError("A task is some text, of at most 8000 characters.")
        if key == "":
            raise ValueError("The key is empty. Give each job its own, such as an order number.")
        id = hashlib.sha256(key.encode()).hexdigest()[:32] if key else uuid.uuid4().hex
        session = Session(session_id, store=self.store)

        def save(transaction: Any) -> None:  # It runs again if another process got there first.
            last = self._latest(session.id)  # Read first, so that it is never this very job.
            if not self.redis.exists(f"job:{id}"):
                if last and not self.outcome(last):
                    raise SessionBusy(f"Job {last} has this session. Wait for it, or cancel it.")
                job = Job(id=id, task=task, session_id=session.id, start=len(session.history))
                _save(job, transaction)

        self.redis.transaction(save, f"job:{id}", f"latest-job:{session.id}")
        job = self.find(id)
        if job.task != task or session_id not in (None, job.session_id):
            raise ValueError(f"Job {id} has this key, with another task or session. Use a new key.")
        return self.send(id)

    def pending(self, id: str) -> dict[str, str]:
        """What each call that a paused job waits for would do, by the call's id."""
        if (latest := self._latest(self.find(id).session_id)) != id:
            raise LookupError(f"Job {id} is not waiting for a decision. Job {latest} came after.")
        if self.is_cancelled(id) or not (pending := self.updates(id)[-1].pending):
            raise LookupError(f"Job {id} is not waiting for a decision.")
        return pending

    def decide(self, id: str, decisions: dict[str, bool]) -> str:
        """Go on from a paused job as a new one, and return its id. A call left out is denied."""
        job = self.find(id).model_copy(update={"id": uuid.uuid4().hex})

        def save(transaction: Any) -> None:
            job.decisions = {call: decisions.get(call) is True for call in self.pending(id)}
            records = self.updates(id)[-1].records
            job.approved = {
                k: v for c in records if job.decisions[c] for k, v in records[c].items()
            }
            job.start = len(Session(job.session_id, store=self.store).history) - 1
            _save(job, transaction)

        self.redis.transaction(save, f"latest-job:{job.session_id}", f"cancel:{id}")
        return self.send(job.id)

    def follow(self, id: str) -> Iterator[Update]:
        """Every update from the first, as it comes, until the job ends."""
        seen: list[Update] = []
        while not seen or seen[-1].kind not in ENDINGS:
            time.sleep(0.2)
            before, seen = len(seen), self.updates(id)
            yield from seen[before:]

    def outcome(self, id: str) -> Update | None:
        """How the job ended, or `None` if it has not."""
        last = self.updates(id)[-1]
        return last if last.kind in ENDINGS else None

    def cancel(self, id: str) -> None:
        """Stop the job soon. What it has done stays done."""
        self.redis.set(f"cancel:{self.find(id).id}", 1)
        with suppress(SessionBusy), self.store.lock(f"job/{id}"):  # Or else its worker ends it.
            if not self.outcome(id):
                self.report(id, Update(kind="cancelled"))

    def is_cancelled(self, id: str) -> bool:
        return bool(self.redis.exists(f"cancel:{id}"))

    def find(self, id: str) -> Job:
        if not (found := self.redis.get(f"job:{id}")):
            raise LookupError(f"There is no job {id!r}. Use the id that submit gave you.")
        return Job.model_validate_json(found)

    def updates(self, id: str) -> list[Update]:
        stored = [Update.model_validate_json(each) for each in self.store.load(f"updates:job/{id}")]
        return [Update(kind="queued", text=self.find(id).task), *reversed(stored)]

    def report(self, id: str, update: Update) -> None:
        """Add an update. The store refuses it if someone else holds the job's lock."""
        if update.kind in ENDINGS:  # The doubtful calls come from the history, not from a model.
            job = self.find(id)
            messages = Session(job.session_id, store=self.store).history[job.start :]
            update.unknown = [c for m in messages for c in m.calls if c.status == "unknown"]
        self.store.append(f"updates:job/{id}", update.model_dump_json())

    def send(self, id: str) -> str:
        """Tell a worker about a job. It does no harm if the message is lost, or comes twice."""
        self.celery.send_task("run_job", [id], retry=False)
        return id

    def _latest(self, session_id: str) -> str:
        return str(self.redis.get(f"latest-job:{session_id}") or "")


def _save(job: Job, transaction: Any) -> None:
    transaction.multi()
    transaction.set(f"job:{job.id}", job.model_dump_json())
    transaction.set(f"latest-job:{job.session_id}", job.id)
    transaction.sadd("open-jobs", job.id)
