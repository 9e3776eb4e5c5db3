"""How well each tool suits a message."""

import re
from collections.abc import Sequence

from agentkit.models.practice.arguments import parameters
from agentkit.models.practice.conversation import TRANSFER
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.words import mention, plain, sentences, stems
from agentkit.models.protocol import ToolSchema

MAX_PARTS = 16
# Words that could describe any tool at all.
VAGUE = stems("""
    agent answer assist assistant customer deal expert general handle helpful helps info
    information inquiry issue matter problem query question related request service specialist
    stuff support task thing tool user various work
""")
# Verbs in a tool's name, words that surely ask for such a tool, and words that may.
VERBS = (
    (
        "cancel|delet|remov",
        r"call \w* ?off|scrap|drop\b|undo|get rid|no longer|anymore|erase"
        "|(?:can't|cannot|won't be(?: able to)?) (?:make|come|coming)",
        r"off|not|no|never|stop|clear|forget|void|end|out of|\w+n'?t",
    ),
    (
        "chang|updat|modif|reschedul|edit|amend",
        "instead|make (?:it|that)|move|switch|push",
        r"actually|new|set|reset|wrong|different|another|add|more|now|earlier|later|forg\w+"
        "|correct|fix|shift|bump|swap|rather",
    ),
    (
        "recommend|suggest",
        "should i|what's good|popular",
        "good|best|ideas?|favou?rite|nice|try|advi[cs]e|something|i'm|i am|like|love|can i|pick",
    ),
    (
        "availab",
        r"(?:any|is|are|what|which|do you)\b.{0,40}\b(?:free|open|openings?|space|room|slots?)\b",
        "check|when|what|any|is|are|have|can|could",
    ),
)
ACTS = re.compile(
    r"(?:book|reserve|make|create|send|issue|place|add(?!$|.num)|cancel|delete|remove|change|update"
    r"|refund|pay|transfer(?!_to_)|withdraw|deposit|buy|sell|submit|schedule)(?![a-z])"
)
ASKS = re.compile(
    r"(?i)(?:what|which|where|when|why|is|are|any|has|did|do you|how (?!do|can|to))\b"
)
# Sentences of a description that say how to call the tool, or when not to.
EXCLUDES = re.compile(r"(?i)(?:not|never|no|do(?:es)?(?: not|n't)|cannot)\b(.+)")
ASIDE = re.compile(rf"{EXCLUDES.pattern}|(?:always |please )?(?:pass|include|provide|give it)\b")

SMALL_TALK = {
    "Hello! What can I do for you?": "hello|hi there|hey|good morning|good evening|yo, what's up"
    "|how are you doing?|how is it going?|how have you been?|nice to meet you|are you ok?"
    "|greetings|how is your day?|can you help me?|I have a question",
    "You're welcome.": "thank you|thanks|thanks a lot for your help|I appreciate it|I am grateful"
    "|cheers|that was very helpful|you did a great job|you're the best|much obliged",
    "Goodbye!": "goodbye|bye, see you later|have a nice day|that's all for now|good night",
    "All right.": "ok|great|sounds good|never mind|no thanks|forget it|yes",
    "I am the practice model, not an LLM: I choose tools and quote what they return.": (
        "who are you?|are you a robot?|what is your name?|what can you do?|tell me a joke"
    ),
}


def small_talk(text: str) -> tuple[float, str]:
    """How much a message is like small talk, on the tools' scale, and the reply if it is."""
    near, reply = max(
        (max(similarity(text, examples.split("|"))), reply)
        for reply, examples in SMALL_TALK.items()
    )
    # Two remarks are always more alike than a remark and a description are.
    near -= 0.2 if len(text.split()) <= 4 else 0.25
    inquires = re.match(r"(?i)(?:whats?|which|where|when|any|is|do you have)\b", text)
    return near - 0.2 * bool(inquires and near < 0.4), reply


def title(tool: ToolSchema) -> str:
    """What a tool is called, or the agent that it hands over to."""
    return tool.name.removeprefix(TRANSFER)


def guidance(tools: Sequence[ToolSchema], instructions: str) -> dict[str, list[str]]:
    """For each tool, the lines of the instructions that name it."""
    lines: dict[str, list[str]] = {tool.name: [] for tool in tools}

    def named(text: str) -> list[ToolSchema]:
        return [tool for tool in tools if mention(title(tool), text.replace(TRANSFER, ""))]

    for line in sentences(instructions)[:100]:
        pieces = [line]
        if len(named(line)) > 1:  # "Send A to x, and B to y" says one thing about each
            pieces, held = [], ""
            for piece in re.split(r"(?<=[,;])|(?= and )", line):
                held += piece
                if named(piece):
                    pieces, held = [*pieces, held], ""
        for piece in pieces:
            if not re.search(r"^\W*(?:you are|never|do not|don't)\b", piece, re.I):
                for tool in named(piece):
                    # Without the name, or naming a tool would outweigh describing it.
                    match = mention(title(tool), piece.replace(TRANSFER, ""))
                    rest = piece.replace(TRANSFER, "").replace(match[0] if match else "", "")
                    if stems(rest) - stems("send route call ask first agent specialist tool"):
                        lines[tool.name].append(rest.strip())
    return lines


def score(text: str, tools: Sequence[ToolSchema], lines: dict[str, list[str]]) -> dict[str, float]:
    """Each tool's nearness in meaning, plus a little for words that it shares with no other."""
    scores, vocabularies = {}, {}
    for tool in tools:
        name, advice = plain(title(tool)), lines[tool.name][:MAX_PARTS]
        described, excluded = _read(tool)
        options = [str(o) for each in parameters(tool.parameters) for o in each.options[:20]]
        near = _nearness(text, name, described, options)
        ruled_out = max(similarity(text, excluded), default=0) - max(near, 0)
        near = max([near, *similarity(text, advice)]) - max(ruled_out, 0) / 2
        scores[tool.name] = _adjusted(near, text, tool, tools)
        said_of_it = [described, name * _specific(name, described), *options, *advice]
        vocabularies[tool.name] = stems(" ".join(said_of_it)) - VAGUE
    said = stems(text)
    for name, known in vocabularies.items():
        rarity = [1 / sum(word in each for each in vocabularies.values()) for word in said & known]
        scores[name] += 0.03 * min(sum(sorted(rarity)), 2)
    return scores


def _read(tool: ToolSchema) -> tuple[str, list[str]]:
    """What a tool's description says that it does, and what it says that it does not."""
    first, *others = sentences(tool.description[:2000]) or [plain(title(tool)) or "tool"]
    # To the vectors, "book" alone is something to read.
    first = re.sub(r"(?i)^(book|reserve)(s?)\b", r"Make\2 a reservation: \1\2", first)
    excluded = [match[1] for each in others if (match := EXCLUDES.match(each))]
    return " ".join([first, *(each for each in others if not ASIDE.match(each))]), excluded


def _adjusted(near: float, text: str, tool: ToolSchema, tools: Sequence[ToolSchema]) -> float:
    """Correct for what vectors blur: "make", "cancel" and "is there" a booking look alike."""
    name, described = plain(title(tool)), _read(tool)[0]
    text = re.sub(r"(?i)plans (?:have )?changed|change of plan|changed \w+ mind", "", text)
    for verbs, sure, possible in VERBS:
        named = re.search(rf"\b(?:{verbs})", name)
        offered = named or (takes_task(tool) and re.search(rf"\b(?:{verbs})", described, re.I))
        if offered and re.search(rf"\b(?:{verbs}|{sure})", text, re.I):
            return near + (0.12 if named else 0.08)
        if named and not re.search(rf"\b(?:{possible})\b", text, re.I):
            others = [_read(other)[0] for other in tools if other is not tool]
            if max(similarity(described, others), default=0) > 0.35:
                return 0.55 * near
    if re.search(r"(?i)\b(?:tell (?:me|us)|know)(?: more)? about\b", text):
        near += 0.12 * ("query" in tool.parameters.get("required", ()))  # look it up, do not list
    deed = ACTS.match(name)  # a question is seldom an order, unless it uses the very verb
    return 0.65 * near if deed and ASKS.match(text) and deed[0] not in text.lower() else near


def _specific(name: str, described: str) -> bool:
    words = stems(described) - VAGUE
    return len(words) > 1 or bool(words & stems(name))


def _nearness(text: str, name: str, described: str, options: Sequence[str]) -> float:
    """A blend of the whole description, its best phrase and, if it deserves a say, the name."""
    parts = [p.strip() for p in re.split(r"[.;:,]\s|\n| and | or ", described) if stems(p)]
    whole, *others = similarity(text, [described, *parts[:MAX_PARTS]])
    best = max([whole, *others, *(near - 0.15 for near in similarity(text, options[:MAX_PARTS]))])
    if not _specific(name, described):
        return (whole + best) / 2  # a good name does not rescue a vague description
    labelled, named = similarity(text, [f"{name}: {described}", name])
    return 0.55 * labelled + 0.3 * best + 0.15 * named


def suits_values(kinds: set[str], tool: ToolSchema) -> float:
    """How well a tool suits the kinds of value in a message: a time suggests a booking."""
    hints = {"date": "book or schedule", "time": "book or schedule", "money": "price or payment"}
    suggested = [hint for kind, hint in hints.items() if kind in kinds]
    return max([0, *similarity(f"{plain(title(tool))}: {tool.description}", suggested)])


def takes_task(tool: ToolSchema) -> bool:
    """Whether a tool is another agent: one that is handed the conversation, or a task."""
    return tool.name.startswith(TRANSFER) or "task" in tool.parameters.get("properties", {})
