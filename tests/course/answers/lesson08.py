"""Lesson 08: asking a human."""

from exercises.lesson08 import LOOP
from nbcheck.answers import Answers, Wrong

GATE = "def needs_manager(arguments):\n    return {}"

big_parties = Answers(
    also_right=[
        GATE.format('arguments["party_size"] and arguments["party_size"] > 6'),
        GATE.format('(arguments.get("party_size") or 0) >= 7'),
        GATE.format('bool(arguments["party_size"] and arguments["party_size"] > 6)'),
        """
        async def needs_manager(arguments):
            return (arguments["party_size"] or 0) > 6
        """,
    ],
    wrong=[
        Wrong(GATE.format('arguments["party_size"] > 6'), says="change of time"),
        Wrong(GATE.format('(arguments["party_size"] or 0) >= 6'), says="party of 6"),
        Wrong(GATE.format("False"), says="party of 7"),
        Wrong(GATE.format('arguments["party_size"] in (7, 8)'), says="party of 15"),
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
    ],
)
