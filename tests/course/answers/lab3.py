"""Lab 3: supplier briefings on a budget."""

from exercises.lab3 import GRAPH, ORCHESTRATOR
from nbcheck.answers import Answers, Wrong

ASK_AGAIN = """try:
                return office.credit_report(text)
            except LookupError:
                return str(error)"""

briefings = Answers(
    wrong=[
        Wrong(GRAPH.replace("story.headline", "story.body"), says="tokens: `sifter`"),
        Wrong(
            ORCHESTRATOR.replace("office.is_new(supplier)", "True"),
            says="paid $40. It should be $0",
        ),
        Wrong(GRAPH.replace("except LookupError", "except KeyError"), says="✗ 5. No file"),
        Wrong(GRAPH.replace("{story.source} ", ""), says='lacks "press-2"'),
        Wrong(GRAPH.replace("stories(question)", "stories(question)[:8]"), says="✗ 2. The news"),
        Wrong(GRAPH.replace("return str(error)", ASK_AGAIN), says="paid $80. It should be $40"),
        Wrong(GRAPH.replace("(sifter, writer)", "(press, writer), (sifter, writer)"), says="✗ 8."),
        Wrong(
            ORCHESTRATOR.replace("[clerk, reporter]", "[check_record, read_headlines]"),
            says="`editor` was given the ledger's record, and 13 stories",
        ),
    ],
)
