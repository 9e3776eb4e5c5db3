"""The commands that build and serve the site. What it does in a browser is tested in tests/site."""

import re
import socket
import subprocess
import sys

import build_site
import httpx2
import pytest
import serve_site
from browser_site import lite

from tests.course.notebooks import ROOT
from tests.instructor.test_export_html import write


@pytest.fixture
def built(tmp_path):
    write(tmp_path, {"site/run/course/course.zip": "", "site/run/a.mjs": "1", ".env": "KEY=1"})
    return tmp_path / "site"


def test_only_the_courses_own_files_are_published(tmp_path):
    public = ["50_mine.ipynb", "exercises/lesson50.py", "pictures/50.svg", "recordings/50.json"]
    private = [".env", ".progress", "Untitled.ipynb", "03_tools-fresh.ipynb", "pictures/prod.env"]
    private += ["lesson07_data/chats.db", "exercises/grading/report.py", "class/ada.zip"]
    write(tmp_path / "notebooks", dict.fromkeys(public + private, ""))
    assert lite.course_files(tmp_path) == [tmp_path / "notebooks" / name for name in public]


def test_a_folder_of_other_files_is_neither_built_in_nor_served(tmp_path, capsys):
    write(tmp_path, {"run/notes.txt": "mine"})
    for command, says in [(build_site, "holds other files"), (serve_site, "is not a site")]:
        with pytest.raises(SystemExit):
            command.main([str(tmp_path)])
        assert says in capsys.readouterr().err
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


def test_the_server_prints_an_address_that_serves_the_site_and_nothing_beside_it(built):
    command = [sys.executable, ROOT / "tools/serve_site.py", built, "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            script = httpx2.get(f"{url}run/a.mjs", trust_env=False)
            outside = httpx2.get(f"{url}%2e%2e/.env", trust_env=False)
        finally:
            server.terminate()
    assert (script.text, script.headers["content-type"]) == ("1", "text/javascript")
    assert outside.status_code == 404


def test_a_port_in_use_is_explained(built):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="--port"):
        serve_site.main([str(built), "--host=127.0.0.1", f"--port={taken.getsockname()[1]}"])
