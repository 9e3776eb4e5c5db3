"""Decide which tools a turn needs.

The plan is worked out afresh at every step, from the same message, and so comes out the same.
Whatever part of it has been called is done: that is why the practice model never loops.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentkit.messages import ToolCall
from agentkit.models.practice import quoting, scoring
from agentkit.models.practice.arguments import Filled, fill, parameters
from agentkit.models.practice.conversation import TRANSFER, Conversation
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.procedures import prerequisite, steps_in
from agentkit.models.practice.scoring import takes_task, title
from agentkit.models.practice.values import introduced, scan, subject
from agentkit.models.practice.words import plain, sentences, stems
from agentkit.models.protocol import NO_TOOL, ToolSchema

FAINT, FAIR, CLEAR = 0.03, 0.15, 0.3  # scores

REFERS_BACK = re.compile(r"\b(?:it|that|them|those|these|they|this one|same|instead|again)\b", re.I)
ELLIPSIS = re.compile(r"^(?:ok\W+)?(?:and |now )?(?:(?:what|how) about|and|same for)\b", re.I)
_CORRECTS = re.compile(
    r"\b(?:instead|actually|make (?:it|that)|(?:move|push) (?:it|that|my))\b", re.I
)
_COMES = re.compile(r"(?i)\b(?:i|we)\b(?:'d like to| want to)? (?:come|visit|(?:stop|drop) by)\b")
_EDITS = re.compile("change|update|modify|reschedule|edit|amend")
_JOINS = r"(?:[.,;]? (?:and also|and then|and|also|plus|then),? |; |(?<=\?) +)"


@dataclass
class Plan:
    """The tools to call, each with the words that ask for it, or else what to say."""

    steps: list[tuple[ToolSchema, str]] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    reply: str | None = None
    in_order: bool = False
    answering: bool = False
    """Whether the message answers a question, and so continues an earlier request."""


def _summary(tool: ToolSchema) -> str:
    """The words that say what a tool does, without any examples of what it does it to."""
    opening = re.split(r"\.\s|\n|such as|e\.g\.|for example", tool.description)[0]
    return f"{plain(tool.name)} {opening}"


class Planner:
    """The rules for choosing, tried in the order of `plan`."""

    def __init__(self, talk: Conversation, tools: Sequence[ToolSchema]) -> None:
        self.talk = talk
        used = {call.name for call in talk.calls if call.name.startswith(TRANSFER)}
        self.tools = {tool.name: tool for tool in tools if tool.name not in used}
        self.own = [name for name in self.tools if not name.startswith(TRANSFER)]
        self.lines = scoring.guidance(tools, talk.instructions)

    def plan(self) -> Plan:
        """What this turn needs."""
        text = self.talk.text
        scores = self._scores()
        chat, pleasantry = scoring.small_talk(text)
        best = max(scores, key=lambda name: scores[name], default="")
        top = scores.get(best, 0.0)
        plan = Plan(scores=scores | {NO_TOOL: max(chat, 0)} if scores else {})

        if waiting := self._continued(scores, chat):
            return Plan([(waiting, text)], answering=True)
        if not text:
            plan.reply = "What can I do for you?"
        elif memory := quoting.recall(self.talk, tool_fits=top > CLEAR + 0.1):
            plan.reply = memory
        elif name := self._introduction():
            if keeper := self._keeps_names():
                plan.steps = [(keeper, text)]
            plan.reply = f"Hello, {name}! What can I do for you?"
        elif chat > max(top, FAINT if len(scores) > 1 else CLEAR) and self._idle():
            plan.reply = pleasantry
        elif steps := self._procedure(best, top):
            plan.steps, plan.in_order = [(self.tools[name], text) for name in steps], True
        elif chosen := self._choice(scores):
            plan.steps = self._requests(chosen)
        return plan

    def arguments(self, tool: ToolSchema, text: str, *, answering: bool = False) -> Filled:
        """A tool's arguments, as far as the conversation gives them."""
        sources = self.talk.sources(text, answering=answering)
        return fill(tool.parameters, sources, self.talk.today, _summary(tool))

    def lookup(self, tool: ToolSchema, text: str, *, answering: bool) -> ToolCall | None:
        """A call that may find the id that a tool needs, from who the user is."""
        if not any(each.kind == "code" and each.required for each in parameters(tool.parameters)):
            return None
        for name in sorted(set(self.own) - {call.name for call in self.talk.calls}):
            other = self.tools[name]
            takes = parameters(other.parameters, _summary(other))
            by_person = any(p.looks_up and p.kind in ("person", "email", "phone") for p in takes)
            if by_person and similarity(plain(name), [plain(tool.name)])[0] > CLEAR:
                filled = self.arguments(other, text, answering=answering)
                if filled.arguments and not filled.missing:
                    return ToolCall(name, filled.arguments)
        return None

    def _score(self, text: str) -> dict[str, float]:
        return scoring.score(text, list(self.tools.values()), self.lines)

    def _scores(self) -> dict[str, float]:
        """Scores for the message, nudged by what the conversation makes likely."""
        talk, last = self.talk, self.talk.last_call
        made = last.status != "error" if last else talk.background  # something that can change
        corrects = bool(made and _CORRECTS.search(talk.text))
        scores = self._score(f"Change it: {talk.text}" if corrects else talk.text)
        top = max(scores.values(), default=0)
        kinds = {value.kind for value in scan(talk.text, talk.today)}
        who = kinds & {"number", "people"} or _COMES.search(talk.text)
        plans = who and kinds & {"date", "time"}  # who is coming, and when
        if plans or (top < CLEAR - 0.05 and self._has_values(talk.text)):
            takes = {p.kind for name in self.own for p in parameters(self.tools[name].parameters)}
            for name, tool in self.tools.items():
                if plans and not takes_task(tool) and not takes & {"date", "time", "moment"}:
                    scores[name] *= 0.6
                scores[name] += 0.3 * scoring.suits_values(kinds, tool)
        bare = not subject(talk.text, talk.today) and self._has_values(talk.text)
        if last and last.name in scores and top < CLEAR + 0.1:
            echo = ELLIPSIS.search(talk.text) and len(subject(talk.text, talk.today)) < 2
            if (bare or echo) and not corrects:
                scores[last.name] += 0.25  # "What about Friday?" means the same again
            elif takes_task(self.tools[last.name]) and REFERS_BACK.search(talk.text):
                scores[last.name] += 0.1
        for name in sorted(self.own, key=lambda name: -scores[name])[:4]:
            tool = self.tools[name]
            if len(scores) > 1 and scores[name] > top - 0.15 and not takes_task(tool):
                # A tool that has a use for the values in the message is likelier to be meant.
                scores[name] += 0.04 * min(self.arguments(tool, talk.text).evidence, 3)
                needs_id = any(p.kind == "code" and p.required for p in parameters(tool.parameters))
                scores[name] += 0.1 * (needs_id and corrects)
        editors = [name for name in self.own if _EDITS.match(name)]
        if editors and self._revises():
            scores[max(editors, key=lambda name: scores[name])] = max(scores.values()) + 0.05
        elif last and last.name in self.own and last.status == "error" and bare:
            scores[last.name] = max(scores.values()) + 0.05  # new values for what failed
        return scores

    def _revises(self) -> bool:
        """Whether the message only gives new values for what was just made: "we'll be 3 now"."""
        talk, last = self.talk, self.talk.last_call
        if not last or last.status != "ok" or not scoring.ACTS.match(last.name) or talk.waiting:
            return False
        kinds = {value.kind for value in scan(talk.text, talk.today)}
        more = re.search(r"(?i)\b(?:another|also|too|second|again|and)\b", talk.text)
        new = subject(talk.text, talk.today) - {"people"}
        return bool(kinds & {"date", "time", "number", "people"}) and not more and not new

    def _continued(self, scores: dict[str, float], chat: float) -> ToolSchema | None:
        """The tool whose question this message answers, unless it clearly changes the subject."""
        talk, last = self.talk, self.talk.last_call
        name = talk.waiting[2] if talk.waiting else ""
        if last and "task" in last.arguments:  # was it a specialist's question, passed on?
            relayed = talk.before[-1].text.endswith(last.result.strip())
            quoted = talk.waiting and talk.waiting[0] in last.result
            name = last.name if quoted or (relayed and (name or last.result[-1:] == "?")) else name
        about = subject(talk.text, talk.today)
        if talk.waiting and talk.asides:
            # After an aside, only a message that is nothing but values goes back to the question.
            if about or chat > 0.5 or not scan(talk.text, talk.today):
                return None
            return self.tools.get(name) or self.tools.get(f"{TRANSFER}{talk.asker}")
        if name not in self.tools:
            return None
        rival = max((score for other, score in scores.items() if other != name), default=0)
        asks = talk.text.endswith("?") or scoring.ASKS.match(talk.text)
        if asks and about and not self._has_values(talk.text) and scores[name] < max(rival, CLEAR):
            return None
        brief = len(talk.text.split()) <= 2
        if about and rival > max(scores[name] + 0.1, CLEAR + 0.15 * brief):
            return None
        yes_or_no = re.match(r"(?i)(?:yes|yeah|sure|no)\b(?! thank)", talk.text)
        idle = chat > 0.5 and not yes_or_no and not self._has_values(talk.text)
        return None if idle else self.tools[name]

    def _choice(self, scores: dict[str, float]) -> ToolSchema | None:
        """The best tool or handoff, if it is good enough."""
        talk = self.talk
        senders = {message.agent for message in talk.turn if message.calls}
        handed = any(call.name.startswith(TRANSFER) for call in talk.calls)
        known = quoting.known(talk, self.lines)
        ranked = sorted(scores, key=lambda name: -scores[name])
        mine = max([known, *(scores[name] for name in self.own)])
        exits = [name for name in ranked if name not in self.own]
        if handed and (self.own or known > FAIR or len(exits) == 1):
            # Whoever passed this on has already turned it down.
            exits = [
                name
                for name in exits
                if title(self.tools[name]) not in senders or scores[name] > mine + FAIR
            ]
        if exits and not talk.results:
            if scores[exits[0]] > max(mine + 0.1 * handed, FAIR if self.own else FAINT):
                return self.tools[exits[0]]
            # Nothing here suits, so go back to the agent that sent the user here.
            routers = {m.agent for m in talk.before for c in m.calls if c.name.startswith(TRANSFER)}
            back = [name for name in exits if title(self.tools[name]) in routers]
            if back and not handed and not self._suits_me(scores, mine):
                return self.tools[back[0]]
        for name in [name for name in ranked if name in self.own][:1]:
            tool = self.tools[name]
            if known > max(scores[name] + 0.1, CLEAR + 0.1):
                return None  # the instructions hold the answer
            enough = scores[name] > FAINT or len(self.own) == 1 or handed
            filled = self.arguments(tool, talk.text)
            if scoring.ACTS.match(name) and not filled.evidence:  # a deed needs a good reason
                needed = CLEAR if scoring.ASKS.match(talk.text) else FAIR
                return tool if scores[name] > needed else None
            if scores[name] > FAIR or (enough and not filled.missing):
                return tool
        return None

    def _suits_me(self, scores: dict[str, float], mine: float) -> bool:
        """Whether a message is for this agent, judged with no rival to compare it with."""
        talk = self.talk
        if self.own and len(subject(talk.text, talk.today)) > 1 and not _CORRECTS.search(talk.text):
            by_words = self._score(talk.text)  # a time alone would suit any tool that takes one
            if max(quoting.known(talk, self.lines), *(by_words[name] for name in self.own)) < FAIR:
                return False
        if mine >= CLEAR or not self.own:
            return mine >= CLEAR
        tool = self.tools[max(self.own, key=lambda name: scores[name])]
        if self._has_values(talk.text):
            return self.arguments(tool, talk.text).evidence > 0
        return mine > FAIR and not scoring.ACTS.match(tool.name)

    def _requests(self, chosen: ToolSchema) -> list[tuple[ToolSchema, str]]:
        """One step, or one for each clause where the clauses clearly want different things."""
        text = self.talk.text
        clauses = re.split(_JOINS, text, flags=re.I)
        if chosen.name not in self.own or not 1 < len(clauses) <= 5:
            return [(chosen, text)]
        groups: list[tuple[str, str]] = []
        for clause in clauses:
            scores = self._score(clause)
            best = max(self.own, key=lambda name: scores[name])
            current = groups[-1][0] if groups else ""
            stands = len(clause.split()) > 1 and subject(clause, self.talk.today)
            clear = scores[best] > max(CLEAR - 0.05, scores.get(current, 0) + 0.12)
            if not groups or (current and stands and clear):
                groups.append((best if stands and clear else "", clause))
            else:
                best = current or (best if stands and clear else "")
                groups[-1] = (best, f"{groups[-1][1]} and {clause}")
        if len(groups) > 1 and chosen.name in dict(groups):
            return [(self.tools[name], clause) for name, clause in groups]
        return [(chosen, text)]

    def _procedure(self, best: str, top: float) -> list[str]:
        """The tools to call in order, where the message or the instructions set out steps."""
        text = self.talk.text
        if len(named := steps_in(text, self.own)) > 1:
            return named
        for line in sentences(self.talk.instructions)[:100]:
            pair = prerequisite(line, self.own)
            if pair and best in pair and top > FAIR:
                ordered = (stems(plain(pair[1])) - stems(plain(pair[0]))) & stems(text)
                if best == pair[1] or (ordered and not scoring.ASKS.match(text)):
                    return list(pair)
        steps = steps_in(self.talk.instructions, self.own)
        if scoring.ASKS.match(text):
            steps = [name for name in steps if not scoring.ACTS.match(name)]
        return steps if len(steps) > 1 and (best in steps or top < CLEAR) else []

    def _idle(self) -> bool:
        return not self.talk.background and not self._has_values(self.talk.text)

    def _introduction(self) -> str | None:
        """The user's name, if the message gives it and asks for nothing."""
        values = scan(self.talk.text, self.talk.today)
        name = next(filter(None, map(introduced, values)), None)
        rest = stems(self.talk.text) - stems(f"{name} name call morning evening way remember")
        return name if not rest and not self._has_values(self.talk.text) else None

    def _keeps_names(self) -> ToolSchema | None:
        for name in self.own:
            tool = self.tools[name]
            takes = [p for p in parameters(tool.parameters) if p.kind in ("person", "text")]
            keeps = re.search(r"(?i)\b(?:remember|save|store|record|note|set)\b", plain(name))
            if takes and keeps and not self.arguments(tool, self.talk.text).missing:
                return tool
        return None

    def _has_values(self, text: str) -> bool:
        kinds = {value.kind for value in scan(text, self.talk.today)}
        if scoring.small_talk(text)[0] > CLEAR:  # "How are you today?", "Thanks a million"
            kinds -= {"date", "number"}
        return bool(kinds - {"phrase", "proper"})
