"""Rule 2 for a tool that only reads, and for another agent: no part of the question is dropped."""

import re
from collections.abc import Sequence

from agentkit.models.practice.arguments import Filler, near_in_meaning
from agentkit.models.practice.planned_call import PlannedCall
from agentkit.models.practice.requests import CORRECTS, Clause
from agentkit.models.practice.schemas import ASKING, OfferedTool, Parameter
from agentkit.models.practice.transcript import EARLIER, Transcript
from agentkit.models.practice.words import LIMITS, NEGATION


def lookup(tool: OfferedTool, said: Sequence[Clause], talk: Transcript) -> PlannedCall | None:
    """The call that answers some clauses, or `None` if they narrow it in a way that it cannot."""
    text, known = " ".join(clause.text for clause in said), tool.stems | ASKING
    wanted = [each for each in tool.parameters if each.kind != "text"]
    filler = Filler(text, talk.today, wanted, known)
    step = PlannedCall(tool, text, filler.fill())
    if texts := [p for p in tool.parameters if p.kind == "text" and (p.required or not wanted)]:
        step.arguments |= {each.name: text[: each.schema.get("maxLength")] for each in texts}
        return step  # the tool gets every word

    has_filters = any(each.options and not each.required for each in wanted)
    if has_filters:
        # Where a tool has filters, any word that is left may be one more filter, which it lacks.
        if not all(near_in_meaning(word, tool.title.split()) for word in filler.left_over()):
            return None
    elif _drops_something(filler, step, said) and (
        not step.missing or talk.said or talk.background
    ):
        return None
    if re.search(r"\b(?:its|their)\b", text):  # the rest of the message must say whose
        whole = next(
            (line for line in talk.background.splitlines() if text[:-1] in line), talk.text
        )
        step.arguments = Filler(whole, talk.today, wanted, known).fill() | step.arguments
        added = step.arguments.keys() - filler.found.keys()
        if has_filters and not any(_narrows(each) for each in wanted if each.name in added):
            return None
    if any(each.kind == "code" for each in step.missing) and _is_general(filler, said):
        return None
    return step.recall(talk)


def _narrows(parameter: Parameter) -> bool:
    """Whether a parameter picks a thing that "its" could stand for. A month is not one."""
    others = r"operation|\b(?:by|date|day|week|month|quarter|year)$"
    return not parameter.required and not re.search(others, parameter.label)


def _is_general(filler: Filler, said: Sequence[Clause]) -> bool:
    """Whether a question is about things in general, as "Can orders be refunded?" is."""
    text = filler.reading.text.lower()
    if any(clause.mood != "question" for clause in said) or filler.reading.values():
        return False
    nouns = "|".join(re.escape(p.label.split()[0]) for p in filler.wanted if p.kind == "code")
    if re.search(rf"\ban? (?:{nouns})\b|(?<!my )(?<!the )\b(?:{nouns})s\b", text):
        return True
    points_back = re.search(r"\b(?:it|its|it's|that|this|my|our|i|we|me|was|were|did)\b", text)
    return not points_back and bool(filler.left_over())


def _drops_something(filler: Filler, step: PlannedCall, said: Sequence[Clause]) -> bool:
    """Whether a question holds a value, a limit or a negation that the call would leave out."""
    reading, wanted = filler.reading, step.tool.parameters
    if NEGATION.search(reading.text) and any(
        p.kind != "code" for p in wanted if p.name in filler.found
    ):
        return True
    is_particular = bool(re.search(r"\b(?:was|were|did)\b| [A-Za-z]+'s ", reading.text))
    is_particular |= said[0].mood == "wish" and bool(reading.values("time"))
    if not wanted and not is_particular and not reading.values("code", "file"):
        return False  # the tool tells all that it knows, and "on Sunday" is part of that
    asked = " ".join(clause.text for clause in said if clause.mood != "remark" or not wanted)
    by_id = all(each.kind == "code" for each in wanted)  # then "the $249 charge" narrows nothing
    unused = [each for each in reading.values() if not (by_id and each.kind == "money")]
    values = [reading.text[each.start : each.end] for each in unused]
    limits = {*values, *LIMITS} - {"today", "tonight", "all", "or"}
    return any(w in asked for w in filler.left_over() if w in limits or w.endswith("'s"))


def delegation(tool: OfferedTool, text: str, talk: Transcript) -> PlannedCall:
    """Another agent sees nothing but its task, so the task carries what the words may lean on."""
    earlier = [talk.background] if talk.background else []
    names_id = re.search(r"(?<![$€£\d])\d{3}", text)
    if CORRECTS.search(text) or not names_id:
        earlier += [each for each in talk.said[-3:] if re.search(r"\d{3}|I'm|name is", each)]
        earlier += [talk.text] if text != talk.text else []
    if earlier or CORRECTS.search(text) or re.search(r"\b(?:it|that|my)\b", text):
        earlier += [call.result[:600] for call in talk.earlier_calls if call.name == tool.name][-1:]
    task = text + (EARLIER + "\n".join(earlier) if earlier else "")
    wanted = [each for each in tool.parameters if each.kind != "text"]
    arguments = Filler(text, talk.today, wanted, tool.stems).fill()
    arguments |= {each.name: task for each in tool.parameters if each.kind == "text"}
    return PlannedCall(tool, text, arguments).recall(talk)
