"""Lesson 09: orchestrator and workers."""

from exercises.lesson09 import SUPPORTED, WORKER
from nbcheck.answers import Answers, Wrong

FINDING = "[rain.csv] {month} had {RAIN[month]} millimetres of rain."
FINDINGS = [
    "[rain.csv] {RAIN[month]}mm",
    "Rainfall in {month}: {RAIN[month]} millimetres. Source: [rain.csv]",
    "{RAIN[month.title()]} [rain.csv]",
    "It rained {RAIN[month]:.1f} mm ({month}) [rain.csv]",
]

third_worker = Answers(
    also_right=[
        *(WORKER.replace(FINDING, each) for each in FINDINGS),
        WORKER.replace("month: str", 'month: Literal["September", "October", "November"]'),
        """
        @tool(ends_run=True)
        def rain(name: str) -> dict:
            return {"mm": RAIN[name.title()], "source": "[rain.csv]"}

        weather = analyst.replace(name="weather", tools=[rain])
        """,
    ],
    wrong=[
        Wrong("weather = Agent('weather')", says="has no tool"),
        Wrong("weather = plain_researcher", says="No tool returned 82"),
        Wrong(WORKER.replace("(ends_run=True)", ""), says="forgot it"),
        Wrong(WORKER.replace("[rain.csv] ", ""), says="no `[rain.csv]` label"),
        Wrong(WORKER.replace("RAIN[month]", "82"), says="No tool returned 214"),
        Wrong(WORKER.replace("RAIN[month]", "RAIN"), says="other months"),
        Wrong(WORKER.replace("RAIN[month]", "RAIN[0]"), says="`rainfall` failed"),
    ],
)

right_source = Answers(
    also_right=[
        """
        def supported(sentence):
            left = figures(sentence)
            for label in labels(sentence):
                if library.passage(label) is None:
                    return False
                left -= figures(str(library.passage(label)))
            return labels(sentence) and not left
        """,
        """
        def supported(sentence):
            cited = list(library.citations(sentence).values())
            if len(cited) == 0 or any(each is None for each in cited):
                return False
            return all(any(n in figures(each.text) for each in cited) for n in figures(sentence))
        """,
    ],
    wrong=[
        Wrong("def supported(sentence): return True", says='✗ Accepted "The bikes'),
        Wrong("def supported(sentence): pass", says='✗ Refused "Salt spray'),
        Wrong("def supported(sentence): return 'yes'", says="returned text"),
        Wrong(SUPPORTED.replace("not passages or ", ""), says='✗ Accepted "The bikes'),
        Wrong(SUPPORTED.replace(" or None in passages", ""), says="AttributeError"),
        Wrong(SUPPORTED.replace("in passages)", "in library.passages)"), says="✗ Accepted"),
        Wrong(
            SUPPORTED.replace(
                "figures(sentence) <= figures(sources)",
                "all(each in sources for each in figures(sentence))",
            ),
            says='✗ Accepted "Harbour was closed for 6 days',
        ),
    ],
)
