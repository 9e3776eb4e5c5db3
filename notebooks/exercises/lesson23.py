"""Lesson 23: long conversations and memory."""

from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from agentkit import Agent, ScriptedModel, Session, SQLiteStore, ToolCall, tool, use_model
from exercises import NotYet, exercise

Memories = dict[str, list[str]]


@exercise(
    title="A fact that is no longer true",
    minutes=6,
    difficulty="easy",
    hints=[
        "`ctx.context` is the guest's id. `memories.get(ctx.context, [])` is their list of facts.",
        "Keep each fact for which `word.lower() not in fact.lower()`, and store the new list.",
        "In Python, every string contains the empty string. Refuse an empty word first.",
    ],
    solution='''
        def forget_fact(ctx: RunContext, word: str) -> str:
            """Forget the facts about this guest that contain a word."""
            if not word.strip():
                raise ValueError("Give a word from the fact to forget.")
            facts = memories.get(ctx.context, [])
            memories[ctx.context] = [fact for fact in facts if word.lower() not in fact.lower()]
            return f"Forgot {len(facts) - len(memories[ctx.context])} of {len(facts)} facts."
    ''',
)
def stale_fact(forget_fact: Callable[..., Any], memories: Memories) -> str:
    forget, learners = tool(forget_fact, name="forget_fact"), deepcopy(memories)
    stays = ["Is allergic to eggs", "Likes the terrace"]
    goes = ["Vegan since May", "Wants the vegan menu"]
    try:
        for word in ["vegan", "VEGAN", "jazz", ""]:
            wanted = stays if word.lower() == "vegan" else goes + stays
            memories.clear()
            memories.update({"ines": goes + stays, "omar": ["Is vegan"]})
            with use_model(ScriptedModel([ToolCall(forget.name, {"word": word}), "Done."])):
                result = Agent("host", tools=[forget]).run("Forget it.", context="ines")
            error = result.trace.find("tool")[0].error
            if error and (word == "vegan" or isinstance(error, NotImplementedError)):
                raise error
            case = f"Asked to forget {repr(word) if word else 'an empty word'}"
            left = memories.get("ines", [])
            if memories.get("omar") != ["Is vegan"]:
                raise NotYet(f"Another guest's facts changed. {case} for Ines, it changed Omar's.")
            if extra := [fact for fact in left if fact not in wanted]:
                raise NotYet(f"{case}, Ines's memory still has {extra[-1]!r}.", result)
            if lost := [fact for fact in wanted if fact not in left]:
                raise NotYet(f"{case}, Ines's memory lost {lost[-1]!r}, which must stay.", result)
    finally:
        memories.clear()
        memories.update(learners)
    return "Ines's two vegan facts are gone. Her allergy is still there, and Omar is still vegan."


@exercise(
    title="Forget me",
    minutes=8,
    difficulty="medium",
    hints=[
        "A guest's data is in two places: in any number of sessions, and in `memories`.",
        "Loop over `store.ids()`. Open each of the guest's sessions, and `delete()` it.",
        'Match the slash too: "ana" is also how "anatole/1" starts.',
    ],
    solution="""
        def erase_guest(guest_id, store, memories):
            for id in store.ids():
                if id.startswith(f"{guest_id}/"):
                    Session(id, store=store).delete()
            memories.pop(guest_id, None)
    """,
)
def forget_me(erase_guest: Callable[[str, SQLiteStore, Memories], object]) -> str:
    others = ["anatole/1", "joana/1", "lee/1"]
    memories = {"ana": ["Is coeliac"], "anatole": ["Likes jazz"]}
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        closing(SQLiteStore(Path(folder, "sessions.db"))) as store,
    ):
        for id in ["ana/1", "ana/lunch", *others]:
            with use_model(ScriptedModel(["Noted."])):
                Agent("host").run("A table, please.", session=Session(id, store=store))
        erase_guest("ana", store, memories)
        if left := [id for id in store.ids() if id not in others]:
            cleared = not Session(left[0], store=store).history
            raise NotYet(
                f"After erasing 'ana', the session {left[0]!r} is still in the store."
                + (" It was cleared, which leaves its messages in the file." if cleared else "")
            )
        if lost := [id for id in others if not Session(id, store=store).history]:
            raise NotYet(f"Erasing 'ana' also removed {lost[0]!r}, which is another guest's.")
        if "ana" in memories:
            raise NotYet("Ana's sessions are gone, but `memories` still has an entry for her.")
        if memories != {"anatole": ["Likes jazz"]}:
            raise NotYet("Erasing 'ana' changed the facts of other guests.")
        erase_guest("lee", store, memories)  # Lee has a session, and no facts.
        if store.ids() != others[:2]:
            raise NotYet(f"After erasing 'lee' too, the store has {store.ids()}.")
    return "Ana's two sessions and her facts are gone. Anatole and Joana lost nothing."
