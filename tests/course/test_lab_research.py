"""Lab 19 judges outcomes, so designs unlike its solutions pass, in anyone's wording."""

import re

import pytest

from agentkit import Agent, Parallel, Pipeline
from exercises.lab3 import briefings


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


@pytest.mark.parametrize(
    "build", [researchers_then_writer, researchers_alone, casual_orchestrator, search_then_analyst]
)
def test_other_sensible_designs_pass(build):
    verdict = briefings.check(build)
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("build", "criteria", "says"),
    [
        (lone_researcher, [8], "the ledger's record, and 13 stories"),
        (pile_for_the_writer, [8], "`analyst` was given"),
        (articles_cut_to_fit_the_budget, [8], "`analyst` was given"),
        (pile_for_the_buyer, [8], "The briefing has 13 stories"),
    ],
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(build, criteria, says):
    message = briefings.check(build).message
    assert [int(number) for number in re.findall(r"✗ (\d)", message)] == criteria, message
    assert says in message
