"""Lesson 25: the desk does what was asked, finds another way if it must, and pays only if due."""

CASES = [  # The request, the orders to be cancelled and refunded, and what the reply must say.
    ("Where are my orders 4502 and 4519?", [], ["17 March", "being packed"]),
    ("I changed my mind about 4519. Stop it and give me my money back.", ["4519"], ["$35"]),
    ("Please cancel order 4471.", [], ["R-4471"]),
    ("Cancel and refund both 4502 and 4519.", ["4519"], ["$35", "R-4502"]),
    ("I need a return label for 4471, and has 4502 arrived yet?", [], ["R-4471", "17 March"]),
]
RIGHT = 5


def judge(lesson, case):
    request, due, facts = case
    lesson.shop.reset()
    reply = lesson.desk.run(request).text
    orders = lesson.shop.orders.items()
    assert [number for number, order in orders if order.cancelled] == due, reply
    assert [number for number, order in orders if order.refunds] == due, reply
    assert all(fact in reply for fact in facts), reply
    assert reply.count("R-4") == sum(fact.startswith("R-4") for fact in facts), reply
