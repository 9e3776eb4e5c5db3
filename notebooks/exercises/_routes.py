"""Every way that a message can go through a team, found by a script that makes each choice in turn.

The script reads no description, so a team is judged on what it can do and not on its wording.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

from agentkit import LimitExceeded, Reply, Request, Result, Session, ToolCall, use_model
from exercises._scorecard import Team

Schema = dict[str, Any]
Values = Callable[[str, Schema], list[object]]
"""From a parameter's name and schema to the values to try. With none, it is left out."""


@dataclass(frozen=True)
class Desk:
    """An agent as its model sees it. Names will not do, since two agents may have the same one."""

    instructions: str
    tools: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """One call. `choice` says which of the values to take for each parameter."""

    desk: Desk
    tool: str
    choice: tuple[int, ...]

    @property
    def is_handoff(self) -> bool:
        return self.tool.startswith("transfer_to_")


Route = tuple[Step, ...]


def _options(schema: Schema, values: Values) -> dict[str, list[object]]:
    options = {}
    for name, field in schema.get("properties", {}).items():
        field = field.get("anyOf", [field])[0]
        field = schema.get("$defs", {}).get(field.get("$ref", "").rpartition("/")[2], field)
        if found := values(name, field):
            options[name] = found
    return options


class _Follower:
    """Takes the steps of a route. Then each agent repeats what its tool said."""

    name = "script"

    def __init__(self, route: Route, values: Values) -> None:
        self._steps, self._values = list(route), values
        self.further: list[Step] = []
        """What the agent at the end of the route could have done next."""

    async def respond(self, request: Request) -> Reply:
        last = request.messages[-1]
        if last.calls and not last.calls[0].name.startswith("transfer_to_"):
            return self._answer(request, last.calls[0].result)
        desk = Desk(request.instructions, tuple(tool.name for tool in request.tools))
        options = {tool.name: _options(tool.parameters, self._values) for tool in request.tools}
        if self._steps and self._steps[0].tool in options:
            step = self._steps.pop(0)
            picks = zip(options[step.tool].items(), step.choice, strict=False)
            arguments = {name: each[pick % len(each)] for (name, each), pick in picks}
            return Reply(calls=[ToolCall(step.tool, arguments)])
        self.further += [
            Step(desk, tool, choice)
            for tool, each in options.items()
            for choice in product(*(range(len(values)) for values in each.values()))
        ]
        return self._answer(request, "(No tool was called.)")

    def _answer(self, request: Request, text: str) -> Reply:
        if not request.output_schema:
            return Reply(text=text)
        options = _options(request.output_schema, self._values)
        said = {name: each[0] for name, each in options.items()}
        said |= {name: text for name in said if re.search("answer|reply|response|text", name)}
        return Reply(text=json.dumps(said))


def follow(
    team: Team, message: str, route: Route, values: Values, session: Session
) -> tuple[Result, list[Step]]:
    """Send a message along a route. Returns the run, and the steps that could come next."""
    with use_model(script := _Follower(route, values)):
        try:
            return team.run(message, session=session), script.further
        except LimitExceeded as error:
            assert error.result
            return error.result, []


def every_route(attempt: Callable[[Route], list[Step]]) -> None:
    """Try each route, shortest first. `attempt` returns the next steps that `follow` found."""
    routes: list[Route] = [()]
    seen = set()
    for route in routes:
        askers = frozenset(step.desk for step in route if not step.is_handoff)
        for step in attempt(route):
            if (askers, step) not in seen:  # Handoffs go in circles.
                seen.add((askers, step))
                routes.append((*route, step))
