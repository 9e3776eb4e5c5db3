"""Questions that Granite answers well with one word, when it has no tool in sight.

Only the chance of that word is read, so nothing is written.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

Dialogue = Sequence[tuple[str, str]]
"""Messages, each a role and a text."""
Chance = Callable[[Dialogue, str], Awaitable[float]]
"""How likely the model's next reply is to begin with this word."""


def _examples(task: str, answers: dict[str, str]) -> Dialogue:
    """A task, shown as a dialogue in which the model has already answered these."""
    messages = [("system", task)]
    for question, answer in answers.items():
        messages += [("user", question), ("assistant", answer)]
    return messages


ACTS = _examples(
    "Name the HTTP method that suits each tool.",
    {
        "price: Look up a price.": "GET",
        "send_email: Send an email.": "POST",
        "hours: When we are open.": "GET",
    },
)
WANTED = _examples(
    'What should the assistant do next? Say "act" to do the action now. '
    'Say "answer" to only answer, and change nothing.',
    {
        'Action: Change a flight.\nUser: "What happens if I change flight 82?"': "answer",
        'Action: Send an invoice.\nUser: "Could you send me the invoice? When do you open?"': "act",
        'Action: Pause a line.\nUser: "Thanks for pausing my line yesterday!"': "answer",
        'Action: Update an address.\nUser: "I have moved to 4 Elm Road."': "act",
        'Action: Upgrade a seat.\nUser: "Is it possible to upgrade later? Maybe in May."': "answer",
        'Action: Sell tickets.\nUser: "can i have 2 tickets for tonight"': "act",
        'Action: Delete an account.\nUser: "I nearly deleted my account."': "answer",
    },
)
NEXT = (
    "{}\n\nWhat should the assistant do next?\n"
    "A. Only answer, and change nothing.\nB. {}\n"
    "C. Wait, because the user has not decided yet.\nAnswer with one letter."
)
GIVEN = _examples(
    "Fill in the field from the conversation, or say unknown.",
    {
        'Action: Change a flight.\nUser: "Move my flight to Monday."\nField: flight id': "unknown",
        'Action: Sell tickets.\nUser: "Tickets for me and my son, please"\nField: count': "2",
        'Action: Enrol a child.\nUser: "Enrol my girl in ballet."\nField: child name': "unknown",
        'Action: Top up a phone.\nUser: "Top up 20 on 0771"\nField: number': "0771",
        'Action: Pay an invoice.\nUser: "I want to pay 75."\nField: invoice': "unknown",
        'Action: Report a fault.\nUser: "The lift is stuck again"\nField: details': "Lift stuck",
    },
)


@dataclass
class Questions:
    """Puts the questions to one model."""

    chance: Chance
    is_small: bool

    async def acts(self, name: str, description: str) -> bool:
        """Whether a tool changes something. When it does, the model gives GET next to no chance."""
        return await self.chance([*ACTS, ("user", f"{name}: {description}")], "get") < 0.0005

    async def is_wanted(self, action: str, conversation: str) -> bool:
        """Whether to act now. The 2B is eager and needs examples, and the 8B is cautious."""
        with_examples = [*WANTED, ("user", f"Action: {action}\n{conversation}")]
        if self.is_small and await self.chance(with_examples, "answer") > 0.15:
            return False
        to_act = await self.chance([("user", NEXT.format(conversation, action))], "b")
        return to_act > (0.2 if self.is_small else 0.05)

    async def is_given(self, action: str, conversation: str, field: str) -> bool:
        """Whether the conversation holds a value for this field."""
        return await self._fill(action, conversation, field, "unknown") < 0.4

    async def comes_to(self, action: str, conversation: str, field: str, number: str) -> bool:
        """Whether the model finds this number again, as it does 6 months for "half a year"."""
        return await self._fill(action, conversation, f"{field} (a number)", number[:1]) > 0.25

    async def _fill(self, action: str, conversation: str, field: str, word: str) -> float:
        asked = f"Action: {action}\n{conversation}\nField: {field}"
        return await self.chance([*GIVEN, ("user", asked)], word)
