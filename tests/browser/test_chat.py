"""The chat widget in real JupyterLab."""

import shutil
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.lab import jupyter_lab

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

CELLS = [
    """
import asyncio, time
from pathlib import Path
from host import make_team
from agentkit import Agent, Chat, Reply, Session, SQLiteStore
from agentkit.scenarios.restaurant import Restaurant

restaurant = Restaurant("book.json")
session = Session("guest", state={"table": "by the window"}, store=SQLiteStore("sessions.db"))
Chat(make_team(restaurant), session=session)
""",
    """
class Slow:
    async def respond(self, request):
        request.on_text("Let me think")
        while not Path("go").exists():
            await asyncio.sleep(0.05)
        request.on_text(" about " + request.messages[-1].text)
        return Reply("Done")

Chat(Agent("slow", model=Slow()))
""",
    'print(len(restaurant.bookings), "bookings")',
    """
while Path("block").exists():
    print("blocking", end="\\r")
    time.sleep(0.1)
""",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    shutil.copy(Path(__file__).parents[1] / "scenarios" / "host.py", folder)
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in CELLS])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "chat.ipynb")
    return folder


@pytest.fixture(scope="module")
def lab(folder):
    with jupyter_lab(folder) as lab:
        lab.open("chat.ipynb")
        lab.run_all()
        yield lab


def chat(lab, number):
    return lab.cells.nth(number).locator(".ak-chat-frame")


def button(frame, name):
    return frame.get_by_role("button", name=name, exact=True)


def say(frame, text):
    expect(button(frame, "Send")).to_be_enabled()
    expect(frame.get_by_role("textbox")).to_have_value("")
    frame.get_by_role("textbox").press_sequentially(text)
    frame.get_by_role("textbox").press("Enter")


def start_cell(lab, number):
    lab.page.evaluate(
        """number => {
            jupyterapp.shell.currentWidget.content.activeCellIndex = number
            jupyterapp.commands.execute("notebook:run-cell")
        }""",
        number,
    )


def test_a_guest_is_handed_on_books_and_approves_a_cancellation_after_a_restart(lab):
    frame = chat(lab, 0)
    say(frame, "What appetizers do you have?")
    expect(frame.locator(".marker")).to_have_text("triage hands off to menu")
    expect(frame.locator(".bubble").last).to_contain_text("Burrata ($12), Bruschetta ($8)")
    say(frame, "Great, book a table for 4 at 7pm")
    expect(frame.locator(".ak-chat-head")).to_contain_text("On the line: reservations")
    expect(frame.locator(".bubble").last).to_contain_text("date")
    frame.get_by_role("textbox").fill("Friday, for Dana")
    button(frame, "Send").click()
    expect(frame.locator(".bubble").last).to_contain_text("Confirmed: booking R-104 for Dana")
    frame.locator(".ak-chat-run summary").first.click()
    expect(frame.get_by_text("Who called whom").first).to_be_visible()
    expect(frame.locator(".ak-chat-state")).to_contain_text("by the window")
    say(frame, "Please cancel my booking")
    expect(button(frame, "Approve")).to_be_visible()

    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.run_all()
    expect(lab.cells.nth(2)).to_contain_text("4 bookings")
    expect(frame.locator(".ak-chat-run")).to_have_count(0)  # This is the new kernel's widget.
    expect(frame.locator(".ak-chat-head")).to_contain_text("On the line: reservations")
    expect(frame.locator(".bubble").first).to_have_text("What appetizers do you have?")
    button(frame, "Approve").click()
    expect(frame.locator(".bubble").last).to_contain_text("Cancelled: booking R-104")
    start_cell(lab, 2)
    expect(lab.cells.nth(2)).to_contain_text("3 bookings")
    expect(chat(lab, 1).locator(".bubble")).to_have_count(0)


def test_a_turn_can_be_stopped_and_goes_on_while_a_cell_blocks(lab, folder):
    frame, blocker = chat(lab, 1), lab.cells.nth(3).locator(".jp-OutputArea")
    say(frame, "First")
    expect(frame.locator(".bubble").last).to_contain_text("Let me think")
    frame.get_by_role("textbox").press_sequentially("Half a thought")
    button(frame, "Stop").click()
    expect(frame.locator(".marker")).to_have_text("Stopped.")
    expect(frame.get_by_role("textbox")).to_have_value("Half a thought")

    text = "<b>$5 and $6</b>"
    frame.get_by_role("textbox").fill(text)
    frame.get_by_role("textbox").press("Enter")
    expect(frame.locator(".bubble")).to_have_count(4)
    (folder / "block").touch()
    start_cell(lab, 3)  # It starts, so the turn in hand has left the kernel free.
    expect(blocker).to_contain_text("blocking")
    (folder / "go").touch()
    expect(frame.locator(".bubble").last).to_contain_text(f"Let me think about {text}")
    expect(blocker).not_to_contain_text("Let me think")

    say(frame, "Typed while the kernel was busy")
    (folder / "block").unlink()
    expect(frame.locator(".bubble").last).to_contain_text("about Typed while the kernel was busy")
    expect(frame.locator("mjx-container")).to_have_count(0)
