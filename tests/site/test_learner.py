"""What a learner does on the site, apart from running a lesson from top to bottom."""

import json
import re
import time
import zipfile

import pytest
from playwright.sync_api import expect

from tests.site.lessons import says, shown
from tests.site.tab import NOTEBOOK

pytestmark = pytest.mark.site

FIRST = "00_start_here.ipynb"
KEY = "sk-made-up-0123456789"
ANSWER = '''
@tool
def cancel_order(order_id: str) -> str:
    """Cancel an order."""
    return shop.cancel(order_id)

my_shipping = shipping.replace(tools=[track_parcel, cancel_order])
'''


def cell_with(tab, text):
    cells = enumerate(tab.notebook()["cells"])
    return next(n for n, cell in cells if cell["cell_type"] == "code" and text in cell["source"])


def run_as_far_as(tab, text):
    """Run the cells down to the one with this text, and return its outputs."""
    cells = tab.notebook()["cells"][: cell_with(tab, text) + 1]
    return [tab.run_cell(n) for n, cell in enumerate(cells) if cell["cell_type"] == "code"][-1]


def test_the_button_leads_to_a_first_answer_with_progress_and_a_small_download(tab):
    """With `-s`, this prints the figures in docs/browser.md."""
    page, sizes, began = tab.page, {}, time.monotonic()
    page.context.on("response", lambda r: sizes.update({r.url: r.headers.get("content-length")}))
    page.goto(f"{tab.url}notebooks/00_start_here.html")
    page.get_by_role("link", name="Run this lesson").click()
    expect(page.locator("#course-bar progress")).to_be_visible()
    tab.ready()
    assert not page.evaluate("isSecureContext")  # As in a room.
    page.wait_for_function("document.querySelector('.jp-RenderedMarkdown img')?.naturalWidth > 0")

    tab.page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    run_as_far_as(tab, ".run(")
    expect(page.locator(".jp-OutputArea").filter(has_text="a recording of")).to_have_count(1)
    assert any(url.endswith(".wasm") for url in sizes)  # So the kernel's requests are counted.
    megabytes = sum(int(size or 0) for size in sizes.values()) / 1e6
    print(f"First answer: {time.monotonic() - began:.0f} seconds, {megabytes:.0f} MB")
    assert megabytes < 60


def test_work_survives_a_reload_and_is_handed_in_without_a_key(tab, tmp_path):
    page = tab.open(FIRST)
    answer = cell_with(tab, "def cancel_order")
    tab.edit(answer, ANSWER)
    run_as_far_as(tab, "cancel.check(")
    tab.run(f"open('.env', 'w').write('OPENAI_API_KEY={KEY}')")
    page.wait_for_function(f"!{NOTEBOOK}.model.dirty")  # It saves by itself.

    page.reload()
    tab.ready()
    assert tab.notebook()["cells"][answer]["source"] == ANSWER
    assert "1 of 2 exercises solved" in says(tab, "from exercises import progress; progress(0)")

    assert tab.download("Ada Example", tmp_path).name == "Ada Example.zip"
    with zipfile.ZipFile(tmp_path / "Ada Example.zip") as work:
        assert work.namelist() == [FIRST]
        text = work.read(FIRST).decode()
    assert KEY not in text
    assert "1 of 2 exercises solved" in "\n".join(shown(json.loads(text)["cells"][-1]["outputs"]))


def test_two_lessons_and_the_file_list_share_their_files(tab):
    tab.open(FIRST)
    other = tab.another()
    other.open("01_the_loop_by_hand.ipynb")
    for each in (tab, other):
        each.run("from pathlib import Path; file = Path('my data/100% café.bin')")
    tab.run("file.parent.mkdir(); file.write_bytes(bytes([0, 255, 10]))")
    assert says(other, "list(file.read_bytes())") == "[0, 255, 10]"
    other.run("file.unlink(); file.parent.rmdir()")
    assert says(tab, "file.parent.exists()") == "False"

    files = tab.another().page
    files.goto(f"{tab.url}run/tree/index.html")
    expect(files.get_by_text(FIRST)).to_be_visible()
    upload = {"name": "mine.py", "mimeType": "text/x-python", "buffer": "word = 'né'".encode()}
    with files.expect_file_chooser() as chooser:
        files.get_by_role("button", name="Upload").click()
    chooser.value.set_files(upload)
    expect(files.get_by_text("mine.py")).to_be_visible()
    assert says(tab, "import mine; print(mine.word)") == "né"

    tab.page.on("dialog", lambda dialog: dialog.accept("yes"))
    assert says(tab, "print(input('Sure?'))") == "yes"


def test_links_lead_to_the_manual_and_to_the_next_lesson(tab):
    page = tab.open(FIRST)
    links = "[to a heading](../docs/tracing.md#opentelemetry) [to a folder](../samples)"
    cell = {"cell_type": "markdown", "source": links}
    page.evaluate(f"cell => void {NOTEBOOK}.model.sharedModel.insertCell(0, cell)", cell)
    tab.command("notebook:render-all-markdown")
    for name, target in {
        "to a heading": "docs/tracing.html#opentelemetry",
        "to a folder": "index.html#samples",
    }.items():
        link = page.get_by_role("link", name=name)
        expect(link).to_have_attribute("href", re.compile("^http"))
        with page.context.expect_page() as opened:
            link.click()
        expect(opened.value).to_have_url(tab.url + target)
        expect(opened.value.locator(":target")).to_have_count(1)
        opened.value.close()

    page.evaluate(f"{NOTEBOOK}.content.scrollToItem({NOTEBOOK}.model.cells.length - 1)")
    link = page.get_by_role("link", name="01 · The loop by hand")
    expect(link).to_have_attribute("href", re.compile("^http"))
    link.click()
    expect(page.get_by_role("heading", name="The loop by hand")).to_be_visible()


def test_a_browser_without_jspi_is_told_which_to_use(tab):
    tab.page.add_init_script("delete WebAssembly.Suspending")
    tab.page.goto(f"{tab.url}run/notebooks/index.html?path={FIRST}")
    expect(tab.page.locator("#course-refusal")).to_contain_text("Chrome or Edge")
    tab.page.get_by_role("link", name="read every lesson").click()
    expect(tab.page).to_have_url(f"{tab.url}index.html")


def test_a_download_that_fails_is_explained_and_can_be_tried_again(tab):
    profile = tab.page.context
    profile.route("**/course.zip", lambda route: route.fulfill(status=404))
    tab.page.goto(f"{tab.url}run/notebooks/index.html?path={FIRST}")
    expect(tab.page.locator("#course-status")).to_contain_text("Python did not start")

    profile.unroute_all()
    profile.route("**/packages/mdurl*", lambda route: route.abort())
    tab.open(FIRST)
    assert "Check your connection" in says(tab, "import mdurl")
    profile.unroute_all()
    assert says(tab, "import mdurl; print(mdurl.encode('a b'))") == "a%20b"
