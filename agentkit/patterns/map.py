"""One member, many tasks, a few at a time."""

from collections.abc import Sequence

from agentkit.errors import SetupError
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import all_answers, at_least_one
from agentkit.result import Part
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
        waiting = iter(tasks.items())
        parts: dict[str, Part] = {}

        async def worker() -> None:
            for label, each in waiting:  # The workers share one iterator, so none takes it twice.
                parts[label] = await self.ask(
                    member, each, label=label, attachments=self.attachments
                )

        await together(worker() for _ in range(min(self.limit, len(tasks))))
        return all_answers(self, {label: parts[label] for label in tasks})
