"""Lesson 00: start here."""

from nbcheck.answers import Answers, Wrong

mend = Answers(
    also_right=[
        'my_description = "Billing: payments, charges and invoices."',
        'my_description = "For customers who were charged too much and want a refund."',
    ],
    wrong=[
        Wrong('my_description = "A very helpful expert."', says="charged twice"),
        Wrong('my_description = ""', says="empty"),
        Wrong('my_description = "Questions about orders."', says="been sent"),
        Wrong('my_description = "Helps with orders."', says="on its way"),
        Wrong(
            'my_description = "Charges on an order, and where my parcel for an order is."',
            says="claims too much",
        ),
        Wrong('my_description = "x"', says="charged twice"),
    ],
)

hire = Answers(
    also_right=[
        """
        helper = Agent("app_help", description="Explains error codes.", tools=[explain_error])
        my_desk = Agent("front", tools=[helper, shipping, billing])
        """,
        """
        technical = Agent("technical", description="Problems with the app.", tools=[explain_error])
        my_desk = desk.replace(tools=[*desk.tools, technical.as_tool()])
        """,
    ],
    wrong=[
        Wrong("my_desk = desk", says="E-204"),
        Wrong("my_desk = desk.replace(tools=[billing, shipping, explain_error])", says="itself"),
        Wrong(
            'my_desk = desk.replace(tools=[Agent("technical", tools=[explain_error])])',
            says="charged twice",
        ),
        Wrong(
            'technical = Agent("technical", tools=[explain_error])\n'
            "my_desk = desk.replace(tools=[billing, shipping, technical])",
            says="no description",
        ),
        Wrong(
            '''
            def explain(message: str) -> str:
                """Explain an error code from the app."""
                return shop.explain_error("E-204")

            technical = Agent("technical", description="App errors.", tools=[explain])
            my_desk = desk.replace(tools=[billing, shipping, technical])
            ''',
            says="E-310",
        ),
    ],
)
