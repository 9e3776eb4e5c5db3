"""Lesson 00: start here."""

from exercises.lesson00 import CANCEL, HIRE
from nbcheck.answers import Answers, Wrong

BODY = "return shop.cancel(order_id)"

cancel = Answers(
    also_right=[
        CANCEL.replace("[track_parcel, cancel_order]", "[*shipping.tools, cancel_order]"),
        CANCEL.replace(BODY, 'shop.cancel(order_id)\n    return "Your order has been cancelled."'),
        CANCEL.replace("shipping.replace(", 'Agent("parcels", '),
    ],
    wrong=[
        Wrong("my_shipping = shipping", says="cancelled nothing"),
        Wrong(CANCEL.replace(BODY, 'return "Cancelled."'), says="called `cancel_order`"),
        Wrong(CANCEL.replace(BODY, 'return shop.cancel("4519")'), says="cancelled 4519"),
        Wrong(CANCEL.replace(BODY, "shop.cancel(order_id)"), says="should `return`"),
        Wrong(CANCEL.replace(BODY, f"{BODY}.text"), says="no attribute"),
        Wrong(CANCEL.replace("track_parcel, ", ""), says="Where is my parcel"),
    ],
)

hire = Answers(
    also_right=[
        HIRE.replace("[fixed_billing, shipping, technical]", "[*fixed_desk.tools, technical]"),
        """
        helper = Agent("app_help", description="Explains error codes.", tools=[explain_error])
        my_desk = Agent("front", tools=[helper, shipping, fixed_billing])
        """,
    ],
    wrong=[
        Wrong("my_desk = fixed_desk", says="E-204"),
        Wrong(HIRE.replace("[explain_error]", "[]"), says="called `technical`"),
        Wrong(HIRE.replace("fixed_billing", "billing"), says="cannot refund"),
        Wrong(HIRE.replace("shipping, technical]", "shipping, explain_error]"), says="itself"),
        Wrong(HIRE.replace("fixed_billing, shipping, ", ""), says="charged twice"),
        Wrong(
            '''
def explain(message: str) -> str:
    """Explain an error code from the app."""
    return shop.explain_error("E-204")
'''
            + HIRE.replace("[explain_error]", "[explain]"),
            says="E-310",
        ),
    ],
)
