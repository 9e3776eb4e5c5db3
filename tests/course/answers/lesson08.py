"""Lesson 08: asking a human."""

from exercises.lesson08 import LOOP, RULES
from nbcheck.answers import Answers, Wrong

EDIT = 'Approve({**call.arguments, "amount": 50})'

REASON = "The manager is away. Please phone her on 555-0142."
REASONS = [
    "Not allowed while I am on holiday - ring me on 555-0142",
    "Please phone 555 0142 to arrange this.",
    "Ring 5550142.",
    "Only the manager can do that: 555.0142",
    "She is on leave (555-0142).",
]

holiday_rules = Answers(
    also_right=[
        *(RULES.replace(REASON, each) for each in REASONS),
        RULES.replace("return Approve()", "return True"),
        """
        def decide(pending):
            if pending.tool == "refund":
                bill, amount = pending.arguments["bill_id"], pending.arguments["amount"]
                return Approve(arguments={"bill_id": bill, "amount": min(amount, 50)}, by="rules")
            return Deny(reason="Call 555-0142")
        """,
    ],
    wrong=[
        Wrong("def decide(call): pass", says="no decision"),
        Wrong("def decide(call): return True", says="$51 was paid"),
        Wrong("def decide(call): return Deny('555-0142')", says="nothing was paid"),
        Wrong(RULES.replace("> 50", "> 0"), says="asked for $35"),
        Wrong(RULES.replace("**call.arguments, ", ""), says="all the arguments"),
        Wrong(RULES.replace("**call.arguments", '"bill_id": "5512"'), says="on bill 5512"),
        Wrong(RULES.replace(EDIT, "Deny('At most $50.')"), says="nothing was paid"),
        Wrong(RULES.replace(" on 555-0142", ""), says="not given 555-0142"),
        Wrong(RULES.replace('!= "refund"', '== "cancel_booking"'), says="KeyError"),
        Wrong(RULES.replace("Deny(", "Approve(by="), says="must be denied"),
    ],
)

to_the_end = Answers(
    also_right=[
        """
        def see_it_through(agent, message, ask):
            session, decisions = Session(), None
            while True:
                result = agent.run(message, session=session, decisions=decisions)
                if not session.pending:
                    return result
                message, decisions = None, {call.id: ask(call) for call in session.pending}
        """,
        """
        def see_it_through(agent, message, ask):
            session = Session()
            result = agent.run(message, session=session)
            while result.pending:
                call = result.pending[0]
                result = agent.run(session=session, decisions={call.id: ask(call)})
            return result
        """,
    ],
    wrong=[
        Wrong(LOOP.format("if", "ask(call)"), says="still paused"),
        Wrong(LOOP.format("while", "True"), says="asked about nothing"),
        Wrong(LOOP.format("while", "ask(call) or True"), says="said no to R-102"),
        Wrong(LOOP.format("while", "ask(call) and False"), says="R-101, R-102, R-103"),
        Wrong(LOOP.format("while", "bool(ask(call))"), says="left are: R-102, R-103"),
        Wrong(LOOP.format("while", "ask(call) or False"), says="reason for the denial was lost"),
        Wrong(LOOP.format("while", "ask(call) and ask(call)"), says="asked once"),
        Wrong(LOOP.format("while", "ask(call)").replace("run(message", "run('Hi'"), says="sent"),
    ],
)
