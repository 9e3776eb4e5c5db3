"""A reason, an edit and an upload, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button
from tests.views.helpers import PDF, PNG

pytestmark = pytest.mark.browser

CELLS = [
    """
from agentkit import Agent, Chat, Pipeline, ScriptedModel, tool

@tool(needs_approval=True)
def pay(amount: float, to: str) -> str:
    return f"Paid {amount} to {to}."

claims = ScriptedModel(['{"amount": 90, "to": "Dana"}'] * 2)
Chat(Pipeline([Agent("reader", model=claims), pay]))
""",
    """
def sizes(request):
    return str([len(each.data) for each in request.messages[-1].attachments])

Chat(Agent("host", model=ScriptedModel([sizes])))
""",
    """
blind = ScriptedModel([])
blind.unreadable = ("image",)
Chat(Agent("host", model=blind))
""",
]
GIVE = """(target, [how, name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    target.dispatchEvent(new (how === "paste" ? ClipboardEvent : DragEvent)(how, options));
}"""


@pytest.fixture
def chats(lab):
    if "forms.ipynb" not in lab.page.url:
        lab.run_new("forms.ipynb", CELLS)
    return lab.page.locator(".ak-chat-frame")


def choose(frame, path, data):
    path.write_bytes(data)
    with frame.page.expect_file_chooser() as chooser:
        button(frame, "Attach").press("Enter")
    chooser.value.set_files(path)


def test_a_pattern_s_call_is_edited_and_denied_by_keyboard(lab, chats):
    frame, keys = chats.nth(0), lab.page.keyboard

    def fill_in(field, text, then):
        expect(button(frame, "Deny")).to_be_enabled()
        frame.get_by_label(field).fill(text)
        keys.press("Enter")
        expect(button(frame, then)).to_be_focused()
        keys.press("Enter")

    frame.get_by_label("Message").fill("Pay me")
    keys.press("Enter")
    button(frame, "Edit or explain").press("Enter")
    expect(frame.get_by_label("amount")).to_be_focused()
    fill_in("amount", "ten", "Approve edit")
    expect(frame.locator(".bubble.failed")).to_contain_text("the call still waits")
    expect(frame.get_by_label("amount")).to_have_value("ten")
    fill_in("amount", "10", "Approve edit")
    expect(frame.locator(".bubble").last).to_contain_text("Paid 10.0 to Dana.")

    keys.type("Again\n")
    button(frame, "Edit or explain").press("Enter")
    fill_in("Reason", "Paid already 😀", "Deny")
    expect(frame.locator(".bubble").last).to_contain_text("Their reason: Paid already 😀")


def test_files_come_by_button_paste_and_drop_and_wrong_ones_are_refused(lab, chats):
    frame = chats.nth(1)
    box, chips = frame.get_by_label("Message"), frame.locator(".files button")
    box.fill("Read these")
    for data, why in [(b"Hello", "not a PNG"), (PNG + bytes(20_000_000), "too large")]:
        choose(frame, lab.folder / "wrong.png", data)
        expect(frame.locator(".hint")).to_contain_text(why)
    # In base64, this is more than Jupyter takes in one message.
    choose(frame, lab.folder / "big.png", PNG + bytes(9_000_000))
    box.evaluate(GIVE, ["paste", "pasted.png", list(PNG)])
    frame.locator(".ak-chat-scroll").evaluate(GIVE, ["drop", "terms.pdf", list(PDF)])
    expect(chips).to_have_text(["big.png", "pasted.png", "terms.pdf"])
    button(frame, "Remove pasted.png").press("Enter")
    lab.page.keyboard.press("Enter")
    expect(frame.locator(".bubble").last).to_contain_text(str([len(PNG) + 9_000_000, len(PDF)]))
    expect(frame.locator(".bubble.user")).to_contain_text("terms.pdf")
    expect(frame.locator(".bubble.user img")).to_have_js_property("naturalWidth", 1)
    expect(chips).to_have_count(0)


def test_a_model_that_cannot_see_gives_the_text_back(lab, chats):
    frame = chats.nth(2)
    choose(frame, lab.folder / "receipt.png", PNG)
    lab.page.keyboard.type("Lunch\n")
    expect(frame.locator(".bubble.failed")).to_contain_text("cannot see")
    expect(frame.get_by_label("Message")).to_have_value("Lunch")
