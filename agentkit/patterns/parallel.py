"""One task, many members, all at once."""

from collections.abc import Iterable

from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.common import all_answers
from agentkit.system.threads import together


class Parallel(Pattern):
    """The answer is every member's, labelled and in order. It raises only if all of them fail."""

    edges = ()
    """No member waits for another."""

    def __init__(
        self, members: Iterable[Member], *, name: str | None = None, description: str = ""
    ) -> None:
        super().__init__(members or (), name=name, description=description)

    async def solve(self, task: str) -> str:
        outcomes = await together(self.ask(member, task) for member in self.members)
        parts = {member.name: part for member, part in zip(self.members, outcomes, strict=True)}
        return all_answers(self, parts)
