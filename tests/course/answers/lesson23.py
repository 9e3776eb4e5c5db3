"""Lesson 23: long conversations and memory."""

from nbcheck.answers import Answers, Wrong

DROPS = "def forget_fact(ctx: RunContext, word: str):\n    {}"

KEEPS = "[fact for fact in memories.get(ctx.context, []) if {} not in {}]"

ERASES = """
def erase_guest(guest_id, store, memories):
    for id in store.ids():
        if {}:
            Session(id, store=store).{}()
    {}
"""

OWN, POP = "id.startswith(guest_id + '/')", "memories.pop(guest_id, None)"

stale_fact = Answers(
    wrong=[
        Wrong(DROPS.format("return 'Forgotten.'"), says="still has"),
        Wrong(DROPS.format("memories.pop(ctx.context, None)"), says="lost"),
        Wrong(
            DROPS.format(f"memories[ctx.context] = {KEEPS.format('word', 'fact')}"),
            says="still has",
        ),
        Wrong(
            DROPS.format(f"memories[ctx.context] = {KEEPS.format('word.lower()', 'fact.lower()')}"),
            says="an empty word",
        ),
        Wrong(
            """
            def forget_fact(ctx: RunContext, word: str):
                for facts in memories.values():
                    facts[:] = [fact for fact in facts if word.lower() not in fact.lower()]
            """,
            says="Another guest",
        ),
    ],
)

forget_me = Answers(
    wrong=[
        Wrong(ERASES.format("False", "delete", POP), says="still in the store"),
        Wrong(ERASES.format(OWN, "clear", POP), says="It was cleared"),
        Wrong(ERASES.format(OWN, "delete", ""), says="`memories`"),
        Wrong(ERASES.format(OWN, "delete", "memories.clear()"), says="other guests"),
        Wrong(ERASES.format(OWN, "delete", "del memories[guest_id]"), says="KeyError"),
        Wrong(ERASES.format("id.startswith(guest_id)", "delete", POP), says="anatole/1"),
        Wrong(ERASES.format("guest_id + '/' in id", "delete", POP), says="joana/1"),
    ],
)
