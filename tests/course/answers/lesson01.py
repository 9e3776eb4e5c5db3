"""Lesson 01: the loop by hand."""

from exercises.lesson01 import CLERK
from nbcheck.answers import Answers, Wrong

second_tool = Answers(
    also_right=[
        '''
        def where_is(order_number: str) -> str:
            """Say where a parcel is."""
            return shop.track(order_number)

        my_agent = billing.replace(tools=[*billing.tools, where_is])
        ''',
        """
        track = tool(shop.track, description="Track the parcel of an order.")
        my_agent = Agent("support", tools=[track, lookup_charges])
        """,
        '''
        def track_parcel(number: str) -> str:
            """Find where an order's parcel is."""
            return shop.track(number)

        my_agent = Agent("support", tools=[lookup_charges, track_parcel])
        ''',
    ],
    wrong=[
        Wrong("my_agent = billing", says="called `lookup_charges`"),
        Wrong('my_agent = Agent("support", tools=[shop.track])', says="charged twice"),
        Wrong(
            'my_agent = Agent("support", tools=[lookup_charges, '
            'tool(lambda order_id: shop.track("4502"), name="track_parcel")])',
            says="#4519",
        ),
        Wrong(
            'my_agent = Agent("support", tools=[lookup_charges, '
            'tool(lambda x: shop.track(x), name="track_parcel")])',
            says="name the parameters",
        ),
        Wrong(
            """
            def track_parcel(order_id: str) -> str:
                return shop.track(order_id)

            my_agent = Agent("support", tools=[lookup_charges, track_parcel])
            """,
            says="no docstring",
        ),
    ],
)

invented_tool = Answers(
    also_right=[
        """
        def my_run_call(call):
            if call.name in functions:
                return run_call(call)
            call.settle("error", f"Choose from {list(functions)}.")
        """,
        """
        def my_run_call(call):
            try:
                call.settle("ok", functions[call.name](**call.arguments))
            except KeyError:
                call.settle("error", "Unknown tool. Try: " + " or ".join(sorted(functions)))
            except Exception as error:
                call.settle("error", repr(error))
        """,
    ],
    wrong=[
        Wrong("my_run_call = run_call", says="does not name"),
        Wrong('my_run_call = lambda call: call.settle("error", "No.")', says="good call"),
        Wrong("my_run_call = lambda call: functions[call.name](**call.arguments)", says="settle"),
        Wrong(
            """
            def my_run_call(call):
                if call.name in functions:
                    return run_call(call)
                call.settle("error", "Use lookup_charges.")
            """,
            says="Read the names from `functions`",
        ),
    ],
)

richer_ticket = Answers(
    also_right=[
        """
        class Contact(BaseModel):
            email: str | None = None
            order_id: int
            topic: Literal["billing", "shipping", "technical"]

        my_clerk = Agent("clerk", output_type=Contact)
        """,
    ],
    wrong=[
        Wrong("my_clerk = clerk", says="no `email` field"),
        Wrong(CLERK.format("str"), says="gave no address"),
        Wrong(CLERK.format("str | None").replace("(Ticket)", "(BaseModel)"), says="lost"),
        Wrong(CLERK.format('str = ""'), says="`email` is `''`"),
    ],
)
