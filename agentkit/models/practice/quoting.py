"""Answers. The practice model writes no prose of its own: it picks sentences and quotes them."""

import re
from collections.abc import Sequence
from typing import Any

from agentkit.messages import ToolCall
from agentkit.models.practice import dates
from agentkit.models.practice.conversation import MAX_QUOTED, Conversation, from_json
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.scoring import ASKS
from agentkit.models.practice.values import introduced, scan
from agentkit.models.practice.words import NEGATION, plain, sentences, stems

SHORT = 900  # characters: a result up to this long is quoted whole
MAX_COMPARED = 30  # sentences whose meaning is compared with the question
MAX_SENTENCE = 500

NOTHING = (
    "I have no tool for that and nothing to quote. (The practice model only chooses and quotes.)"
)
_LABEL = re.compile(r"\[[^\[\]\n]{1,120}\](?!\()")
_ORDERS = re.compile(  # how a sentence starts when it tells the agent what to do
    r"(?i)\W*(?:you|your job|be|always|never|do|don't|use|ask|answer|reply|respond|keep|send|route"
    r"|hand|transfer|pass|call|if|when|first|then|help|give|write|say|tell|greet|only|make|take"
    r"|summari[sz]e|review|check|find|look|cite|quote|pick|choose|decide|delegate|recommend)\b"
)


def report(call: ToolCall, wanted: str) -> str:
    """What came of a call, in readable lines."""
    if call.status == "denied":
        return f"I did not run {call.name}: it was not approved."
    if call.status == "unknown":
        return f"I do not know whether {call.name} took effect: it was interrupted."
    if call.status != "ok":
        reason = re.sub(r"^(?:\w*Error: )+", "", call.result[:SHORT])
        return f"{call.name} failed: {reason}"
    data = from_json(call.result)
    text = (call.result if data is None else "\n".join(readable(data)))[:MAX_QUOTED].strip()
    if text in ("", "null", "None"):
        return f"{call.name} {'returned' if data is None else 'found'} nothing."
    if re.fullmatch(r"true|false|-?[\d.]+", text):
        text = {"true": "yes", "false": "no"}.get(text, text)
        return f"{plain(call.name).capitalize()}: {text}."
    lines = text.splitlines()
    if len(text) <= SHORT and 0 < len(named := _named(lines, call, wanted)) < len(lines) / 3:
        return "\n".join([*named, f"({len(lines) - len(named)} more lines not shown.)"])
    if "task" in call.arguments or len(text) <= SHORT:
        return text
    passages = _passages(text)
    rows = isinstance(data, list | dict) or text.lstrip().startswith(("- ", "|"))
    count, spread = (12, 1) if rows and not _LABEL.search(text) else (4, 0.25)
    kept = relevant(wanted, passages, count, spread=spread)
    more = len(passages) - len(kept)
    return "\n".join(kept) + (f"\n({more} more lines not shown.)" if rows and more else "")


def readable(data: Any, depth: int = 0) -> list[str]:
    """JSON as lines: one for each field of an object, or for each item of a list."""
    if isinstance(data, list):
        return [f"- {_inline(item, depth)}" for item in data[:2000]]
    lines = []
    for key, value in list(data.items())[:2000]:
        label = _key(key)[:1].upper() + _key(key)[1:]
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lines += [f"{label}:", *readable(value, depth + 1)]
        elif value is not None:
            lines.append(f"{label}: {_inline(value, depth + 1)}")
    return lines


def relevant(
    wanted: str, passages: Sequence[str], count: int, *, floor: float = -1, spread: float = 0.25
) -> list[str]:
    """The passages that bear most on what is wanted, within `spread` of the best, in order."""
    about = stems(wanted)
    shared = {passage: len(about & stems(passage)) for passage in passages}
    # Shared words are cheap to count, so they make the shortlist. Meaning decides.
    shortlist = sorted(shared, key=lambda passage: -shared[passage])[: max(MAX_COMPARED, count)]
    near = similarity(wanted, [_LABEL.sub("", passage) for passage in shortlist])
    scores = {p: n + 0.05 * min(shared[p], 3) for p, n in zip(shortlist, near, strict=True)}
    floor = max(floor, max(near, default=0) - spread)
    best = sorted(scores, key=lambda passage: -scores[passage])[:count]
    return [passage for passage in shared if passage in best and scores[passage] >= floor]


def known(talk: Conversation, guidance: dict[str, list[str]]) -> float:
    """How well a fact in the instructions answers the message."""
    routing = [stems(line) for lines in guidance.values() for line in lines]
    facts = [f for f in _facts(talk) if not any(line <= stems(f) for line in routing)]
    return max(similarity(talk.text, relevant(talk.text, facts, 1)), default=0) if facts else 0


def from_input(talk: Conversation) -> str:
    """With no tool to call: the sentences of the input and the instructions that bear most."""
    given = _passages(talk.input[:MAX_QUOTED])
    given = [each for each in given if not re.fullmatch(r"(?:[\w-]+ ){0,4}[\w-]+:", each)] or given
    asks = [each for each in given if each.endswith("?") or _ORDERS.match(each)]
    material = [each for each in given if each not in asks] if len(given) > 1 else []
    wanted = " ".join(asks[:3]) or talk.instructions or talk.text
    quoted = relevant(talk.text, _facts(talk), 3, floor=0.25)
    if material:
        quoted += relevant(f"{wanted} {talk.instructions}", material, 3)
    elif not quoted and not asks and len(talk.text.split()) > 2 and not ASKS.match(talk.text):
        return f'Noted: "{talk.text}"'
    return "\n".join(quoted) or NOTHING


def stance(talk: Conversation) -> str:
    """With nothing else at all to quote: what the agent was told to be."""
    lines = [line for line in _passages(talk.instructions) if not dates.STATED_TODAY.match(line)]
    quoted = " ".join(relevant(talk.text, lines, 3, spread=1))
    return f"From my instructions: {quoted}" if quoted else NOTHING


def recall(talk: Conversation, *, tool_fits: bool) -> str | None:
    """The answer to a question about the conversation itself. `None` for any other message."""
    text = talk.text.lower()
    told = re.search(
        r"\b(?:did|have) (?:i|we) (?:just |first )?(?:say|said|ask|tell|told|mention|give|gave)"
        r"|\b(?:do|can) you (?:still )?(?:remember|recall)\b(?! that)|\bwho am i\b"
        r"|\bwas (?:i|my \w+ question) ?(?:ask|talk|\?|$)|\b(?:what(?: is|'s|s| was)|know) my name",
        text,
    )
    mine = re.search(
        r"\b(?:what|which)(?: is|'s|s| was| are) my\b|\b(?:what|which).* (?:am|did) i\b", text
    )
    if not told and (not mine or tool_fits):
        return None
    framing = stems("remember recall mention told gave earlier first last question talk")
    about = {"nam"} if "who am i" in text else stems(text) - framing
    said = [line for each in [*talk.said, talk.background] for line in sentences(each[:4000])]
    said += sentences(talk.text)[:-1]
    lines = [(f'You said: "{line}"', line) for line in said[::-1] if line.lower() != text]
    lines += [(f'My instructions say: "{line}"', line) for line in _facts(talk)]
    if not about and said:
        return f'You said: "{said[0 if "first" in text else -1]}"'

    for source in talk.sources(talk.text):  # a bare "Dana" is a name only beside its question
        kinds = {value.kind for value in scan(source.text, talk.today)}
        fits = about != {"nam"} or kinds & {"proper", "phrase"}
        if about and about <= stems(source.asked) and fits and not source.text.endswith("?"):
            lines.append((f'You said: "{source.text}"', f"{source.asked} is {source.text}"))

    def bears(line: str) -> int:
        values = scan(line, talk.today)
        kinds = {value.kind for value in values} | {"name" for v in values if introduced(v)}
        by_kind = len(about & stems(" ".join(kinds - {"phrase", "proper"})))
        return 2 * by_kind + (0 if about == {"nam"} else len(about & stems(line)))

    lines = [pair for pair in lines if not re.search(r"(?i)\b(?:my \w+|did i .*)\?$", pair[1])]
    best = max(lines[:300], key=lambda pair: bears(pair[1]), default=None)
    if best and bears(best[1]):
        return best[0]
    return "I can't find that in the part of the conversation that I can see." if told else None


def _named(lines: list[str], call: ToolCall, wanted: str) -> list[str]:
    """The items of an unfiltered list that a question names, unless it may rule them out."""
    if call.arguments or NEGATION.search(wanted) or re.search("(?i)else|other|besides", wanted):
        return []
    about = stems(wanted) - stems(plain(call.name))
    return [line for line in lines if line[:2] == "- " and about & stems(re.split("[:(]", line)[0])]


def _facts(talk: Conversation) -> list[str]:
    lines = _passages(talk.instructions)
    return [s for s in lines if not _ORDERS.match(s) and not dates.STATED_TODAY.match(s)]


def _passages(text: str) -> list[str]:
    """A text's sentences, each with the source label of its paragraph."""
    passages, label = [], ""
    for line in text.splitlines():
        line = line.strip()
        opening = _LABEL.match(line.removeprefix("- "))
        closing = next(filter(line.rstrip(".").endswith, _LABEL.findall(line)), "")
        if opening:
            label, line = opening[0], line.removeprefix("- ")[opening.end() :].lstrip(": ")
        elif closing:
            label, line = "", line[: line.rindex(closing)]
        source = label or closing
        for part in [line] if line.startswith("- ") and len(line) < 300 else sentences(line):
            part = part if len(part) <= MAX_SENTENCE else f"{part[:MAX_SENTENCE]}..."
            if re.search(r"\w", part) and not re.match("#+ ", part):
                passages.append(f"{part} {source}".strip())
    return passages


def _key(key: str) -> str:
    return plain(key) if re.fullmatch(r"[a-z]\w*", key) else key


def _inline(data: Any, depth: int) -> str:
    if isinstance(data, bool):
        return "yes" if data else "no"
    if not isinstance(data, list | dict):
        return "none" if data is None else str(data)
    if depth > 6:
        return "..."
    if isinstance(data, list):
        joiner = "; " if any(isinstance(item, dict | list) for item in data) else ", "
        return joiner.join(_inline(item, depth + 1) for item in data[:200]) or "none"
    fields = {key: value for key, value in data.items() if value not in (None, "", [])}
    source = f"[{str(fields.pop('source')).strip('[]')}] " if "source" in fields else ""
    heading = next((key for key in ("text", "name", "title") if key in fields), None)
    head = _inline(fields.pop(heading), depth + 1) if heading else ""
    rest = ", ".join(f"{_key(key)}: {_inline(value, depth + 1)}" for key, value in fields.items())
    if source and heading == "text":
        return source + head
    return source + (f"{head} ({rest})" if head and rest else head or rest)
