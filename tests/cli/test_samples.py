import sys
from importlib.metadata import packages_distributions

import pytest

from tests.cli.samples import NO_SERVICE, SAMPLES, SERVICES, passes_its_tests, run
from tests.course.notebooks import ROOT

# Import names that a project with agents is likely to have, and that the kit does not install.
WELL_KNOWN = """
    agent agents agno aiohttp alembic app arq autogen boto3 bs4 cache chromadb config crewai cv2
    dash databases datasets db decouple diff django docker docx dotenv dramatiq dspy email environ
    evaluate faiss fitz flask git github google gradio groq guardrails guidance haystack httpx huey
    instructor jose keras keyring langchain langgraph litellm llm lxml magic markdown matplotlib
    mistralai models ollama openpyxl outlines pandas parse passlib path pdf pil polars progress
    pypdf ray retry rq schedule schema scipy serial settings sklearn slack spacy sqlalchemy
    streamlit swarm tables tabulate tenacity tiktoken toml torch transformers typer unidiff utils
    validators wikipedia
"""

RUNS = [(name, NO_SERVICE) for name in SAMPLES] + [
    pytest.param(name, service, marks=getattr(pytest.mark, service))
    for name in SAMPLES
    for service in SERVICES
    if any(f"mark.{service}".encode() in p.read_bytes() for p in ROOT.glob(f"samples/{name}/*.py"))
]


@pytest.mark.parametrize(("name", "markers"), RUNS)
def test_a_copy_is_a_project_of_its_own_with_passing_tests(name, markers, tmp_path):
    run(sys.executable, "-m", "agentkit.cli", "sample", name, tmp_path)
    for needed in ("README.md", ".env.example", "main.py", "team.py", f"test_{name}.py"):
        assert (tmp_path / needed).is_file()
    assert not [path for path in tmp_path.rglob("*.py") if b"kit.scenarios" in path.read_bytes()]
    passes_its_tests(sys.executable, tmp_path, markers)


def test_no_sample_file_hides_a_well_known_module():
    """A script's folder comes first on the path, so its agents.py would hide OpenAI's SDK."""
    installed = packages_distributions()
    others = [name for name in installed if set(installed[name]) != {"agentkit-workshop"}]
    known = [*sys.stdlib_module_names, *others, *WELL_KNOWN.split(), "agentkit"]
    taken = {name.lower() for name in known}
    modules = [
        *ROOT.glob("samples/*/*.py"),
        *(p.parent for p in ROOT.glob("samples/*/*/__init__.py")),
    ]
    assert len(modules) > len(SAMPLES)
    assert [path for path in modules if path.stem.lower() in taken] == []
