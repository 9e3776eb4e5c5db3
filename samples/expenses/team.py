"""A claim is a fixed pipeline: read the receipt, check the policy, pay."""

from ledger import Category, Expense, Refused
from pydantic import BaseModel, Field, ValidationError

from agentkit import Agent, ModelError, Pipeline, RunContext, get_model
from tools import CURRENCY, Job, check_policy, pay

READ_IT = "Read this receipt."
USE_THE_DETAILS = "Give the merchant, the amount, the category and the date."
CANNOT_SEE = f"This model cannot see the receipt. {USE_THE_DETAILS}"


class Reading(BaseModel):
    """A field may be empty, so that the model is never forced to make a value up."""

    merchant: str | None
    amount: float | None = Field(description="The total that was paid.")
    currency: str | None = Field(description="A code, such as EUR or USD.")
    category: Category | None
    date: str | None = Field(description="As YYYY-MM-DD.")


reader = Agent(
    "reader",
    instructions="Copy the details from the receipt. Use null for what you cannot read.",
    output_type=Reading,
)


def unreadable() -> list[str]:
    """The kinds of file, "image" or "pdf", that the reader's model is known not to see."""
    return sorted(getattr(get_model(reader.model), "unreadable", ()))


async def read_receipt(task: str, ctx: RunContext[Job]) -> str:
    """Take the details that the claimant gave, or else have the reader find them."""
    if task != READ_IT:
        return task
    try:
        reading = (await reader.run_async(task, attachments=ctx.attachments)).output
    except ModelError as error:  # Some models say that they cannot see only when they are asked.
        raise (Refused(CANNOT_SEE) if "cannot see" in str(error) else error) from None
    if reading and (reading.currency or CURRENCY).upper() not in (CURRENCY, "€"):
        raise Refused(f"Claims are paid in {CURRENCY}. Convert the amount. {USE_THE_DETAILS}")
    try:
        return Expense.model_validate(reading, from_attributes=True).model_dump_json()
    except ValidationError:
        raise Refused(f"The receipt could not be read. {USE_THE_DETAILS}") from None


pipeline = Pipeline([read_receipt, check_policy, pay], name="claim")
