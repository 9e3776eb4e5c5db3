"""Lesson 09: orchestrator and workers."""

from exercises.lesson09 import CHECKED, SEARCH
from nbcheck.answers import Answers, Wrong

clear_desk = Answers(
    also_right=[
        "my_writer = writer",
        "my_writer = researcher",
    ],
    wrong=[
        Wrong("my_writer = flooded_writer", says="tokens in one request"),
        Wrong("my_writer = Agent(name='writer', tools=[analyst])", says="does not say"),
        Wrong(SEARCH.replace("str(passage)", "passage.text"), says="does not cite"),
        Wrong('my_writer = Agent("writer")', says="no tool"),
    ],
)

fact_check = Answers(
    also_right=[
        '''
        def checked_research(question: str) -> str:
            """Finds facts."""
            lines = researcher.run(question).text.splitlines()
            return "\\n".join(line for line in lines if all(library.citations(line).values()))
        ''',
    ],
    wrong=[
        Wrong("checked_research = researcher", says="made-up label"),
        Wrong("checked_research = search_library", says="No researcher ran"),
        Wrong(CHECKED.replace("None in library", "0 not in library"), says="honest answer"),
        Wrong(
            CHECKED.replace(
                '"The researcher cited a source that does not exist. Ask again."',
                'answer.replace("[maintenance.md#9]", "")',
            ),
            says="its claim",
        ),
        Wrong(
            """
            def checked_research(question: str) -> str:
                while True:
                    answer = researcher.run(question).text
                    if all(library.citations(answer).values()):
                        return answer
            """,
            says="Give up",
        ),
        Wrong(
            """
            def checked_research(question: str) -> str:
                return researcher.run(question).text.splitlines()[0]
            """,
            says='The writer got: "Salt spray',
        ),
    ],
)
