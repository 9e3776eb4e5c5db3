"""Lab 3: supplier briefings on a budget."""

from exercises.lab3 import ORCHESTRATOR, WORKFLOW
from nbcheck.answers import Answers, Wrong

GRAPH = """
from agentkit import Graph


def build_workflow(office):
    def ledger(question):
        return office.deliveries(question)

    def press(question):
        return "\\n".join(f"{story.source} {story.headline}" for story in office.stories(question))

    def bureau(text):
        try:
            return office.credit_report(text)
        except LookupError as error:  # A failed input would keep the writer from starting.
            return str(error)

    sifter = Agent(
        name="sifter",
        instructions="Quote only the headlines that are about the worry. Keep each [label].",
    )
    writer = Agent(
        name="writer",
        instructions="Write 150 words at most: the delivery record, any credit grade, and the "
        "news that is about the buyer's worry. Keep each [label].",
    )
    return Graph(
        [
            (ledger, bureau, lambda record: office.is_new(record.text)),
            (ledger, writer),
            (bureau, writer),
            (press, sifter),
            (sifter, writer),
        ]
    )
"""
ASK_AGAIN = """try:
                return office.credit_report(text)
            except LookupError:
                return str(error)"""

briefings = Answers(
    also_right=[GRAPH, GRAPH.replace("return str(error)", 'return "The bureau has no file."')],
    wrong=[
        Wrong(GRAPH.replace("story.headline", "story.body"), says="tokens: `sifter`"),
        Wrong(
            ORCHESTRATOR.replace("office.is_new(supplier)", "True"),
            says="paid $40. It should be $0",
        ),
        Wrong(GRAPH.replace("except LookupError", "except KeyError"), says="✗ 5. No file"),
        Wrong(GRAPH.replace("{story.source} ", ""), says='lacks "[press-2]"'),
        Wrong(GRAPH.replace("stories(question)", "stories(question)[:8]"), says="✗ 2. The news"),
        Wrong(GRAPH.replace("return str(error)", ASK_AGAIN), says="paid $80. It should be $40"),
        Wrong(GRAPH.replace("(sifter, writer)", "(press, writer), (sifter, writer)"), says="✗ 8."),
        Wrong(WORKFLOW.replace('"", form]', '""]'), says="No model was given the worry"),
        Wrong(
            WORKFLOW.replace('"The press has nothing about this worry."', 'lines["press-1"]'),
            says="[press-1], which is not about the worry",
        ),
        Wrong(
            ORCHESTRATOR.replace("[clerk, reporter]", "[check_record, read_headlines]"),
            says="`editor` was given the ledger's record, and 13 stories",
        ),
    ],
)
