"""Lesson 09: orchestrator and workers."""

from collections.abc import Callable

from agentkit import Agent, Request, Result, ScriptedModel, Session, SetupError, ToolCall, use_model
from agentkit.scenarios import research
from exercises import NotAttempted, NotYet, exercise
from exercises._support import calls, need_agent

_MAX_TOKENS = 1_500
_FACTS = {
    "For how many days did the flood close Harbour?": ("26 days", "flood.md#2"),
    "What rusts the chains and brake cables?": ("salt spray", "maintenance.md#2"),
    "What does a day pass cost?": ("£5", "fares.md#1"),
}

SEARCH = '''
def best_passage(query: str) -> str:
    """Search the library for facts, causes and background."""
    return "\\n".join(str(passage) for passage in library.search(query, limit=2))


my_writer = Agent(name="writer", tools=[best_passage])
'''


@exercise(
    title="Keep the writer's context small",
    minutes=6,
    difficulty="easy",
    hints=[
        "The agent that calls `read_everything` is sent the whole library. Could another agent "
        "call it for the writer?",
        "Give the tool to a worker with a good description, and give the worker to the writer. "
        "Or write a tool that returns only what `library.search(query, limit=2)` finds.",
    ],
    solution=[
        """
        librarian = researcher.replace(name="librarian", tools=[read_everything])
        my_writer = Agent(name="writer", tools=[librarian])
        """,
        SEARCH,
        'my_writer = Agent(name="writer", tools=[researcher])',
        'my_writer = Agent(name="writer", tools=[search_library])',
    ],
)
def clear_desk(writer: Agent) -> str:
    need_agent(writer)
    library, session, largest = research.library(), Session(), 0
    for question, (fact, label) in _FACTS.items():
        result = writer.run(question, session=session)
        requests = [step for step in result.trace.children if step.kind == "model"]
        largest = max(largest, *(step.usage.input_tokens for step in requests))
        if largest > _MAX_TOKENS:
            raise NotYet(
                f'At "{question}", `{writer.name}` was sent {largest:,} tokens in one request. '
                f"The limit is {_MAX_TOKENS:,}. The results of an agent's tools stay in its "
                "history, so those tools must return less.",
                result,
            )
        if fact not in result.text:
            raise NotYet(
                f'For "{question}", `{writer.name}` called {calls(result)}, and its answer does '
                f'not say "{fact}".',
                result,
            )
        if label not in library.citations(result.text):
            raise NotYet(
                f'The answer says "{fact}", but does not cite `[{label}]`. Follow the label in '
                "the trace, from the tool to the writer. Which step loses it?",
                result,
            )
    return f"Three cited answers, and the writer's largest request was {largest:,} tokens."


_TRUE = "Salt spray rusts the chains [maintenance.md#2].\nThe flood closed Harbour [flood.md#2]."
_MAX_TRIES = 50
_INVENTED = {"Gulls peck the tyres": "maintenance.md#9", "Sand jams the gears": "beach.md#1"}

CHECKED = '''
def checked_research(question: str) -> str:
    """Finds facts, causes and background in the documents."""
    answer = researcher.run(question).text
    if None in library.citations(answer).values():
        return "The researcher cited a source that does not exist. Ask again."
    return answer
'''


@exercise(
    title="Stop a made-up source",
    minutes=10,
    difficulty="medium",
    hints=[
        "Start with the wrapper from lesson 03: `answer = researcher.run(question).text`.",
        "`library.citations(answer)` is a dict from each label to its passage, or to `None`.",
        "If any value is `None`, return a short message of your own in place of the answer.",
    ],
    solution=[
        CHECKED,
        '''
        def checked_research(question: str) -> str:
            """Finds facts, causes and background in the documents."""
            for attempt in range(3):
                answer = researcher.run(question).text
                if all(library.citations(answer).values()):
                    return answer
            raise ValueError("The researcher keeps inventing sources.")
        ''',
    ],
)
def fact_check(wrapper: Callable[..., object]) -> str:
    heard, result = _what_the_writer_hears(wrapper, _TRUE)
    if len(result.trace.find("agent")) < 2:
        raise NotYet(f'No researcher ran. The writer was told: "{heard}"', result)
    if not all(part in heard for part in ("Salt spray", "maintenance.md#2", "flood.md#2")):
        raise NotYet(f'An honest answer was lost or cut. The writer got: "{heard}"', result)
    for claim, label in _INVENTED.items():
        heard, result = _what_the_writer_hears(wrapper, f"{_TRUE}\n{claim} [{label}].")
        if label in heard:
            raise NotYet(f'The made-up label `[{label}]` reached the writer: "{heard}"', result)
        if claim in heard:
            raise NotYet(f'The label is gone, but its claim reached the writer: "{heard}"', result)
    return "The honest answer reached the writer, and neither of the invented sources did."


def _what_the_writer_hears(wrapper: Callable[..., object], finding: str) -> tuple[str, Result]:
    """Have a writer call the wrapper once, while every agent under it answers with the finding."""
    question = "Why do bikes at Harbour break down?"

    def call_it(request: Request) -> ToolCall:
        schema = request.tools[0]
        return ToolCall(schema.name, dict.fromkeys(schema.parameters.get("required", ()), question))

    def answer(request: Request) -> str:
        called = request.messages[-1].calls  # Only the writer has called anything.
        return called[0].result if called else finding

    script = ScriptedModel([call_it, *[answer] * _MAX_TRIES])
    try:
        with use_model(script):
            result = Agent("writer", tools=[wrapper]).run(question)
    except SetupError:
        if len(script.requests) <= _MAX_TRIES:
            raise
        raise NotYet(
            f"The researcher was asked {_MAX_TRIES} times, and invented the same source each "
            "time. Give up after a few tries."
        ) from None
    step = result.trace.find("tool")[0]
    if isinstance(step.error, NotImplementedError):
        raise NotAttempted
    return step.output, result
