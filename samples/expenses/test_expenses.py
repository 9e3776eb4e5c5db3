"""The rules of a claim, whichever way it comes in."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from claims import as_receipt
from ledger import NotFound, Refused
from team import pipeline

import tools
from agentkit import AgentKitError, Approve, ScriptedModel, Session, SessionBusy, use_model
from conftest import BOTH, HERE, PEOPLE, PHOTO, expense

ana, ben, mia, noor = PEOPLE.values()
both = pytest.mark.parametrize("database", BOTH, indirect=True)
DIE_WHILE_PAYING = """
import os, sys, pathlib, tools
from signin import Person
from main import open_claims
tools.send_money = lambda *_: os._exit(9)
people = {"ana": Person("ana", "Ana", "mia"), "mia": Person("mia", "Mia", "ana")}
claims = open_claims(pathlib.Path(sys.argv[1]), people, sys.argv[2])
claims.decide(people["mia"], sys.argv[3], "approve", "", "")
"""


@pytest.mark.parametrize(
    ("details", "status"),
    [
        (expense("100.00"), "paid"),
        (expense("100.01"), "waiting"),
        (expense("150.01", category="meals"), "refused"),
        (expense(10, days_ago=91), "refused"),
        (expense(10, days_ago=-2), "refused"),
    ],
)
def test_the_policy_decides_what_is_paid_at_once(start, bank, details, status):
    assert start().submit(ana, details, None).status == status
    assert bank == ([("ana", 100)] if status == "paid" else [])


@pytest.mark.parametrize("amount", ["0", "-5", "NaN", "1e1", "1.005", "1.200", "1,200", "$5"])
def test_what_is_no_amount_makes_no_claim(start, amount):
    claims = start()
    with pytest.raises(Refused, match="amount"):
        claims.submit(ana, expense(amount), None)
    assert claims.mine(ana) == []


@pytest.mark.parametrize("typed", ["12,50", "12.5", "€12,50", " 12,5 € ", "12.50 eur"])
def test_an_amount_is_read_as_people_type_it(start, bank, typed):
    claims = start()
    claims.submit(ana, expense(typed), None)
    claims.decide(mia, claims.submit(ana, expense(180), None).id, "approve", typed, "")
    assert bank == [("ana", 12.5)] * 2


@both
def test_a_manager_changes_the_amount_after_a_restart(start, bank):
    id = start().submit(ana, expense(180), as_receipt(PHOTO)).id
    claims = start()
    assert [claim.id for claim in claims.inbox(mia)] == [id]
    assert claims.receipt(mia, id).data == PHOTO
    claims.decide(mia, id, "approve", "150", "")
    assert "150.00 EUR was paid. Approved by Mia" in claims.get(ana, id).note
    assert (bank, claims.inbox(mia)) == ([("ana", 150)], [])


def test_a_denial_reaches_the_claimant_who_may_claim_again(start, bank):
    claims = start()
    id = claims.submit(ana, expense(180), None).id
    claims.decide(mia, id, "deny", "", "No receipt.")
    assert claims.get(ana, id).note.endswith("No receipt.")
    with pytest.raises(Refused, match="no longer waits"):
        claims.decide(mia, id, "approve", "", "")
    assert (claims.submit(ana, expense(180), None).status, bank) == ("waiting", [])


@pytest.mark.parametrize(
    "decision",
    [("approve", "1000.01", ""), ("approve", "-1", ""), ("deny", "", " "), ("yes", "", "Fine.")],
)
def test_a_bad_decision_leaves_the_claim_waiting(start, bank, decision):
    claims = start()
    id = claims.submit(ana, expense(180), None).id
    with pytest.raises(Refused):
        claims.decide(mia, id, *decision)
    assert (claims.get(ana, id).status, bank) == ("waiting", [])


@pytest.mark.parametrize(
    ("edit", "approver"),
    [({"amount": 1001}, "mia"), ({"amount": 180, "owner": "mia"}, "mia"), (None, "ana")],
)
def test_the_tool_itself_refuses_what_the_inbox_would(start, bank, edit, approver):
    claims = start()
    claim = claims.submit(ana, expense(180), None)
    session = Session(f"claim:{claim.id}:ana", store=claims.store)
    decisions = {session.pending[0].id: Approve(edit)}
    with pytest.raises(AgentKitError):
        job = tools.Job(claim, claims.ledger, approver)
        pipeline.run(session=session, context=job, decisions=decisions)
    assert bank == []


def test_nobody_sees_another_persons_claim_or_decides_their_own(start, bank):
    claims = start()
    hers, managers = (claims.submit(who, expense(180), as_receipt(PHOTO)).id for who in (ana, mia))
    for outsider in (ben, noor):
        for look in (claims.get, claims.receipt):
            with pytest.raises(NotFound):
                look(outsider, hers)
        with pytest.raises(NotFound):
            claims.decide(outsider, hers, "approve", "", "")
    for owner, id in ((ana, hers), (mia, managers)):
        with pytest.raises(Refused, match="your own"):
            claims.decide(owner, id, "approve", "", "")
    inboxes = [[claim.id for claim in claims.inbox(who)] for who in (ana, ben, mia, noor)]
    assert (inboxes, claims.mine(ben), bank) == ([[], [], [hers], [managers]], [], [])


@both
def test_ten_approvals_at_once_pay_once(start, bank):
    servers = start(), start()
    id = servers[0].submit(ana, expense(180), None).id

    def approve(number):
        with suppress(Refused, SessionBusy):
            return servers[number % 2].decide(mia, id, "approve", "", "").status

    with ThreadPoolExecutor(10) as pool:
        assert list(filter(None, pool.map(approve, range(10)))) == ["paid"]
    assert bank == [("ana", 180)]


@both
def test_one_expense_sent_many_times_at_once_is_paid_once(start, bank):
    claims, copies = start(), [expense(20), expense("20.00", " RAILINK ")] * 3
    with ThreadPoolExecutor(6) as pool:
        made = pool.map(lambda details: claims.submit(ana, details, None).status, copies)
    assert (sorted(made), bank) == (["paid"] + ["refused"] * 5, [("ana", 20)])


@both
def test_a_payment_that_was_cut_off_is_unknown_and_is_not_repeated(start, bank, database, tmp_path):
    claims = start()
    id = claims.submit(ana, expense(180), None).id
    command = [sys.executable, "-c", DIE_WHILE_PAYING, tmp_path, database or "", id]
    assert subprocess.run(command, cwd=HERE).returncode == 9
    assert claims.submit(ana, expense(180), None).status == "refused"
    assert claims.get(ana, id).status == "unknown"
    with pytest.raises(Refused, match="cut off"):
        claims.decide(mia, id, "approve", "", "")
    assert bank == []


def test_a_payment_is_working_while_the_bank_has_it_and_unknown_if_it_fails(start, monkeypatch):
    claims, seen = start(), []

    def no_answer(person, amount, reference):
        seen.append(claims.get(ana, reference).status)
        raise TimeoutError

    monkeypatch.setattr(tools, "send_money", no_answer)
    assert (claims.submit(ana, expense(20), None).status, seen) == ("unknown", ["working"])


@pytest.mark.parametrize(
    ("change", "status"),
    [({}, "paid"), ({"amount": None}, "refused"), ({"currency": "USD"}, "refused")],
)
def test_a_model_that_sees_reads_the_receipt(start, bank, change, status):
    model = ScriptedModel([json.dumps(expense(20) | {"currency": "EUR"} | change)])
    with use_model(model):
        assert start(model).submit(ana, None, as_receipt(PHOTO)).status == status
    assert model.requests[0].messages[0].attachments[0].data == PHOTO
    assert bank == ([("ana", 20)] if status == "paid" else [])


def test_a_model_that_turns_out_not_to_see_asks_for_the_details(start, monkeypatch):
    class Blind(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(400)
            self.end_headers()
            self.wfile.write(b'{"error": {"message": "image input is not supported"}}')

    with HTTPServer(("127.0.0.1", 0), Blind) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("AGENTKIT_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        with use_model("compatible:x"):
            claim = start("compatible:x").submit(ana, None, as_receipt(PHOTO))
    assert claim.status == "refused" and "cannot see" in claim.note
