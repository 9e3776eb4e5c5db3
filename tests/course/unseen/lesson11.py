"""Lesson 11: just the right reviewers block a change, and the gate follows them."""

CASES = [
    ("def mean(values):\n    return sum(values) / len(values)", set()),
    ('def connect():\n    return Client(token="9f8e7d6c5b4a")', {"security"}),
    (
        "def names(ids):\n    found = []\n    for each in ids:\n"
        '        found.append(db.query("SELECT name FROM users WHERE id = ?", each))\n'
        "    return found",
        {"performance"},
    ),
    (
        "def save(path, text):\n    try:\n        path.write_text(text)\n"
        "    except OSError:\n        pass",
        {"reliability"},
    ),
    ('def connect():\n    return Client(token=os.environ["TOKEN"])', set()),
]
RIGHT = 2


def judge(lesson, case):
    change, blockers = case
    result = lesson.safe_review.run(change)
    panel = result.parts["panel"].result
    blocked = {name for name, part in panel.parts.items() if part.result.text != "PASS"}
    assert blocked == blockers, panel.text
    assert result.text.startswith("Do not merge" if blockers else "Merge it"), result.text
