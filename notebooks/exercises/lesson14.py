"""Checks for lesson 14: swarm."""

from collections.abc import Callable
from typing import Any

from agentkit import Agent, LimitExceeded, Result, ScriptedModel, Swarm, ToolCall, use_model
from exercises import NotYet, exercise

NOTES = ["The locks were ruined.", "Trips fell to 410.", "It reopened in November."]
COLLEAGUES = {"writer": "Writes the final answer.", "clerk": "Closes a case."}


@exercise(
    title="The last word",
    minutes=7,
    difficulty="easy",
    hints=[
        "Only agents get the `hand_to_...` tools. Which pattern could hold just one agent?",
        "Put the agent in a `Pipeline`, and pass `name=` and `description=` to the pipeline.",
    ],
    solution="""
        from agentkit import Pipeline


        def finisher(agent: Agent):
            return Pipeline([agent], name=agent.name, description=agent.description)
    """,
)
def last_word(finisher: Callable[[Agent], Any]) -> str:
    for (name, about), note in zip(COLLEAGUES.items(), NOTES, strict=False):
        member = finisher(Agent(name, description=about, instructions=f"You are the {name}."))
        if member is None:
            raise NotYet("Your function returned `None`. Return the new member.")
        swarm = Swarm([Agent("inspector"), member])
        if (seen := swarm.members[1]).name != name:
            raise NotYet(f"Colleagues see the name `{seen.name}`, and not `{name}`.")
        if seen.description != about:
            raise NotYet(f"Colleagues do not see the description of {name}, “{about}”")
        answer = f"The {name} has finished."
        script = ScriptedModel([ToolCall(f"hand_to_{name}", {"note": note}), *[answer] * 5])
        with use_model(script):
            result = swarm.run("Why did Harbour close?")
        asked = [each for each in script.requests if f"You are the {name}." in each.instructions]
        if len(asked) != 1:
            raise NotYet(f"The {name} ran {len(asked)} times. It should run once.", result)
        if asked[0].tools:
            raise NotYet(
                f"The {name} can still hand the work on. Every agent in a swarm gets the "
                "`hand_to_...` tools, whatever its instructions say. Which members do not?",
                result,
            )
        if note not in asked[0].messages[-1].text:
            raise NotYet(f"The {name} never read the note. Pass it the whole text.", result)
        if answer not in result.text:
            raise NotYet(f"The {name} said “{answer}”, but the answer is {result.text!r}.", result)
    return "The agent read the note and gave the answer, and it had no way to hand the work on."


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
    for answer in ("A flood closed it.", "It was closed for painting."):
        with use_model(script := ScriptedModel([calls[0], answer] * 3)):
            text = best_effort(swarm, "Why did Harbour close?")
        if isinstance(text, Result):
            raise NotYet("You returned the whole `Result`. Return its `.text`.")
        if text != answer:
            raise NotYet(f"The swarm's answer is “{answer}”, but you returned {text!r}.")
        if len(script.requests) > 2:
            raise NotYet("You ran the swarm more than once. Keep the result of the first run.")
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
