"""How well each tool suits a message."""

import re
from collections.abc import Sequence

from agentkit.models.practice.arguments import parameters
from agentkit.models.practice.conversation import TRANSFER
from agentkit.models.practice.embedding import similarity
from agentkit.models.practice.words import mention, plain, sentences, stems
from agentkit.models.protocol import ToolSchema

NAME_WEIGHT = 0.2  # small, so that a good name cannot rescue a vague description
WORD_WEIGHT = 0.06
MAX_PARTS = 16

SMALL_TALK = {
    "Hello! What can I do for you?": "hello|hi there|hey|good morning|good evening|yo, what's up"
    "|how are you doing?|how is it going?|how have you been?|nice to meet you|are you ok?",
    "You're welcome.": "thank you|thanks a lot for your help|I appreciate it|I am grateful"
    "|cheers|that was very helpful|you did a great job",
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
    return near - 0.25, reply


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
        name = plain(title(tool))
        described = tool.description.strip()[:2000] or name
        parts = [p.strip() for p in re.split(r"[.;:,]\s|\n| and | or ", described) if stems(p)]
        options = [str(o) for each in parameters(tool.parameters) for o in each.options[:20]]
        whole, named, *others = similarity(text, [described, name, *parts[:MAX_PARTS]])
        meaning = (whole + max([whole, *others])) / 2
        meaning = max([meaning, *similarity(text, lines[tool.name][:MAX_PARTS])])
        # A function's name says what it does. An agent's is only a label.
        weight = NAME_WEIGHT * (2 if " " in name and not takes_task(tool) else 1)
        scores[tool.name] = (1 - weight) * meaning + weight * named
        own = name if weight > NAME_WEIGHT else ""
        vocabularies[tool.name] = stems(" ".join([described, own, *options, *lines[tool.name]]))
    said = stems(text)
    for name, known in vocabularies.items():
        rarity = [1 / sum(word in each for each in vocabularies.values()) for word in said & known]
        scores[name] += WORD_WEIGHT * min(sum(sorted(rarity)), 2)
    return scores


def takes_task(tool: ToolSchema) -> bool:
    """Whether a tool is another agent: one that is handed the conversation, or a task."""
    return tool.name.startswith(TRANSFER) or "task" in tool.parameters.get("properties", {})
