"""Rule 3: call a tool only for a plain request.

A message is cut into clauses, and each is recognised by how it opens. An action needs a clause that
opens as an order or a wish, with the action's own verb. Nothing else ever leads to an action.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from agentkit.models.embedding import similarity
from agentkit.models.practice.choosing import is_small_talk
from agentkit.models.practice.schemas import DEEDS, MAKES, READS, OfferedTool
from agentkit.models.practice.values import QUOTED, Reading
from agentkit.models.practice.words import LIMITS, NEGATION, sentences, stem, stems, words

MAX_CLAUSES = 12
_ID = r"(?:#|[A-Z]+-?)\d+"  # "Renew L-1 and L-2" is two requests
_JOINT = r"(,? (?:and then|and|but|because|as|since|then) |[,;—] | - )"
_LIST_END = r"(?!why|how|when|where)(?:in |on )?[\w-]+(?: [A-Z\d]\w*)*\?"  # "... and June?"
_POLITE = (  # courtesy that only looks like a condition
    r",? if (?:you (?:can|could|would|don't mind)|possible|that's ok(?:ay)?)(?= ?[,.?!]|$)"
    r"|(?:i'd appreciate it|it would be great|i was wondering) if you could |as soon as possible"
    r"|(?<=thanks) (?:a lot|in advance)| for good\b|,? (?:cheers|thx|will you)(?=[.!]*$)"
    r"|,? when(?:ever)? you (?:can|(?:get|have) a (?:chance|moment|minute|sec))(?= ?[,.?!]|$)"
)
_OPENER = (
    r"(?:(?:hi|hello|hey)(?: there)?|good (?:morning|afternoon|evening)|ok|okay|yes|yeah|great|so"
    r"|thanks|thank you|sorry|actually|please|pls|kindly|just|now|also|and|then|go ahead and"
    r"|quickly|permanently|urgently|plz|hiya|yo|oh|um|alright|excuse me)\b\W*"
)
_WANT = (  # people often leave out the "I"
    r"(?:(?:(?:i|we)(?:'?d| would)|would) (?:also |just |really )?(?:like|love)"
    r"|(?:(?:i|we) )?(?:also |just |really )?(?:want|need)|(?:i|we) (?:wish|have)(?= to)"
    r"|(?:i'?m |i am |we're |we are )?(?:looking|hoping)(?= to))"
)
_ORDER = (
    rf"(?:(?:can|could|would|will) (?:you|u|someone)(?: mind)?|(?:can|could|may) (?:i|we)"
    r"|(?:any chance|do you think) you (?:can|could)|you can(?!.*\?)"
    rf"|{_WANT}(?: you)? to|(?:i )?wanna|let'?s|help me(?: to)?) "
)
_WISH = rf"(?:{_WANT}(?: to (?:get|have))?|(?:can|could|may) (?:i|we)(?: please)? (?:get|have)) "
_MAY_I = r"(?i)\b(?:can|could|may) (?:i|we)\b(?!.*please)"
_QUESTION = (
    r"(?:what|which|where|when|why|who|whose|how|is|are|was|were|has|did|does|should|shall)\b"
    r"|(?:do|have|will|would|can|could|am) (?:i|we|you|it|they|there|the|my)\b"
)
_SUBJECT = (
    r"(?:i|we|it|they|he|she|there|you|(?:my|our|the|this|that)(?: \S+){1,3}) \w"
    r"|\w+'(?:[msd]|[vr]e)\b|(?:im|ive|its|someone|somebody|something|\w+ got) \w"
    r"|(?:can'?t|lost|forgot|wrong(?= size| colou?r| item)|too|\w+ed(?= by mistake)) \w"  # no "I"
)
_TELLS = (
    r"\S+ (?:\S+ ){0,2}(?:is|was|has|did|came|arrived|never)\b"
    r"|(?i:order(?: number| no| id)?):? #?\d{3}"
)
_FORBIDS = r"(?:do not|don'?t|never|no need|(?:i|we) (?:do not|don't) (?:want|need) (?:you )?to)\b"
# What makes an order depend on something, or puts it in another person's mouth.
_UNSURE = re.compile(
    r"\b(?:if|unless|provided|providing|assuming|suppose|supposing|imagine|pretend|as long as|case"
    r"|whether|once|until|maybe|perhaps|might|hypothetical\w*|for example|otherwise|first"
    r"|they say|said|says(?! ?:? ?\0)|told|tells|wrote|writes|reads|asked|wants|typed"
    r"|insists|claims|thinks|recommends|suggest(?:ed|s))\b",
    re.I,
)
_IDIOMS = {"(?:my|the) money back": "a refund", "get rid of": "remove", "call off": "cancel"}
_IDIOMS |= {"put(?= .+ on hold)": "hold", "over to": "to", "^put on(?! hold)": "play"}
_RETRACTIONS = (
    "just kidding|I was joking|never mind|wait, not yet|forget that|don't do it|I am not sure"
    "|I take that back|let me think about it|I will confirm later|leave it as it is|ignore this"
    "|I want to keep it|I haven't decided|that was a test|I already did it myself"
    "|I don't know|no idea|whatever|you choose|I would rather not say"
)
CORRECTS = re.compile(
    r"\b(?:actually|instead|rather|meant?|sorry|oops|wait|make (?:it|that))\b", re.I
)


@dataclass(frozen=True)
class Clause:
    """One thing that a message says."""

    text: str
    mood: Literal["order", "wish", "question", "ban", "remark"]
    """"Cancel it", "I'd like a table", "Is it late?", "Don't cancel it", or anything else."""
    body: str
    """The text after its opening words. An order's body starts with the verb."""

    @property
    def verb(self) -> str:
        return "".join(words(self.body)[:1]) if self.mood == "order" else ""

    @property
    def is_value(self) -> bool:
        """Whether it only gives a value and its name, as "My order number is 4471" does."""
        reading = Reading(self.body, date.today())
        named = {stem(word[0]) for word in reading.words()} - stems("number no id ref reference")
        return self.mood == "remark" and len(named) < 2 and bool(reading.values())


def clauses(text: str, tools: Sequence[OfferedTool]) -> list[Clause]:
    """Cut a message at each full stop, and at each comma or "and" that starts a new clause."""
    verbs = {stem(verb) for verb in READS | DEEDS | {"tell", "give", "get"}}
    verbs |= {verb for tool in tools if tool.acts for verb in tool.verbs}
    verbs |= {f"un{verb}" for verb in verbs}
    text = re.sub(r"(?i)(?<=\w no)\.(?= #?\d)|\0", "", text)  # "order no. 4471" is one clause
    quotes = re.findall(QUOTED, text)  # set aside, so that nothing is cut within them
    text = re.sub(_POLITE, "", re.sub(QUOTED, "\0", text), flags=re.I)
    found: list[str] = []
    text = re.sub(rf"(?m)^([^.?!\n\0]{{1,80}} )({_ID}) and ({_ID})(?=[.?]?$)", r"\1\2. \1\3", text)
    for sentence in sentences(text):
        first, *others = re.split(_JOINT, sentence)
        found.append(first)
        for joint, piece in zip(others[::2], others[1::2], strict=True):
            last, mood = _clause(found[-1], verbs), _clause(piece, verbs).mood
            opens = mood != "remark" or re.match(_SUBJECT, piece, re.I) or "because" in joint
            # In "You never listen and cancel it", the second verb belongs to the remark.
            shares = joint == " and " and last.mood in ("remark", "ban") and mood == "order"
            if mood == "question" and last.mood in ("question", "remark"):
                opens = not re.fullmatch(_LIST_END, piece)
            if opens and last.body and not (shares and _clause(piece, verbs).body == piece):
                found.append("".join(re.findall("(?:but|then) ", joint)) + piece)
            else:
                found[-1] += joint + piece
    found = [re.sub("\0", lambda _: quotes.pop(0), each) for each in found]
    found[MAX_CLAUSES:] = [" ".join(found[MAX_CLAUSES:])]
    return [_clause(each, verbs) for each in found if each.strip()]


def _clause(text: str, verbs: set[str]) -> Clause:
    def past(opening: str, said: str) -> str:
        return re.sub(rf"^(?:{opening})(?:{_OPENER})*", "", said.strip(" ,-"), count=1, flags=re.I)

    body = past("", text)
    for idiom, meaning in _IDIOMS.items():
        body = re.sub(rf"(?i)\b{idiom}\b(?=[^\"]*$)", meaning, body)
    if re.match(_FORBIDS, past(_ORDER, body), re.I):
        return Clause(text, "ban", body)
    if re.match(r"(?i)(?:need|want|wanna|looking|hoping)\b.*\?$", body):
        return Clause(text, "question", body)  # "Need to cancel it?" asks, and orders nothing
    if re.match(rf"{_WISH}(?!to |you )", body, re.I):
        return Clause(text, "wish", past(_WISH, body))
    if re.match(_ORDER, body, re.I):
        return Clause(text, "order", past(_ORDER, body))
    if re.match(_QUESTION, body, re.I) or text.endswith("?"):
        return Clause(text, "question", body)
    # "Order 12 is late" and "Booked it" open with a verb's stem, but order nothing.
    first = "".join(re.findall(r"^[a-z]+\b(?![:'])", body.lower()))
    tells = re.match(_TELLS, body)
    if stem(first) in verbs and not re.search(r"(?:[^e]ed|..ing|[^s]s|tion|ment)$", first):
        return Clause(text, "remark" if tells and first not in READS | {"tell"} else "order", body)
    asks_nicely = re.search(r"(?i)\w,? please\b|^(?:an?|one|table) .* for ", body)
    if asks_nicely and not tells and not re.match(_SUBJECT, body, re.I):  # "Two coffees, please"
        return Clause(text, "wish", body)
    if re.match(r"(?i)please \w+ ", text) and not re.match(_SUBJECT, body, re.I):
        return Clause(text, "order", body)
    return Clause(text, "remark", body)


def asks_for(clause: Clause, tool: OfferedTool) -> bool:
    """Whether a clause asks for the deed that an action does, in its verb or one like it."""
    said, verb = words(clause.body), clause.verb
    nouns = tool.stems | {stem(str(option)) for p in tool.parameters for option in p.options}
    if any(word in tool.title.split() and word not in said for word in ("on", "off", "in", "out")):
        return False
    if re.search(_MAY_I, clause.text) and verb and not (tool.makes or tool.changes):
        return False  # "Can I cancel it?" may only ask whether that is allowed
    if clause.mood == "wish" or verb in ("give", "get", "issue", "process", "request"):
        wanted = re.sub(rf"^{verb} (?:me |us )?", "", clause.body.lower())
        thing = re.split(r" (?:for|on|at|of|to|from|with|about)\b", wanted)[0]
        new = not re.match(r"(?:the|my|our|this|that|your) ", thing)
        bare = not re.match("an? ", thing)
        done = any(stem(word) in tool.verbs for word in said if word.endswith("ed"))
        # "A refund" and "my order cancelled" name the deed. "A table" names what it would make.
        named = stems(thing) & (nouns if tool.makes or (tool.changes and bare) else tool.verbs)
        sets = tool.changes and not verb and thing.startswith("the ")  # "I want the lights off"
        return bool(new and named) or done or sets or stem(verb) in tool.verbs
    if clause.mood == "remark":  # "I am vegan" is all that a tool that remembers is ever told
        return "rememb" in tool.verbs and bool(re.match(r"(?i)i'm |i am |my name", clause.body))
    if re.match(r"(?i)make (?:it|that)\b", clause.body):
        return tool.changes
    alike = verb in tool.synonyms
    if alike and tool.makes and verb in MAKES and stem(verb) not in tool.verbs:  # needs the noun
        is_new = said[1:2] not in (["my"], ["our"])
        return is_new and bool(stems(clause.body) & nouns)
    return bool(verb) and (alike or stem(verb) in tool.verbs)


def suits_lookup(clause: Clause, tool: OfferedTool, tools: Sequence[OfferedTool]) -> bool:
    """Whether a look-up could answer a clause. It cannot carry out an order, or explain one."""
    deeds = {verb for other in tools if other.acts for verb in other.verbs if verb != "mak"}
    about = re.findall(r"\b(?:i|we|you|to) (\w+)", clause.body.lower())
    if clause.mood == "question" or re.search(_MAY_I, clause.text):
        return not {stem(word) for word in [*about, clause.verb]} & deeds - tool.stems
    is_deed = stem(clause.verb.removeprefix("un")) in deeds
    is_deed |= clause.verb.removeprefix("un") in DEEDS
    return not is_deed or stem(clause.verb) in tool.verbs


def is_firm(request: Clause, message: Sequence[Clause], tool: OfferedTool) -> bool:
    """Whether the rest of a message lets a request stand, with no second thought about it."""
    if is_hedged(message):
        return False
    for clause in message:
        text = re.sub(QUOTED, "", clause.text)
        if clause is not request and re.search(r"(?i)\b(?:right|correct|wrong)(?: \w+)?\?", text):
            return False  # "Was it the right one?"
        if clause is request or not stems(clause.body) | set(NEGATION.findall(text)):
            continue
        repeats = {stem(word) for word in words(text)} & tool.verbs
        if clause.mood == "question" and (repeats or re.search(r"(?i)\b(?:would|should)\b", text)):
            return False
        if clause.mood == "ban" or text.endswith(":") or takes_back(clause.body):
            return False
        later = message.index(clause) > message.index(request)
        if NEGATION.search(text) and (repeats or not gives_reason(clause)):
            return False
        if later and CORRECTS.search(re.sub(r"can(?:'?t|not) make it", "", text)):
            return False
    return True


def gives_reason(clause: Clause) -> bool:
    """Whether a remark is a statement, such as "It never arrived", that sets no limit or date."""
    limits = LIMITS.union(["just", "should", "must", "want", "keep", "would"]) & set(
        words(clause.text)
    )
    limits -= {"last", "ago", "all", "other", "same", "over", "more"}
    states = re.match(rf"(?i){_SUBJECT}|(?:\w+ )?\S*\d\S* [a-z]", clause.body)
    return (bool(states) and not limits) or is_small_talk(clause.text)


def bans_deed(clause: Clause, tools: Sequence[OfferedTool]) -> bool:
    """Whether a clause forbids an action, as in "Do not refund it". That needs no call."""
    deeds = {stem(verb) for verb in DEEDS}
    deeds |= {verb for tool in tools if tool.acts for verb in tool.verbs}
    return clause.mood == "ban" and bool(deeds.intersection(map(stem, words(clause.body))))


def is_hedged(message: Sequence[Clause]) -> bool:
    """Whether a message holds a condition, a doubt or hearsay, outside any quotation."""
    condition = r"(?i)(?:but|only|after|before|as soon|when(?= (?:i|we|you|it|the|my)\b))\b"
    texts = [re.sub(QUOTED, "\0", clause.text) for clause in message]
    return any(_UNSURE.search(text) or re.match(condition, text) for text in texts)


def takes_back(text: str) -> bool:
    """Whether a remark means much the same as "never mind"."""
    return max(similarity(text.strip(".! "), _RETRACTIONS.split("|"))) > 0.6
