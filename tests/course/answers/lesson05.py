"""Lesson 05: cost and limits."""

from exercises.lesson05 import REPLY
from nbcheck.answers import Answers, Wrong

cap = Answers(
    also_right=['my_shipping = Agent("parcels", tools=[shop.track], max_steps=3)'],
    wrong=[
        Wrong("my_shipping = shipping", says="made 10 requests"),
        Wrong("my_shipping = shipping.replace(max_steps=1)", says="too low"),
        Wrong("my_shipping = shipping.replace(max_steps=4)", says="made 4 requests"),
        Wrong("my_shipping = billing.replace(max_steps=3)", says="was charged"),
        Wrong('my_shipping = Agent("shipping", max_steps=3)', says="no tools"),
        Wrong("my_shipping = 3", says="needs an `Agent`"),
    ],
)

APOLOGY = '"Sorry, I could not finish that. A colleague will write to you."'
WITH_THE_RUN = REPLY.replace("Exceeded:", "Exceeded as error:")

APOLOGIES = [
    "Our apologies! A human will take it from here.",
    "I'm afraid I hit my limit on this one. Someone will reply soon.",
    "Please forgive the delay: your request is with our staff.",
    "Unfortunately we could not finish this. We regret the trouble, and will be in touch.",
]

hand_over = Answers(
    also_right=[
        *(REPLY.replace(APOLOGY, repr(each)) for each in APOLOGIES),
        REPLY.replace("requests=10", "requests=6"),
        REPLY.replace("requests=10", "requests=12, seconds=600").replace(APOLOGY, '"Oops!"'),
        REPLY.replace("requests=10", "tokens=1000"),
        WITH_THE_RUN.replace("append(message)", "append((message, error.result))"),
    ],
    wrong=[
        Wrong(REPLY.replace("requests=10", "requests=5"), says="After 5"),
        Wrong(REPLY.replace("requests=10", "requests=13"), says="13 requests"),
        Wrong(REPLY.replace(", budget=Budget(requests=10)", ""), says="110 requests"),
        Wrong(REPLY.replace("LimitExceeded", "KeyError"), says="Catch it"),
        Wrong(REPLY.replace(".text", ""), says="returned a Result"),
        Wrong(REPLY.replace("return " + APOLOGY, "pass"), says="returned a NoneType"),
        Wrong(REPLY.replace("inbox.append(message)", "pass"), says="it is `[]`"),
        Wrong(REPLY.replace("append(message)", "extend([message] * 2)"), says="message once"),
        Wrong(REPLY.replace("try:", "inbox.append(message)\n    try:"), says="inbox too"),
        Wrong(REPLY.replace("try:", "try:\n        desk.run(message)"), says="Run it once"),
        Wrong(WITH_THE_RUN.replace(APOLOGY, 'f"Sorry: {error}"'), says="meant for you"),
        Wrong('def reply(desk, message, inbox):\n    return "Sorry."', says="After 0"),
        Wrong(REPLY.replace(APOLOGY, '"Sorry, LimitExceeded."'), says="Sorry, LimitExceeded."),
    ],
)
