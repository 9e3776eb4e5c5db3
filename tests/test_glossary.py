"""The glossary sends a reader to lessons that really use each term."""

import json
import re
from functools import cache

from tests.course.notebooks import ROOT

PAGE = (ROOT / "docs/glossary.md").read_text(encoding="utf-8")
ROWS = re.findall(r"(?m)^- \*\*(.+?)\*\* \((.+?)\): ", PAGE)


def words(text):
    """Case, hyphens, emphasis and line breaks make no difference."""
    return " ".join(re.findall(r"\w+", text.lower()))


@cache
def prose(link):
    """What a page says outside its code, its pictures and its links to other pages."""
    text = (ROOT / "docs" / link).read_text(encoding="utf-8")
    if link.endswith(".ipynb"):
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        text = "\n".join("".join(cell["source"]) for cell in cells)
    return words(re.sub(r"\[[^]]*\]\((?!http)[^)]*\)", " ", text))


def unused(terms, lessons):
    links = re.findall(r"\]\((.+?)\)", lessons)
    assert links, f"{terms} links to no lesson."
    return [
        f"{link} never says {term!r}"
        for term in map(words, terms.split(","))
        for link in links
        if not re.search(rf"\b{term}s?\b", prose(link))
    ]


def test_each_linked_lesson_uses_every_name_of_the_term():
    assert len(ROWS) == PAGE.count("\n- ") > 0
    problems = [problem for terms, lessons in ROWS for problem in unused(terms, lessons)]
    assert not problems, "\n".join(problems)


def test_a_term_that_the_lesson_lacks_is_noticed():
    [problem] = unused("**Handoff, hando**", "[06](../notebooks/06_handoffs.ipynb)")
    assert "'hando'" in problem


def test_each_link_shows_the_number_of_its_lesson():
    for number, name in re.findall(r"\[([^]]+)\]\(\.\./notebooks/(.+?)\)", PAGE):
        assert name.startswith(f"{number}_")


def test_no_term_is_explained_twice():
    terms = [words(term) for row in ROWS for term in row[0].split(",")]
    assert sorted(terms) == sorted(set(terms))
