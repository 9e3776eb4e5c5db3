"""Among peers: do your own part first, then pass the work on with a note, or finish it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agentkit.models.practice import scoring
from agentkit.models.practice.arguments import parameters
from agentkit.models.practice.conversation import Conversation
from agentkit.models.practice.words import mention, sentences
from agentkit.models.protocol import ToolSchema

_PASSES = re.compile(r"(?:hand|pass|transfer)\w*?_to_(.+)")
_FINISHES = re.compile(
    r"(?i)\b(?:final|finish\w*|(?:give|write) the answer|answer (?:it )?yourself|stop|last word"
    r"|(?:and|then) (?:answer|reply))\b"
)
_DENIES = re.compile(r"(?i)\b(?:never|not|don't)\b")
_HEDGES = re.compile(r"(?i)\b(?:if|when|once|or|unless|otherwise)\b")


def peer_name(tool: ToolSchema) -> str | None:
    """Who gets the work, if this tool passes it on with a note."""
    match = _PASSES.fullmatch(tool.name)
    takes = [(each.name, each.kind) for each in parameters(tool.parameters)]
    return match[1] if match and takes == [("note", "text")] else None


def next_peer(talk: Conversation, tools: Sequence[ToolSchema]) -> tuple[str, dict[str, float]]:
    """The tool to pass the work on with, or "" to give the answer; and each peer's score."""
    peers = {tool.name: replace(tool, name=name) for tool in tools if (name := peer_name(tool))}
    others = list(peers.values())
    near = scoring.score(talk.text, others, scoring.guidance(others, talk.instructions))
    scores = {tool: near[peer.name] for tool, peer in peers.items()}
    ranked = sorted(scores, key=lambda tool: -scores[tool])

    headings = " ".join(re.findall(r"(?m)^#+ .*", talk.background))
    waiting = [tool for tool in ranked if not mention(peers[tool].name, headings)]
    lines = [line for line in sentences(talk.instructions)[:100] if not _DENIES.search(line)]
    told = " ".join(lines)
    named = [tool for tool in ranked if mention(peers[tool].name, told) or mention(tool, told)]
    endings = [line for line in lines if _FINISHES.search(line)]
    if named:
        # Told to hand on and never told to finish, it goes back to whoever has had a turn.
        choices = [tool for tool in named if tool in waiting] or ([] if endings else named)
    elif any(not _HEDGES.search(line) for line in endings):
        choices = []
    else:
        choices = [tool for tool in waiting if scores[tool] > 0.1]
    return next(iter(choices), ""), scores
