import subprocess
import sys

import pytest

from tests.course import run_page
from tests.course.notebooks import ROOT

PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
    if "```python" in path.read_text(encoding="utf-8")
]


def run(page, folder):
    command = [sys.executable, "-P", "-X", "utf8", run_page.__file__, page]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", timeout=300)


@pytest.mark.parametrize("page", PAGES)
def test_every_example_runs(page, tmp_path):
    done = run(ROOT / page, tmp_path)
    assert done.returncode == 0, done.stderr


def test_a_broken_example_fails_with_its_line_in_the_page(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```python\nimport asyncio\nx = await asyncio.sleep(0, 1)\n```\n"
        "- In a list:\n  ```python\n  assert x == 2\n  ```\n"
    )
    done = run(page, tmp_path)
    assert done.returncode == 1
    assert 'page.md", line 7' in done.stderr
    assert "AssertionError" in done.stderr
