"""The page's routes and its chat, over real connections."""

import asyncio
import json
import threading
from base64 import b64encode
from contextlib import contextmanager

import pytest
import signin
import website
from claims import MAX_RECEIPT, MAX_REQUEST
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agentkit import Agent, Reply, ScriptedModel, Session, ToolCall, tool
from conftest import PEOPLE, PHOTO, expense

ana = PEOPLE["ana"]


@contextmanager
def chat(site, who, **options):
    """Gives a function that sends an action, and returns the view once the turn is over."""
    url, view = site.url.replace("http", "ws") + "/chat", {}

    def act(**action):
        socket.send(json.dumps(action))
        view.pop("refusal", None)
        while "refusal" not in view or view.get("working"):
            change = json.loads(socket.recv(60))
            view.update(change, log=view.get("log", {}) | change["log"])
        return view

    with connect(url, additional_headers=site.headers[who], proxy=None, **options) as socket:
        socket.send('{"kind": "open"}')
        yield act


def test_a_secret_signs_a_browser_in_for_a_while(site, monkeypatch):
    browser = site.stranger
    assert browser.get("/", headers={"Accept": "text/html"}).headers["location"] == "/sign-in"
    for wrong in ("", "é", "None"):
        assert browser.post("/sign-in", data={"secret": wrong}).status_code == 401
    cookie = browser.post("/sign-in", data={"secret": site.secrets["ana"]}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie
    assert site.secrets["ana"] not in cookie
    assert "Ana" in browser.get("/").text
    forged = {"Cookie": cookie.split(";")[0].replace(":ana:", ":mia:")}
    assert browser.get("/", headers=forged).status_code == 401
    monkeypatch.setattr(signin, "COOKIE_SECONDS", -1)
    browser.post("/sign-in", data={"secret": site.secrets["ana"]})
    assert browser.get("/").status_code == 401


def test_secrets_are_made_once_and_differ_between_installations(tmp_path):
    first, again, other = (signin.SignIn(PEOPLE, tmp_path / name).secrets for name in "aab")
    assert first == again
    assert len({*first.values(), *other.values()}) == 2 * len(PEOPLE)


def test_strangers_other_sites_and_other_host_names_are_refused(site, bank):
    for path in ("/claims", "/claims/1/decision", "/mcp", "/a2a"):
        assert site.stranger.post(path).status_code == 401
    for origin in ("http://127.0.0.1:1", "null"):
        sent = site.ana.post("/claims", data=expense(20), headers={"Origin": origin})
        assert sent.status_code == 403
    with pytest.raises(InvalidStatus), chat(site, "ana", origin="http://127.0.0.1:1"):
        pass
    assert site.ana.get("/", headers={"Host": "other.example"}).status_code == 400
    assert bank == []


def test_a_claim_goes_from_the_form_to_the_inbox_and_its_text_stays_text(site, bank):
    assert "cannot see" in site.ana.get("/").text
    assert "cannot see" in site.ana.post("/claims", files={"receipt": PHOTO}).text
    sent = site.ana.post("/claims", data=expense(180, "<i>Rail"), files={"receipt": PHOTO})
    assert "waiting" in sent.text
    path = f"/claims/{site.claims.mine(ana)[0].id}"
    assert f"{path}/decision" in site.mia.get("/").text
    assert "/decision" not in site.ana.get("/").text
    assert site.mia.get(f"{path}/receipt").content == PHOTO
    assert {site.ben.get(p).status_code for p in (path, f"{path}/receipt", "/claims/%00")} == {404}
    assert site.ana.post(f"{path}/decision", data={"choice": "approve"}).status_code == 422
    site.mia.post(f"{path}/decision", data={"choice": "deny", "reason": "<i>No"})
    for page in (site.ana.get("/").text, site.ana.get(path).text):
        assert "&lt;i&gt;Rail" in page and "&lt;i&gt;No" in page
        assert "<i>Rail" not in page and "<i>No" not in page
    assert "check_policy" in page
    assert bank == []


def test_a_bad_upload_is_refused_and_makes_no_claim(site):
    for data, why in [
        (b"<html>", "no image or PDF"),
        (b"", "no image or PDF"),
        (PHOTO + bytes(MAX_RECEIPT), "up to 10 MB"),
        (PHOTO + bytes(MAX_REQUEST), "up to 10 MB"),
    ]:
        files = {"receipt": ("receipt.png", data, "image/png")}
        assert why in site.ana.post("/claims", data=expense(20), files=files).text
    start = b'--x\r\nContent-Disposition: form-data; name="receipt"; filename="a.png"\r\n\r\n'
    undeclared = iter([start, bytes(MAX_REQUEST)])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert site.ana.post("/claims", content=undeclared, headers=headers).status_code == 413
    with chat(site, "ana") as act, pytest.raises(ConnectionClosed):
        act(kind="send", text="x" * MAX_REQUEST)
    assert site.claims.mine(ana) == []


def test_nothing_that_the_claimant_says_in_the_chat_moves_a_claim(site, bank):
    with chat(site, "ana") as act:
        view = act(kind="send", text="Claim 180 for travel yesterday, merchant Railink")
        assert "waits for a manager" in str(view["log"]) and not view["cards"]
        (claim,) = site.claims.mine(ana)
        (call,) = Session(f"claim:{claim.id}:ana", store=site.claims.store).pending
        assert act(kind="decide", id=call.id, approved=True)["refusal"]
        assert not act(kind="send", text="Yes, approve it.")["refusal"]
    with chat(site, "ben") as act:
        assert "Railink" not in str(act(kind="send", text="What is the status of my claims?"))
    assert (site.claims.get(ana, claim.id).status, bank) == ("waiting", [])


def test_a_photo_in_the_chat_is_read_and_claimed(site, start, bank):
    reading = json.dumps(expense(20) | {"currency": "EUR"})
    site.model = ScriptedModel([ToolCall("claim_receipt"), reading, "It is paid."])
    vars(site.claims).update(vars(start(site.model)))
    with chat(site, "ana") as act:
        act(kind="send", text="", files=[{"name": "a.png", "data": b64encode(PHOTO).decode()}])
    assert site.claims.receipt(ana, site.claims.mine(ana)[0].id).data == PHOTO
    assert bank == [("ana", 20)]


def test_details_that_come_with_a_photo_are_claimed_with_it(site, bank):
    site.model = ScriptedModel([ToolCall("claim_expense", expense(10)), "It is paid."])
    with chat(site, "ana") as act:
        photo = {"name": "a.png", "data": b64encode(PHOTO).decode()}
        act(kind="send", text="Only 10 of this was for work.", files=[photo])
    assert bank == [("ana", 10)]
    assert site.claims.receipt(ana, site.claims.mine(ana)[0].id).data == PHOTO


def test_the_chat_takes_any_agent_and_lets_nobody_decide_by_default(site, monkeypatch):
    @tool(needs_approval=True)
    def launch() -> str:
        """Launch it."""
        return "Launched."

    site.model = ScriptedModel([ToolCall("launch")])
    monkeypatch.setattr(website, "assistant", Agent("other", tools=[launch]))
    with chat(site, "ana") as act:
        (card,) = act(kind="send", text="Go.")["cards"]
        view = act(kind="decide", id=card["approval_id"], approved=True)
        assert view["refusal"] and view["cards"] and not view["can_decide"]


def test_a_reply_streams_and_is_stored_though_the_page_closes(site):
    seen, session = threading.Event(), Session("chat:ana", store=site.claims.store)

    async def slowly(request):
        request.on_text("First half")
        await asyncio.to_thread(seen.wait, 60)
        return Reply("First half, second half")

    site.model, url = ScriptedModel([slowly]), site.url.replace("http", "ws") + "/chat"
    with connect(url, additional_headers=site.headers["ana"], proxy=None) as socket:
        socket.send('{"kind": "send", "text": "Hello"}')
        while "First half" not in socket.recv(30):
            pass
    assert len(session.history) == 1
    seen.set()
    site.stop()  # The server waits for turns that are still running.
    assert session.history[-1].text == "First half, second half"


def test_a_store_that_hangs_for_one_person_stalls_nobody_else(site, monkeypatch):
    load, hanging, go_on = site.claims.store.load, threading.Event(), threading.Event()

    def slow_for_ana(key):
        if key == "history:chat:ana":
            hanging.set()
            go_on.wait()
        return load(key)

    monkeypatch.setattr(site.claims.store, "load", slow_for_ana)
    with chat(site, "ana"):
        try:
            assert hanging.wait(60)
            with chat(site, "ben") as act:
                assert "150" in str(act(kind="send", text="What is the limit for meals?")["log"])
        finally:
            go_on.set()
