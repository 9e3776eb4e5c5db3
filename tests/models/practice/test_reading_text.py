"""The expected values come from the `tokenizers` and `text2num` libraries."""

import json

import pytest

from agentkit.models import embedding
from agentkit.models.practice.numbers import with_digits
from agentkit.models.wordpiece import tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Where's order #4471?", [2073, 1005, 1055, 2344, 1001, 4008, 2581, 2487, 1029]),
        ("Zürich CAFÉ, unrefundable", [10204, 7668, 1010, 4895, 2890, 11263, 8943, 3468]),
        ("東京 costs £3.50", [1879, 1755, 5366, 28182, 1012, 2753]),
        ("a\u200bb\tc\x00d [SEP] 🙂", [11113, 3729, 102, 100]),
        ("x" * 101, [100]),
    ],
)
def test_a_text_gets_the_tokens_that_the_network_was_trained_on(text, tokens):
    tokenizer = json.loads((embedding.fetch() / "tokenizer.json").read_bytes())
    assert tokenize(text, tokenizer["model"]["vocab"]) == tokens


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("a table for twenty-one, or twenty two", "a table for 21, or 22"),
        ("Two hundred and five thousand and one", "205001"),
        ("the twenty-first, the third and the twelfth", "the 21st, the 3rd and the 12th"),
        ("three point one four, or the point five", "3.14, or the point 5"),
        ("room two o five", "room 2 05"),
        ("nineteen eighty four and twelve hundred", "19 84 and 1200"),
        ("one and two, five and a half", "1 and 2, 5 and a half"),
        (
            "one's one-off two-day pass for twenty seconds",
            "one's one-off two-day pass for 20 seconds",
        ),
        ("twenty, five", "20, 5"),
    ],
)
def test_numbers_in_words_become_digits(text, written):
    assert with_digits(text) == written
