"""Checks for lesson 14: swarm."""

from nbcheck.answers import Answers, Wrong

WRAP = """
from agentkit import Parallel, Pipeline

def finisher(agent):
    return Pipeline([agent], name=agent.name, description=agent.description)
"""

last_word = Answers(
    also_right=[
        WRAP.replace("Pipeline([", "Parallel(["),
        """
        def finisher(agent):
            def member(text):
                return agent.run(text).text

            member.__name__, member.__doc__ = agent.name, agent.description
            return member
        """,
    ],
    wrong=[
        Wrong(
            "def finisher(a): return a.replace(instructions=a.instructions + ' Never hand on.')",
            says="can still hand the work on",
        ),
        Wrong("def finisher(agent): pass", says="returned `None`"),
        Wrong(WRAP.replace("name=agent.name", "name='writer'"), says="and not `clerk`"),
        Wrong(WRAP.replace(", description=agent.description", ""), says="the description"),
        Wrong(WRAP.replace("[agent]", "[mechanic]"), says="ran 0 times"),
        Wrong(WRAP.replace("[agent]", "[agent, agent.replace(name='b')]"), says="ran 2 times"),
        Wrong(WRAP.replace("[agent]", "[lambda text: 'Finish.', agent]"), says="never read"),
        Wrong(WRAP.replace("[agent]", "[agent, lambda text: 'Done.']"), says="is 'Done.'"),
    ],
)

salvage = Answers(
    also_right=[
        """
        def best_effort(swarm, task):
            try:
                result = swarm.run(task)
            except LimitExceeded as stop:
                return f"Unfinished: {stop.result.trace.details['path']}"
            return str(result)
        """,
        """
        def best_effort(swarm, task):
            try:
                return swarm.run(task).text
            except LimitExceeded as error:
                calls = error.result.trace.find("tool")
                return "Unfinished. " + " ".join(call.input["note"] for call in calls)
        """,
    ],
    wrong=[
        Wrong("def best_effort(s, t): return s.run(t).text", says="did not catch"),
        Wrong("def best_effort(s, t): return s.run(t)", says="Return its `.text`"),
        Wrong(
            "def best_effort(s, t):\n"
            "    try: return s.run(t).text\n"
            "    except LimitExceeded as error: return 'Unfinished. ' + error.result.text",
            says="“The locks were ruined.” is missing",
        ),
        Wrong("def best_effort(s, t): return s.run(t) and s.run(t).text", says="more than once"),
        Wrong("def best_effort(s, t): return 'A flood closed it.'", says="closed for painting"),
        Wrong('def best_effort(s, t): return "Unfinished"', says="you returned 'Unfinished'"),
    ],
)
