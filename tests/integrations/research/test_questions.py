"""What the search returns for model-labelled questions. Run with -s to see the figures.

Choose thresholds on the "tuning" half of questions.json, and report the other half.
"""

import json
from collections import Counter
from pathlib import Path

import pytest

from agentkit.integrations.documents import Documents
from agentkit.scenarios import research

HERE = Path(__file__).parent


@pytest.mark.parametrize(("part", "least"), [("tuning", 38), ("unseen", 35)])
def test_the_search_finds_the_passage_with_the_answer(part, least):
    libraries = {
        "wrenmouth": research.library(),
        "skerrow": Documents(HERE.parents[2] / "samples" / "research" / "data"),
    }
    counts = Counter()
    for case in json.loads((HERE / "questions.json").read_bytes())[part]:
        sources = {each.source for each in libraries[case["library"]].search(case["question"])}
        right = sources & set(case.get("sources", []))
        counts[case["kind"], "answer" if right else "other text" if sources else "nothing"] += 1
    print(f"\n{part}:", *(f"{k}, {got}: {n}" for (k, got), n in sorted(counts.items())), sep="\n  ")
    assert counts["answerable", "answer"] >= least
    assert counts["answerable", "nothing"] == 0
