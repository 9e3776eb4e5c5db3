"""Lesson 03: agents as tools."""

from exercises.lesson03 import TEAM, WRAPPER
from nbcheck.answers import Answers, Wrong

TEST, TASK = "order_id not in shop.orders", "{question} The order is {order_id}."
ONE_FIELD = "from typing import Literal\nclass Answer(BaseModel):\n    response: {}\n"

UNKNOWN = "There is no order {order_id}."
WORDINGS = [
    ("I can't find #{order_id}, sorry", "{question} (order {order_id})"),
    ("{order_id} is not a known order number.", "Question: {question}\\nOrder ID: {order_id}"),
    ("Unknown order: {order_id}", "{question} {order_id}"),
    ("Please check the number {order_id}.", "A customer asks '{question}' about order {order_id}."),
]

check_first = Answers(
    also_right=[
        *(WRAPPER.replace(UNKNOWN, no).replace(TASK, task) for no, task in WORDINGS),
        WRAPPER.replace(TASK, "Order #{order_id}: {question}").replace(".text", ""),
        WRAPPER.replace(
            'return f"There is no order {order_id}."', 'raise ValueError(f"No {order_id}")'
        ),
        """
        def my_ask_billing(order_id: str, question: str) -> str:
            if order_id in shop.orders:
                return billing.run(order_id + "\\n" + question).text
            return "I can't find " + order_id
        """,
    ],
    wrong=[
        Wrong(WRAPPER.replace(TEST, "False"), says="9999, but billing still ran"),
        Wrong(WRAPPER.replace(TEST, "True"), says="ran 0 times"),
        Wrong(WRAPPER.replace(TEST, 'order_id == "9999"'), says="no order 4503"),
        Wrong(WRAPPER.replace(TASK, "{question}"), says="never got the order number"),
        Wrong(WRAPPER.replace(TASK, "Look up {order_id}."), says="never got the question"),
        Wrong(WRAPPER.replace(TASK, "{question} Order 4502."), says="Order 4502."),
        Wrong(WRAPPER.replace("return billing", "billing"), says="Return the answer"),
        Wrong(
            WRAPPER.replace("return billing", "billing.run(question)\n    return billing"),
            says="2 times",
        ),
        Wrong(WRAPPER.replace("no order {order_id}", "a problem"), says="9999 is unknown"),
        Wrong(WRAPPER.replace(".text", ".answer"), says="wrapper failed"),
        Wrong(WRAPPER.replace(UNKNOWN, "No such order."), says="No such order."),
    ],
)

own_team = Answers(
    also_right=[
        TEAM.replace(
            "[research, product, travel]", "[travel.as_tool(name='trips'), product, research]"
        ),
        """
        jobs = {
            "guide": ("Researches facts on health and safety.", search_guides),
            "store": ("Prices and stock of gear.", search_products),
            "planner": ("Plans trips abroad.", search_trips),
        }
        team = [
            Agent(name, description=text, tools=[search], output_type=Answer)
            for name, (text, search) in jobs.items()
        ]
        concierge = Agent("concierge", instructions=job, tools=team)
        """,
    ],
    wrong=[
        Wrong(TEAM.replace("    output_type=Answer,\n", "", 1), says="free text"),
        Wrong(TEAM.replace("[research, product, travel]", "[research, product]"), says="Norway"),
        Wrong(TEAM.replace("output_type=Answer", "output_type=list[str]", 1), says="differ"),
        Wrong(TEAM.replace("Plans trips and holidays.", ""), says="no description"),
        Wrong(ONE_FIELD.format('Literal["unknown"]') + TEAM, says="a tool found the answer"),
        Wrong(
            'concierge = Agent("all", tools=[search_guides, search_products, search_trips])',
            says="`all`",
        ),
    ],
)
