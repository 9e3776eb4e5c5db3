"""Rule 1: choose by meaning, with a threshold and a margin."""

import re
from collections.abc import Sequence

from agentkit.models.embedding import similarity
from agentkit.models.practice.schemas import OfferedTool
from agentkit.models.practice.words import mention, sentences, stems

THRESHOLD = 0.25
"""The least that a tool must score."""
AGENT_THRESHOLD = 0.1
"""The least for another agent, which will judge the message again by these same rules."""
MARGIN = 0.02
"""How far an action must lead any other that the same words could ask for."""
MAX_PHRASES = 16

# Sentences of a description that say when not to call the tool, or how to call it.
_EXCLUDES = re.compile(r"(?i)(?:not|never|no|do(?:es)?(?: not|n't)|cannot)\b(.+)")
_USAGE = re.compile(r"(?i)(?:always |please )?(?:pass|include|provide|give it)\b")
# A tool that searches documents takes a question on any subject, and so does an undescribed agent.
_SEARCHES = re.compile(
    r"(?i)(?:search|find|read|fetch|look up|answer)\w* .*\b(?:documents|docs|library|archive|web"
    r"|website|notes|reports|knowledge|guide|manual|handbook|catalogue|faq)\b"
)
# "Do you have X?" suits a tool that says whether there is a thing, whatever X may be.
_ASKS_FOR_STOCK = re.compile(r"(?i)(?:do you (?:have|sell|serve|stock)|have you got) (?!an? )")
_KNOWS_STOCK = re.compile(r"\b(?:whether|if) (?:\w+ ){1,2}(?:has|have)\b|\bin stock\b")
_UNDESCRIBED = re.compile(r"Ask .+ to do a task\.|Hand (?:over|the work) to .+")
SMALL_TALK = {
    "Hello! What can I do for you?": "hello|hi there|hey|good morning|good evening|yo, what's up"
    "|how are you doing?|how is it going?|how have you been?|nice to meet you|are you ok?"
    "|greetings|how is your day?|can you help me?|I have a question",
    "You're welcome.": "thank you|thanks|thanks a lot for your help|I appreciate it|I am grateful"
    "|cheers|that was very helpful|you did a great job|you're the best|much obliged",
    "Goodbye!": "goodbye|bye, see you later|have a nice day|that's all for now"
    "|thanks, that is it|good night",
    "I have done nothing more.": "ok|great|sounds good|never mind|no thanks|forget it|yes",
}


def small_talk(text: str) -> tuple[float, str]:
    """How much a message is like small talk, on the tools' scale, and the reply if it is."""
    text = re.sub(r"(?:I'm|I am|[Mm]y name is) [A-Z]\w+", "nice to meet you", text)
    near, reply = max(
        (max(similarity(text, examples.split("|"))), reply)
        for reply, examples in SMALL_TALK.items()
    )
    return near - 0.25, reply  # two remarks are always more alike than a remark and a description


def is_small_talk(text: str) -> bool:
    return small_talk(text)[0] > 0.3


def score(text: str, tools: Sequence[OfferedTool], instructions: str) -> dict[str, float]:
    """Each tool's nearness in meaning, plus a little for words that it shares with no other."""
    scores, vocabularies = {}, {}
    for tool in tools:
        first, *others = tool.sentences
        excluded = [match[1] for each in others if (match := _EXCLUDES.match(each))]
        others = [each for each in others if not _EXCLUDES.match(each) and not _USAGE.match(each)]
        described, advice = " ".join([first, *others]), _advice(tool, tools, instructions)
        options = [str(option) for each in tool.parameters for option in each.options[:30]]

        phrases = [each for each in re.split(r"[.;:,]\s| and | or ", described) if stems(each)]
        near = similarity(text, [f"{tool.title}: {described}", described, *phrases[:MAX_PHRASES]])
        blend = 0.6 * near[0] + 0.4 * max(near[1:])
        ruled_out = max(similarity(text, excluded), default=0) - max(blend, 0)
        named = any(len(option) > 2 and mention(option, text) for option in options)
        scores[tool.name] = max([blend, *similarity(text, advice)]) - max(ruled_out, 0) / 2
        scores[tool.name] += 0.15 * named
        vocabularies[tool.name] = stems(" ".join([tool.title, described, *advice]))
    for name, known in vocabularies.items():
        shared = stems(text) & known
        rarity = [1 / sum(word in each for each in vocabularies.values()) for word in shared]
        scores[name] += 0.05 * min(sum(sorted(rarity)), 2)
    return {tool.name: max(scores[tool.name], _floor(tool, text)) for tool in tools}


def threshold(tool: OfferedTool) -> float:
    """The least score at which a tool is chosen. Being an agent's only tool does not lower it."""
    return AGENT_THRESHOLD if tool.is_agent else THRESHOLD


def _floor(tool: OfferedTool, text: str) -> float:
    """The score of a tool whose description names no subject to be near to."""
    takes_text = any(each.kind in ("text", "url") for each in tool.parameters)
    if takes_text and not tool.acts and _SEARCHES.match(tool.sentences[0]):
        return THRESHOLD
    if not tool.acts and _ASKS_FOR_STOCK.match(text) and _KNOWS_STOCK.search(tool.sentences[0]):
        return THRESHOLD
    return AGENT_THRESHOLD if _UNDESCRIBED.fullmatch(tool.sentences[0]) else -1


def _advice(tool: OfferedTool, tools: Sequence[OfferedTool], instructions: str) -> list[str]:
    """What the instructions say of this tool alone, as in "Send warranty questions to repairs"."""
    found = []
    for line in sentences(instructions.replace("transfer_to_", ""))[:100]:
        several = sum(bool(mention(each.title, line)) for each in tools) > 1
        for piece in re.split(r"[,;] | and ", line) if several else [line]:
            name = mention(tool.title, piece)
            if name and not re.match(r"(?i)\W*(?:you are|never|do not|don't)\b", piece):
                found.append(piece.replace(name[0], ""))  # naming a tool is not describing it
    return [each for each in found if stems(each) - stems("send call ask use first then")][:8]
