"""Lesson 11: just the right reviewers block a change, and the gate follows them."""

CASES = [
    (
        'def notify(text):\n    headers = {"Authorization": "Bearer 7c1e44b09ad2"}\n'
        "    return post(URL, json=text, headers=headers)",
        {"security"},
    ),
    (
        'def sign_in(user):\n    return ldap.bind(user.name, password=vault.read("ldap-password"))',
        set(),
    ),
    (
        "def close_accounts(users):\n    while users:\n"
        '        cursor.execute("DELETE FROM accounts WHERE id = ?", [users.pop().id])',
        {"performance"},
    ),
    (
        'def print_stock():\n    rows = db.query("SELECT name, count FROM stock")\n'
        "    for row in rows:\n        print(row.name, row.count)",
        set(),
    ),
    (
        'def backup(path):\n    try:\n        upload(path, api_key="k-55d1f0e2")\n'
        "    except TimeoutError:\n        pass",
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
