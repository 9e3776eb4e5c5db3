from urllib.parse import unquote, urlsplit

import export_html
import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from suite import chromium
from tests.course.notebooks import ROOT


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("html")
    return folder, export_html.export(ROOT, folder)


@pytest.fixture(scope="module")
def site(exported):
    return exported[0]


@pytest.fixture(scope="module")
def pages(site):
    return {path: read(path) for path in site.rglob("*.html")}


def test_the_index_lists_every_notebook_in_order(site, pages):
    listed = [link["href"] for link in pages[site / "index.html"].select("a[href^=notebooks]")]
    notebooks = sorted(ROOT.glob("notebooks/*.ipynb"))
    assert listed == [f"notebooks/{path.stem}.html" for path in notebooks]


def test_the_course_links_to_no_file_that_is_missing(exported):
    assert exported[1] == []


def test_every_link_leads_to_a_page_and_to_its_heading(pages):
    for path, page in pages.items():
        for link in page.select("a[href]"):
            address = urlsplit(link["href"])
            if not address.scheme:
                target = (path.parent / unquote(address.path or path.name)).resolve()
                assert target in pages, (path.name, link)
                assert not address.fragment or pages[target].find(id=address.fragment), link


def test_no_page_has_a_script_or_needs_anything_from_elsewhere(site, pages):
    for path, page in pages.items():
        assert not page.select("script, iframe, [src]:not([src^='data:'])"), path.name
        assert [each["href"].split("../")[-1] for each in page.select("link")] == ["style.css"]
    assert "url(" not in (site / "style.css").read_text()


def export_one(tmp_path, *cells):
    (tmp_path / "notebooks").mkdir()
    nbformat.write(new_notebook(cells=list(cells)), tmp_path / "notebooks/00_a.ipynb")
    broken = export_html.export(tmp_path, tmp_path / "out")
    return read(tmp_path / "out/notebooks/00_a.html"), broken


def test_prices_code_and_printed_markup_stay_text(tmp_path):
    markup = "<script>alert(1)</script>"
    outputs = [
        new_output("stream", text=markup),
        new_output("display_data", {"text/plain": markup}),
        new_output("error", ename="Error", evalue=markup, traceback=[]),
    ]
    prose = new_markdown_cell("It costs $5 **and** $6.")
    page, _ = export_one(tmp_path, prose, new_code_cell(repr(markup), outputs=outputs))
    assert page.p.text == "It costs $5 and $6."
    assert page.text.count(markup) == 4


def test_a_link_to_nothing_or_to_a_key_is_reported_and_not_published(tmp_path):
    (tmp_path / ".env").write_text("KEY=secret")
    page, broken = export_one(tmp_path, new_markdown_cell("[a](../.env) [b](gone.ipynb)"))
    assert [link.split(" -> ")[1] for link in broken] == ["../.env", "gone.ipynb"]
    assert not page.main.select("a")
    assert not list((tmp_path / "out").glob(".env*"))


def test_only_an_earlier_export_is_written_over(tmp_path, monkeypatch):
    monkeypatch.setattr(export_html, "ROOT", tmp_path)
    export_html.main([str(tmp_path / "out")])
    export_html.main([str(tmp_path / "out")])
    (tmp_path / "out/index.html").write_text("mine")
    with pytest.raises(SystemExit):
        export_html.main([str(tmp_path / "out")])
    assert (tmp_path / "out/index.html").read_text() == "mine"


@pytest.mark.browser
def test_from_disk_a_lesson_has_its_picture_its_styled_views_and_a_way_on(site):
    from playwright.sync_api import sync_playwright

    from tests.browser.lab import QUIET

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium(), args=QUIET).new_page()
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto((site / "index.html").as_uri())
        page.get_by_role("link", name="00 · Start here").click()
        page.wait_for_load_state()
        assert page.locator("img").first.evaluate("picture => picture.naturalWidth") > 0
        for styled in (".code", ".output .ak"):
            border = page.locator(styled).first.evaluate("e => getComputedStyle(e).borderTopWidth")
            assert border == "1px"
        page.get_by_role("link", name="01 · The loop by hand").click()
        page.wait_for_url("**/01_*.html")
    assert complaints == []
