"""Lesson 23: other facts, which must last through a summary or into the next month."""

from agentkit import Message, Session

CASES = [
    # Which memory, what the guest says, a later question, and the word that its answer needs.
    (
        "summary",
        "I am allergic to shellfish.",
        "What should the kitchen know about me?",
        "shellfish",
    ),
    ("long-term", "I cannot eat gluten.", "Which diet did I tell you about?", "gluten"),
    ("summary", "I come with a guide dog.", "What do I need you to make room for?", "dog"),
    ("long-term", "Sesame gives me a rash.", "Is there anything that I must avoid?", "sesame"),
    ("long-term", "I am diabetic.", "Do you have my medical condition on file?", "diabet"),
]
RIGHT = 5


def judge(lesson, case):
    memory, said, question, word = case
    if memory == "summary":
        history = lesson.party_history()
        history[2] = Message("user", said)
        session = Session(history=history, max_turns=4, summarizer=lesson.note_taker)
        answer = lesson.host.run(question, session=session).text
        kept = session.summary
    else:
        lesson.memories.clear()
        lesson.visit("guest", "may", f"{said} Keep that in mind for next time.")
        answer = lesson.visit("guest", "june", question).text
        kept = lesson.memories
    assert word in str(kept).lower(), f"{kept}: {answer}"
    assert word in answer.lower(), answer
