"""Checks for lesson 14: swarm."""

from collections.abc import Callable
from inspect import isfunction, signature
from unittest.mock import patch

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
from exercises import NotYet, exercise

WEATHER = "Will there be a storm or strong wind tomorrow?"
OTHERS = [
    "When will the workshop be ready?",
    "Why does Harbour earn so much, and what was its total revenue?",
]
NOTES = ["The locks were ruined.", "Trips fell to 410.", "It reopened in November."]
SLEET = "Sleet is expected tomorrow, with a strong wind."


def forecast() -> str:
    """The weather forecast for tomorrow: wind, rain and storms."""
    return SLEET


@exercise(
    title="A new colleague",
    minutes=5,
    difficulty="easy",
    hints=[
        "It needs the tool, and a `description` with the words that a weather question would use.",
        "An agent can always pass the work on. Wrap it in a `Pipeline`, and give the pipeline a "
        "`name` and the `description`.",
    ],
    solution=[
        """
        forecaster = Pipeline(
            [Agent("reader", tools=[forecast])],
            name="forecaster",
            description="Knows tomorrow's weather: wind, rain and storms.",
        )
        """,
        '''
        def forecaster(task: str) -> str:
            """Knows tomorrow's weather: wind, rain and storms."""
            return forecast()
        ''',
    ],
)
def new_colleague(forecaster: object, office: Swarm) -> str:
    if isinstance(forecaster, Agent | Pattern):
        name = forecaster.name
    elif not isfunction(forecaster):
        raise NotYet(f"The check needs a member, and got a `{type(forecaster).__name__}`.")
    elif not signature(forecaster).parameters:
        raise NotYet(f"A member takes the task, but `{forecaster.__name__}` has no parameter.")
    else:
        name = forecaster.__name__
    swarm = Swarm([*(each for each in office.members if each.name != name), forecaster])
    # A function's own call to `forecast` leaves no mark in the trace, so it gets other weather.
    with patch.dict(getattr(forecaster, "__globals__", {}), forecast=forecast):
        result = swarm.run(WEATHER)
    if name not in result.parts:
        raise NotYet(f"Nobody handed “{WEATHER}” to {name}. Look at its description.", result)
    used_tool = any(
        "Gales" in call.output for call in result.trace.find("tool") if name in call.path
    )
    if not used_tool and not any(SLEET in span.output for span in result.trace.walk()):
        raise NotYet(
            f'{name} answered "{result.text}", but never looked at the forecast. An agent needs '
            "`forecast` in its `tools`, and a function must call it.",
            result,
        )
    if isinstance(forecaster, Agent):
        raise NotYet(
            f"{name} found the forecast, but is free to hand the work on. Every agent in a swarm "
            "gets the `hand_to_...` tools, whatever its instructions say. Which members do not?",
            result,
        )
    for question in OTHERS:
        other = swarm.run(question)
        for colleague in office.run(question).parts:
            if colleague not in other.parts:
                message = f"“{question}” no longer reaches {colleague}."
                raise NotYet(f"{message} Make the description of {name} more specific.", other)
    return f"The weather question reached {name} and ended there, and the others kept their work."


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
            raise NotYet("Your function did not catch `LimitExceeded`.", error.result) from error
    if not text.startswith("Unfinished"):
        raise NotYet("Begin with `Unfinished`, so that nobody thinks the notes are an answer.")
    for note in NOTES:
        if note not in text:
            raise NotYet(f"The note “{note}” is missing from your text.")
    return "A finished swarm gives its answer, and a stopped one gives its notes and says so."
