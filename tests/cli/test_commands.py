import json
import sys
from importlib.metadata import PathDistribution

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from agentkit.cli import course
from agentkit.system import origin
from tests.cli.command import agentkit
from tests.course.notebooks import ROOT, cell, shown, write


@pytest.fixture(autouse=True)
def kit(tmp_path, monkeypatch):
    """A course of one lesson and one sample, as a clone looks after some use."""
    kit = tmp_path / "kit"
    for name, text in {
        ".env.example": "# AGENTKIT_MODEL=",
        "pyproject.toml": (ROOT / "pyproject.toml").read_text(encoding="utf-8"),
        "notebooks/.progress": "lesson00.first",
        "samples/shop/README.md": "# Shop\n\nSells\nthings.\n\nMore.",
        "samples/shop/main.py": "print('open')",
        "samples/shop/data/stock.json": "[]",
        "samples/shop/requirements.txt": "agentkit-workshop[practice,otel]  # The kit.\nfastapi",
        "samples/shop/.env.example": "",
        "samples/shop/.env": "OPENAI_API_KEY=mine",
        "samples/shop/chats.db": "private",
        "samples/shop/saved/secrets.json": "private",
    }.items():
        (kit / name).parent.mkdir(parents=True, exist_ok=True)
        (kit / name).write_text(text)
    write(kit / "notebooks/00_start_here.ipynb", cell("1", shown("1")))
    monkeypatch.setattr(course, "COURSE", kit)
    monkeypatch.setattr(course, "PACKAGE", kit / "agentkit")
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")
    monkeypatch.chdir(tmp_path)
    return kit


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["--help"], 0, "doctor"),
        (["lab", "-h"], 0, "JupyterLab"),
        (["--version"], 0, "version"),
        (["sample"], 0, "shop              Sells things.\n"),
        (["nonsense"], 2, "invalid choice"),
        (["init"], 2, "required: DIR"),
        (["init", "kit/.env.example"], 1, ".env.example"),
        (["init", "kit/.env.example/below"], 1, ".env.example"),
        (["sample", "../notebooks", "out"], 2, "choose from"),
        ([], 2, "doctor"),
        (["local"], 2, "use"),
        (["init", "out", "--forse"], 2, "--forse"),
        (["grade"], 2, "required: FOLDER"),
        (["grade", "nowhere"], 1, "nowhere is not a folder"),
        (["grade", "kit", "--seconds", "0"], 1, "above zero"),
        (["lab"], 1, "agentkit init DIR"),
    ],
)
def test_help_and_exit_codes(arguments, code, says):
    result = agentkit(*arguments)
    assert result.exit_code == code
    assert says in result.output


def test_a_copy_has_the_sample_and_nothing_private(tmp_path):
    assert agentkit("sample", "shop", "my café").exit_code == 0
    assert files_in(tmp_path / "my café") == {
        *("README.md", "main.py", "data/stock.json", "requirements.txt"),
        *(".env.example", ".gitignore"),
    }
    lines = (tmp_path / "my café/requirements.txt").read_text().splitlines()
    assert lines == [f"{origin.requirement('practice,otel')}  # The kit.", "fastapi"]


@pytest.mark.parametrize(
    ("command", "inside"), [(["init"], "out/samples/shop"), (["sample", "shop"], "out")]
)
def test_a_changed_file_is_overwritten_only_with_force(tmp_path, command, inside):
    assert agentkit(*command, "out").exit_code == agentkit(*command, "out").exit_code == 0
    mine, readme = tmp_path / inside / "main.py", tmp_path / inside / "README.md"
    mine.write_text("mine")
    readme.unlink()
    (tmp_path / "out/.gitignore").write_text("my rules")

    refused = agentkit(*command, "out")
    assert refused.exit_code == 1
    assert "main.py" in refused.output
    assert "--force" in refused.output
    assert mine.read_text() == "mine"
    assert not readme.exists()

    assert agentkit(*command, "out", "--force").exit_code == 0
    assert mine.read_text() == "print('open')"
    assert (tmp_path / "out/.gitignore").read_text() == "my rules"


def test_init_signs_the_lessons_and_no_other_notebook(tmp_path, kit):
    (kit / "notebooks/01_damaged.ipynb").write_text("{")
    (tmp_path / "out/notebooks").mkdir(parents=True)
    other = write(tmp_path / "out/notebooks/02_other.ipynb", cell("2", shown("2")))
    assert agentkit("init", "out").exit_code == 0
    assert not (tmp_path / "out/notebooks/.progress").exists()
    with NotebookNotary() as notary:
        assert notary.check_signature(nbformat.read(other.with_name("00_start_here.ipynb"), 4))
        assert not notary.check_signature(nbformat.read(other, 4))


@pytest.mark.parametrize(
    ("record", "line"),
    [
        (None, "==1.2"),
        ({"url": "file:///a%20b/kit.whl"}, " @ file:///a%20b/kit.whl"),
        (
            {
                "url": "file:///r",
                "vcs_info": {"vcs": "git", "commit_id": "c0"},
                "subdirectory": "k",
            },
            " @ git+file://localhost/r@c0#subdirectory=k",
        ),
    ],
)
def test_requirements_point_to_where_the_kit_came_from(tmp_path, monkeypatch, record, line):
    (tmp_path / "METADATA").write_text("Version: 1.2")
    if record:
        (tmp_path / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.setattr(origin, "distribution", lambda name: PathDistribution(tmp_path))
    agentkit("sample", "shop")
    needs = (tmp_path / "shop/requirements.txt").read_text()
    assert needs.startswith(f"agentkit-workshop[practice,otel]{line}  #")


def test_without_the_lessons_extra_lab_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    result = agentkit("lab", "kit")
    assert result.exit_code == 1
    assert 'pip install "agentkit-workshop[lessons]' in result.output


@pytest.mark.parametrize("folder", [["kit"], ["kit/notebooks"]])
def test_lab_passes_its_other_options_on_in_order(monkeypatch, folder):
    given = []
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", given.extend)
    assert agentkit("lab", *folder, "--port", "9000", "--no-browser").exit_code == 0
    assert given[1:4] == ["--port", "9000", "--no-browser"]


@pytest.mark.parametrize(("editable", "source"), [(True, "==1.2"), (False, " @ file:///kit")])
def test_adding_an_extra_keeps_a_clone_editable(tmp_path, monkeypatch, editable, source):
    (tmp_path / "METADATA").write_text("Version: 1.2")
    record = {"url": "file:///kit", "dir_info": {"editable": editable}}
    (tmp_path / "direct_url.json").write_text(json.dumps(record))
    monkeypatch.setattr(origin, "distribution", lambda name: PathDistribution(tmp_path))
    assert origin.install_line("mcp").endswith(f'"agentkit-workshop[mcp]{source}"')
