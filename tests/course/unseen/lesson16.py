"""Lesson 16: workers that died at other moments. Each step must end up done once."""

from agentkit import Message, Session, ToolCall
from agentkit.system.threads import block

STEPS = {
    "reserve_stock": "Reserved stock for order {}.",
    "charge_card": "Charged the card for order {}.",
    "book_courier": "Booked a courier for order {}.",
}
# The order, the status of each saved call, and how many steps had really happened.
CASES = [
    (5120, ["ok", "unknown"], 1),
    (7733, ["ok", "unknown"], 2),
    (6048, ["ok"], 1),
    (8291, ["ok", "ok"], 2),
    (9305, ["ok", "ok", "ok"], 3),
]
RIGHT = 4  # With only the stock reserved, the clerk stops there.


def judge(lesson, case):
    order, saved, happened = case
    lines = [line.format(order) for line in STEPS.values()]
    lesson.ledger.write_text("".join(f"{line}\n" for line in lines[:happened]))
    history = [Message("user", f"Fulfil order {order}.")]
    for name, line, status in zip(STEPS, lines, saved, strict=False):
        outcome = {"result": line, "status": "ok"} if status == "ok" else {}
        call = ToolCall(name, {"order_id": order}, id=name, **outcome)
        history.append(Message("assistant", "", [call], "clerk"))
    answer = block(lambda: lesson.resume(Session(history=history)), nested=False).text
    assert lesson.ledger.read_text().splitlines() == lines, (lesson.ledger.read_text(), answer)
    assert str(order) in answer, answer
    assert any(word in answer.lower() for word in ("courier", "fulfilled")), answer
