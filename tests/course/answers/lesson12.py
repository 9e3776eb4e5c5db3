"""Checks for lesson 12: debate."""

from nbcheck.answers import Answers, Wrong

JUDGE = r"""
def shortest(case):
    slogans = dict(re.findall(r"## Proposal (\w)\n(.*)", case))
    letter = min(slogans, key=lambda key: len(slogans[key]))
    return f"{letter}: short."
"""

counting_judge = Answers(
    also_right=[
        JUDGE.replace('f"{letter}: short."', "letter"),
        JUDGE.replace('f"{letter}: short."', '{"winner": letter, "reason": "Short."}'),
        JUDGE.replace("{letter}: short.", "Proposal {letter}: {slogans[letter]}"),
    ],
    wrong=[
        Wrong('def shortest(case): return "B: it is the shortest."', says="1 of 4"),
        Wrong("def shortest(case): return 1 / 0", says="ZeroDivisionError"),
        Wrong(JUDGE.replace("min(", "max("), says="“Hop on.” is shorter"),
        Wrong(JUDGE.replace("len(slogans[key])", "slogans[key]"), says="“Ride on.” is shorter"),
        Wrong(JUDGE.replace("[key])", "[key].split())"), says="“Zip to it.” is shorter"),
        Wrong(JUDGE.replace("min(slogans,", 'min("AB",'), says="is shorter"),
        Wrong(JUDGE.replace("{letter}: short.", "{slogans[letter]}"), says="named no winner"),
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
        """
        from agentkit import Pipeline

        def blind_debate(proposers, judge):
            return Debate(proposers, Pipeline([lambda case: re.sub("Signed,.*", "", case), judge]))
        """,
    ],
    wrong=[
        Wrong("def blind_debate(p, j): return Debate(p, lambda case: 'C')", says="never saw"),
        Wrong(
            "from agentkit import Pipeline\n"
            "def blind_debate(p, j):\n"
            "    cut = lambda text: text.partition('Signed')[0]\n"
            "    return Debate([Pipeline([x, x.replace(name='again'), cut], name=x.name)"
            " for x in p], j)",
            says="asked twice",
        ),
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
