"""Stages in a chain: each works on what the one before it wrote."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from agentkit.attachments import Attachment
from agentkit.patterns.base import Member, Pattern
from agentkit.patterns.edges import Edge
from agentkit.result import Result


class Pipeline(Pattern):
    """The last stage gives the answer. If one fails, the rest are skipped and it raises."""

    def __init__(
        self, stages: Iterable[Member], *, name: str | None = None, description: str = ""
    ) -> None:
        super().__init__(stages or (), name=name, description=description)
        self.edges = tuple(Edge(a.name, b.name) for a, b in pairwise(self.members))
        self.takes_list = self.members[0].takes_list

    async def solve(self, task: Any) -> Result:
        later, files = list(self.members), self.attachments
        while True:
            stage = later.pop(0)
            part = await self.ask(stage, task, attachments=files)
            if part.error or not part.result:
                for each in later:
                    self.skip(each)
                raise self.failure({stage.name: part})
            if not later:
                return part.result
            # A list, such as a planner's, reaches a Map whole. All others read the text.
            whole = later[0].takes_list and isinstance(part.result.output, list)
            task = part.result.output if whole else part.result.text
            files = Attachment.find(part.result.output)
