"""Lesson 02: one agent, too many jobs."""

from nbcheck.answers import Answers, Wrong

reword = Answers(
    also_right=[
        """
        search_description = "Check which products we have in stock."
        track_description = "Find an order, and say where its parcel is."
        """,
    ],
    wrong=[
        Wrong(
            'search_description = "Find gear in stock."\n'
            'track_description = "Track an order\'s delivery."',
            says="`lookup_charges`, not `track_parcel`",
        ),
        Wrong(
            'search_description = "Find gear in stock."\n'
            'track_description = "Find where an order is."',
            says="`search_products`, not `track_parcel`",
        ),
        Wrong(
            'search_description = "Do not use."\ntrack_description = "Find where an order is."',
            says="not `search_products`",
        ),
        Wrong('search_description = track_description = ""', says="passed"),
    ],
)

carve_out = Answers(
    also_right=[
        'technical = everything.replace(instructions="", tools=the_rest)',
        '''
        def decode(code: str) -> str:
            """Explain an error code from the app."""
            return shop.explain_error(code)

        technical = Agent("helper", tools=[decode, reset_password, service_status])
        ''',
        '''
        def report_bug(order_id: str) -> str:
            """File a bug report."""
            return "Filed."

        technical = Agent("technical", tools=[*the_rest[:3], report_bug])
        ''',
    ],
    wrong=[
        Wrong("technical = everything", says="can still read or change an order"),
        Wrong("technical = everything.replace(tools=the_rest)", says="tokens"),
        Wrong('technical = Agent("technical", tools=[explain_error])', says="password"),
        Wrong(
            '''
            def pay_back(number: int) -> str:
                """Refund an order."""
                return shop.refund(number)

            technical = Agent("technical", tools=[*the_rest[:3], pay_back])
            ''',
            says="through `pay_back`",
        ),
        Wrong(
            """
            billing = Agent("billing", description="Refunds.", tools=[refund_order])
            technical = Agent("technical", tools=[*the_rest[:3], billing])
            """,
            says="through `refund_order`",
        ),
    ],
)
