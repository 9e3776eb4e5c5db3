"""Checks for lesson 14: swarm."""

from collections.abc import Callable

from agentkit import (
    Agent,
    LimitExceeded,
    Pattern,
    Result,
    ScriptedModel,
    Swarm,
    ToolCall,
    use_model,
)
from exercises import NotYet, Wrong, exercise

WEATHER = "Will there be a storm or strong wind tomorrow?"
OTHERS = [
    "When will the bikes in the workshop be ready?",
    "Why does Harbour earn so much, and what was its total revenue?",
]
NOTES = ["The locks were ruined.", "Trips fell to 410.", "It reopened in November."]


@exercise(
    title="A new colleague",
    minutes=5,
    difficulty="easy",
    hints=[
        "It needs three things: the tool, a `description` for the others, and `instructions`.",
        'Describe it in the words of its questions. Tell it: "Give the final answer."',
    ],
    solution=[
        """
        forecaster = Agent(
            "forecaster",
            description="Knows tomorrow's weather: wind, rain and storms.",
            instructions="Look at the forecast. Give the final answer.",
            tools=[forecast],
        )
        """,
        """
        forecaster = Pipeline(
            [Agent("reader", tools=[forecast])],
            name="forecaster",
            description="Knows tomorrow's weather: wind, rain and storms.",
        )
        """,
    ],
    wrong=[
        Wrong(
            'forecaster = Agent("forecaster", description="Knows the weather: wind and storms.",'
            ' instructions="Give the final answer.")',
            says="never looked at the forecast",
        ),
        Wrong(
            'forecaster = Agent("forecaster", description="Knows the weather: wind and storms.",'
            " tools=[forecast])",
            says="handed the work on",
        ),
        Wrong(
            'forecaster = Agent("newcomer", description="Helps out.", tools=[forecast])',
            says="Nobody handed",
        ),
        Wrong("forecaster = forecast", says="needs an `Agent`"),
    ],
)
def new_colleague(forecaster: object, office: Swarm) -> str:
    if not isinstance(forecaster, Agent | Pattern):
        raise NotYet(f"The check needs an `Agent`, and got a `{type(forecaster).__name__}`.")
    name = forecaster.name
    swarm = Swarm([*(each for each in office.members if each.name != name), forecaster])
    result = swarm.run(WEATHER)
    if name not in result.parts:
        raise NotYet(f"Nobody handed “{WEATHER}” to {name}. Look at its description.", result)
    if not any("Gales" in span.output for span in result.trace.walk() if name in span.path):
        raise NotYet(
            f"{name} got the work, but never looked at the forecast. Is `forecast` in its `tools`?",
            result,
        )
    if result.trace.children[-1].name != name:
        raise NotYet(
            f"{name} had the answer, but handed the work on. The practice model must be told "
            'outright to finish, in `instructions` such as "Give the final answer."',
            result,
        )
    for question in OTHERS:
        if name in (other := swarm.run(question)).parts:
            raise NotYet(f"{name} also got “{question}” Narrow its description.", other)
    return f"The weather question reached {name} and ended there, with no change to anyone else."


@exercise(
    title="Save what you paid for",
    minutes=10,
    difficulty="medium",
    hints=[
        "Catch `LimitExceeded`. The run so far is `error.result`.",
        'Each entry of `error.result.trace.details["path"]` has a `"note"`.',
    ],
    solution="""
        def best_effort(swarm: Swarm, task: str) -> str:
            try:
                return swarm.run(task).text
            except LimitExceeded as error:
                notes = [step["note"] for step in error.result.trace.details["path"]]
                return "\\n".join(["Unfinished. Found so far:", *notes])
    """,
    wrong=[
        Wrong("def best_effort(s, t): return s.run(t).text", says="got out of your function"),
        Wrong("def best_effort(s, t): return s.run(t)", says="Return its `.text`"),
        Wrong(
            "def best_effort(s, t):\n"
            "    try: return s.run(t).text\n"
            "    except LimitExceeded as error: return 'Unfinished. ' + error.result.text",
            says="“The locks were ruined.” is missing",
        ),
    ],
)
def salvage(best_effort: Callable[[Swarm, str], object]) -> str:
    swarm = Swarm([Agent("librarian"), Agent("analyst")], max_handoffs=2)
    targets = ["analyst", "librarian", "analyst"]
    calls = [ToolCall(f"hand_to_{to}", {"note": n}) for to, n in zip(targets, NOTES, strict=True)]
    with use_model(ScriptedModel([calls[0], "A flood closed it."])):
        text = best_effort(swarm, "Why did Harbour close?")
    if isinstance(text, Result):
        raise NotYet("You returned the whole `Result`. Return its `.text`.")
    if text != "A flood closed it.":
        raise NotYet(f"The swarm answered “A flood closed it.”, but you returned {text!r}.")
    with use_model(ScriptedModel(calls)):
        try:
            text = str(best_effort(swarm, "Why did Harbour close?"))
        except LimitExceeded as error:
            raise NotYet("`LimitExceeded` got out of your function.", error.result) from error
    if not text.startswith("Unfinished"):
        raise NotYet("Begin with `Unfinished`, so that nobody takes the notes for an answer.")
    for note in NOTES:
        if note not in text:
            raise NotYet(f"The note “{note}” is missing from your text.")
    return "A finished swarm gives its answer, and a stopped one gives its notes and says so."
