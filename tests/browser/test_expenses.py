"""A copy of the expenses sample does its whole job on a phone's screen, by keyboard."""

import datetime
import json
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.cli.samples import run
from tests.course.notebooks import ROOT

pytestmark = pytest.mark.browser


@contextmanager
def server(folder, port):
    """It is killed, so nothing is saved on the way out."""
    command = [sys.executable, "main.py", "--port", str(port), "--folder", folder / "saved"]
    with (
        (folder / "output").open("a") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.PIPE) as process,
    ):
        try:
            assert any(b"running on" in line for line in process.stderr)
            yield
        finally:
            process.kill()


def tab_to(target):
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return target.page.keyboard
        target.page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}.")


def test_a_claim_waits_across_a_restart_until_the_manager_decides(lab, tmp_path):
    from playwright.sync_api import expect

    run(sys.executable, "-m", "agentkit.cli", "sample", "expenses", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser, errors = lab.page.context.browser, []

    def sign_in(who):
        page = browser.new_page(viewport={"width": 390, "height": 800}, locale="en-US")
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"http://127.0.0.1:{port}")
        secret = json.loads((tmp_path / "saved/secrets.json").read_text())[who]
        tab_to(page.get_by_label("Your secret")).type(f"{secret}\n")
        expect(page.locator("#chat")).to_contain_text("Ready")
        return page

    with server(tmp_path, port):
        ana = sign_in("ana")
        expect(ana.locator(".ak-chat-notice")).to_have_text(
            "This is the practice model, not an LLM."
        )
        message = ana.get_by_label("Message")
        tab_to(message).type("Claim 180 for travel yesterday, merchant Railink\n")
        expect(ana.locator("#mine")).to_contain_text("waiting")
        ana.locator("#chat input[type=file]").set_input_files(ROOT / "docs/run.png")
        message.press("Enter")
        expect(ana.locator("#chat")).to_contain_text("This model cannot see run.png")
        expect(ana.get_by_label("Merchant")).to_be_focused()
        details = {"Merchant": "Astoria", "Amount": "240,50", "Category": "hotel"}
        for label, text in (details | {"Date": f"{datetime.date.today():%m%d%Y}"}).items():
            tab_to(ana.get_by_label(label)).type(text)
        tab_to(ana.get_by_role("button", name="Send claim")).press("Enter")
        expect(ana.locator("#sent")).to_contain_text("(Astoria, 240.50): waiting")
    expect(ana.locator("#offline")).to_be_visible()

    with server(tmp_path, port):
        mia = sign_in("mia")
        train, hotel = (mia.locator("#inbox li", has_text=name) for name in ("Railink", "Astoria"))
        expect(hotel.get_by_role("link", name="Receipt")).to_be_visible()
        assert mia.evaluate("document.documentElement.scrollWidth") <= 390
        tab_to(hotel.get_by_label("Amount to pay")).type("20,50\n")
        expect(mia.locator("#decided")).to_contain_text("paid. 20.50 EUR was paid")
        tab_to(train.get_by_label("Reason to deny")).type("No receipt.\n")
        expect(mia.locator("#inbox")).to_have_text("Nothing waits for you.")

        expect(ana.locator("#offline")).to_be_hidden()
        tab_to(message).type("What is the status of my claims?\n")
        expect(ana.locator("#chat")).to_contain_text("No receipt.")
        tab_to(ana.get_by_role("link", name="Astoria")).press("Enter")
        expect(ana.locator("main")).to_contain_text("Approved by Mia")
        expect(ana.locator(".runs")).to_contain_text("check_policy")

        # As if Ana had signed in, in another tab of Mia's browser.
        mia.context.add_cookies(ana.context.cookies())
        mia.evaluate("dispatchEvent(new Event('focus'))")
        expect(mia.locator("header")).to_contain_text("Ana")
        ana.close()
        mia.close()
    assert (tmp_path / "output").read_text().count("Pretend bank") == 1
    assert not errors
