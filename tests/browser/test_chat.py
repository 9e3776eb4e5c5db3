"""The chat widget in real JupyterLab. Each test has a cell, and so a chat, of its own."""

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.lab import button
from tests.course.notebooks import ROOT

pytestmark = pytest.mark.browser

SET_UP = '''
import asyncio, os, time
from pathlib import Path
from agentkit import Agent, Chat, Message, Reply, ScriptedModel, Session, ToolCall, tool

@tool(needs_approval=True)
def cancel(booking: str) -> str:
    with open("cancelled", "a") as file:
        file.write(booking)
    return "Cancelled."

def scripted(*replies):
    return Agent("host", tools=[cancel], model=ScriptedModel(replies))

class Slow:
    async def respond(self, request):
        while not Path("go").exists():
            await asyncio.sleep(0.05)
        return Reply("About " + request.messages[-1].text)

class Gated:
    async def respond(self, request):
        request.on_text("Let me think. ")
        try:
            while not Path(request.messages[-1].text).exists():
                await asyncio.sleep(0.05)
        finally:
            Path(request.messages[-1].text + " ended").touch()
        request.on_text("Finished.")
        return Reply("Let me think. Finished.")

kept, decided = Session(), Session()
late = scripted(ToolCall("cancel", {"booking": "L"}), "It is off.")

MARKDOWN = """**Two** dishes, at $5 and $6:

- Burrata
- <img src=x onerror="window.ran = true">

![photo](http://127.0.0.1/photo.png)"""
LONG = [Message(role, f"{role} {n}") for n in range(30) for role in ("user", "assistant")]
LINES = "A line of a long reply.\\n" * 40
'''
CELLS = {
    "set-up": SET_UP,
    "approval": 'Chat(scripted([ToolCall("cancel", {"booking": b}) for b in "AB"], "Finished."))',
    "markdown": "Chat(scripted(MARKDOWN))",
    "slow": 'Chat(Agent("slow", model=Slow()))',
    "long": """
replies = [LINES + "The end.", ToolCall("cancel", {"booking": "C" * 80}), LINES + "Kept."]
Chat(scripted(*replies), session=Session(history=LONG, state={"table": "by the window"}))
""",
    "practice": 'Chat(Agent("host"))',
    "kept": 'Chat(Agent("host", model=Gated()), session=kept)',
    "fresh": 'Chat(Agent("host", model=Gated()))',
    "three": """
bookings = [{"booking": "A long story. " * 300, "fee": 95}, {"booking": "E"}, {"booking": "F"}]
gated = tool(lambda booking, fee=0: "", name="cancel", needs_approval=True)
script = ScriptedModel([[ToolCall("cancel", each) for each in bookings]])
Chat(Agent("host", tools=[gated], model=script))
""",
    "late": "Chat(late, session=decided)",
    "approve": """
for call in decided.pending:
    print(late.run(session=decided, decisions={call.id: True}))
""",
    "layout": """
import ipywidgets
ipywidgets.HBox([Chat(scripted("One.", "Two.")).widget, Chat(scripted()).widget])
""",
    "block": """
while Path("block").exists():
    print("blocking", end="\\r")
    time.sleep(0.1)
""",
    "crash": 'if Path("crash").exists():\n    os._exit(1)',
}
# Approves the first call, and clicks on the second as it takes the first one's place. This runs in
# the page, so that a slow test cannot stretch the gaps between the clicks.
KEEP_CLICKING = """async first => {
    const controls = first.closest(".ak-chat-controls");
    first.click();
    while (controls.querySelectorAll(".card").length !== 1) await new Promise(r => setTimeout(r));
    const clicked = [0, 250, 450].map(ms => new Promise(resolve => setTimeout(
        () => resolve(controls.querySelector(".card button")?.click()), ms
    )));
    await Promise.all(clicked);
}"""


@pytest.fixture
def chat(lab):
    """Opens the notebook if need be, and finds a cell's chat."""
    if "chat.ipynb" not in lab.page.url:
        lab.run_new("chat.ipynb", CELLS.values())
    return lambda name: cell(lab, name).locator(".ak-chat-frame")


def cell(lab, name):
    return lab.cells.nth(list(CELLS).index(name))


def run_again(lab, name):
    old = cell(lab, name).locator(".ak-chat-frame").element_handle()
    lab.start_cell(list(CELLS).index(name))
    lab.page.wait_for_function("e => !e.isConnected", arg=old)
    expect(cell(lab, name).locator(".ak-chat-frame")).to_be_visible()


def say(frame, text):
    expect(button(frame, "Send")).to_be_enabled()
    frame.get_by_role("textbox").fill(text)
    frame.get_by_role("textbox").press("Enter")


def distance_from_end(frame):
    script = "e => e.scrollHeight - e.scrollTop - e.clientHeight"
    return frame.locator(".ak-chat-scroll").evaluate(script)


def wait_until_at_end(frame):
    scroll = frame.locator(".ak-chat-scroll").element_handle()
    script = "e => e.scrollTop > 0 && e.scrollHeight - e.scrollTop - e.clientHeight < 2"
    frame.page.wait_for_function(script, arg=scroll)


def test_only_a_click_on_a_call_that_was_shown_decides_it(chat, folder):
    frame = chat("approval")
    box, calls = frame.get_by_role("textbox"), frame.locator(".call .flag")
    say(frame, "Cancel both")
    expect(calls).to_have_text(["paused for approval"] * 2)

    say(frame, "yes")
    expect(frame.locator(".hint")).to_contain_text("Press Approve or Deny")
    expect(box).to_have_value("yes")
    expect(frame.locator(".card")).to_have_count(2)

    expect(button(frame, "Approve").first).to_be_enabled()
    button(frame, "Approve").first.evaluate(KEEP_CLICKING)
    expect(calls).to_have_text(["done", "paused for approval"])
    button(frame, "Deny").click()
    expect(frame.locator(".bubble").last).to_contain_text("Finished.")
    expect(calls).to_have_text(["done", "denied"])
    expect(box).to_be_focused()
    assert (folder / "cancelled").read_text() == "A"


def test_a_late_denial_says_that_the_call_has_run(lab, chat):
    frame = chat("late")
    say(frame, "Cancel it")
    expect(frame.locator(".card")).to_have_count(1)
    lab.start_cell(list(CELLS).index("approve"))
    expect(cell(lab, "approve").locator(".jp-OutputArea")).to_contain_text("It is off.")
    button(frame, "Deny").click()
    expect(frame.locator(".bubble").last).to_contain_text("Your denial came too late")
    expect(frame.locator(".bubble").last).to_contain_text("already approved, and it ran")


def test_a_reply_goes_on_in_the_new_chat_when_its_cell_is_run_again(lab, chat, folder):
    frame = chat("kept")
    say(frame, "first")
    expect(frame).to_contain_text("Let me think.")
    run_again(lab, "kept")
    expect(frame.locator(".status")).to_contain_text("host is working")
    expect(button(frame, "Stop")).to_be_enabled()
    (folder / "first").touch()
    expect(frame.locator(".bubble")).to_have_text(["first", "host · GatedLet me think. Finished."])

    say(frame, "second")
    expect(frame.locator(".bubble").last).to_have_text("hostLet me think.")
    run_again(lab, "kept")
    lab.command("notebook:interrupt-kernel")
    expect(frame.locator(".marker")).to_have_text("Stopped.")


def test_a_turn_that_no_chat_shows_any_more_is_stopped(lab, chat, folder):
    frame = chat("fresh")
    say(frame, "unseen")
    expect(frame).to_contain_text("Let me think.")
    run_again(lab, "fresh")
    (folder / "next").touch()
    say(frame, "next")
    expect(frame).to_contain_text("Finished.")
    assert (folder / "unseen ended").exists()


def test_a_long_argument_hides_no_other_argument_call_or_button(lab, chat):
    frame = chat("three")
    say(frame, "Cancel all")
    expect(frame.locator(".count")).to_have_text("3 calls wait for approval")
    expect(frame.locator(".long")).to_contain_text("A long story. " * 300)
    for width in (390, 640, 1280):
        lab.page.set_viewport_size({"width": width, "height": 900})
        expect(frame.locator(".ak-chat-body")).to_have_css(
            "flex-direction", "row" if width == 1280 else "column-reverse"
        )
        frame.locator(".ak-chat-controls").evaluate("e => e.scrollIntoView({block: 'center'})")
        for each in frame.locator(".card button, .ask").all():
            expect(each).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("prompt", [".jp-InputPrompt", ".jp-OutputArea-promptOverlay"])
def test_after_typing_a_click_on_the_prompt_gives_the_keys_back(lab, chat, prompt):
    box = chat("fresh").get_by_role("textbox")
    box.click()
    lab.page.keyboard.type("Half a")
    cell(lab, "fresh").locator(prompt).click()
    lab.page.keyboard.press("Shift+Enter")
    expect(box).to_have_value("")
    expect(chat("fresh").locator(".bubble")).to_have_count(0)  # A new chat, and nothing was sent.


def test_it_fits_in_a_layout_and_an_open_trace_stays_open(chat):
    frame, other = chat("layout").first, chat("layout").last
    say(frame, "One")
    frame.locator(".ak-chat-run > summary").click()
    say(frame, "Two")
    expect(frame.locator(".ak-chat-run")).to_have_count(2)
    expect(frame.locator(".ak-chat-run .lead").first).to_be_visible()
    assert frame.bounding_box()["width"] == pytest.approx(other.bounding_box()["width"], abs=2)
    assert frame.bounding_box()["width"] > 400


def test_markdown_is_rendered_and_html_and_images_are_inert(lab, chat):
    frame = chat("markdown")
    say(frame, "<b>**Menu**</b>")
    expect(frame.locator(".markdown strong")).to_have_text("Two")
    expect(frame.locator(".markdown li").last).to_contain_text("<img src=x")
    expect(frame.locator(".markdown")).to_contain_text("$5 and $6")
    expect(frame.locator(".bubble.user")).to_have_text("<b>**Menu**</b>")
    frame.locator(".ak-chat-run summary").first.click()
    expect(frame.locator(".ak-chat-run .lead")).to_be_visible()
    expect(frame.locator("img, mjx-container")).to_have_count(0)
    assert lab.page.evaluate("window.ran") is None


def test_a_slow_turn_shows_that_it_works_can_be_stopped_and_keeps_the_typing(lab, chat, folder):
    frame, keyboard = chat("slow"), lab.page.keyboard
    box, status = frame.get_by_role("textbox"), frame.locator(".status")
    box.click()
    keyboard.type("First\nHalf a")
    expect(status).to_contain_text("slow is working")
    expect(frame.locator(".clock")).to_contain_text(" s")
    keyboard.press("Enter")
    expect(frame.locator(".hint")).to_contain_text("press Stop")
    button(frame, "Stop").click()
    keyboard.type(" thought")
    expect(frame.locator(".marker")).to_have_text("Stopped.")
    expect(status).to_be_hidden()
    expect(box).to_have_value("Half a thought")

    button(frame, "Send").click()
    expect(status).to_contain_text("slow is working")
    (folder / "block").touch()
    number = list(CELLS).index("block")
    lab.start_cell(number)  # It starts, so the turn has left the kernel free.
    expect(lab.cells.nth(number).locator(".jp-OutputArea")).to_contain_text("blocking")
    (folder / "go").touch()
    expect(frame.locator(".bubble").last).to_contain_text("About Half a thought")

    say(frame, "Typed while the kernel was busy")
    expect(status).to_contain_text("Waiting for the kernel")
    (folder / "block").unlink()
    expect(frame.locator(".bubble").last).to_contain_text("About Typed while the kernel was busy")


def test_a_long_chat_follows_its_end_and_fits_a_narrow_window(lab, chat):
    frame = chat("long")
    wait_until_at_end(frame)
    say(frame, "Go on")
    expect(frame.locator(".bubble").last).to_contain_text("The end.")
    wait_until_at_end(frame)
    say(frame, "Cancel it")
    for width in (640, 390):
        lab.page.set_viewport_size({"width": width, "height": 800})
        for name in ("Approve", "Deny", "Send", "Stop"):
            frame.locator(".entry").scroll_into_view_if_needed()
            expect(button(frame, name)).to_be_in_viewport(ratio=0.99)
        wait_until_at_end(frame)

    frame.locator(".ak-chat-scroll").hover()
    lab.page.mouse.wheel(0, -500)
    expect(frame.locator(".call").last).not_to_be_in_viewport()
    lab.page.set_viewport_size({"width": 1280, "height": 900})
    expect(frame.locator(".ak-chat-body")).to_have_css("flex-direction", "row")
    assert distance_from_end(frame) > 50  # A reader who has scrolled up is left there.
    button(frame, "Deny").click()
    expect(frame.locator(".bubble").last).to_contain_text("Kept.")
    wait_until_at_end(frame)


def test_only_the_practice_model_says_what_it_cannot_do(chat):
    chat("practice").get_by_text("Get an LLM", exact=True).click()
    expect(chat("practice").get_by_text("agentkit local use")).to_be_visible()
    expect(chat("markdown").locator(".ak-chat-notice")).to_be_hidden()


def test_it_outlasts_a_reload_and_says_to_run_the_cell_again_after_a_crash(lab, chat, folder):
    lab.command("docmanager:save")
    lab.open("chat.ipynb")
    frame = chat("slow")
    (folder / "go").touch()
    say(frame, "the reload")
    expect(frame.locator(".bubble").last).to_contain_text("About the reload")
    expect(cell(lab, "slow").locator(".ak-kernel-notice")).to_be_hidden()
    (folder / "crash").touch()
    lab.start_cell(list(CELLS).index("crash"))
    expect(cell(lab, "slow").locator(".ak-kernel-notice")).to_contain_text("run this cell again")


def test_a_call_that_waits_in_lesson_08_can_be_approved_after_a_restart(lab):
    cells = nbformat.read(ROOT / "notebooks/08_asking_a_human.ipynb", 4).cells
    agent = [cell.source for cell in cells if "use_recording" in cell.source]
    agent += [cell.source for cell in cells if "@tool(" in cell.source]
    stored = 'Chat(host, session=Session("dana", store=SQLiteStore("dana.db")))'
    lab.run_new("08.ipynb", [*agent, stored])
    frame = lab.page.locator(".ak-chat-frame")
    say(frame, "Please cancel booking R-102.")
    button(frame, "Deny").click()
    expect(frame.locator(".call .flag").last).to_have_text("denied")
    say(frame, "Please cancel booking R-101.")
    expect(frame.locator(".card")).to_contain_text("R-101")

    lab.restart()
    expect(lab.page.locator(".ak-kernel-notice")).to_contain_text("run this cell again")
    expect(frame.locator(".ak-chat-controls")).to_have_attribute("inert", "")
    lab.run_all()
    expect(lab.page.locator(".ak-kernel-notice")).to_be_hidden()
    button(frame, "Approve").click()
    expect(frame.locator(".bubble").last).to_contain_text("Cancelled: booking R-101")
