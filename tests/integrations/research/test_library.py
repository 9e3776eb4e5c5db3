import re
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from agentkit import Agent
from agentkit.scenarios import research

open_url = build_opener(ProxyHandler({})).open


@pytest.mark.parametrize(
    ("question", "source"),
    [
        ("How long was the harbour station shut?", "flood.md#2"),
        ("How many people live in Wrenmouth?", "overview.md#1"),
        ("Why do bikes keep breaking?", "maintenance.md#2"),
        ("How much is a day ticket?", "fares.md#1"),
        ("Does the scheme make money?", "finances.md#1"),
        ("What do people complain about?", "survey.md#3"),
        ("What effect did electric bikes have on Hilltop?", "ebikes.md#2"),
        ("Why does the metal corrode near the ocean?", "maintenance.md#2"),
        ("How big is the subsidy per trip?", "finances.md#2"),
    ],
)
def test_a_question_in_other_words_finds_its_passage(question, source):
    assert source in [passage.source for passage in research.library().search(question)]


@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of Australia?",
        "How do I repair a leaking tap?",
        "Who is the mayor of Wrenmouth?",
        "What colour are the bikes?",
        "How many gears do the bikes have?",
        "Was there a fire at the Market station?",
        "How many bikes does the Airport station have?",
    ],
)
def test_the_practice_model_cites_nothing_if_the_library_has_no_answer(question):
    answer = Agent("reader", tools=[research.library().as_tool()]).run(question)
    assert answer.trace.find("tool")
    assert not research.library().citations(answer.text)


@pytest.mark.parametrize(
    ("source", "column", "where"),
    [
        ("overview.md#3", "trips", {}),
        ("overview.md#3", "trips", {"month": "August"}),
        ("overview.md#3", "trips", {"month": "January"}),
        ("stations.md#1", "trips", {"station": "Railway"}),
        ("stations.md#2", "trips", {"station": "Harbour", "month": "August"}),
        ("stations.md#3", "trips", {"station": "College", "month": "May"}),
        ("stations.md#3", "trips", {"station": "College", "month": "August"}),
        ("stations.md#5", "trips", {"station": "Hilltop"}),
        ("ebikes.md#2", "trips", {"station": "Hilltop", "month": "May"}),
        ("ebikes.md#2", "trips", {"station": "Hilltop", "month": "June"}),
        ("flood.md#2", "trips", {"station": "Harbour", "month": "September"}),
        ("flood.md#2", "trips", {"station": "Harbour", "month": "October"}),
        ("flood.md#3", "trips", {"station": "Railway", "month": "October"}),
        ("maintenance.md#1", "repairs", {}),
        ("maintenance.md#1", "repairs", {"station": "Harbour"}),
        ("finances.md#1", "revenue", {}),
    ],
)
def test_the_table_bears_out_the_documents(source, column, where):
    answer = research.trips().analyse("total", column, where=where)
    figure = re.search(r"is ([\d,]+), over", answer)[1]
    assert figure in re.findall(r"\d+(?:,\d+)*", research.library().passage(source).text)


def test_the_website_serves_every_document_until_it_is_stopped():
    with research.serve_library() as site:
        assert site.url.startswith("http://127.0.0.1:")
        assert len(site.pages) == len(research.library().files) + 1
        for name in site.pages:
            with open_url(f"{site.url}/{name}") as response:
                assert response.read().decode() == site.html(name)
        with pytest.raises(HTTPError, match="404") as missing:
            open_url(f"{site.url}/nothing")
        missing.value.close()
    site.stop()
    with pytest.raises(URLError):
        open_url(site.url)
