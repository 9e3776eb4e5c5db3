"""Lesson 26: pictures and files."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from agentkit import Agent, Attachment, Request, ScriptedModel, ToolCall, tool, use_model
from agentkit.models.catalog import identify
from exercises import NotAttempted, NotYet, exercise

PICTURES = Path(__file__).resolve().parents[1] / "pictures"


def skip_the_local_llm() -> None:
    """Keep the recording for a learner who has chosen the local LLM, until the kernel restarts."""
    if identify(None).provider == "local":
        os.environ["AGENTKIT_LESSONS"] = "recorded"


SHOW = """
def show_receipt(claim_id: str):
    \"""Show the receipt of a claim.\"""
    if claim_id not in FILES:
        return f"There is no claim {claim_id}."
    return Attachment(FILES[claim_id])
"""


@exercise(
    title="A tool that returns a picture",
    minutes=4,
    difficulty="easy",
    hints=[
        "`Attachment(path)` reads a file. Return that in place of the path.",
        "Begin with `if claim_id not in FILES:`, and return a sentence there.",
    ],
    solution=SHOW,
)
def show_it(show_receipt: Callable[[str], object]) -> str:
    agent = Agent("auditor", tools=[tool(show_receipt, name="show_receipt")])
    for claim, name in {"C-1": "26_cafe.png", "C-2": "26_hotel.png", "C-9": None}.items():
        with use_model(ScriptedModel([ToolCall("show_receipt", {"claim_id": claim}), "Done."])):
            result = agent.run(f"What is on the receipt of claim {claim}?")
        [call] = result.trace.find("tool")
        if call.output == "pictures/26_cafe.png" and claim == "C-1":
            raise NotAttempted("The model got a path, and no picture.")
        if name and list(call.attachments) != [Attachment(PICTURES / name)]:
            got = ", ".join(each.name for each in call.attachments) or "no picture"
            raise NotYet(f"For {claim}, the model should see {name}. It got {got}.", result)
        if not name and call.attachments:
            raise NotYet(f"There is no claim {claim}, but the model got a picture.", result)
        if not name and (call.status != "ok" or " " not in str(call.output).strip()):
            raise NotYet(f"There is no claim {claim}. Return a sentence that says so.", result)
    return "The model saw the right receipt for each claim, and none for an unknown claim."


TRIP = """
def trip_total(reader, files):
    different = {file.digest: file for file in files}.values()
    return sum(reader.run(READ, attachments=[file]).output.total for file in different)
"""


class Receipt(BaseModel):
    shop: str
    total: float


@exercise(
    title="A whole trip",
    minutes=8,
    difficulty="medium",
    hints=[
        "For one file, the amount is `reader.run(READ, attachments=[file]).output.total`.",
        "Keep a set of the digests that you have seen, and skip a file whose digest is in it.",
    ],
    solution=TRIP,
)
def whole_trip(trip_total: Callable[[Agent, list[Attachment]], object]) -> str:
    out, back = _file("scan.png", "out"), _file("scan.png", "back")
    lunch, copy = _file("lunch.png", "lunch"), _file("copy.png", "lunch")
    totals = {out: 31.5, back: 31.5, lunch: 12.25}
    shown: list[int] = []

    def read(request: Request) -> str:
        shown.append(len(request.attachments))
        total = next((totals[each] for each in request.attachments), 0)
        return json.dumps({"shop": "Tarnwick Rail", "total": total})

    trips = {
        "a ticket and a lunch": ([out, lunch], 43.75),
        "a ticket, and one lunch sent twice under two names": ([lunch, out, copy], 43.75),
        "two different tickets with the same price and file name": ([out, back], 63),
        "no receipts": ([], 0),
    }
    for story, (files, expected) in trips.items():
        shown.clear()
        with use_model(ScriptedModel([read] * 20)):
            answer = trip_total(Agent("reader", output_type=Receipt), files)
        if wrong := [count for count in shown if count != 1]:
            raise NotYet(f"The reader was shown {wrong[0]} pictures in one run. Show it one.")
        if not isinstance(answer, int | float) or abs(answer - expected) > 0.001:
            raise NotYet(f"For {story}, the sum is {expected}. You returned `{answer!r}`.")
    return "The sum was right for four trips, and a file that was sent twice counted once."


def _file(name: str, content: str) -> Attachment:
    """A file that only begins like a picture. The check's reader knows it by its digest."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(b"\x89PNG\r\n\x1a\n" + content.encode())
        return Attachment(path)
