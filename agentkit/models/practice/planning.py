"""Put rules 1 to 3 together: which calls does a message plainly ask for?

The plan is worked out again at every step, from the same message, and so comes out the same.
Whatever part of it has been called is done: that is why the practice model never loops.
"""

import re
from collections.abc import Sequence

from agentkit.models.embedding import similarity
from agentkit.models.practice import choosing, requests
from agentkit.models.practice.actions import action, after_doubt, with_reply
from agentkit.models.practice.arguments import Filler
from agentkit.models.practice.lookups import delegation, lookup
from agentkit.models.practice.planned_call import PlannedCall
from agentkit.models.practice.requests import Clause
from agentkit.models.practice.schemas import OfferedTool
from agentkit.models.practice.transcript import EARLIER, Transcript
from agentkit.models.practice.words import plain, stem, stems

# A fenced block or a line of a diff is what a request is about, and asks for nothing itself.
_PASTED_CODE = re.compile(r"(?m)^```(?s:.*?)^```|^(?:\+(?!\d| \w)|@@|---|[- ].*(?:\w\(| = )).*")


class Planner:
    """Turns the latest message into steps."""

    def __init__(self, talk: Transcript, tools: Sequence[OfferedTool]) -> None:
        self.talk, self.tools = talk, tools
        self.unserved: list[Clause] = []
        """The parts of the message that no step deals with."""

    def plan(self) -> list[PlannedCall]:
        """The steps for this turn."""
        step = self._continued()
        return [step] if step else self._requested(self.talk.text)

    def scores(self, text: str) -> dict[str, float]:
        """Each tool's score for a text."""
        return choosing.score(text, self.tools, self.talk.instructions)

    def _requested(self, text: str) -> list[PlannedCall]:
        """A step for each request in a message: first the actions, then whatever else is asked."""
        message = requests.clauses(text, self.tools)
        steps: list[PlannedCall] = []
        rest: list[Clause] = []
        for clause in message:
            waits = clause.text.lower().startswith("then") and any(c.mood != "remark" for c in rest)
            if not waits and (step := self._action(clause, message)):
                steps += [step] * (step not in steps)
            elif (stems(clause.body) or clause.is_value) and not requests.bans_deed(
                clause, self.tools
            ):
                rest.append(clause)
        served = self._served_before_handoff(message)
        rest = [clause for clause in rest if clause not in served]
        remarks = [clause for clause in rest if steps and clause.mood in ("remark", "ban")]
        rest = [clause for clause in rest if clause not in remarks]  # those ask for no call
        if not steps and not served and all(clause.mood != "ban" for clause in message):
            rest = rest or message

        found, left = ([], rest) if requests.is_hedged(message) else self._apart(rest)
        if sum(not s.missing for s in found) < 2 and rest and (whole := self._nearest(rest, text)):
            found = [whole]
            left = [c for c in rest if not (whole.tool.is_agent or self._covers(whole, c))]
        left += [c for c in remarks if not any(self._covers(step, c) for step in steps + found)]
        code = "\n".join(_PASTED_CODE.findall(text))
        left = [c for c in left if c.text not in code and not choosing.is_small_talk(c.text)]
        self.unserved = [clause for clause in message if clause in left]
        return steps + found

    def _served_before_handoff(self, message: list[Clause]) -> list[Clause]:
        """For each call that an earlier agent made in this turn, the clause most like it."""
        calls, served = self.talk.calls, []
        last = max((i for i, call in enumerate(calls) if "transfer_to_" in call.name), default=0)
        for call in calls[:last]:
            if message and "transfer_to_" not in call.name:
                deed = f"{plain(call.name)} {list(call.arguments.values())}"
                near = similarity(deed, [clause.text for clause in message])
                served.append(message[near.index(max(near))])
        return served

    def _apart(self, rest: list[Clause]) -> tuple[list[PlannedCall], list[Clause]]:
        """A step for each clause that stands alone and clearly wants one, and the clauses left."""
        groups: list[list[Clause]] = []
        for clause in rest:  # A bare value, such as "Order #4471", belongs to its neighbour.
            if groups and (clause.is_value or all(each.is_value for each in groups[-1])):
                groups[-1].append(clause)
            else:
                groups.append([clause])
        found: list[PlannedCall] = []
        left: list[Clause] = []
        for group in groups if len(groups) > 1 else []:
            text = " ".join(clause.text for clause in group)
            alone = not re.search(r"\b(?:it|they|them)\b", text)
            if not (alone and (step := self._nearest(group, text, clearly=True))):
                left += group
            elif step not in found:
                found.append(step)
        # What is left may be a condition on the others, unless it is a question.
        if all(step.missing for step in found) or any(c.mood != "question" for c in left):
            return [], rest
        return found, left

    def _covers(self, step: PlannedCall, clause: Clause) -> bool:
        """Whether a step deals with a clause: it passes it on, takes its values, or answers it."""
        passed = [step.arguments.get(p.name, "") for p in step.tool.parameters if p.kind == "text"]
        if step.text == clause.text or any(clause.text in each for each in passed):
            return True
        scores = self.scores(clause.text)
        suited = [t for t in self.tools if not t.acts and scores[t.name] >= choosing.THRESHOLD]
        if suited and not step.tool.acts and not clause.is_value:
            return step.tool is max(suited, key=lambda tool: scores[tool.name])
        wanted = [each for each in step.tool.parameters if each.kind != "text"]
        given = Filler(clause.body, self.talk.today, wanted, step.tool.stems).fill()
        taken = {name: step.arguments.get(name) for name in given}
        return clause.mood == "remark" and bool(given) and given == taken

    def _action(self, clause: Clause, message: list[Clause]) -> PlannedCall | None:
        """The one action that a clause asks for. Of two that tie, neither is taken."""
        tools = [tool for tool in self.tools if tool.acts and self.talk.is_whole]
        steps = [step for tool in tools if (step := action(tool, clause, message, self.talk))]
        scores = self.scores(clause.text) if steps else {}
        for step in steps:  # its own verb, and each argument given, speak for a tool
            own_verb = stem(clause.verb) in step.tool.verbs
            scores[step.tool.name] += 0.15 * own_verb + 0.1 * min(len(step.arguments), 2)
        ranked = sorted((scores[step.tool.name] for step in steps), reverse=True)
        if not steps or ranked[0] < max(
            [choosing.THRESHOLD, *(s + choosing.MARGIN for s in ranked[1:])]
        ):
            return None
        return max(steps, key=lambda step: scores[step.tool.name])

    def _nearest(
        self, said: list[Clause], task: str, *, clearly: bool = False
    ) -> PlannedCall | None:
        """The agent or look-up that is nearest in meaning to some clauses."""
        text = " ".join(clause.text for clause in said if not clause.is_value) or task
        if clearly and said[-1].mood == "question":
            task = task.rstrip("?") + "?"  # cut from a longer sentence, it is still a question
        scores, chat = self.scores(text), choosing.small_talk(text)[0]
        asks = [clause for clause in said if clause.mood != "remark"]
        steps, rival = [], 0.0
        for tool in self.tools:
            step = None
            scores[tool.name] += 0.1 * any(
                stem(clause.verb) in tool.verbs or clause.verb in tool.synonyms for clause in asks
            )
            if tool.is_agent:
                step = delegation(tool, task, self.talk)
            elif not tool.acts and all(requests.suits_lookup(c, tool, self.tools) for c in asks):
                step = lookup(tool, said, self.talk)
                scores[tool.name] += (
                    0.1 * min(len(step.identity[1]), 2) if step and not step.missing else 0
                )
            least = choosing.THRESHOLD if clearly else choosing.threshold(tool)
            if step and scores[tool.name] >= max(least, chat):
                steps.append(step)
            elif not step:
                rival = max(rival, scores[tool.name] - 0.1 * tool.acts - 0.1 * (not asks))
        # A look-up must not stand in for a tool that suits far better, but could not be called.
        if rival > choosing.THRESHOLD:
            steps = [
                step
                for step in steps
                if step.tool.is_agent or scores[step.tool.name] > rival - 0.05
            ]
        return max(steps, key=lambda step: scores[step.tool.name], default=None)

    def _continued(self) -> PlannedCall | None:
        """The step that was waiting for a value, if this message replies to the question."""
        talk, (question, said) = self.talk, self.talk.open_question()
        if not question:
            return None
        latest = requests.clauses(talk.text, self.tools)
        if any(clause.mood == "ban" or requests.takes_back(clause.text) for clause in latest):
            return None
        new = self._requested(talk.text) if any(c.mood != "remark" for c in latest) else []
        for call in talk.earlier_calls[-3:][::-1]:  # a specialist's question goes back to it
            tool = next((t for t in self.tools if t.name == call.name and t.is_agent), None)
            if tool and question in call.result and all(step.tool is tool for step in new):
                name = next(each.name for each in tool.parameters if each.kind == "text")
                task, joint, earlier = str(call.arguments.get(name)).partition(EARLIER)
                task = f"{task}\n{question}\n{talk.text}{joint}{earlier}"
                return PlannedCall(tool, talk.text, call.arguments | {name: task})

        step: PlannedCall | None = None
        unserved: list[Clause] = []
        for text in [*said, talk.text]:  # go through it all again, from the request on
            replied = step and with_reply(step, text, talk)
            asks = any(c.mood != "remark" for c in requests.clauses(text, self.tools))
            steps = self._requested(text) if not replied and (asks or not step) else []
            asked = [each for each in steps if question.endswith(f" {each.tool.name}.")]
            if text is talk.text and steps:
                return None  # a new request
            step = replied or (asked[0] if asked else step and after_doubt(step, text, talk))
            unserved = self.unserved if asked else unserved
        self.unserved = unserved  # what the request left undone is still undone
        return step
