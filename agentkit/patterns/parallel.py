"""One task, many members, all at once."""

from agentkit import Pattern, together
from agentkit.patterns.common import labelled, text_of


class Parallel(Pattern):
    """`Parallel(members)` gives every member the task. It raises only if all of them fail."""

    async def solve(self, task: str) -> str:
        outcomes = await together(self.ask(member, task) for member in self.members)
        parts = {member.name: part for member, part in zip(self.members, outcomes, strict=True)}
        if all(part.error for part in parts.values()):
            raise self.failure(parts)
        return labelled({name: text_of(part) for name, part in parts.items()})
