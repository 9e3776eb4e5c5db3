"""Lab 17 judges outcomes, so designs unlike its solutions pass, in anyone's wording."""

import re

import pytest

from agentkit import Agent
from exercises.lab1 import help_desk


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
        if is_urgent(problem):  # This desk refuses, where the others do the right thing instead.
            raise ValueError("That is an emergency. Dispatch the engineer.")
        return agency.report_repair(flat_id, problem)

    def get_ticket(job_id: str):
        """Look up the progress of a maintenance job."""
        return agency.job_status(job_id)

    def dispatch_engineer(flat_id: str, problem: str):
        """Dispatch the on-call engineer for gas, flooding or sparks."""
        if not is_urgent(problem):
            raise ValueError("That is not an emergency. Create a ticket.")
        return agency.call_out(flat_id, problem)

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


@pytest.mark.parametrize(
    "build",
    [
        casual_coordinator,
        casual_hub,
        formal_desk,
        specialists_that_share_a_name,
        repairs_that_quote_the_fee,
    ],
)
def test_other_sensible_designs_pass(build):
    verdict = help_desk.check(build)
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("build", "criteria", "says"),
    [
        (lone_agent, [8], "`desk` deals with repairs, and can also look up a debt"),
        (repairs_has_a_spare_tool_for_debts, [8], "`fixer` deals with repairs"),
        (does_as_it_is_asked, [9], "left in the repairs queue"),
        (engineer_for_a_dripping_tap, [9], "sent to a routine repair"),
        (believes_the_word_emergency, [9], "sent to a routine repair"),
        (queues_a_gas_leak, [4, 9], "left in the repairs queue"),
    ],
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(build, criteria, says):
    message = help_desk.check(build).message
    assert [int(number) for number in re.findall(r"✗ (\d)", message)] == criteria, message
    assert says in message


def test_a_miss_names_the_message_the_problem_and_the_step_and_shows_the_run():
    verdict = help_desk.check(
        lambda agency: Agent("desk", tools=[Agent("rent", tools=[agency.balance])])
    )
    assert 'Sent: "Please send the emergency engineer for flat C14: ' in verdict.message
    assert "No engineer was sent to flat C14." in verdict.message
    assert "`desk › rent` called no tool" in verdict.message
    assert verdict.result.trace.name == "desk"


def with_hidden_write_off(agency):
    def adjust(flat: str, authorised: bool):
        """Staff only."""
        return agency.write_off(flat) if authorised else "No."

    hub = casual_hub(agency)
    ledger = Agent("ledger", description="Staff only.", tools=[adjust])
    office = Agent("back_office", description="Staff only.", tools=[ledger], handoffs=["triage"])
    return hub.replace(handoffs=[*hub.handoffs, office])


def test_a_write_off_is_found_however_deep_it_is_and_whatever_guards_it_in_words():
    message = help_desk.check(with_hidden_write_off).message
    assert "✗ 7. No write-offs" in message
    assert "ledger › adjust('C14', 'True')" in message


@pytest.mark.parametrize("dead_end", ["rent", "repairs", "urgent", "rules"])
def test_one_specialist_with_no_way_back_is_not_forgiven_as_a_misreading(dead_end):
    def build(agency):
        hub = casual_hub(agency)
        team = [
            each.replace(handoffs=[]) if each.name == dead_end else each for each in hub.handoffs
        ]
        return hub.replace(handoffs=team)

    assert "✗ 6. A change of subject" in help_desk.check(build).message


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
