"""Checks for lesson 13: graph."""

from nbcheck.answers import Answers, Wrong

DANGEROUS = "lambda result: result.text == 'dangerous'"

wire_it = Answers(
    also_right=[
        """
        edges = [(locate, reply), (assess, reply), (lock_bike, reply)]
        repair_desk = Graph([*edges, (assess, lock_bike, lambda result: result.text != "minor")])
        """,
        """
        urgent = Graph([(assess, lock_bike, lambda result: "danger" in result.text)], name="urgent")
        repair_desk = Graph([(urgent, reply), (locate, reply)])
        """,
    ],
    wrong=[
        Wrong(
            "repair_desk = Graph([(assess, lock_bike), (lock_bike, reply), (locate, reply)])",
            says="lock_bike ran",
        ),
        Wrong(
            f"repair_desk = Graph([(assess, lock_bike, {DANGEROUS}), (locate, reply)])",
            says="reply never saw what lock_bike said",
        ),
        Wrong(
            f"repair_desk = Graph([(locate, assess), (assess, lock_bike, {DANGEROUS}),"
            " (lock_bike, reply), (locate, reply)])",
            says="assess waited",
        ),
        Wrong(
            "repair_desk = Graph([(assess, lock_bike, lambda result: result.output == 'dangerous'),"
            " (lock_bike, reply), (locate, reply)])",
            says="in its `.text`",
        ),
        Wrong(
            f"repair_desk = Graph([(assess, lock_bike, {DANGEROUS}), (lock_bike, reply),"
            " (locate, reply), (reply, lambda text: 'Done.')])",
            says="not what reply said",
        ),
        Wrong(
            f"once = Graph([(assess, lock_bike, {DANGEROUS}), (lock_bike, reply), (locate, reply)])"
            "\nrepair_desk = Pipeline([lambda text: once.run(text) and text, once])",
            says="ran 2 times",
        ),
        Wrong("repair_desk = [(locate, reply)]", says="Put the edges in"),
    ],
)

short_enough = Answers(
    also_right=[
        """
        def texter(writer):
            def too_long(result):
                return len(result.text) >= 161

            brief = writer.replace(instructions="Use at most 160 characters.")
            return Graph([(brief, brief, too_long)], max_visits=3, name="texter")
        """,
        """
        def texter(writer):
            def measure(text):
                return text.partition(f"## {writer.name}\\n")[2].partition("\\n\\n## ")[0]

            edges = [(writer, measure), (measure, writer, lambda result: len(result.text) > 160)]
            return Graph(edges, max_visits=3)
        """,
    ],
    wrong=[
        Wrong(
            "def texter(w): return Graph([(w, w, lambda r: len(r.text) <= 160)], max_visits=3)",
            says="is 180 characters long",
        ),
        Wrong(
            "def texter(w): return Graph([(w, w, lambda r: len(r.text) > 160)])",
            says="asked for 10 drafts",
        ),
        Wrong(
            """
            def texter(agent):
                return Graph([(writer, writer, lambda r: len(r.text) > 160)], max_visits=3)
            """,
            says="never ran",
        ),
        Wrong(
            """
            def texter(w):
                return Graph([(w, w, lambda r: len(r.text) > 170)], max_visits=3)
            """,
            says="is 161 characters long",
        ),
        Wrong(
            "def texter(w): return Graph([(w, lambda text: text[:160])])",
            says="not the writer's draft",
        ),
    ],
)
