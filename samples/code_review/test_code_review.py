"""The whole program, on real repositories and the practice model."""

import io
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from diffs import parse
from main import EXAMPLE, main
from sources import MAX_BYTES, decode, git_diff

from agentkit import ModelError, Reply, Request, ScriptedModel, use_model
from tools import findings


@pytest.fixture(autouse=True)
def practice_model() -> Iterator[None]:
    with use_model("practice"):
        yield


def git(*arguments: str) -> bytes:
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *author, *arguments], check=True, capture_output=True).stdout


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """An empty working folder, out of reach of your own repository and git settings."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def app(folder: Path) -> Path:
    """The one file of a new repository."""
    (folder / "app.py").write_text("for row in rows:\n    eval(row)\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    return folder / "app.py"


def test_each_reviewer_reports_on_the_example(capsys: pytest.CaptureFixture[str]) -> None:
    assert main(["--example"]) == 1
    security, _, rest = capsys.readouterr().out.partition("Performance\n")
    performance, _, style = rest.partition("Style\n")
    assert "shop/orders.py:8 SQL is built from text" in security
    assert "shop/orders.py:8 A query runs" in performance
    assert "shop/orders.py:13 A bare except" in style


def test_only_added_lines_count(app: Path, capsys: pytest.CaptureFixture[str]) -> None:
    app.write_text(app.read_text(encoding="utf-8") + "    db.execute(query)\ndb.execute(query)\n")
    git("commit", "-am", "Query")
    assert main(["HEAD~1..HEAD"]) == 0
    output = capsys.readouterr().out
    assert [number for number in "1234" if f"app.py:{number}" in output] == ["3"]


def test_odd_files_and_git_settings_keep_their_line_numbers(app: Path) -> None:
    git("config", "color.diff", "always")
    git("config", "diff.noprefix", "true")
    Path("café menu.py").write_bytes(b"# caf\xe9\x0c\r\n++ b/other.py\r\neval(x)")
    Path("logo.png").write_bytes(b"\0eval(x)")
    git("add", ".")
    files = parse(decode(git_diff(Path(), "HEAD", [])))
    assert [place for place, _ in findings("security", files)] == ["café menu.py:3"]


def test_a_model_neither_sees_a_secret_nor_hides_it(
    app: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    app.write_text('API_KEY = "abcd-1234"\n')
    with use_model(model := ScriptedModel(["All \x1b[2Jfine."] * 3)):
        assert main(["HEAD"]) == 1
    output = capsys.readouterr().out
    assert "abcd-1234" not in repr(model.requests)
    assert "app.py:1 A secret" in output
    assert "\x1b" not in output


def test_a_missing_review_is_not_a_pass(app: Path, capsys: pytest.CaptureFixture[str]) -> None:
    class SecurityIsDown:
        async def respond(self, request: Request) -> Reply:
            if "security" in request.instructions:
                raise ModelError("Overloaded.")
            return Reply("All fine.")

    app.write_text("total = 1\n")
    with use_model(SecurityIsDown()):
        assert main(["HEAD"]) == 2
    output = capsys.readouterr().out
    assert "No review. Overloaded." in output
    assert output.count("All fine.") == 2


def test_an_empty_or_huge_diff_costs_nothing(app: Path, capsys: pytest.CaptureFixture[str]) -> None:
    with use_model(model := ScriptedModel([])):
        assert main(["HEAD"]) == 0
        assert "no changes" in capsys.readouterr().out
        app.write_text("x = 1\n" * MAX_BYTES)
        assert main(["HEAD"]) == 2
        assert "--path" in capsys.readouterr().err
        assert main(["--path", "other.py"]) == 0
    assert not model.requests


def test_a_diff_too_long_for_the_local_model_is_refused(
    app: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    app.write_text("x = 1\n" * 2000)
    model = ScriptedModel([])
    model.name = "local:small"
    with use_model(model):
        assert main(["HEAD"]) == 2
    errors = capsys.readouterr().err
    assert "--path" in errors
    assert "practice" not in errors


def test_the_practice_model_is_announced_outside_the_review(
    capsys: pytest.CaptureFixture[str],
) -> None:
    main(["--example"])
    output = capsys.readouterr()
    assert "AGENTKIT_MODEL=local" in output.err
    assert "AGENTKIT_MODEL" not in output.out


@pytest.mark.parametrize("revision", ["--output=made", "HEAD; touch made", "no-such-branch"])
def test_a_revision_is_never_an_option_or_a_command(
    app: Path, revision: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main(["--", revision]) == 2
    assert "HEAD~1" in capsys.readouterr().err
    assert not Path("made").exists()


@pytest.mark.parametrize("repo", [".", "missing"])
def test_outside_a_repository_it_says_what_to_do(
    folder: Path, repo: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert main(["--repo", repo]) == 2
    assert "--repo" in capsys.readouterr().err


@pytest.fixture
def pipe(monkeypatch):
    """Run the program with these bytes on standard input, and return its exit code."""

    def run(data, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), encoding="cp1252"))
        with use_model(ScriptedModel(["Fine."] * 3)):
            return main(list(arguments))

    return run


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~1",
        "diff HEAD~1 --color=always",
        "diff HEAD~1 --no-prefix",
        "diff HEAD~1 -U0",
        "diff HEAD~1 --stat --patch --binary",
        "-c diff.mnemonicPrefix=true -c diff.suppressBlankEmpty=true diff HEAD~1",
        "show",
        "log -p -1 --oneline",
        "format-patch -1 --stdout",
    ],
)
def test_a_piped_diff_has_the_same_findings_however_git_wrote_it(app, pipe, capsys, command):
    app.write_bytes(app.read_bytes() + b"\nexec(row)")
    Path("café menu.py").write_bytes(b"++ b/other.py\neval(x)\n")
    Path("logo.png").write_bytes(b"\0eval(x)")
    git("add", ".")
    git("commit", "-m", "Change\n\n+eval(this)")
    diff = git(*command.split())
    for saved in (diff, b"\xef\xbb\xbf" + diff.replace(b"\n", b"\r\n")):
        assert pipe(saved) == 1
        found = [line for line in capsys.readouterr().out.splitlines() if "runs any code" in line]
        assert [line.split(" This")[0] for line in found] == ["  app.py:4", "  café menu.py:2"]


def test_a_diff_of_several_files_that_git_did_not_make_is_read(pipe, capsys):
    one = (
        "--- old/{0}\t2030-01-01 10:00\n+++ new/{0}\t2030-01-02 10:00\n@@ -1 +1 @@\n-x\n+eval(x)\n"
    )
    assert pipe((one.format("a.py") + one.format("b.py") + "  \n").encode(), "-") == 1
    output = capsys.readouterr().out
    assert "new/a.py:1 This runs" in output
    assert "new/b.py:1 This runs" in output


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (EXAMPLE.read_text(encoding="utf-8").encode("utf-16"), "UTF-8"),
        (EXAMPLE.read_bytes()[:300], "cut off"),
        (EXAMPLE.read_bytes() + b"+eval(x)\n", "edited"),
        (b"--- a/x\n+++ b/x\n@@ -1 +1 @@\n    x = [-1-]{+eval(y)+}\n", "--word-diff"),
        (b"diff --cc x\n--- a/x\n+++ b/x\n@@@ -1,1 -1,1 +1,1 @@@\n++eval(x)\n", "merge"),
        (b"@@ -1 +1 @@\n-x\n+eval(x)\n", "names no file"),
        (b"--- a/x\n+++ b/x\n@@ ... @@\n+eval(x)\n", "no line numbers"),
        (b"\r".join(EXAMPLE.read_bytes().splitlines()), "CR alone"),
        (b"x" * (MAX_BYTES + 1), "fewer files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_that_cannot_be_reviewed_whole_is_not_a_pass(pipe, capsys, data, cause):
    assert pipe(data) == 2
    assert cause in capsys.readouterr().err


def test_git_is_asked_when_the_pipe_is_empty_or_a_revision_is_named(app, pipe):
    app.write_bytes(b"exec(x)\n")
    assert pipe(b"") == pipe(b"not a diff", "HEAD") == pipe(b"not a diff", "--repo", ".") == 1
    assert pipe(b"", "-") == 0


@pytest.mark.parametrize("reply", ["\x1b]0;title\x07\x9b2J\u202e", ModelError("\x1b[2J\x9b")])
def test_no_control_character_is_printed(reply, capsys):
    with use_model(ScriptedModel([reply] * 3)):
        main(["--example", "--trace"])
    assert "".join(capsys.readouterr()).replace("\n", "").isprintable()


def test_a_pipe_in_a_windows_code_page_takes_any_review(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    with use_model(ScriptedModel(["Café → 好"] * 3)):
        assert main(["--example", "--trace"]) == 1
    sys.stdout.flush()
    assert b"Caf\xe9 \\u2192 \\u597d" in sys.stdout.buffer.getvalue()


@pytest.fixture
def trees(folder):
    """Two folders with one harmless edit, and a function that adds a file to either."""

    def add(name, data):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)

    add("old/app.py", b"x = 1\r\n")
    add("new/app.py", b"x = 2\r\n")
    return add


def output_of(command):
    return subprocess.run(command.split(), capture_output=True).stdout


@pytest.mark.parametrize("name", ["added.py", "café menu.py", "deep/er.py", "a b/c.py"])
def test_a_new_file_is_reviewed_or_named(trees, pipe, capsys, name):
    assert pipe(output_of("diff -ru old new"), "-") == 0
    trees(f"new/{name}", b"eval(x)\r\n")
    assert pipe(output_of("diff -ru old new"), "-") == 2
    assert name.split("/")[0] in capsys.readouterr().out.partition("NOT REVIEWED")[2]
    for command in ("diff -ruN old new", "git diff --no-index old new"):
        assert pipe(output_of(command), "-") == 1
        assert f"new/{name}:1 This runs" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command",
    [
        "diff -ru old new",
        "diff -ruN old new",
        "diff -rq old new",
        "diff -u old/logo.png new/logo.png",
        "git diff --no-index old new",
        "git diff --no-index --binary old new",
        "git diff --no-index --stat old new",
    ],
)
def test_a_file_whose_text_is_not_in_the_input_is_named(trees, pipe, capsys, command):
    trees("old/logo.png", b"\0old")
    trees("new/logo.png", b"\0new")
    assert pipe(output_of(command), "-") == 2
    assert "logo.png" in capsys.readouterr().out.partition("NOT REVIEWED")[2]


def test_what_diff_says_in_another_language_is_named_too(trees, pipe, capsys):
    assert pipe(output_of("diff -ru old new") + b"Nur in new: neu.py.\n", "-") == 2
    assert "neu.py" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["diff HEAD~1", "format-patch -1 --stdout", "show"])
def test_a_rename_passes_and_a_binary_file_or_a_submodule_does_not(app, pipe, capsys, command):
    git("mv", "app.py", "new name.py")
    Path("empty.py").touch()
    git("add", ".")
    git("commit", "-m", "Move")
    assert pipe(git(*command.split()), "-") == 0
    assert "to review\n  empty.py\n  new name.py\n" in capsys.readouterr().out
    Path("café logo.png").write_bytes(b"\0")
    git("add", ".")
    Path("vendor").mkdir()
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    git("commit", "-m", "Add")
    assert pipe(git(*command.split()), "-") == 2
    assert capsys.readouterr().out.endswith("-ruN\n  café logo.png\n  vendor\n\n")


def test_a_diff_that_is_cut_off_inside_a_file_never_passes(pipe):
    lines = EXAMPLE.read_bytes().splitlines(keepends=True)
    assert {pipe(b"".join(lines[:end]), "-") for end in range(1, len(lines))} == {2}
