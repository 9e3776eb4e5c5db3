"""The clinic accepts only a real cure."""

from agentkit import Agent
from exercises.clinic import stock


def test_a_shop_that_answers_from_keywords_is_not_cured():
    def build(lido):
        def ask_stockroom(question: str):
            """Ask what the shop has in stock."""
            known = {"towels": "We have 6 towels.", "goggles": "We have 14 goggles."}
            return next((known[item] for item in known if item in question), "That is sold out.")

        return Agent("shop", tools=[ask_stockroom])

    assert "with 23 on the shelf" in stock.check("b", build).message
