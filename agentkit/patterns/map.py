"""One member, many tasks, a few at a time."""

import asyncio
from collections.abc import Sequence

from agentkit.errors import SetupError
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import all_answers, at_least_one
from agentkit.system.threads import together


class Map(Pattern):
    """Gives a member each task of a list, or each non-empty line of a text, `limit` at a time.

    The parts are named "reviewer 1", "reviewer 2" and so on. It raises only if all of them fail.
    """

    takes_list = True
    edges = ()
    """No task needs the answer to another."""

    def __init__(
        self, member: Member, limit: int = 8, *, name: str | None = None, description: str = ""
    ) -> None:
        super().__init__([member], name=name, description=description)
        self.limit = at_least_one("limit", limit)

    async def solve(self, task: str | Sequence[str]) -> str:
        if isinstance(task, str):
            task = [line for line in task.splitlines() if line.strip()]
        if not all(isinstance(each, str) for each in task):
            raise SetupError(f"{self.name} takes a list of texts. Turn each task into a string.")
        (member,) = self.members
        tasks = {f"{member.name} {number}": each for number, each in enumerate(task, 1)}
        limit, files = asyncio.Semaphore(self.limit), self.attachments
        parts = await together(
            self.ask(member, each, label=label, attachments=files, limit=limit)
            for label, each in tasks.items()
        )
        return all_answers(self, dict(zip(tasks, parts, strict=True)))
