"""Lesson 16: ship it."""

from exercises.lesson16 import OPEN
from nbcheck.answers import Answers, Wrong

no_leaks = Answers(
    also_right=[
        OPEN.format('f"{len(customer)}-{customer}-{chat_id}"'),
        OPEN.format('f"{chat_id}@{customer}"'),
    ],
    wrong=[
        Wrong(OPEN.format("chat_id"), says="`ben` asked for the chat `a-1`"),
        Wrong(OPEN.format("customer"), says="`ann` asked for the chat `2`"),
        Wrong(OPEN.format('f"{customer}-{chat_id}"'), says="`ann-a` asked for the chat `1`"),
        Wrong(OPEN.format("customer + chat_id"), says="`anna` asked for the chat `-1`"),
        Wrong(OPEN.format('f"{chat_id}-{customer}"'), says="`b-ben` asked for the chat `7`"),
        Wrong(OPEN.format('f"{customer}--{chat_id}"'), says="`ben--b` asked for the chat `7`"),
        Wrong(OPEN.format("customer + ':' + chat_id.replace('-', '')"), says="the chat `a1`"),
        Wrong(OPEN.format("None"), says="came back"),
    ],
)

deliver_twice = Answers(
    also_right=[
        """
        def my_deliver(agent, task, session):
            answers = [m.text for m in session.history if m.role == "assistant" and not m.calls]
            if answers:
                return answers[-1]
            return str(agent.run(None if session.history else task, session=session))
        """,
        """
        from agentkit import SetupError

        def my_deliver(agent, task, session):
            try:
                return agent.run(None if session.history else task, session=session).text
            except SetupError:
                return session.history[-1].text
        """,
    ],
    wrong=[
        Wrong("my_deliver = lambda a, t, s: a.run(t, session=s).text", says="sent again"),
        Wrong("my_deliver = lambda a, t, s: a.run(session=s).text", says="is new"),
        Wrong(
            "my_deliver = lambda a, t, s: a.run(None if s.history else t, session=s).text",
            says="had finished",
        ),
        Wrong(
            "my_deliver = lambda a, t, s: "
            "s.history[-1].text if s.history else a.run(t, session=s).text",
            says="should return",
        ),
        Wrong("my_deliver = lambda a, t, s: a.run(t).text", says="not saved"),
        Wrong(
            "my_deliver = lambda a, t, s: s.clear() or a.run(t, session=s).text", says="thrown away"
        ),
        Wrong(
            "my_deliver = lambda a, t, s: a.run('Go on.' if s.history else t, session=s).text",
            says="not its task",
        ),
        Wrong("my_deliver = lambda a, t, s: None", says="not `None`"),
    ],
)
