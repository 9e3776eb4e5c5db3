"""The built site in Chromium: on plain HTTP, under a sub-path, with every other host blocked.

To run lessons from `build/site`, after copying today's package and notebooks into it:

    python -m tests.site 00 07
"""

import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from serve_site import Server

from suite import chromium
from tests.browser.lab import QUIET, Lab

HOST = "classroom.test"  # Not localhost, which browsers trust as much as HTTPS.
PATIENCE = 120_000  # Milliseconds. Only a fault should reach it, however busy the computer is.
NOTEBOOK = "jupyterapp.shell.currentWidget"


class Tab(Lab):
    """One tab on the site. `page` is Playwright's."""

    def __init__(self, page, url):
        self.page, self.url = page, url

    def another(self):
        """A second tab of the same learner."""
        return Tab(self.page.context.new_page(), self.url)

    def open(self, name):
        self.page.goto(f"{self.url}run/notebooks/index.html?path={name}")
        return self.ready()

    def ready(self):
        """Wait until Python has started."""
        bar = self.page.wait_for_selector(
            "#course-bar:is([data-state=ready], [data-state=problem])"
        )
        # It may be busy again by now, with a package that the kernel imports next.
        assert bar.get_attribute("data-state") != "problem", bar.inner_text()
        self.page.wait_for_function(f"{NOTEBOOK}?.sessionContext?.session?.kernel")
        return self.page

    def notebook(self):
        """The open notebook, as it would be saved."""
        return self.page.evaluate(f"{NOTEBOOK}.model.toJSON()")

    def edit(self, number, source):
        cell = f"{NOTEBOOK}.model.cells.get({number}).sharedModel"
        self.page.evaluate(f"source => {cell}.setSource(source)", source)

    def run_cell(self, number):
        """Run one cell to its end, and return its outputs."""
        self.page.evaluate(
            f"""number => {{
                window.finished = false
                {NOTEBOOK}.content.activeCellIndex = number
                jupyterapp.commands.execute("notebook:run-cell").finally(() => finished = true)
            }}""",
            number,
        )
        self.page.wait_for_function("finished", polling=50)
        return self.page.evaluate(f"{NOTEBOOK}.model.cells.get({number}).toJSON().outputs")

    def run(self, source):
        """Run some code in a new last cell, and return its outputs."""
        number = self.page.evaluate(f"{NOTEBOOK}.model.cells.length")
        cell = {"cell_type": "code", "source": source}
        self.page.evaluate(f"cell => void {NOTEBOOK}.model.sharedModel.addCell(cell)", cell)
        return self.run_cell(number)

    def download(self, learner, folder):
        """Click "Download my work", give this name, and return the file."""
        self.page.once("dialog", lambda dialog: dialog.accept(learner))
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name="Download my work").click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path


class Room:
    """A server and a browser. `elsewhere` lists what any page has asked of another host."""

    def __init__(self, browser, url):
        self.browser, self.url, self.elsewhere = browser, url, []

    @contextmanager
    def learner(self, **options):
        """A tab in a new profile, with nothing cached or stored."""
        options = {"viewport": {"width": 1280, "height": 900}} | options
        with self.browser.new_context(**options) as profile:
            profile.set_default_timeout(PATIENCE)
            profile.on("request", self._note)
            yield Tab(profile.new_page(), self.url)

    def _note(self, request):
        if urlsplit(request.url).hostname not in (HOST, None):
            self.elsewhere.append(request.url)


@contextmanager
def room(folder):
    """Serve the folder that holds `folder`, so that the site is under a sub-path."""
    rules = f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND"
    with Server(folder.parent, "127.0.0.1", 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        arguments = [*QUIET, rules, "--no-proxy-server"]
        try:
            with playwright.chromium.launch(executable_path=chromium(), args=arguments) as browser:
                yield Room(browser, f"http://{HOST}:{server.server_port}/{folder.name}/")
        finally:
            server.shutdown()
