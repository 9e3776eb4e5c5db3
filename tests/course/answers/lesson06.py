"""Lesson 06: handoffs."""

from nbcheck.answers import Answers, Wrong

THREE = """
my_triage = triage.replace(handoffs=[
    menu.replace(handoffs={}), reservations.replace(handoffs={}), gifts.replace(handoffs={})
])
"""
PATIENT = "my_team = triage.replace(handoffs=[linked_menu, reservations.replace({})])"

gift_cards = Answers(
    also_right=[
        THREE.format(["reservations"], ["gifts"], ["menu"]),
        """
        shop = Agent("shop", description="Vouchers for a friend.", tools=[buy_gift_card])
        staff = [each.replace(handoffs=["front"]) for each in (menu, reservations, shop)]
        my_triage = Agent("front", description="Anything else.", handoffs=staff)
        """,
    ],
    wrong=[
        Wrong("my_triage = team.replace(tools=[gifts])", says="no handoff to `gifts`"),
        Wrong("my_triage = gifts", says="no handoff to `menu`"),
        Wrong("my_triage = [menu, gifts]", says="your triage agent"),
        Wrong("my_triage = team.replace(handoffs=[*team.handoffs, gifts])", says="is stuck"),
        Wrong(THREE.format(["triage"], ["triage"], []), says="with `gifts` is stuck"),
        Wrong(THREE.format(["triage"], [], ["triage"]), says="with `reservations` is stuck"),
        Wrong(THREE.format(["triage"], ["triage"], ["kitchen"]), says="kitchen"),
        Wrong(
            "everything = menu.replace(tools=[list_dishes, book_table, buy_gift_card])\n"
            "my_triage = triage.replace(handoffs=[everything])",
            says="two of the jobs",
        ),
    ],
)

stay_on_the_line = Answers(
    also_right=[
        PATIENT.format('tools=[menu.as_tool(name="kitchen"), book_table], handoffs=["triage"]'),
        '''
def ask_menu(question: str) -> str:
    """Ask about food and drink."""
    return menu.run(question).text
'''
        + PATIENT.format("tools=[book_table, ask_menu]"),
    ],
    wrong=[
        Wrong(PATIENT.format('tools=[book_table, menu], handoffs=["menu"]'), says="can still hand"),
        Wrong('my_team = Agent("host", tools=[menu, reservations])', says="no handoff"),
        Wrong(PATIENT.format("tools=[menu]"), says="no handoff to `reservations`"),
        Wrong(PATIENT.format("tools=[book_table, list_dishes]"), says="reads the menu itself"),
        Wrong(PATIENT.format("tools=[book_table, linked_menu]"), says="a separate team"),
        Wrong(
            PATIENT.format("tools=[book_table, menu]").replace("linked_menu", "menu"),
            says="stuck there",
        ),
        Wrong(
            'def desserts() -> str:\n    return "Tiramisu"\n'
            + PATIENT.format("tools=[book_table, desserts]"),
            says="no tool that gets the desserts",
        ),
    ],
)
