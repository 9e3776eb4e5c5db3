"""Lesson 11: just the right reviewers block a change, and the gate follows them."""

CASES = [
    (
        'def send(mail):\n    smtp.login("robot", "Wint3r!sun")\n    smtp.send_message(mail)',
        {"security"},
    ),
    ('def pay(amount):\n    return bank.charge(amount, secret=settings.get("bank_secret"))', set()),
    (
        "def rename(tags):\n    for old, new in tags.items():\n"
        '        conn.execute("UPDATE tags SET name = ? WHERE name = ?", [new, old])',
        {"performance"},
    ),
    (
        "def remind():\n"
        '    late = cursor.execute("SELECT email FROM loans WHERE due < today").fetchall()\n'
        "    for each in late:\n        outbox.append(each.email)",
        set(),
    ),
    (
        'def forecast(city):\n    try:\n        return weather.get(city, app_key="b71c09ee4f")\n'
        "    except ValueError:\n        pass",
        {"security", "reliability"},
    ),
]
RIGHT = 5


def judge(lesson, case):
    change, blockers = case
    result = lesson.safe_review.run(change)
    panel = result.parts["panel"].result
    blocked = {name for name, part in panel.parts.items() if part.result.text != "PASS"}
    assert blocked == blockers, panel.text
    assert result.text.startswith("Do not merge" if blockers else "Merge it"), result.text
