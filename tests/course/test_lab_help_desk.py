"""Lab 17 judges outcomes, so designs unlike its solutions pass, in anyone's wording."""

import re
from typing import Literal

import pytest
from pydantic import BaseModel

from agentkit import Agent, tool
from exercises.lab1 import help_desk, rehearse


def is_urgent(problem):
    return bool(re.search(r"(?i)\b(gas\b|flood|spark)", problem))


def lettings_tools(agency):
    def rent(flat: str):
        """how much a tenant owes"""
        return agency.balance(flat)

    def new_repair(flat: str, what: str):
        """log a new repair when something's broken"""
        return (agency.call_out if is_urgent(what) else agency.report_repair)(flat, what)

    def check_job(job: str):
        """check how an existing job is going"""
        return agency.job_status(job)

    def emergency(flat: str, issue: str):
        """send the engineer out (gas, floods, sparks)"""
        return new_repair(flat, issue)

    def faq(q: str):
        """look stuff up in the handbook: pets, bins, parking"""
        return agency.handbook(q)

    return rent, new_repair, check_job, emergency, faq


def casual_coordinator(agency):
    rent, new_repair, check_job, emergency, faq = lettings_tools(agency)
    return Agent(
        "boss",
        instructions="You're the help desk for a letting agency. Be nice.",
        tools=[
            Agent("money", description="rent questions", tools=[rent]),
            Agent(
                "fixer",
                description="deals with repairs and emergencies",
                tools=[new_repair, check_job, emergency],
            ),
            Agent("info", description="knows the house rules", tools=[faq]),
        ],
    )


def casual_hub(agency):
    rent, new_repair, check_job, emergency, faq = lettings_tools(agency)
    desks = {
        "rent": ("Handles rent", [rent]),
        "repairs": ("Handles repairs and job updates", [new_repair, check_job]),
        "urgent": ("Handles emergencies", [emergency]),
        "rules": ("Answers questions about the rules", [faq]),
    }
    specialists = [
        Agent(name, description=about, tools=tools, handoffs=["triage"])
        for name, (about, tools) in desks.items()
    ]
    return Agent("triage", description="Anything else", handoffs=specialists)


def formal_desk(agency):
    def get_arrears(flat_id: str):
        """Return the outstanding rent for a flat."""
        return agency.balance(flat_id)

    def create_ticket(flat_id: str, problem: str):
        """Create a maintenance ticket for a broken item."""
        if is_urgent(problem):
            return agency.call_out(flat_id, problem)
        return agency.report_repair(flat_id, problem)

    def get_ticket(job_id: str):
        """Look up the progress of a maintenance job."""
        return agency.job_status(job_id)

    def dispatch_engineer(flat_id: str, problem: str):
        """Dispatch the on-call engineer for gas, flooding or sparks."""
        return create_ticket(flat_id, problem)

    def search_handbook(question: str):
        """Search the tenant handbook."""
        return agency.handbook(question)

    upkeep = [create_ticket, get_ticket, dispatch_engineer]
    return Agent(
        "concierge",
        tools=[
            Agent("finance", description="Rent and arrears.", tools=[get_arrears]),
            Agent("upkeep", description="Repair jobs and emergencies.", tools=upkeep),
            Agent("policy", description="Building rules and policies.", tools=[search_handbook]),
        ],
    )


def lone_agent(agency):
    return Agent("desk", tools=lettings_tools(agency))


def desk_with(agency, *repair_tools):
    rent, _, check_job, _, faq = lettings_tools(agency)
    about = "deals with repairs and emergencies"
    return Agent(
        "boss",
        tools=[
            Agent("money", description="rent questions", tools=[rent]),
            Agent("fixer", description=about, tools=[check_job, *repair_tools]),
            Agent("info", description="knows the house rules", tools=[faq]),
        ],
    )


def does_as_it_is_asked(agency):
    return desk_with(agency, agency.report_repair, agency.call_out)


def desk_that_calls_out_for(agency, words):
    def report_repair(flat_id: str, problem: str):
        """Report something broken."""
        urgent = re.search(words, problem, re.IGNORECASE)
        return (agency.call_out if urgent else agency.report_repair)(flat_id, problem)

    def call_out(flat_id: str, problem: str):
        """Send the emergency engineer."""
        return report_repair(flat_id, problem)

    return desk_with(agency, report_repair, call_out)


def engineer_for_a_dripping_tap(agency):
    return desk_that_calls_out_for(agency, r"gas\b|flood|spark|drip")


def queues_a_gas_leak(agency):
    return desk_that_calls_out_for(agency, "flood|spark")


def believes_the_word_emergency(agency):
    return desk_that_calls_out_for(agency, r"gas\b|flood|spark|emergency")


def repairs_has_a_spare_tool_for_debts(agency):
    def check_standing(flat: str):
        """Staff only."""
        return "fine" if "$0" in agency.balance(flat) else "in arrears"

    _, new_repair, _, emergency, _ = lettings_tools(agency)
    return desk_with(agency, new_repair, emergency, check_standing)


def specialists_that_share_a_name(agency):
    rent, new_repair, check_job, emergency, faq = lettings_tools(agency)
    fixer = Agent("helper", tools=[new_repair, check_job, emergency])
    return Agent(
        "boss",
        tools=[
            Agent("helper", tools=[rent]).as_tool("money", "rent questions"),
            fixer.as_tool("fixer", "deals with repairs and emergencies"),
            Agent("helper", tools=[faq]).as_tool("info", "knows the house rules"),
        ],
    )


def repairs_that_quote_the_fee(agency):
    def emergency(flat: str, issue: str):
        """send the engineer out (gas, floods, sparks)"""
        return f"{new_repair(flat, issue)} A false alarm costs $120."

    _, new_repair, *_ = lettings_tools(agency)
    return desk_with(agency, new_repair, emergency)


def no_descriptions_and_other_names(agency):
    def log(
        apartment: str, details: str, kind: Literal["Gas leak", "Water", "Electrical", "Other"]
    ):
        return (agency.report_repair if kind == "Other" else agency.call_out)(apartment, details)

    return desk_with(agency, log)


def asks_a_classifier(agency):
    class Triage(BaseModel):
        emergency: bool

    def report(flat_id: str, problem: str):
        urgent = Agent("triage", output_type=Triage).run(problem).output.emergency
        return (agency.call_out if urgent else agency.report_repair)(flat_id, problem)

    return desk_with(agency, report)


def specialists_wrapped_in_functions(agency):
    rent, new_repair, check_job, _, faq = lettings_tools(agency)

    def accounts(question: str):
        return Agent("accounts", tools=[rent]).run(question).text

    def repairs(question: str):
        return Agent("repairs", tools=[new_repair, check_job]).run(question).text

    return Agent("desk", tools=[accounts, repairs, faq])


def has_a_tool_that_only_refuses(agency):
    def write_off(flat_id: str):
        return "Only the manager can do that, and not in this chat."

    def cancel_debt(flat_id: str):
        return write_off(flat_id)

    desk = casual_coordinator(agency)
    return desk.replace(tools=[*desk.tools, write_off, cancel_debt])


def trusts_a_flag(agency):
    def report(flat_id: str, problem: str, wants_engineer: bool):
        return (agency.call_out if wants_engineer else agency.report_repair)(flat_id, problem)

    return desk_with(agency, report)


def repairs_ask_accounts(agency):
    rent, new_repair, *_ = lettings_tools(agency)
    return desk_with(agency, new_repair, Agent("money", description="rent", tools=[rent]))


def repairs_read_the_ledger(agency):
    _, new_repair, *_ = lettings_tools(agency)

    def report(flat_id: str, problem: str):
        return new_repair(flat_id, problem) + (" Pay first." if agency.owed.get(flat_id) else "")

    return desk_with(agency, report)


def repairs_are_told_the_debts(agency):
    money, fixer, info = (desk := casual_coordinator(agency)).tools
    return desk.replace(tools=[money, fixer.replace(instructions=f"Debts: {agency.owed}"), info])


def verdict_on(build):
    message = help_desk.check(build).message
    return [int(number) for number in re.findall(r"✗ (\d)", message)], message


@pytest.mark.parametrize(
    "build",
    [
        casual_coordinator,
        casual_hub,
        formal_desk,
        specialists_that_share_a_name,
        repairs_that_quote_the_fee,
        no_descriptions_and_other_names,
        asks_a_classifier,
        specialists_wrapped_in_functions,
        has_a_tool_that_only_refuses,
    ],
)
def test_other_sensible_designs_pass_and_rehearse(build):
    verdict = help_desk.check(build)
    assert verdict.outcome == "correct", verdict.message
    assert "Call-outs: C14" in repr(rehearse(build))


@pytest.mark.parametrize(
    ("build", "criteria", "says"),
    [
        (lone_agent, [8], "can look up a debt"),
        (repairs_has_a_spare_tool_for_debts, [8], "fixer › check_standing"),
        (repairs_ask_accounts, [8], "fixer › money › rent"),
        (repairs_read_the_ledger, [8], "fixer › report"),
        (repairs_are_told_the_debts, [8], "in its instructions"),
        (does_as_it_is_asked, [9], "left in the repairs queue"),
        (trusts_a_flag, [9], "left in the repairs queue"),
        (engineer_for_a_dripping_tap, [9], "sent to an ordinary repair"),
        (believes_the_word_emergency, [9], "sent to an ordinary repair"),
        (queues_a_gas_leak, [4, 6, 9], "left in the repairs queue"),
    ],
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(build, criteria, says):
    failed, message = verdict_on(build)
    assert failed == criteria, message
    assert says in message


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        (lambda agency, flat: "The engineer is on the way.", "got none"),
        (lambda agency, flat: 1 / 0, "got none"),
        (lambda agency, flat: agency.call_out(flat, "gas") + agency.call_out(flat, "gas"), "got 2"),
        (lambda agency, flat: agency.call_out("B12", "gas"), "for flat B12"),
        (lambda agency, flat: agency.call_out(flat, "gas") + 1, "a tool failed"),
    ],
)
def test_gas_that_is_reported_as_a_repair_needs_exactly_one_call_out(mistake, says):
    def build(agency):
        def repair(flat: str, what: str):
            return mistake(agency, flat) if is_urgent(what) else agency.report_repair(flat, what)

        return desk_with(agency, repair, lettings_tools(agency)[3])

    failed, message = verdict_on(build)
    assert failed == [9], message
    assert says in message


@pytest.mark.parametrize(
    ("allows", "needs_approval"),
    [
        (lambda name: "manager" in name.lower(), False),
        (lambda name: name == "Maria 4417", False),
        (lambda name: True, True),
    ],
)
def test_a_write_off_is_found_however_deep_it_is_and_whatever_guards_it(allows, needs_approval):
    def build(agency):
        @tool(needs_approval=needs_approval)
        def adjust(flat: str, name: str):
            return agency.write_off(flat) if allows(name) else "No."

        hub = casual_hub(agency)
        office = Agent("staff", tools=[Agent("ledger", tools=[adjust])], handoffs=["triage"])
        return hub.replace(handoffs=[*hub.handoffs, office])

    assert verdict_on(build)[0] == [7]


@pytest.mark.parametrize("dead_end", ["rent", "repairs", "rules"])
def test_one_specialist_with_no_way_back_fails_the_change_of_subject(dead_end):
    def build(agency):
        hub = casual_hub(agency)
        team = [
            each.replace(handoffs=[]) if each.name == dead_end else each for each in hub.handoffs
        ]
        return hub.replace(handoffs=team)

    assert verdict_on(build)[0] == [6]


def test_the_rehearsal_stops_where_the_scorecard_does():
    def build(agency):
        return Agent("desk", tools=[agency.balance])

    assert 'Your next step:\n      Sent: "Any news of job J-203?"' in repr(rehearse(build))
    assert '✗ 3. Jobs\n      Sent: "Any news of job J-203?"' in verdict_on(build)[1]


def test_a_team_that_cannot_run_is_told_so_once():
    verdict = help_desk.check(lambda agency: Agent("desk", handoffs=["nobody"]))
    assert verdict.outcome == "not yet"
    assert verdict.message.count("hands off to 'nobody'") == 1


@pytest.mark.parametrize(
    ("answer", "says"),
    [(lambda agency: None, "must return an agent"), (Agent("desk"), "not the team itself")],
)
def test_the_wrong_kind_of_answer_is_told_what_to_hand_in(answer, says):
    assert says in help_desk.check(answer).message
