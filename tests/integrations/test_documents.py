import pytest

from agentkit import Agent, SetupError
from agentkit.integrations.documents import NOT_FOUND, Documents

NOTES = "# Café\n\nThe oven is lit at four\nin the morning.\n\n## Prices\nA loaf costs €3.\n"


def folder(tmp_path, files):
    for name, content in files.items():
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Documents(tmp_path)


@pytest.mark.parametrize(
    "saved",
    [
        NOTES,
        "\ufeff" + NOTES,
        NOTES.replace("\n", "\r\n"),
        NOTES.replace("\n", "\r"),
        NOTES.replace("\n", " \t\n"),
        NOTES.replace("\n\n", "\n\n\n\n").rstrip(),
        NOTES.replace("é", "e\u0301").replace("loaf ", "loaf\u00a0"),
        NOTES.replace(" ", "\u00a0"),
        NOTES.replace("# Café\n", "Café\n====\n"),
        "---\ntitle: Notes\n---\n" + NOTES,
    ],
)
def test_a_file_as_people_save_it_gives_the_same_passages(tmp_path, saved):
    passages = folder(tmp_path, {"notes.md": saved}).passages
    assert [(each.source, each.heading, each.text) for each in passages] == [
        ("notes.md#1", "Café", "The oven is lit at four in the morning."),
        ("notes.md#2", "Café: Prices", "A loaf costs €3."),
    ]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-32-le"])
def test_another_encoding_is_refused_with_the_file_and_the_fix(tmp_path, encoding):
    with pytest.raises(SetupError, match=r"notes\.txt: .*UTF-8"):
        folder(tmp_path, {"notes.txt": NOTES.encode(encoding)})


def test_subfolders_are_read_and_hidden_or_other_files_are_not(tmp_path):
    names = ["B.TXT", "old/a.md", ".git/c.md", "._B.TXT", "photo.png"]
    with pytest.warns(UserWarning, match="photo.png"):
        documents = folder(tmp_path, dict.fromkeys([*names, "~$a.docx", "Thumbs.db"], "Text."))
    assert documents.files == ["B.TXT", "old/a.md"]
    assert list(documents.skipped) == ["photo.png"]


def test_a_long_paragraph_is_split_and_its_end_can_be_found(tmp_path):
    text = "The committee met and approved the minutes. " * 60 + "Bees swarm in late spring."
    documents = folder(tmp_path, {"long.txt": text})
    assert " ".join(each.text for each in documents.passages) == text
    assert max(len(each.text) for each in documents.passages) <= 800
    assert documents.search("When do honeybees swarm?")[0] == documents.passages[-1]


def test_an_unrelated_or_empty_query_finds_nothing(tmp_path):
    documents = folder(tmp_path, {"notes.md": NOTES})
    assert documents.search("quantum chromodynamics") == documents.search(" ") == []
    assert documents.as_tool()("quantum chromodynamics") == NOT_FOUND


@pytest.mark.parametrize("question", ["What colour is the oven?", "Is the café open to dogs?"])
def test_an_llm_gets_near_passages_and_the_practice_model_quotes_none(tmp_path, question):
    search = folder(tmp_path, {"notes.md": NOTES}).as_tool()
    assert "The oven is lit" in search(question)
    answer = Agent("reader", tools=[search]).run(question).text
    assert answer == "Nothing that search_documents returned bears on the question."


def test_what_leads_up_to_a_question_does_not_hide_its_answer(tmp_path):
    documents = folder(tmp_path, {"notes.md": NOTES})
    found = documents.search("My aunt is visiting from Peru. When is the oven lit?")
    assert found[0] == documents.passages[0]


def test_citations_lead_to_their_passages_and_made_up_ones_to_nothing(tmp_path):
    documents = folder(tmp_path, {"my notes, [v2].md": NOTES})
    first, second = documents.passages
    report = f"{first} Also [{second.source}; x.md#1, x.md#2]. See [order #4471] and [a](b)."
    assert documents.citations(report) == {
        first.source: first,
        second.source: second,
        "x.md#1": None,
        "x.md#2": None,
    }


def test_an_agent_answers_with_a_citation_that_resolves(tmp_path):
    documents = folder(tmp_path, {"notes.md": NOTES})
    result = Agent("reader", tools=[documents.as_tool(limit=1)]).run("How much is bread?")
    assert documents.citations(result.text) == {"notes.md#2": documents.passages[1]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"empty.md": ""}, "holds no text"),
        ({"big.md": "x" * 1_000_001}, "limit of 1,000,000 bytes"),
        ({"many.md": "x\n\n" * 100_001}, "limit of 100,000 passages"),
    ],
    ids=["empty", "big", "many"],
)
def test_a_folder_outside_the_limits_is_refused(tmp_path, files, message):
    with pytest.raises(SetupError, match=message):
        folder(tmp_path, files)


def test_a_folder_with_too_many_files_is_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("os.walk", lambda top, onerror: [(top, [], ["a.md"] * 20_001)])
    with pytest.raises(SetupError, match="limit of 20,000 files"):
        Documents(tmp_path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SetupError, match="nowhere is not a folder"):
        Documents(tmp_path / "nowhere")
