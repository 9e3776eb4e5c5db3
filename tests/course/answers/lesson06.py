"""Lesson 06: handoffs. No check here finishes a booking, so the learner's are not changed."""

from exercises.lesson06 import ADD_GIFTS, GIFTS, WAY_OUT
from nbcheck.answers import Answers, Wrong

gift_cards = Answers(
    also_right=[
        """
        shop = Agent("shop", description="Sells gift cards.", tools=[buy_gift_card])
        team = [each.replace(handoffs=["front"]) for each in (menu, reservations, shop)]
        my_triage = Agent("front", description="Anything else.", handoffs=team)
        """,
    ],
    wrong=[
        Wrong("my_triage = triage", says="at the start of a call"),
        Wrong(GIFTS.format("") + ADD_GIFTS, says="a handoff that leads"),
        Wrong(
            GIFTS.format(WAY_OUT) + ADD_GIFTS.replace("*triage.handoffs", "menu, reservations"),
            says="After the menu",
        ),
        Wrong("my_triage = triage.replace(tools=[buy_gift_card])", says="no new specialist"),
    ],
)

stay_on_the_line = Answers(
    also_right=[
        """
        patient = reservations.replace(tools=[menu.as_tool(name="kitchen"), *reservations.tools])
        my_team = Agent("front", handoffs=[menu, patient])
        """,
        '''
        def ask_menu(question: str) -> str:
            """Ask about food and drink: dishes, desserts and prices."""
            return menu.run(question).text

        patient = reservations.replace(tools=[*reservations.tools, ask_menu])
        my_team = triage.replace(handoffs=[linked_menu, patient])
        ''',
    ],
    wrong=[
        Wrong("my_team = triage", says="was passed to `menu`"),
        Wrong("my_team = host", says="must be handed off"),
        Wrong(
            "my_team = triage.replace(handoffs=[menu, reservations.replace(handoffs=[])])",
            says="never asked",
        ),
        Wrong(
            "patient = reservations.replace(tools=[*reservations.tools, linked_menu])\n"
            "my_team = triage.replace(handoffs=[menu, patient])",
            says="a separate team",
        ),
        Wrong(
            """
            patient = reservations.replace(tools=[*reservations.tools, menu])
            my_team = triage.replace(handoffs=[patient])
            """,
            says="began with desserts",
        ),
    ],
)
