"""Lesson 04: the description is the router."""

from nbcheck.answers import Answers, Wrong

fourth = Answers(
    also_right=[
        'sales = Agent("shop", description="Advice before buying: gear, sizes, stock.")',
    ],
    wrong=[
        Wrong('sales = Agent("sales", description="Helps customers.")', says="not `sales`"),
        Wrong(
            'sales = Agent("sales", description="Tents, boots, stock, and orders that have not '
            'arrived.")',
            says="went to `sales`, not `shipping`",
        ),
        Wrong('sales = Agent("sales")', says="not `sales`"),
    ],
)

house_rule = Answers(
    also_right=[
        'my_desk = desk.replace(instructions="Gift cards go to technical.")',
        """
        rules = "Send gift card problems to technical. Send declined cards to billing."
        my_desk = desk.replace(instructions=rules)
        """,
        'my_desk = desk.replace(instructions="Use technical for gift vouchers.")',
    ],
    wrong=[
        Wrong("my_desk = desk", says="never mention gift cards"),
        Wrong('my_desk = desk.replace(instructions="Gift cards.")', says="not `technical`"),
        Wrong(
            'my_desk = desk.replace(instructions="If a gift or card was charged, use technical.")',
            says="went to `technical`, not `billing`",
        ),
        Wrong(
            'my_desk = desk.replace(instructions="Send all cards to technical.")',
            says="never mention gift cards",
        ),
        Wrong(
            """
            my_desk = desk.replace(instructions="Send gift card problems to technical.")
            """,
            says='"My card was declined." went to `technical`',
        ),
        Wrong(
            """
            gifts = app.replace(description=f"{app.description} Gift cards.")
            rule = "Send gift cards and gift vouchers to technical."
            my_desk = desk.replace(instructions=rule, tools=[money, parcels, gifts])
            """,
            says="Leave the description",
        ),
    ],
)
