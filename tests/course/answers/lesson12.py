"""Checks for lesson 12: debate."""

from nbcheck.answers import Answers, Wrong

both_ways = Answers(
    also_right=[
        """
        def stable_winner(proposers, judge, question):
            teams = (proposers, proposers[::-1])
            winners = {Debate(team, judge).run(question).output.winner for team in teams}
            return winners.pop() if len(winners) == 1 else None
        """,
        """
        def stable_winner(proposers, judge, question):
            first = Debate(scripted(), judge).run(question).output.winner
            second = Debate(scripted(), judge, order=reversed).run(question).output.winner
            return first if first == second else None
        """,
    ],
    wrong=[
        Wrong(
            "def stable_winner(p, j, q): return Debate(p, j).run(q).output.winner",
            says="always picks the first: wanted None, got 'teacher'",
        ),
        Wrong("def stable_winner(p, j, q): return None", says="No proposer ran"),
        Wrong(
            """
            def stable_winner(proposers, judge, question):
                winner = Debate(proposers, judge).run(question).output.winner
                return None if winner == proposers[0].name else winner
            """,
            says="wanted 'teacher', got None",
        ),
    ],
)

unsigned = Answers(
    also_right=[
        """
        from agentkit import Pipeline

        def blind_debate(proposers, judge):
            def drop_last_line(text):
                return text.rsplit("\\n", 1)[0]

            return Debate([Pipeline([p, drop_last_line], name=p.name) for p in proposers], judge)
        """,
    ],
    wrong=[
        Wrong("def blind_debate(p, j): return Debate(p, j)", says="The judge read the name"),
        Wrong(
            "from agentkit import Pipeline\n"
            "def blind_debate(p, j):\n"
            "    cut = lambda text: text.partition('Signed')[0]\n"
            "    return Debate([Pipeline([x, cut], name=f'p{n}') for n, x in enumerate(p)], j)",
            says="reported as 'p2'",
        ),
        Wrong(
            "from agentkit import Pipeline\n"
            "def blind_debate(p, j):\n"
            "    cut = lambda text: text.splitlines()[0]\n"
            "    return Debate([Pipeline([x, cut], name=x.name) for x in p], j)",
            says="Cut only the signature",
        ),
    ],
)
