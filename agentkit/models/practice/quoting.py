"""Rule 4: quote what tools return, and only what is relevant to the question."""

import json
import re
from collections.abc import Sequence
from typing import Any

from agentkit.messages import ToolCall
from agentkit.models.embedding import similarity
from agentkit.models.practice import dates
from agentkit.models.practice.schemas import ASKING
from agentkit.models.practice.transcript import Transcript
from agentkit.models.practice.words import plain, sentences, stem, stems, words

SHORT = 900  # characters: a result up to this long is quoted whole, unless it cites sources
MAX_QUOTED = 200_000  # characters of one text that are searched for something to quote
MAX_COMPARED = 30  # sentences whose meaning is compared with the question
MAX_SENTENCE = 500
BEARS = 0.4  # how near to the question a sentence must be

_LABEL = re.compile(r"\[[^\[\]\n]{1,120}\](?!\()")
_ORDERS = re.compile(  # how a sentence starts when it tells the agent what to do
    r"(?i)\W*(?:you|your job|be|always|never|do|don't|use|ask|answer|reply|respond|keep|send|route"
    r"|hand|transfer|pass|call|if|when|first|then|help|give|write|say|tell|greet|only|make|take"
    r"|summari[sz]e|review|check|find|look|cite|quote|pick|choose|decide|delegate|recommend"
    r"|handle|manage|control)s?\b"
)


def report(call: ToolCall, wanted: str, *, from_agent: bool = False) -> str:
    """What came of a call, in readable lines."""
    if call.status == "denied":
        return f"I did not run {call.name}: it was not approved."
    if call.status == "unknown":
        return f"I do not know whether {call.name} took effect: it was interrupted."
    if call.status != "ok":
        reason = re.sub(r"^(?:\w*Error: )+", "", call.result[:SHORT])
        return f"{call.name} failed: {reason}"
    data = from_json(call.result)
    text = (call.result if data is None else "\n".join(_readable(data)))[:MAX_QUOTED].strip()
    if text in ("", "null", "None"):
        return f"{call.name} {'returned' if data is None else 'found'} nothing."
    if re.fullmatch(r"true|false|-?[\d.]+", text):
        text = {"true": "yes", "false": "no"}.get(text, text)
        return f"{plain(call.name).capitalize()}: {text}."
    searched = _LABEL.match(text) and wanted in call.arguments.values()
    if from_agent or (len(text) <= SHORT and not searched):
        return text
    passages = _passages(text)
    if not _LABEL.search(text) and (data is not None or text.startswith(("- ", "|"))):  # rows
        kept = relevant(wanted, passages, 12, floor=-1, spread=2)
        return "\n".join([*kept, f"({len(passages) - len(kept)} more lines not shown.)"])
    kept = relevant(wanted, passages, 4, floor=0.25)
    if searched and not may_answer(wanted, text):
        kept = []
    return "\n".join(kept) or f"Nothing that {call.name} returned bears on the question."


def may_answer(wanted: str, found: str) -> bool:
    """Whether what a search found has a question's words or their synonyms, or is very near to it.

    Every passage about bikes is near to "What colour are the bikes?". An LLM sees that none
    names a colour. The practice model can only compare words.
    """
    asked = " ".join(re.findall(r"[^.!?\n]*\?", wanted)) or wanted
    key_words = {word for word in words(asked) if stems(word) - ASKING}
    held, absent = sorted(set(words(found)))[:2000], stems(asked) - stems(found)
    missing = [w for w in key_words if stem(w) in absent and max([0, *similarity(w, held)]) < 0.55]
    texts = [_LABEL.sub("", each) for each in [*found.split("\n\n"), *_passages(found)]]
    near = max(similarity(wanted, texts[:MAX_COMPARED]))
    return not missing or near - 0.2 * len(missing) / len(key_words) >= 0.5


def relevant(
    wanted: str, passages: Sequence[str], count: int, *, floor: float = BEARS, spread: float = 0.25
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


def from_request(talk: Transcript, *, has_tools: bool) -> str:
    """With no tool to call: what the instructions, the user or the material in hand say."""
    facts = [s for s in _passages(talk.instructions) if not _ORDERS.match(s)]
    facts = [each for each in facts if not dates.STATED_TODAY.match(each)]
    asks = "?" in talk.text or re.search(
        r"(?i)\b(?:what|when|where|how|tell|is there)\b", talk.text
    )
    quoted = relevant(talk.text, facts, 2) if asks else []
    if talk.text.endswith("?") and {"i", "my"} & set(words(talk.text)) and not quoted:
        said = [line for each in talk.said[-30:] for line in sentences(each) if line[-1] != "?"]
        quoted = [f'You said: "{line}"' for line in relevant(talk.text, said, 1, floor=0.35)]
    given = _passages(talk.input[:MAX_QUOTED])
    if talk.background.startswith("## ") or (len(given) > 1 and not has_tools):
        orders = [each for each in given if each.endswith(("?", ":")) or _ORDERS.match(each)]
        material = [each for each in given if each not in orders]
        wanted = f"{' '.join(orders[:3])} {talk.instructions}".strip() or talk.text
        quoted += relevant(wanted, material, 3, floor=0.1)
    return "\n".join(quoted)


def from_json(text: str) -> Any:
    """The object or list that a text holds, if it is JSON."""
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else None
    except (ValueError, RecursionError):
        return None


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


def _readable(data: Any, depth: int = 0) -> list[str]:
    """JSON as lines: one for each field of an object, or for each item of a list."""
    if isinstance(data, list):
        return [f"- {_inline(item, depth)}" for item in data[:2000]]
    lines = []
    for key, value in list(data.items())[:2000]:
        label = _key(key)[:1].upper() + _key(key)[1:]
        if isinstance(value, list) and value and isinstance(value[0], dict):
            lines += [f"{label}:", *_readable(value, depth + 1)]
        elif value is not None:
            lines.append(f"{label}: {_inline(value, depth + 1)}")
    return lines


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
