"""Lab 19 judges outcomes, so designs unlike its solutions pass, in anyone's wording."""

import re
from typing import Literal

import pytest
from pydantic import create_model

from agentkit import Agent, Parallel, Pipeline
from agentkit.scenarios.importer import Office
from exercises.lab3 import FORMS, briefings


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


def headlines(office, form):
    return [f"{story.source} {story.headline}" for story in office.stories(form)]


def words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


def word_overlap(office):
    def brief(form):
        ranked = sorted(headlines(office, form), key=lambda line: -len(words(line) & words(form)))
        return "\n".join([*records(office, form), ranked[0]])

    return Pipeline([brief])


def word_overlap_then_writer(office):
    return Pipeline([word_overlap(office), Agent("writer")])


def answers_by_heart(office):
    def brief(form):
        (story,) = [each.story for each in FORMS if each.worry in form]
        news = [headlines(office, form)[story - 1]] if story else []
        return "\n".join([*records(office, form), *news])

    return Pipeline([brief])


def choice_ignored(office):
    def brief(form):
        Agent("sifter").run("\n".join([form, *headlines(office, form)]))
        return word_overlap(office).run(form).text

    return Pipeline([brief])


def pile_for_the_writer(office):
    def gather(form):
        return "\n".join([form, *records(office, form), *headlines(office, form)])

    return Pipeline([gather, Agent("analyst", instructions="Brief the buyer in 150 words.")])


def pile_for_the_buyer(office):
    return Pipeline([lambda form: "\n".join([*records(office, form), *headlines(office, form)])])


@pytest.mark.parametrize("build", [researchers_then_writer, researchers_alone, casual_orchestrator])
def test_other_sensible_designs_pass(build):
    verdict = briefings.check(build)
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("field", "kind", "is_chosen"),
    [
        ("index", int | None, lambda value, number, story: value == number),
        ("labels", list[str], lambda value, number, story: story.source in value),
        ("headline", str, lambda value, number, story: value == story.headline),
        (
            "pick",
            Literal[("none", *(f"press-{number}" for number in range(1, 14)))],
            lambda value, number, story: f"[{value}]" == story.source,
        ),
    ],
)
def test_the_choice_may_have_any_ordinary_type(field, kind, is_chosen):
    sifter = Agent("sifter", output_type=create_model("Choice", **{field: (kind, ...)}))

    def build(office):
        def brief(form):
            stories = list(enumerate(office.stories(form)))
            lines = [f"{number}. {story.headline} {story.source}" for number, story in stories]
            value = getattr(sifter.run("\n".join([form, *lines])).output, field)
            news = [f"{s.source} {s.headline}" for n, s in stories if is_chosen(value, n, s)]
            return "\n".join([*records(office, form), *news])

        return Pipeline([brief])

    verdict = briefings.check(build)
    assert verdict.outcome == "correct", verdict.message


@pytest.mark.parametrize(
    ("build", "criteria", "says"),
    [
        (lone_researcher, [8], "the ledger's record, and 13 stories"),
        (pile_for_the_writer, [8], "`analyst` was given"),
        (pile_for_the_buyer, [2, 6, 8], "which is not about the worry"),
        (word_overlap, [2, 8], "No model was given the worry"),
        (word_overlap_then_writer, [2, 8], "The briefing lacks"),
        (answers_by_heart, [8], "No model was given the worry"),
        (choice_ignored, [2], "The briefing lacks"),
    ],
)
def test_a_lazy_design_fails_just_where_it_breaks_the_brief(build, criteria, says):
    message = briefings.check(build).message
    assert [int(number) for number in re.findall(r"✗ (\d)", message)] == criteria, message
    assert says in message


@pytest.mark.parametrize("form", [form for form in FORMS if form.story], ids=lambda f: f.worry)
def test_no_worry_shares_a_word_with_its_headline(form):
    assert not words(form.worry) & words(Office().stories(form.supplier)[form.story - 1].headline)
