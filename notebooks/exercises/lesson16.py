"""Lesson 16: ship it."""

import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from agentkit import (
    Agent,
    Message,
    Result,
    ScriptedModel,
    Session,
    SetupError,
    SQLiteStore,
    Store,
    ToolCall,
    use_model,
)
from exercises import NotYet, exercise

OPEN = """
def my_open(customer, chat_id, store):
    return Session({}, store=store)
"""


def _lookalikes(session: object) -> list[tuple[str, str]]:
    """Two chats that share an id, if `ann` and `77` are joined by what a name may hold."""
    joined = session.id if isinstance(session, Session) else ""
    if found := re.search(r"ann([A-Za-z-]*)77", joined):
        return [("ben", f"b{found[1]}7"), (f"ben{found[1]}b", "7")]
    if found := re.search(r"77([A-Za-z-]*)ann", joined):
        return [("ben", f"7{found[1]}b"), (f"b{found[1]}ben", "7")]
    return []


@exercise(
    title="Many chats, no leaks",
    minutes=5,
    difficulty="easy",
    hints=[
        "The id of the session has to depend on both `customer` and `chat_id`.",
        "Join the two with a character that no customer's name can contain, such as `/`.",
    ],
    solution=[OPEN.format('f"{customer}/{chat_id}"'), OPEN.format("repr((customer, chat_id))")],
)
def no_leaks(open_chat: Callable[[str, str, Store], Session]) -> str:
    chats = [("ann", "a-1"), ("ann", "2"), ("ben", "a-1"), ("ann-a", "1"), ("anna", "-1")]
    with TemporaryDirectory() as folder, closing(SQLiteStore(Path(folder, "chats.db"))) as store:
        chats += [("ann", "a1"), *_lookalikes(open_chat("ann", "77", store))]
        for customer, chat_id in chats * 2:
            session = open_chat(customer, chat_id, store)
            if not isinstance(session, Session):
                raise NotYet(f"Return a `Session`. The check got a `{type(session).__name__}`.")
            mine = f"{customer} wrote in the chat {chat_id}"
            with use_model(ScriptedModel(["Noted."])) as script:
                result = Agent("desk").run(mine, session=session)
            assert isinstance(script, ScriptedModel)
            seen = [each.text for each in script.requests[0].messages if each.role == "user"]
            if leaked := [text for text in seen if text != mine]:
                raise NotYet(
                    f"`{customer}` asked for the chat `{chat_id}`, and the model was shown what "
                    f"{leaked[0]}.",
                    result,
                )
        if len(seen) < 2:
            raise NotYet(
                f"`{customer}` came back to the chat `{chat_id}`, and it was empty. The same two "
                "names must always give the same id, in the `store` that your function is given."
            )
    return "Each chat kept its own history, and no chat saw the messages of another."


@exercise(
    title="Safe to deliver twice",
    minutes=8,
    difficulty="medium",
    hints=[
        "There are three cases, and `session.history` tells them apart. An empty one is a new job.",
        "A job is finished if its last message is from the `assistant` and has no `.calls`. "
        "Otherwise, run with no task.",
    ],
    solution="""
        def my_deliver(agent, task, session):
            history = session.history
            if not history:
                return agent.run(task, session=session).text
            last = history[-1]
            if last.role == "assistant" and not last.calls:
                return last.text
            return agent.run(session=session).text
    """,
)
def deliver_twice(deliver: Callable[[Agent, str, Session], object]) -> str:
    task = "Fulfil order 4471."
    asked = Message("user", task)
    charging = Message("assistant", "One moment.", [ToolCall("charge_card", id="1")], "clerk")
    finished = [asked, charging, Message("assistant", "It left on Monday.", agent="clerk")]
    cases = {
        "is new": ([], "It is on its way."),
        "lost its worker during a tool call": ([asked, charging], "The courier is booked."),
        "lost its worker before the model replied": ([asked], "It leaves today."),
        "had finished": (finished, finished[-1].text),
    }
    for case, (history, answer) in cases.items():
        session = Session(history=history)
        try:
            with use_model(ScriptedModel([answer] * 2)):
                returned = deliver(Agent("clerk"), task, session)
        except SetupError as error:
            why = "It has nothing to resume: its answer is in the history. "
            advice = why if history is finished else ""
            raise NotYet(f"For a job that {case}, the run was refused. {advice}({error})") from None
        if sum(message.text == task for message in session.history) > 1:
            raise NotYet(f"For a job that {case}, the task was sent again, as a second order.")
        if isinstance(returned, Result):
            raise NotYet(f"For a job that {case}, you returned a `Result`. Return its `.text`.")
        if returned != answer:
            raise NotYet(f'For a job that {case}, it should return "{answer}", not `{returned!r}`.')
        if [each.text for each in session.history[-1:]] != [answer]:
            raise NotYet(f"A job that {case} ran, and was not saved. Pass `session=` to `run`.")
        if session.history[: len(history)] != history:
            raise NotYet(f"For a job that {case}, the saved steps were thrown away. Resume it.")
        if [each.text for each in session.history if each.role == "user"] != [task]:
            raise NotYet(f"For a job that {case}, the agent got a message that is not its task.")
    return "The new job started, both interrupted jobs resumed, and the finished job did not run."
