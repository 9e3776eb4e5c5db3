"""The clinic accepts a cure in anyone's wording, and nothing less."""

import pytest

from agentkit import Agent, AgentKitError
from exercises.clinic import stock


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
