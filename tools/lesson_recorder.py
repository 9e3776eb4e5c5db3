"""Runs inside a lesson's kernel for record_lessons.py, and makes `recorded(name)` record."""

import asyncio
from collections import Counter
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
    """One recording while it is being made. All `with` blocks that name it share this."""

    def __init__(self, path: Path, model_name: str, afresh: bool) -> None:
        self.file = Recording(path)
        saved = self.file.read()
        self.exchanges = [each for each in saved if each.model == model_name and not afresh]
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
    """Stands in for `LessonModel` in one block. It asks the LLM only for what is missing."""

    def __init__(self, job: "Job", path: Path) -> None:
        super().__init__(path, job.model)
        self.job, self.draft = job, job.draft(path, self.name)
        self.error: SetupError | None = None
        self._times: Counter[str] = Counter()
        self._one_at_a_time = asyncio.Lock()  # Or two equal requests would both be sent.

    async def respond(self, request: Request) -> Reply:
        async with self._one_at_a_time:
            asked = describe(request)
            # At temperature 0 one reply serves every repeat. Above it, each repeat gets its own.
            turn = self._times[repr(asked)] if request.settings.temperature else 0
            self._times[repr(asked)] += 1
            found = [each for each in self.draft.exchanges if each.request == asked]
            if turn >= len(found):
                found.append(self._exchange(request, await self._ask(request)))
                self.draft.add(found[turn])
            self.draft.used.append(found[turn])
            return play(found[turn], request)  # So the run goes on as its replay will.

    async def _ask(self, request: Request) -> Reply:
        settings = replace(request.settings, temperature=request.settings.temperature or 0)
        request = as_seen_by(self.job.model, request)
        try:
            return await self.job.model.respond(replace(request, settings=settings, on_text=None))
        except (ModelError, SetupError) as error:  # An outage must not become part of a lesson.
            self.error = self.job.error = SetupError(f"{self.name} gave no reply. {error}")
            raise self.error from None


class Job:
    """The recording of one notebook."""

    def __init__(self, notebook: str, model: str, afresh: bool) -> None:
        self.model: Model = build(model)
        self.afresh = afresh
        self.prefix = f"{notebook[:2]}-" if notebook[:2].isdigit() else ""
        self.drafts: dict[Path, Draft] = {}
        self.error: SetupError | None = None
        self._reported = 0
        mock.patch.object(_recorded, "LessonModel", partial(Recorder, self)).start()

    def draft(self, path: Path, model_name: str) -> Draft:
        """The draft of a recording. No two lessons share one, or each would drop the other's."""
        if path.parent != _recorded.FOLDER or not path.name.startswith(self.prefix):
            raise SetupError(f'Name this recording "{self.prefix}some-words", not {path.stem!r}.')
        if path not in self.drafts:
            self.drafts[path] = Draft(path, model_name, self.afresh)
        return self.drafts[path]

    def after_cell(self, number: int) -> None:
        """Say what a cell added. Raise if the LLM failed, even if the cell caught that."""
        if self.error:
            raise self.error
        asked = sum(draft.asked for draft in self.drafts.values())
        if asked > self._reported:
            print(f"  cell {number}: {asked - self._reported} new")
        self._reported = asked

    def finish(self) -> None:
        """After a complete run: drop what is no longer used."""
        for draft in self.drafts.values():
            print(f"  {draft.drop_unused()}")
        for path in sorted(_recorded.FOLDER.glob(f"{self.prefix}*.json")):
            if self.prefix and path not in self.drafts:
                print(f"  {path.name} was not used. Delete it if the lesson no longer needs it.")
