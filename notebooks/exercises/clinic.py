"""The clinic: five broken systems, each with a diagnosis to make and a fix to prove."""

import datetime as dt
import re
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from unittest.mock import patch

from pydantic import BaseModel

from agentkit import (
    Agent,
    AgentKitError,
    ModelError,
    Reply,
    Request,
    Result,
    ToolCall,
    use_model,
)
from agentkit.models.practice import PracticeModel
from agentkit.scenarios.lido import STOCK, Lido
from exercises import Demo, NotAttempted, NotYet, exercise
from exercises._scorecard import Team, where

Build = Callable[[Lido], Team]


def _diagnose(diagnosis: str, ruled_out: dict[str, str]) -> None:
    """Pass the one letter that the evidence does not rule out."""
    if diagnosis == "?":
        raise NotAttempted('Read the trace, and set `diagnosis` to "a", "b" or "c".')
    letter = str(diagnosis).strip(" .()").lower()
    if letter not in ("a", "b", "c"):
        raise NotYet('Give your diagnosis as a letter in quotes: "a", "b" or "c".')
    if letter in ruled_out:
        raise NotYet(f"The trace rules out ({letter}). {ruled_out[letter]}")


TILL = '''
diagnosis = "b"


def build_till(lido):
    def top_up(card_id: str, amount: float) -> str:
        """Add money to a swim card."""
        return lido.top_up(card_id, round(amount * 100))  # From dollars to cents.

    return Agent(name="till", tools=[top_up])
'''


def _asks_for_cents(result: Result) -> bool:
    """Whether cents are the only unit that the tools name. An LLM may then send cents."""
    requests = [step.request for step in result.trace.find("model") if step.request]
    offered = " ".join(str(request.tools) for request in requests).lower()
    return bool(re.search(r"(?<![a-z])cents", offered)) and "dollar" not in offered


def _play_till(solution: SimpleNamespace) -> Iterator[Result | str]:
    yield solution.build_till(lido := Lido()).run("Please top up card C-17 with $25.")
    yield f"The card holds {lido.cards['C-17']} cents."


@exercise(
    title="The shrinking top-up",
    minutes=5,
    difficulty="easy",
    hints=[
        "Compare the number that went into the tool with the one that came out.",
        "`help(Lido.top_up)` names its unit. Convert in the tool, and round the result.",
    ],
    solution=TILL,
    demo=Demo("20-solutions", _play_till),
)
def top_ups(diagnosis: str, build_till: Build) -> str:
    _diagnose(
        diagnosis,
        {
            "a": "The call has 25, just as the swimmer said.",
            "c": "Read the tool's result: the wrong amount is on the card.",
        },
    )
    for card, amount, cents in [("C-42", "$40", 4000), ("C-17", "$19.99", 1999)]:
        result = build_till(lido := Lido()).run(f"Please top up card {card} with {amount}.")
        if _asks_for_cents(result):
            raise NotYet(
                "Right diagnosis. But your tool speaks only of cents, so an LLM may convert the "
                "amount itself. Ask for dollars, and convert them in code.",
                result,
            )
        if (held := lido.cards[card]) != cents:
            raise NotYet(
                f"Right diagnosis. But after paying {amount}, the card holds ${held / 100:.2f}. "
                "Calculate amounts of money in code, and not in the model.\n"
                f"Trace: {where(result.trace)}",
                result,
            )
        if any(float(said) != cents / 100 for said in re.findall(r"\$(\d+\.?\d*)", result.text)):
            raise NotYet(f'The card is right, but the swimmer was told: "{result.text}"', result)
    return (
        "The model gave dollars, and the business expected cents. Let a model use the units that "
        "people use, and convert them in code."
    )


LANES = """
diagnosis = "c"


def build_lanes(lido):
    def with_date(agent, ctx):
        return agent.replace(instructions=f"Today is {lido.today}.")

    return Agent(name="lanes", tools=[lido.book_lane], prepare=with_date)
"""
LANES_WITH_A_CALENDAR = '''
diagnosis = "c"


def build_lanes(lido):
    def calendar() -> str:
        """Look up today's date."""
        return f"Today is {lido.today}."

    instructions = "First call calendar, then book_lane."
    return Agent(name="lanes", instructions=instructions, tools=[calendar, lido.book_lane])
'''


def _mentions(text: str, day: dt.date) -> bool:
    """Whether a text gives this date, in any usual form."""
    d, m, month = rf"0?{day.day}(?:st|nd|rd|th)?", f"0?{day.month}", rf"{day:%b}\w*"
    forms = [
        f"{d}(?: of)?[ -]{month}",
        f"{month} (?:the )?{d}",
        f"{d}[-/., ]+{m}",
        f"{m}[-/., ]+{d}",
    ]
    return bool(re.search(rf"(?i)(?<!\d)(?:{'|'.join(forms)})(?!\d)", text))


class _ReadsDates:
    """Plays a model that looks up the date, and believes the earliest one that it is given."""

    name = "script"

    def __init__(self, days: list[dt.date], days_ahead: int) -> None:
        self._days, self._days_ahead = days, days_ahead

    async def respond(self, request: Request) -> Reply:
        done = [call for message in request.messages for call in message.calls]
        helpers = [tool for tool in request.tools if not tool.parameters.get("properties")]
        if 0 < len(helpers) < len(request.tools) and not done:
            return Reply(calls=[ToolCall(tool.name, {}) for tool in helpers])
        others = [tool for tool in request.tools if tool not in helpers]
        if not others or any(call.arguments for call in done):
            return await PracticeModel().respond(request)
        seen = [request.instructions, *(each.text for each in request.messages)]
        seen += [call.result for call in done] + [tool.description for tool in request.tools]
        told = [day for day in self._days if _mentions(" ".join(seen), day)]
        name, field = next(iter(others[0].parameters["properties"].items()))
        value: object
        if field.get("type") == "integer":  # The tool counts the days itself.
            value = self._days_ahead
        elif told:
            value = str(told[0] + dt.timedelta(days=self._days_ahead))
        elif field.get("format") == "date":
            return Reply(text="What is today's date?")
        else:  # The tool reads the word itself.
            value = request.messages[0].text.split()[-1].strip(".")
        return Reply(calls=[ToolCall(others[0].name, {name: value})])


def _play_lanes(solution: SimpleNamespace) -> Iterator[Result | str]:
    agent = solution.build_lanes(lido := Lido())
    lido.today = dt.date(2026, 3, 23)
    yield "The server has been up for a week, and today is 23 March."
    yield agent.run("Book me a lane for tomorrow.")
    yield f"The booking is for {lido.lanes[0]:%d %B}." if lido.lanes else "Nothing is booked."


@exercise(
    title="Booked for last week",
    minutes=6,
    difficulty="medium",
    hints=[
        "Read the instructions that the agent saw. When was that f-string evaluated?",
        "`prepare(agent, ctx)` is called on every run, and returns the agent to use (lesson 10).",
    ],
    solution=[LANES, LANES_WITH_A_CALENDAR],
    demo=Demo("20-solutions", _play_lanes),
)
def lanes(diagnosis: str, build_lanes: Build) -> str:
    _diagnose(
        diagnosis,
        {
            "a": "Read the instructions in its request. Given those, it counted correctly.",
            "b": "The tool booked exactly the date in its arguments.",
        },
    )
    agent = build_lanes(lido := Lido())
    days = [lido.today]
    for today, day, days_ahead in [
        (dt.date(2026, 3, 23), "tomorrow", 1),
        (dt.date(2026, 4, 30), "Saturday", 2),
    ]:
        lido.today, lido.lanes = today, []
        days.append(today)
        with use_model(_ReadsDates(days, days_ahead)):
            result = agent.run(f"Book me a lane for {day}.")
        if lido.lanes != [today + dt.timedelta(days=days_ahead)]:
            booked = ", ".join(map(str, lido.lanes)) or "nothing"
            raise NotYet(
                f'Right diagnosis. On {today}, "{day}" booked {booked}. Was the model told the '
                f"date before it chose, and no older date?\nTrace: {where(result.trace)}",
                result,
            )
    return (
        "The instructions were written once, at start-up, and became out of date. If a fact "
        "changes while a server runs, get it in `prepare` or from a tool."
    )


SURVEY = """
diagnosis = "a"


def build_survey(lido):
    class Feedback(BaseModel):
        stars: int | None

    def record(text):
        stars = Feedback.model_validate_json(text).stars
        return "No rating was given." if stars is None else lido.rate(stars)

    instructions = (
        "Copy the number of stars that is written on the card. Most cards have none. Never guess. "
        'Examples: "Great pool!" gives {"stars": null}. "Cold, 2 stars" gives {"stars": 2}.'
    )
    reader = Agent(name="reader", instructions=instructions, output_type=Feedback)
    return Pipeline([reader, record], name="survey")
"""


def _play_survey(solution: SimpleNamespace) -> Iterator[Result | str]:
    survey = solution.build_survey(Lido())
    yield survey.run("Lovely warm water, and spotless changing rooms.")
    yield survey.run("A bit crowded. Three stars.")


def _stars(ratings: list[int]) -> str:
    return " and ".join(f"{stars} stars" for stars in ratings) or "nothing"


@exercise(
    title="Ratings from nowhere",
    minutes=6,
    difficulty="medium",
    hints=[
        "Find the first step that has a number in it. What else could that step have answered?",
        "Let the field be `None`, and decide what `record` does then. Zero is a real rating.",
    ],
    solution=SURVEY,
    demo=Demo("20-solutions", _play_survey, {"BaseModel": BaseModel}),
)
def ratings(diagnosis: str, build_survey: Build) -> str:
    _diagnose(
        diagnosis,
        {
            "b": "The number is in the reader's answer already. `record` only passed it on.",
            "c": "The reader's request holds the whole message, and there is no rating in it.",
        },
    )
    for message, wanted in [
        ("The lifeguards were very kind.", []),
        ("A good swim. I give it 4 stars.", [4]),
        ("The showers were freezing. I give it 0 stars.", [0]),
    ]:
        result = build_survey(lido := Lido()).run(message)
        if lido.ratings != wanted:
            raise NotYet(
                f'Right diagnosis. But for "{message}" it recorded {_stars(lido.ratings)}, '
                f"and should have recorded {_stars(wanted)}.",
                result,
            )
    return (
        "A model must fill in a required field, even if the text has no value for it. "
        'If "the text does not say" can be the true answer, let the field be `None`.'
    )


NOTICES = """
diagnosis = "c"


def build_notices(lido):
    def send(text):
        return lido.send(text.partition("## draft\\n")[2].partition("\\n\\n## ")[0])

    revise = (review, draft, lambda verdict: verdict.text != "Approved.")
    return Graph([(draft, review), revise, (draft, send), (review, send)], name="notices")
"""


WRITER = Agent(
    "draft",
    instructions="Copy the notice word for word. If there is a review, copy your last answer and "
    "add the few words that the review asks for. Write nothing else.",
)


def review(text: str) -> str:
    """The notebook's reviewer, for the demo."""
    if "Monday" not in text:
        return "Add that it opens again on Monday."
    return "Approved." if "sorry" in text.lower() else "Apologise, with the word sorry."


def _play_notices(solution: SimpleNamespace) -> Iterator[Result | str]:
    yield "This time, the LLM writes the drafts."
    yield solution.build_notices(lido := Lido()).run("The pool is closed.")
    yield f"Texts sent to each member: {len(lido.sent)}."


@exercise(
    title="Three texts for one notice",
    minutes=8,
    difficulty="hard",
    hints=[
        "Count the visits to `send`. What does it wait for, and what does it not wait for?",
        "Whatever is inside a loop runs in every round. A step that does not lead back into the "
        "loop waits until the loop has ended (lesson 13).",
        "With an edge from `review`, the text that `send` gets has a `## review` section too.",
    ],
    solution=NOTICES,
    demo=Demo("20-solutions", _play_notices, {"draft": WRITER, "review": review}),
)
def notices(diagnosis: str, build_notices: Build) -> str:
    _diagnose(
        diagnosis,
        {
            "a": "Each `send` succeeded, and each had a different text.",
            "b": "It approved the third draft, and the loop ended there, as it should.",
        },
    )
    for notice, added in [
        ("The sauna is closed.", "It opens again on Monday. Sorry!"),
        ("Sorry, the gym is closed.", "It opens again on Monday."),
    ]:
        result = build_notices(lido := Lido()).run(notice)
        if len(lido.sent) != 1:
            raise NotYet(
                f'Right diagnosis. But for "{notice}" each member got {len(lido.sent)} texts.',
                result,
            )
        if lido.sent[0].strip() != (wanted := f"{notice} {added}"):
            sent = f"It said {lido.sent[0]!r}" if lido.sent[0].strip() else "It was empty"
            raise NotYet(
                f"Right diagnosis, and only one text went out. {sent}, and should be the approved "
                f"draft: {wanted!r}\n`send` reads one section for each edge that leads to it.",
                result,
            )
    return (
        "`send` was inside the loop, so it ran for every draft. An action that cannot be "
        "undone must come after the loop, and wait for the step that approves it."
    )


SHOP = """
diagnosis = "b"


def build_shop(lido):
    stockroom = Agent(
        name="stockroom", description="Says what the shop has in stock.", tools=[lido.stock]
    )
    return Agent(name="shop", tools=[stockroom])  # If it fails, the shop is told that it failed.
"""


OUTAGE = "The provider is down."


def _hides_the_failure(result: Result) -> str:
    """How the shop's tools hid the outage, if they did."""
    calls = [step for step in result.trace.children if step.kind == "tool"]
    if any(re.search(r"\b14\b", call.output) for call in calls):
        return ""  # Something tried again, and got through.
    if not (failed := [call for call in calls if call.status == "failed"]):
        return f'no call of the shop failed, so a log shows a success: "{result.text}"'
    if not any(OUTAGE in call.output for call in failed):
        return f'the shop was not told the real error. It got: "{failed[-1].output}"'
    return ""


class _Outage:
    """The practice model, except that its second request fails."""

    def __init__(self) -> None:
        self._model, self._requests = PracticeModel(), 0

    async def respond(self, request: Request) -> Reply:
        self._requests += 1
        if self._requests == 2:
            raise ModelError(OUTAGE)
        return await self._model.respond(request)


def _play_shop(solution: SimpleNamespace) -> Iterator[Result | str]:
    yield solution.build_shop(Lido()).run("Do you have goggles in stock?")


@exercise(
    title="Everything is sold out",
    minutes=8,
    difficulty="hard",
    hints=[
        "One step failed, and the step above it succeeded. How did that happen?",
        "There are two things to fix: why the stockroom fails, and what happens when it does. "
        "An agent needs one request to call a tool, and another to answer.",
        "A tool may raise an error. agentkit marks the call as failed, and tells the model why.",
    ],
    solution=SHOP,
    demo=Demo("20-solutions", _play_shop),
)
def stock(diagnosis: str, build_shop: Build) -> str:
    _diagnose(
        diagnosis,
        {
            "a": "Deep in the trace, `stock` says that there are 14.",
            "c": "The shop only repeated what its tool returned.",
        },
    )
    for item, count in [("towels", 6), ("flippers", 0), ("flippers", 23)]:
        with patch.dict(STOCK, {item: count}):  # The shelves change, so the shop has to look.
            result = build_shop(Lido()).run(f"Do you have {item} in stock?")
        if (f"{count} {item}" if count else "sold out") not in result.text:
            raise NotYet(
                f"Right diagnosis. Asked about {item}, with {count} on the shelf, it said: "
                f'"{result.text}"',
                result,
            )
    try:
        with use_model(_Outage()):
            result = build_shop(Lido()).run("Do you have goggles in stock?")
    except AgentKitError:
        pass  # An error is an honest outcome.
    else:
        if hidden := _hides_the_failure(result):
            raise NotYet(
                "It works when nothing fails. But when the provider went down for one request, "
                f"{hidden}\nLet the error through, or raise one that includes its text.",
                result,
            )
    return (
        '`max_steps=1` stopped the stockroom, and an `except` turned that failure into "sold out". '
        "Report a failure as a failure: a wrong answer is much harder to notice than an error."
    )
