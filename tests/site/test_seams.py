"""What the package does another way in a browser: waiting, locks, files and the chat."""

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button
from tests.site.lessons import says

pytestmark = pytest.mark.site

IMPORTS = "import asyncio, time\nfrom agentkit import *"


@pytest.fixture(scope="module")
def tab(site):
    with site.learner() as tab:
        tab.open("01_the_loop_by_hand.ipynb")
        assert says(tab, IMPORTS) == ""
        yield tab


def test_many_calls_can_wait_at_once_while_garbage_piles_up(tab):
    """With Python's automatic garbage collection on, this crashes or hangs the kernel."""
    source = """
def dig(depth):
    if depth:
        return sum(dig(depth - 1) for _ in [0])
    for _ in range(1000):
        circle = []
        circle.append(circle)
    time.sleep(0)
    return 1

def work(start: int) -> int:
    return sum(dig((start + turn) % 7) for turn in range(100))

calls = [ToolCall("work", {"start": start}) for start in range(6)]
result = Agent("a", tools=[work], model=ScriptedModel([calls, "Done."])).run("Go")
print([span.output for span in result.trace.find("tool")])
"""
    assert says(tab, source) == str(["100"] * 6)


def test_plain_tools_overlap_but_edit_the_state_one_at_a_time(tab):
    source = """
begun = []

def count(ctx: RunContext, name: str) -> None:
    begun.append(name)
    while len(begun) < 3:
        time.sleep(0.01)
    with ctx.edit() as state:
        seen = state["count"]
        time.sleep(0.02)
        state["count"] = seen + 1

session, calls = Session(state={"count": 0}), [ToolCall("count", {"name": n}) for n in "abc"]
Agent("a", tools=[count], model=ScriptedModel([calls, "Done."])).run("Go", session=session)
print(session.state)
"""
    assert says(tab, source) == "{'count': 3}"


def test_a_plain_tool_can_run_an_agent_and_a_run_can_be_streamed(tab):
    source = """
def ask() -> str:
    return Agent("inner", model=ScriptedModel(["From inside."])).run("Go").text

outer = Agent("outer", tools=[ask], model=ScriptedModel([ToolCall("ask"), "All is well."]))
async for event in outer.stream("Go"):
    if event.kind == "text":
        print(event.text, end="")
print("", event.result.trace.find("tool")[0].output, event.result.usage.requests)
"""
    assert says(tab, source) == "All is well. From inside. 3"


def test_documents_and_tables_can_be_searched(tab):
    source = """
from pathlib import Path
from agentkit.integrations.table import Table
from agentkit.scenarios import research

print(research.library().search("How much does a ride cost?")[0].source, research.trips())
Path("/tmp/old.csv").write_bytes("town,price\\nZürich,3\\n".encode("cp1252"))
try:
    Table("/tmp/old.csv")
except SetupError as error:
    print(error)
"""
    from agentkit.scenarios import research

    found, refused = says(tab, source).splitlines()
    best = research.library().search("How much does a ride cost?")[0]
    assert found == f"{best.source} {research.trips()}"
    assert "Save it again as UTF-8" in refused


def test_a_run_in_a_widgets_callback_is_told_what_to_write(tab):
    source = """
import ipywidgets

def go(_):
    try:
        Agent("a", model=ScriptedModel(["Hi."])).run("Go")
    except SetupError as error:
        label.value = str(error)

label, start = ipywidgets.Label(), ipywidgets.Button(description="Start it")
start.on_click(go)
ipywidgets.VBox([start, label])
"""
    tab.run(source)
    button(tab.page, "Start it").click()
    expect(tab.page.locator(".widget-label").last).to_contain_text("run_async")


def test_restore_gives_the_published_lesson_and_not_the_edited_one(tab):
    tab.edit(0, "My own notes")
    tab.command("docmanager:save")
    source = """
from exercises import restore
restore(1)
for name in ("01_the_loop_by_hand", "01_the_loop_by_hand-fresh1"):
    with open(f"{name}.ipynb") as file:
        print("# 01" in file.read(300))
"""
    assert says(tab, source).split()[-2:] == ["False", "True"]


CHAT = '''
@tool(needs_approval=True)
def refund(order_id: str) -> str:
    """Refund an order."""
    return f"Refunded order {order_id}."

session = Session("ann", store=SQLiteStore("chats.db"))
Chat(Agent("desk", tools=[refund]), session=session, suggestions=["Please refund order #4471."])
'''
HANGS = """
class Hangs:
    async def respond(self, request):
        await asyncio.sleep(3600)

held = Session("ben", store=SQLiteStore("chats.db"))
running = asyncio.create_task(Agent("a", model=Hangs()).run_async("Hello", session=held))
while not held.history:
    await asyncio.sleep(0.01)
try:
    Agent("a").run("Me too", session=Session("ben", store=SQLiteStore("chats.db")))
except SessionBusy:
    print("busy")
"""


def test_an_approval_and_progress_outlast_a_reload_and_a_sessions_lock_does_not(tab):
    chat = tab.page.locator(".ak-chat-frame").last
    tab.run(CHAT)
    button(chat, "Please refund order #4471.").click()
    expect(button(chat, "Approve")).to_be_visible()
    assert says(tab, HANGS) == "busy"
    solve = "from exercises.lesson16 import no_leaks\nexec(no_leaks.solutions[0])\n"
    assert says(tab, f"{solve}print(no_leaks.check(my_open).outcome)") == "correct"
    tab.command("docmanager:save")

    tab.page.reload()
    tab.ready()
    tab.run(IMPORTS + CHAT)
    button(chat, "Approve").click()
    expect(chat.locator(".bubble").last).to_contain_text("Refunded order 4471")
    source = """
from exercises import progress
held = Session("ben", store=SQLiteStore("chats.db"))
print(Agent("a", model=ScriptedModel(["Free."])).run(session=held).text, repr(progress(16)))
"""
    assert says(tab, source).startswith("Free. Progress: 1 of 2")
