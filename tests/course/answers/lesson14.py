"""Checks for lesson 14: swarm."""

from nbcheck.answers import Answers, Wrong

new_colleague = Answers(
    also_right=[
        """
        from agentkit import Parallel

        reader = Agent("reader", tools=[forecast])
        about = "Weather, wind and storm forecasts."
        forecaster = Parallel([reader], name="weather", description=about)
        """,
    ],
    wrong=[
        Wrong(
            'forecaster = Pipeline([Agent("reader")], name="forecaster",'
            ' description="Knows the weather: wind and storms.")',
            says="never looked at the forecast",
        ),
        Wrong(
            'forecaster = Agent("forecaster", description="Knows the weather: wind and storms.",'
            ' instructions="Give the final answer.", tools=[forecast])',
            says="free to hand the work on",
        ),
        Wrong(
            'forecaster = Agent("newcomer", description="Helps out.", tools=[forecast])',
            says="Nobody handed",
        ),
        Wrong(
            'forecaster = Pipeline([Agent("reader", tools=[forecast])], name="forecaster",'
            ' description="Knows of storms, wind, and when the workshop will be ready.")',
            says="no longer reaches mechanic",
        ),
        Wrong("forecaster = forecast", says="takes the task"),
        Wrong('forecaster = "Gales."', says="needs a member"),
        Wrong(
            '''
            def forecaster(task: str) -> str:
                """Knows tomorrow's weather: wind, rain and storms."""
                return "Gales."
            ''',
            says='answered "Gales.", but never looked',
        ),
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
        Wrong('def best_effort(s, t): return "Unfinished"', says="you returned 'Unfinished'"),
    ],
)
