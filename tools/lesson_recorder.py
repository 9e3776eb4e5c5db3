"""Runs inside a lesson's kernel for record_lessons.py, and makes its recordings record."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest import mock

from agentkit import Model, ModelError, RecordedModel, Reply, Request, SetupError
from agentkit.models.build import build
from agentkit.models.matching import describe
from agentkit.models.recorded import play
from agentkit.models.recording import Exchange, Recording
from agentkit.models.sight import as_seen_by
from exercises import _recorded


class Draft:
    """One recording while it is being made. Everything that names it shares this."""

    def __init__(self, path: Path, afresh: bool) -> None:
        self.file = Recording(path)
        self.exchanges = [] if afresh else list(self.file.read())
        self.used: list[Exchange] = []
        self.asked = 0

    def add(self, exchange: Exchange) -> None:
        """Save a reply at once. What it replaces stays in the file until there is a first one."""
        self.exchanges.append(exchange)
        self.asked += 1
        self.file.write(self.exchanges)

    def drop_unused(self) -> str:
        """Keep only what the lesson asked for, and say what was done."""
        used = set(map(id, self.used))
        kept = [each for each in self.exchanges if id(each) in used]
        if kept and kept != self.file.read():
            self.file.write(kept)
        dropped = len(self.exchanges) - len(kept)
        return f"{self.file.path.name}: {len(kept)} replies, {self.asked} new, {dropped} dropped"


class Recorder(RecordedModel):
    """Stands in for a `LessonModel`. It asks the LLM only for what is missing."""

    def __init__(self, job: "Job", path: Path, tier: str = "default") -> None:
        self.llm = job.models[tier]
        super().__init__(path, self.llm)
        self.job, self.draft = job, job.draft(path)
        self._asked_for = tier
        self._times: Counter[str] = Counter()
        # Or two equal requests would both be sent.
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def respond(self, request: Request) -> Reply:
        asked = describe(request)
        async with self._locks[repr(asked)]:
            # At temperature 0 one reply serves every repeat. Above it, each repeat gets its own.
            turn = self._times[repr(asked)] if request.settings.temperature else 0
            self._times[repr(asked)] += 1
            wanted = asked, self._asked_for, self.name
            found = [e for e in self.draft.exchanges if (e.request, e.asked_for, e.model) == wanted]
            if turn >= len(found):
                found.append(self._exchange(request, await self._ask(request)))
                self.draft.add(found[turn])
            self.draft.used.append(found[turn])
            return play(found[turn], request)  # So the run goes on as its replay will.

    async def _ask(self, request: Request) -> Reply:
        settings = replace(request.settings, temperature=request.settings.temperature or 0)
        request = as_seen_by(self.llm, request)
        try:
            return await self.llm.respond(replace(request, settings=settings, on_text=None))
        except (ModelError, SetupError) as error:  # An outage must not become part of a lesson.
            self.job.error = SetupError(f"{self.name} gave no reply. {error}")
            raise self.job.error from None


class Job:
    """The recording of one notebook."""

    def __init__(self, notebook: str, model: str, cheap: str, afresh: bool) -> None:
        smart = build(model)
        self.models: dict[str, Model] = {"default": smart, "smart": smart, "cheap": build(cheap)}
        self.afresh = afresh
        self.prefix = f"{notebook[:2]}-" if notebook[:2].isdigit() else ""
        self.drafts: dict[Path, Draft] = {}
        self.error: SetupError | None = None
        self._reported = 0
        mock.patch.object(_recorded, "LessonModel", partial(Recorder, self)).start()

    def draft(self, path: Path) -> Draft:
        """The draft of a recording. No two lessons share one, or each would drop the other's."""
        if not path.name.startswith(self.prefix) or ".." in path.parts:
            raise SetupError(f'Name this recording "{self.prefix}some-words", not {path.stem!r}.')
        if path not in self.drafts:
            self.drafts[path] = Draft(path, self.afresh)
        return self.drafts[path]

    def after(self, step: str) -> None:
        """Say what a step added. Raise if the LLM failed, even if the step caught that."""
        if self.error:
            raise self.error
        asked = sum(draft.asked for draft in self.drafts.values())
        if asked > self._reported:
            print(f"  {step}: {asked - self._reported} new")
        self._reported = asked

    def finish(self) -> None:
        """After a complete run: drop what is no longer used."""
        for draft in self.drafts.values():
            print(f"  {draft.drop_unused()}")
        for path in sorted(_recorded.FOLDER.glob(f"{self.prefix}*.json")):
            if self.prefix and path not in self.drafts:
                print(f"  {path.name} was not used. Delete it if the lesson no longer needs it.")
