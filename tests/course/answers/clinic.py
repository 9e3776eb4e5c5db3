"""The clinic: five broken systems, each with a diagnosis to make and a fix to prove."""

from exercises.clinic import LANES, LANES_WITH_A_CALENDAR, NOTICES, SURVEY, TILL
from nbcheck.answers import Answers, Wrong

LANES_ALWAYS_TOMORROW = '''
diagnosis = "c"


def build_lanes(lido):
    def book_lane(date: dt.date) -> str:
        """Book a swimming lane."""
        return lido.book_lane(lido.today + dt.timedelta(days=1))

    return Agent(name="lanes", instructions=f"Today is {lido.today}.", tools=[book_lane])
'''

SHOP_WITH_HANDLER = '''
diagnosis = "b"


def build_shop(lido):
    def ask_stockroom(question: str) -> str:
        """Ask what the shop has in stock."""
        try:
            return Agent(name="stockroom", tools=[lido.stock]).run(question).text
        except AgentKitError as error:
            {}

    return Agent(name="shop", tools=[ask_stockroom])
'''

LANES_BY_COUNTING = """
diagnosis = "c"


def build_lanes(lido):
    def book_lane(days_from_now: int) -> str:
        return lido.book_lane(lido.today + dt.timedelta(days=days_from_now))

    return Agent(name="lanes", tools=[book_lane])
"""
WAYS_TO_SAY_IT = [
    "The date is {lido.today}.",
    "Current date: {lido.today:%A %d %B %Y}",
    "It is {lido.today:%B %d, %Y} today.",
    "date={lido.today:%d/%m/%Y}",
    "Now: {lido.today:%a %b %d}",
    "{lido.today!r}",
    "It is {lido.today:%A}, {lido.today}. Work out dates from that.",
]

ABOUT = "Add money to a swim card."
DESCRIPTIONS = [
    "Add money to a swim card. The amount is in dollars.",
    "Credit a swim card with an amount in dollars, not cents.",
    "Put dollars on a card. They are stored as cents.",
    "Top up a swim card by an amount, such as 12.50.",
    "Add money to a swim card (USD).",
]

top_ups = Answers(
    also_right=[
        *(TILL.replace(ABOUT, each) for each in DESCRIPTIONS),
        TILL.replace("round(amount * 100)", "int(round(100 * amount, 0))"),
    ],
    wrong=[
        Wrong('diagnosis = "a"', says="rules out (a)"),
        Wrong('diagnosis = "b"', says="holds $0.40"),
        Wrong(TILL.replace("round(", "int("), says="holds $19.98"),
        Wrong(TILL.replace("top_up(card_id,", 'top_up("C-42",'), says="holds $0.00"),
        Wrong(TILL.replace("100))", '100)) and f"Added ${amount * 100}."'), says="was told"),
        Wrong(TILL.replace(ABOUT, "Add money. The amount is in cents."), says="only of cents"),
    ],
)

lanes = Answers(
    also_right=[
        LANES_BY_COUNTING,
        *(LANES.replace("Today is {lido.today}.", each) for each in WAYS_TO_SAY_IT),
        LANES_WITH_A_CALENDAR.replace("Today is {lido.today}.", "{lido.today:%d %B %Y}"),
    ],
    wrong=[
        Wrong('diagnosis = "b"', says="rules out (b)"),
        Wrong('diagnosis = "c"', says="On 2026-03-23"),
        Wrong(LANES.replace("{lido.today}", "2026-03-23"), says="On 2026-04-30"),
        Wrong(LANES_ALWAYS_TOMORROW, says='"Saturday" booked 2026-05-01'),
        Wrong(
            LANES_WITH_A_CALENDAR.replace('"First', 'f"Today is {lido.today}. First'),
            says="booked 2026-03-17",
        ),
        Wrong(LANES.replace("Today is {lido.today}.", "Never book in the past."), says="nothing"),
    ],
)

READERS = [
    "Read the comment card.",
    "If the card gives no stars, use null.",
    "Extract the rating (0 to 5) only if it is stated.",
    "Never guess. 3 stars means 3; no stars means None.",
    "Copy the stars from the card, or leave them empty.",
]

ratings = Answers(
    also_right=[
        *(SURVEY.replace("=instructions", f"={each!r}") for each in READERS),
    ],
    wrong=[
        Wrong('diagnosis = "c"', says="rules out (c)"),
        Wrong('diagnosis = "a"', says="recorded 0 stars, and should have recorded nothing"),
        Wrong(SURVEY.replace("stars is None", "not stars"), says="should have recorded 0 stars"),
    ],
)

notices = Answers(
    wrong=[
        Wrong('diagnosis = "a"', says="rules out (a)"),
        Wrong('diagnosis = "c"', says="got 3 texts"),
        Wrong(
            NOTICES.replace("revise, (draft, send), (review, send)", "(draft, send)"), says="Sorry"
        ),
        Wrong(NOTICES.replace('.partition("\\n\\n## ")[0]', ""), says="## review"),
    ],
)

HANDLERS = [
    "raise",
    'raise RuntimeError(f"I could not check the shelves: {error}") from error',
    'raise ValueError("No idea if it is sold out. " + str(error))',
    "raise Exception(repr(error))",
    "return lido.stock(question)",
]
shop_with = SHOP_WITH_HANDLER.format

stock = Answers(
    also_right=[shop_with(each) for each in HANDLERS],
    wrong=[
        Wrong('diagnosis = "a"', says="rules out (a)"),
        Wrong('diagnosis = "b"', says="Asked about towels"),
        Wrong(shop_with('return "Sorry, that is sold out."'), says="no call of the shop failed"),
        Wrong(shop_with('return "The lookup failed, so we probably have none."'), says="probably"),
        Wrong(shop_with('return f"Stockroom error: {error}"'), says="a log shows a success"),
        Wrong(shop_with('raise ValueError("Sorry, that is sold out.")'), says="the real error"),
    ],
)
