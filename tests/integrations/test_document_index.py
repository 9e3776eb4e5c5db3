import os
import shutil

import numpy as np
import pytest

from agentkit import SetupError
from agentkit.integrations.documents import Documents
from agentkit.models import embedding
from tests.integrations.office import PICTURE, docx, heading, paragraph, pdf

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")

FILES = {
    "bees.txt": b"Note: bees swarm in May.",
    "ferry.pdf": pdf(PICTURE, "Note: the ferry sails at nine."),
    "oven.docx": docx(heading("Oven"), paragraph("Note: it is lit at four.")),
}


class Library:
    """A folder, its index, and the passages that the latest start had to embed."""

    def __init__(self, path):
        self.folder, self.index, self.embedded = path / "files", path / "index", []
        self.folder.mkdir()
        for name, content in FILES.items():
            (self.folder / name).write_bytes(content)

    def start(self):
        self.embedded.clear()
        return Documents(self.folder, index=self.index)

    def entries(self):
        return sorted(path for path in self.index.glob("*/*") if not path.suffix)


@pytest.fixture
def library(tmp_path, monkeypatch):
    def vector(text):
        if "Note: " in text:
            library.embedded.append(text.partition("Note: ")[2])
        return real(text)

    library, real = Library(tmp_path), embedding._vector
    monkeypatch.setattr(embedding, "_vector", vector)
    return library


def test_the_second_start_reads_and_embeds_nothing_and_gives_the_same(library, monkeypatch):
    first = library.start()
    assert len(library.embedded) == 3
    monkeypatch.setattr("pypdfium2.PdfDocument", None)
    monkeypatch.setattr("zipfile.ZipFile", None)
    second = library.start()
    assert second.search("When does the ferry sail?")[0].source == "ferry.pdf#page2-1"
    assert library.embedded == []
    assert (second.passages, second.skipped) == (first.passages, first.skipped)
    assert "page 1" in second.skipped["ferry.pdf"]
    assert sorted(os.listdir(library.folder)) == sorted(FILES)


def test_a_change_is_noticed_even_with_the_same_size_and_date(library):
    library.start()
    before = (path := library.folder / "bees.txt").stat()
    path.write_bytes(b"Note: bees swarm in Jun.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Jun" in library.start().search("When do bees swarm?")[0].text
    assert library.embedded == ["bees swarm in Jun."]


def test_a_deleted_file_leaves_the_search_and_the_index(library):
    library.start()
    assert any(b"swarm" in entry.read_bytes() for entry in library.entries())
    (library.folder / "bees.txt").unlink()
    assert library.start().search("When do bees swarm?") == []
    assert not any(b"swarm" in entry.read_bytes() for entry in library.entries())


def test_a_file_deleted_from_a_renamed_folder_leaves_the_index(library):
    library.start()
    library.folder = library.folder.rename(library.folder.with_name("renamed"))
    (library.folder / "bees.txt").unlink()
    library.start()
    assert library.embedded == []
    assert not any(b"swarm" in each.read_bytes() for each in library.index.glob("*/*"))


def test_a_deleted_folder_leaves_the_index_when_another_is_opened(library, tmp_path):
    library.start()
    shutil.rmtree(library.folder)
    (other := tmp_path / "other").mkdir()
    (other / "a.txt").write_bytes(b"Text.")
    Documents(other, index=library.index)
    assert len(library.entries()) == 1


def test_an_index_of_the_first_format_is_cleared_and_other_files_are_left(library):
    (old := library.index / "index-0123456789abcdef").mkdir(parents=True)
    (old / ("a" * 64)).write_bytes(b"Wasps swarm in June.")
    (old / "mine.json").write_bytes(b"{}")
    assert library.start().files == list(FILES)
    assert os.listdir(old) == ["mine.json"]


@pytest.mark.parametrize("damage", [b"", b"[1]", b'{"a": ', b"\xff"])
def test_a_damaged_list_of_files_does_no_harm(library, damage):
    expected = library.start().passages
    (listing,) = library.index.glob("*/*.json")
    for path in (listing, listing.with_stem("b" * 64)):
        path.write_bytes(damage)
    assert (library.start().passages, library.embedded) == (expected, [])


def test_a_renamed_file_is_cited_by_its_new_name_and_not_embedded_again(library):
    library.start()
    (library.folder / "bees.txt").rename(library.folder / "wasps.txt")
    assert library.start().search("When do bees swarm?")[0].source == "wasps.txt#1"
    assert library.embedded == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry, other: b"",
        lambda entry, other: entry[: len(entry) // 2],
        lambda entry, other: entry.replace(b"Note", b"Nope"),
        lambda entry, other: entry[:-100] + bytes(50) + entry[-50:],
        lambda entry, other: other,
    ],
    ids=["empty", "half written", "text", "vector", "swapped"],
)
def test_a_damaged_entry_is_made_again(library, damage):
    expected = library.start().passages
    entry, other, _ = library.entries()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole, other.read_bytes()))
    assert library.start().passages == expected
    assert len(library.embedded) == 1
    assert entry.read_bytes() == whole


def test_another_embedding_model_makes_the_index_again(library, monkeypatch):
    library.start()
    old = embedding._vector
    monkeypatch.setattr(embedding, "_vector", lambda text: np.roll(old(text), 1))
    assert library.start().search("When do honeybees swarm?")[0].source == "bees.txt#1"
    assert len(library.embedded) == len(library.entries()) == 3


def test_an_interrupted_start_keeps_the_files_that_it_finished(library, monkeypatch):
    def interrupt(text):
        if "lit at four" in text:
            raise KeyboardInterrupt
        return old(text)

    old = embedding._vector
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(embedding, "_vector", interrupt)
        library.start()
    library.start()
    assert library.embedded == ["it is lit at four."]


def test_one_index_serves_two_folders_and_may_lie_in_one_of_them(library, tmp_path):
    library.index = library.folder
    library.start()
    (other := tmp_path / "other").mkdir()
    (other / "a.txt").write_bytes(b"Text.")
    assert Documents(other, index=library.index).files == ["a.txt"]
    documents = library.start()
    assert (documents.files, list(documents.skipped)) == (list(FILES), ["ferry.pdf"])
    assert library.embedded == []


def test_an_index_that_cannot_be_saved_names_the_fix_and_harms_nothing(library):
    library.index.write_bytes(b"Mine.")
    with pytest.raises(SetupError, match=r"Cannot save the index.*choose another folder"):
        library.start()
    assert library.index.read_bytes() == b"Mine."


def test_a_terminal_is_shown_progress(library, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    library.start()
    shown = capsys.readouterr().err
    assert "Reading files" in shown
    assert "Indexing passages" in shown
