"""Lesson 01: the loop by hand."""

from exercises.lesson01 import CLERK
from nbcheck.answers import Answers, Wrong

UNKNOWN = """
def my_run_call(call):
    if call.name in functions:
        return run_call(call)
    call.settle("error", {})
"""
ERRORS = [
    "f\"No tool called {call.name}. Try one of: {', '.join(functions)}\"",
    'f"Unknown tool. Available: {list(functions)}"',
    '"You can only use " + " or ".join(sorted(functions)) + "."',
    'f"Oops, {call.name!r} isn\'t a thing here! I have {functions.keys()}"',
    '"ERROR - valid tools are\\n- " + "\\n- ".join(functions)',
]

invented_tool = Answers(
    also_right=[
        *map(UNKNOWN.format, ERRORS),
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
        Wrong(
            """
            def my_run_call(call):
                if call.name not in functions:
                    return call.settle("error", f"Choose from {list(functions)}.")
                run_call(call)
                run_call(call)
            """,
            says="It ran 2 times",
        ),
        Wrong(
            """
            def my_run_call(call):
                if call.name not in functions:
                    return call.settle("error", f"Choose from {list(functions)}.")
                call.settle("ok", functions[call.name](**call.arguments))
            """,
            says="ends the loop",
        ),
        Wrong(UNKNOWN.format('"Please use one of the tools in functions."'), says="Please use"),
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
        Wrong(CLERK.format('Literal["kim@example.com"] | None'), says="j.okafor"),
        Wrong(CLERK.format('str = ""'), says="`email` is `''`"),
    ],
)
