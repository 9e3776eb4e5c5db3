"""Lesson 06: handoffs. No check here finishes a booking, so the learner's are not changed."""

from agentkit import Agent, Result, Session, SetupError
from exercises import NotYet, exercise

DESSERTS = "What desserts do you have?"
GIFT = "I'd like a $50 gift card."
TABLE = "Book a table for 4 at 7pm"

GIFTS = 'gifts = Agent("gifts", description="Gift cards.", tools=[buy_gift_card]{})\n'
WAY_OUT = ', handoffs=["triage"]'
ADD_GIFTS = "my_triage = triage.replace(handoffs=[*triage.handoffs, gifts])"


def _talk(triage: Agent, *messages: str) -> Result:
    """Hold one conversation, and return its last turn."""
    if not isinstance(triage, Agent):
        raise NotYet("Pass the agent that answers the phone: your triage agent.")
    session = Session()
    return [triage.run(message, session=session) for message in messages][-1]


def _can(tool: str, result: Result) -> bool:
    """Whether the agent that spoke last was offered this tool."""
    request = result.trace.find("model")[-1].request
    return request is not None and any(each.name == tool for each in request.tools)


@exercise(
    title="A third specialist",
    minutes=6,
    difficulty="easy",
    hints=[
        "Make an `Agent` with the tool and a `description`, and add it to the handoffs of triage.",
        'Your agent needs a handoff to another agent, such as `handoffs=["triage"]`.',
        "`menu` can reach your agent through triage. Or add your agent's name to its handoffs.",
    ],
    solution=[
        """
        gifts = Agent(
            name="gifts",
            description="Sells gift cards.",
            tools=[buy_gift_card],
            handoffs=["menu", "reservations", "triage"],
        )
        my_triage = triage.replace(
            handoffs=[
                menu.replace(handoffs=["reservations", "gifts", "triage"]),
                reservations.replace(handoffs=["menu", "gifts", "triage"]),
                gifts,
            ]
        )
    """,
        GIFTS.format(WAY_OUT) + ADD_GIFTS,
    ],
)
def gift_cards(triage: Agent) -> str:
    first = _talk(triage, GIFT)
    if not first.trace.find("tool", "buy_gift_card"):
        raise NotYet(
            f"A guest asked for a gift card at the start of a call, and `{first.last_agent}` "
            "sold none. Can triage reach your agent, and does it have a description?",
            first,
        )
    if first.last_agent in (triage.name, "menu", "reservations"):
        raise NotYet("The card was sold, but no new specialist took over the call.", first)
    after = _talk(triage, GIFT, TABLE)
    if not _can("book_table", after):
        raise NotYet(
            f"The guest then asked for a table, and was left with `{after.last_agent}`, which "
            f"cannot book. Give `{first.last_agent}` a handoff that leads to reservations.",
            after,
        )
    desserts = _talk(triage, DESSERTS)
    if "Tiramisu" not in desserts.text:
        raise NotYet("Gift cards work, but the team cannot list the desserts.", desserts)
    later = _talk(triage, DESSERTS, GIFT)
    if not later.trace.find("tool", "buy_gift_card"):
        raise NotYet(
            f"After the menu, the guest asked for a gift card, and `{later.last_agent}` sold "
            f"none. Give `menu` a handoff that leads to `{first.last_agent}`.",
            later,
        )
    return f"Guests reach `{first.last_agent}` from triage and from `menu`, and can then book."


@exercise(
    title="Ask without a handoff",
    minutes=6,
    difficulty="medium",
    hints=[
        "The guest needs only one answer from `menu`. Should `reservations` delegate, or hand off?",
        "Put `menu` in the `tools` of `reservations`, and not in its `handoffs`.",
        "Keep the tools that it has: `reservations.replace(tools=[*reservations.tools, menu])`.",
    ],
    solution="""
        patient = reservations.replace(
            tools=[*reservations.tools, menu],
            handoffs=["triage"],
        )
        my_team = triage.replace(handoffs=[linked_menu, patient])
    """,
)
def stay_on_the_line(triage: Agent) -> str:
    booking = _talk(triage, TABLE)
    if not _can("book_table", booking):
        raise NotYet(
            f"A guest who wants a table must be handed off to an agent that can book one. "
            f"This one was left with `{booking.last_agent}`.",
            booking,
        )
    try:
        aside = _talk(triage, TABLE, DESSERTS)
    except SetupError as error:
        if "can be reached from menu" not in str(error):
            raise
        raise NotYet(
            "An agent that is used as a tool runs as a separate team, so it cannot find the agents "
            "named in its `handoffs`. Give `reservations` a `menu` that has no handoffs."
        ) from None
    if aside.last_agent != booking.last_agent:
        raise NotYet(
            f"During the booking, the guest was passed to `{aside.last_agent}`. "
            f"`{booking.last_agent}` needs a way to ask without handing off.",
            aside,
        )
    if len(aside.usage.by_agent) < 2 or "Tiramisu" not in aside.text:
        raise NotYet(
            f"`{aside.last_agent}` remained active, but never asked `menu` for the desserts.",
            aside,
        )
    opening = _talk(triage, DESSERTS)
    if not _can("list_menu", opening):
        raise NotYet(f"A guest who began with desserts ended at `{opening.last_agent}`.", opening)
    return f"`{aside.last_agent}` asked `menu` about the desserts, and remained the active agent."
