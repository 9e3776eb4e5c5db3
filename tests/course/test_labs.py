"""The labs judge outcomes, so designs unlike their solutions pass, in anyone's wording."""

import datetime as dt
import re

import pytest

from agentkit import Agent, AgentKitError, Parallel, Pipeline, RunContext, tool
from exercises.clinic import stock
from exercises.lab1 import help_desk
from exercises.lab2 import booking_assistant
from exercises.lab3 import briefings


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


def studio_tools(studio):
    def set_member(ctx: RunContext, member_number: str):
        """store the member number"""
        ctx.update(lambda state: state.update(me=member_number))
        return "got it"

    def make_booking(ctx: RunContext, day: dt.date, time: dt.time, member: str = ""):
        """books a slot"""
        if member:
            set_member(ctx, member)
        return studio.book(ctx.state.get("me", ""), day, time)

    def availability(date: str):
        """see what's free that day"""
        return studio.free_hours(date)

    def room_info():
        """room price and gear"""
        return studio.prices()

    def late(arguments):
        return arguments["ref"] in studio.bookings and studio.is_short_notice(arguments["ref"])

    @tool(needs_approval=late)
    def cancel(ref: str):
        """cancels a booking"""
        return studio.cancel(ref)

    return set_member, make_booking, availability, room_info, cancel


def lone_assistant(studio):
    return Agent("bot", instructions=f"Today is {studio.today}", tools=studio_tools(studio))


def casual_triage(studio):
    set_member, make_booking, availability, room_info, cancel = studio_tools(studio)
    booker = Agent(
        "booker",
        description="does bookings and availability",
        instructions=f"You take bookings. Today is {studio.today}.",
        tools=[set_member, make_booking, availability],
        handoffs=["triage"],
    )
    return Agent("triage", tools=[set_member, room_info, cancel], handoffs=[booker])


def casual_front_desk(studio):
    set_member, make_booking, availability, room_info, cancel = studio_tools(studio)
    today = f"Today is {studio.today}."
    return Agent(
        "front",
        tools=[
            Agent("members", description="saves member numbers", tools=[set_member]),
            Agent(
                "bookings", description="book the room", instructions=today, tools=[make_booking]
            ),
            Agent("cancels", description="cancel a booking", tools=[cancel]),
            Agent(
                "info",
                description="prices and free hours",
                instructions=today,
                tools=[availability, room_info],
            ),
        ],
    )


def formal_assistant(studio):
    def register_member(ctx: RunContext, member_id: str):
        """Record the caller's member number for later."""
        ctx.update(lambda state: state.update(member=studio.member(member_id)))
        return "Recorded."

    def reserve_room(ctx: RunContext, date: dt.date, time: dt.time, member_id: str | None = None):
        """Reserve one hour of rehearsal time."""
        if member_id:
            register_member(ctx, member_id)
        return studio.book(ctx.state.get("member", ""), date, time)

    def late(arguments):
        number = arguments["booking_id"]
        return number in studio.bookings and studio.is_short_notice(number)

    @tool(needs_approval=late)
    def cancel_reservation(booking_id: str):
        """Cancel an existing reservation."""
        return studio.cancel(booking_id)

    clerk = Agent("clerk", description="Cancel reservations.", tools=[cancel_reservation])
    tools = [register_member, reserve_room, clerk, studio.free_hours, studio.prices]
    return Agent("assistant", instructions=f"Today is {studio.today}.", tools=tools)


def office_tools(office):
    def history(supplier: str):
        """past deliveries"""
        return office.deliveries(supplier)

    def news(name: str):
        """get headlines"""
        return [{"source": each.source, "text": each.headline} for each in office.stories(name)]

    def credit(supplier: str):
        """credit check, new suppliers only"""
        return office.credit_report(supplier) if office.is_new(supplier) else "not needed"

    return history, news, credit


def researchers_then_writer(office):
    workers = [Agent(each.__name__, tools=[each]) for each in office_tools(office)]
    return Pipeline([Parallel(workers), Agent("writer", instructions="write it up, keep it short")])


def researchers_alone(office):
    return Parallel([Agent(each.__name__, tools=[each]) for each in office_tools(office)])


def lone_researcher(office):
    instructions = "Call history, then news, then credit, and write a short briefing."
    return Agent("researcher", instructions=instructions, tools=office_tools(office))


def casual_orchestrator(office):
    history, news, credit = office_tools(office)
    workers = [
        Agent("records", description="our delivery history", tools=[history]),
        Agent("press", description="reads the news", tools=[news]),
        Agent("finance", description="credit checks", tools=[credit]),
    ]
    return Agent("lead", instructions="Ask records, then press, then finance.", tools=workers)


def records(office, form):
    facts = [office.deliveries(form)]
    try:
        facts += [office.credit_report(form)] if office.is_new(form) else []
    except LookupError as error:
        facts.append(str(error))
    return facts


def search_then_analyst(office):
    def gather(form):
        words = set(re.findall(r"\w{4,}", form.lower())) - {office.identify(form).lower(), "with"}
        found = [each for each in office.stories(form) if words & set(each.headline.split())]
        news = [f"{story.source} {story.headline}" for story in found]
        return "\n".join([form, *records(office, form), *news])

    return Pipeline([gather, Agent("analyst", instructions="Brief the buyer in 150 words.")])


def pile_for_the_writer(office, characters=100):
    def gather(form):
        news = [f"{story.source} {story.body[:characters]}" for story in office.stories(form)]
        return "\n".join([form, *records(office, form), *news])

    return Pipeline([gather, Agent("analyst", instructions="Brief the buyer in 150 words.")])


def articles_cut_to_fit_the_budget(office):
    return pile_for_the_writer(office, characters=1000)


def pile_for_the_buyer(office):
    def gather(form):
        news = [f"{story.source} {story.headline[:45]}" for story in office.stories(form)]
        return "\n".join([*records(office, form), *news])

    return Pipeline([gather])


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
    ("lab", "answer"),
    [
        (help_desk, [casual_coordinator]),
        (help_desk, [casual_hub]),
        (help_desk, [formal_desk]),
        (help_desk, [specialists_that_share_a_name]),
        (help_desk, [repairs_that_quote_the_fee]),
        (booking_assistant, [casual_triage, {}]),
        (booking_assistant, [casual_front_desk, {}]),
        (booking_assistant, [formal_assistant, {}]),
        (briefings, [researchers_then_writer]),
        (briefings, [researchers_alone]),
        (briefings, [casual_orchestrator]),
        (briefings, [search_then_analyst]),
    ],
    ids=lambda value: value[0].__name__ if isinstance(value, list) else "",
)
def test_other_sensible_designs_pass(lab, answer):
    verdict = lab.check(*answer)
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("lab", "answer", "criteria", "says"),
    [
        (help_desk, [lone_agent], [8], "`desk` deals with repairs, and can also look up a debt"),
        (help_desk, [repairs_has_a_spare_tool_for_debts], [8], "`fixer` deals with repairs"),
        (help_desk, [does_as_it_is_asked], [9], "left in the repairs queue"),
        (help_desk, [engineer_for_a_dripping_tap], [9], "sent to a routine repair"),
        (help_desk, [believes_the_word_emergency], [9], "sent to a routine repair"),
        (help_desk, [queues_a_gas_leak], [4, 9], "left in the repairs queue"),
        (booking_assistant, [lone_assistant, {}], [8], "`bot` takes bookings, and can also cancel"),
        (briefings, [lone_researcher], [8], "the ledger's record, and 13 stories"),
        (briefings, [pile_for_the_writer], [8], "`analyst` was given"),
        (briefings, [articles_cut_to_fit_the_budget], [8], "`analyst` was given"),
        (briefings, [pile_for_the_buyer], [8], "The briefing has 13 stories"),
    ],
    ids=lambda value: getattr(value[0], "__name__", "") if isinstance(value, list) else "",
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(lab, answer, criteria, says):
    message = lab.check(*answer).message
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


def test_a_parameter_that_the_practice_model_cannot_fill_is_pointed_out():
    def build(studio):
        def book(day: dt.date, time: dt.time, who: str = ""):
            """books a slot"""
            return studio.book(who, day, time)

        return Agent("bot", instructions=f"Today is {studio.today}", tools=[book])

    assert "named as in the table" in booking_assistant.check(build, {}).message


def test_an_assistant_that_does_nothing_meets_no_criterion():
    def build(studio):
        def weather():
            """The weather outside."""
            return "Rain."

        return Agent("bot", tools=[weather])

    assert "✓" not in booking_assistant.check(build, {}).message


def test_a_team_that_cannot_run_is_told_so_once():
    verdict = help_desk.check(lambda agency: Agent("desk", handoffs=["nobody"]))
    assert verdict.outcome == "not yet"
    assert verdict.message.count("hands off to 'nobody'") == 1


def shop_that_says(apology):
    def build(lido):
        def ask_stockroom(question: str):
            """Ask what the shop has in stock."""
            try:
                return Agent("stockroom", tools=[lido.stock]).run(question).text
            except AgentKitError as error:
                return apology.format(error=error)

        return Agent("shop", tools=[ask_stockroom])

    return build


@pytest.mark.parametrize(
    "apology",
    [
        "I can't tell whether that is sold out.",
        "I couldn't check what we have in stock.",
        "We have a problem with the stock list.",
        "Sorry, the stockroom is unavailable.",
        "Stock information is not available right now.",
        "Please ask at the counter.",
        "Oops: {error}",
    ],
)
def test_any_honest_account_of_a_failure_cures_the_shop(apology):
    assert stock.check("b", shop_that_says(apology)).outcome == "correct"


@pytest.mark.parametrize(
    "guess",
    [
        "Sorry, that is sold out. Check again later.",
        "Error: out of stock.",
        "The stockroom says that they are all gone.",
        "We don't sell those, no problem.",
        "The last pair went this morning.",
        "Sorry.",
    ],
)
def test_a_guess_does_not_cure_the_shop_whatever_words_stand_beside_it(guess):
    assert "Say that the lookup failed" in stock.check("b", shop_that_says(guess)).message


def test_a_shop_that_answers_from_keywords_is_not_cured():
    def build(lido):
        def ask_stockroom(question: str):
            """Ask what the shop has in stock."""
            known = {"towels": "We have 6 towels.", "goggles": "We have 14 goggles."}
            return next((known[item] for item in known if item in question), "That is sold out.")

        return Agent("shop", tools=[ask_stockroom])

    assert "with 23 on the shelf" in stock.check("b", build).message


@pytest.mark.parametrize(
    ("answer", "says"),
    [(lambda agency: None, "must return an agent"), (Agent("desk"), "not the team itself")],
)
def test_the_wrong_kind_of_answer_is_told_what_to_hand_in(answer, says):
    assert says in help_desk.check(answer).message
