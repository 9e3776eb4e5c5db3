import base64
import re
from urllib.parse import unquote, urlsplit

import export_html
import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from suite import chromium
from tests.course.notebooks import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:myst_parser")

MARKUP = "<script>alert(1)</script>"
SECRET = "swordfish"
PRIVATE = [".env", "prod.env", "notebooks/.progress", ".git/config", "../outside.txt"]
PNG = base64.b64encode((ROOT / "docs/run.png").read_bytes()).decode()


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def notebook(*cells):
    return nbformat.writes(new_notebook(cells=list(cells)))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A small course with awkward content: the folder of its site, and the problems found."""
    root = tmp_path_factory.mktemp("small") / "my course"
    outputs = [
        new_output("stream", text=MARKUP),
        new_output("display_data", {"text/plain": MARKUP}),
        new_output("error", ename="Error", evalue=MARKUP, traceback=[f"Error: {MARKUP}"]),
        new_output("display_data", {"image/png": PNG}),
    ]
    lesson = notebook(
        new_markdown_cell("# New lesson\n\nIt costs $5 **and** $6 with --local."),
        new_code_cell(f"raise SystemExit({MARKUP!r})", outputs=outputs),
        new_code_cell("table", outputs=[new_output("stream", text="team   2\nalone  1\n")]),
        new_markdown_cell("[gone](gone.ipynb)"),
    )
    good = ["../samples", "../samples/shop/", "../kit/loop.py#L1", "../.env.example", "é b.md#a-b"]
    outside = "../" * 30 + "/".join([*root.parent.parts[1:], "outside.txt"])
    bad = [*(f"../{name}" for name in PRIVATE), outside, "é b.md#nowhere"]
    write(root, dict.fromkeys([*PRIVATE, "docs/.draft.md", "samples/shop/.env"], SECRET))
    files = {
        "notebooks/99_new.ipynb": lesson,
        "notebooks/Untitled.ipynb": notebook(new_markdown_cell(SECRET)),
        "docs/good.md": "# Good\n\n" + " ".join(f"[link](<{each}>)" for each in good),
        "docs/bad.md": "# Bad\n\n" + " ".join(f"[link](<{each}>) ![a](<{each}>)" for each in bad),
        "docs/é b.md": "# Accents\n\n## `a` b",
        "docs/untitled.md": "No heading.",
        "samples/shop/README.md": "# Shop",
        "samples/shop/main.py": f'"""\n```\n{MARKUP}\n"""',
        "kit/loop.py": "pass",
        ".env.example": "KEY=",
    }
    write(root, files)
    return root / "out", export_html.export(root, root / "out")


def test_only_printed_columns_are_kept_from_wrapping(small):
    [kept] = read(small[0] / "notebooks/99_new.html").select(".cell .columns .highlight pre")
    assert "alone" in kept.text


def test_new_files_appear_in_the_navigation(small):
    listed = [link.text for link in read(small[0] / "index.html").select(".sidebar-tree a")]
    assert listed == ["New lesson", "Shop", "Bad", "Good", "Accents"]


def test_a_page_that_the_navigation_cannot_list_is_reported(small):
    assert any("docs/untitled" in line and "title" in line for line in small[1])


def test_prices_options_code_and_printed_markup_stay_text(small):
    page = read(small[0] / "notebooks/99_new.html").article
    assert page.p.text == "It costs $5 and $6 with --local."
    assert page.text.count(MARKUP) == 4
    assert MARKUP in read(small[0] / "samples/shop/main.py.html").article.pre.text


def test_a_picture_in_an_output_is_kept(small):
    address = read(small[0] / "notebooks/99_new.html").article.img["src"]
    assert (small[0] / "notebooks" / address).read_bytes() == base64.b64decode(PNG)


def test_links_to_folders_code_and_headings_lead_to_pages(small):
    links = read(small[0] / "docs/good.html").select("article p a")
    assert [unquote(link["href"]) for link in links] == [
        "../index.html#samples",
        "../samples/shop/README.html",
        "../kit/loop.py.html",
        "../.env.example.html",
        "é b.html#a-b",
    ]
    assert not [line for line in small[1] if "good.md" in line]


@pytest.mark.parametrize("target", [*PRIVATE, "nowhere", "gone.ipynb"])
def test_a_link_to_nothing_or_to_a_private_file_is_reported(small, target):
    where = "99_new.ipynb, cell 4:" if target == "gone.ipynb" else "bad.md:3:"
    assert any(where in line and target in line for line in small[1])


def test_a_notebook_with_no_metadata_is_not_a_problem(small):
    assert [line for line in small[1] if "99_new" in line and "gone.ipynb" not in line] == []


def test_nothing_private_is_published(small):
    files = [path for path in small[0].rglob("*") if path.is_file()]
    assert files
    assert [path for path in files if SECRET.encode() in path.read_bytes()] == []


def test_the_command_fails_on_a_broken_link_and_writes_over_its_own_site_only(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(export_html, "ROOT", tmp_path)
    write(tmp_path, {"docs/a.md": "# A\n\n[b](b.md)"})
    with pytest.raises(SystemExit, match=r"a\.md:3: .*b\.md"):
        export_html.main([])
    write(tmp_path, {"docs/b.md": "# B"})
    export_html.main([])
    assert (tmp_path / "build/html/docs/b.html").is_file()
    write(tmp_path, {"mine/index.html": "mine"})
    with pytest.raises(SystemExit):
        export_html.main([str(tmp_path / "mine")])
    assert (tmp_path / "mine/index.html").read_text() == "mine"


@pytest.mark.parametrize("text", ["", '{"cells": [', "[]", '{"nbformat": 4}'])
def test_a_damaged_notebook_is_named(tmp_path, monkeypatch, text):
    monkeypatch.setattr(export_html, "ROOT", tmp_path)
    write(tmp_path, {"notebooks/00_a.ipynb": text})
    with pytest.raises(SystemExit, match=r"00_a\.ipynb cannot be made into a page"):
        export_html.main([])


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """The real site. It takes a while to build, so only the browser tests ask for it."""
    folder = tmp_path_factory.mktemp("html")
    return folder, export_html.export(ROOT, folder)


@pytest.fixture(scope="module")
def page():
    from playwright.sync_api import sync_playwright

    from tests.browser.lab import QUIET

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=QUIET)
        page = browser.new_page(offline=True)
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        yield page
    assert complaints == []


@pytest.mark.browser
def test_the_course_has_no_broken_link_and_needs_nothing_from_elsewhere(course):
    site, problems = course
    assert problems == []
    for path in site.rglob("*.html"):
        tags = re.findall(r'<(\w+) [^>]*\b(?:href|src)="([^"#]+)', path.read_text(encoding="utf-8"))
        for tag, address in set(tags):
            is_inline = tag == "img" and address.startswith("data:image/")
            if not is_inline and (tag != "a" or not urlsplit(address).scheme):
                assert (path.parent / unquote(urlsplit(address).path)).is_file(), (path, address)
    for path in site.rglob("*.css"):
        assert not re.search(r"@import|url\(['\"]?(https?:|//)", path.read_text(encoding="utf-8"))


@pytest.mark.browser
def test_from_disk_the_navigation_lists_everything_and_search_finds_it(course, page):
    page.goto((course[0] / "index.html").as_uri())
    listed = page.locator(".sidebar-tree a").evaluate_all("all => all.map(a => a.href)")
    patterns = ("notebooks/*.ipynb", "samples/*/README.md", "docs/*.md")
    names = [path.relative_to(ROOT) for each in patterns for path in sorted(ROOT.glob(each))]
    assert listed == [(course[0] / name).with_suffix(".html").as_uri() for name in names]
    page.get_by_placeholder("Search").fill("handoff")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href*='docs/concepts.html']").first.wait_for()
    page.locator("#search-results").get_by_role("link", name="06 · Handoffs").first.click()
    page.wait_for_url("**/06_handoffs.html*")


@pytest.mark.browser
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_from_disk_a_lesson_has_its_picture_its_styled_views_and_a_way_on(course, page, scheme):
    page.emulate_media(color_scheme=scheme)
    page.goto((course[0] / "notebooks/00_start_here.html").as_uri())
    assert page.locator("article img").first.evaluate("picture => picture.naturalWidth") > 0
    style = page.locator(".cell_output .ak").first.evaluate("e => ({...getComputedStyle(e)})")
    assert style["borderTopWidth"] == "1px"
    assert style["color"] == {"light": "rgb(0, 0, 0)", "dark": "rgb(240, 240, 240)"}[scheme]
    page.locator("article").get_by_role("link", name="01 · The loop by hand").last.click()
    page.wait_for_url("**/01_*.html")
