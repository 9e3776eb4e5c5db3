"""Lesson 27: agents across a network."""

from exercises.lesson27 import FIND, STATUS
from nbcheck.answers import Answers, Wrong

ask_again = Answers(
    also_right=[
        """
        async def claim_status(client, task_id):
            task = await client.get_task(request=types.GetTaskRequest(id=task_id))
            match TaskState.Name(task.status.state).removeprefix("TASK_STATE_"):
                case "COMPLETED":
                    return "paid"
                case "REJECTED" | "FAILED" | "CANCELED":
                    return "stopped"
            return "waiting"
        """
    ],
    wrong=[
        Wrong("claim_status = lambda client, task_id: None", says="`None`"),
        Wrong("claim_status = lambda client, task_id: 'waiting'", says="COMPLETED"),
        Wrong(STATUS.replace(', "TASK_STATE_CANCELED"', ""), says="CANCELED"),
        Wrong(STATUS.replace("id=task_id", "id='1'"), says="Use the `task_id`"),
        Wrong(STATUS.replace("get_task", "send_message"), says="second claim"),
        Wrong(STATUS.replace("task.status.state", "task.state"), says="AttributeError"),
    ],
)

HAS_TAG = 'any(tag in skill["tags"] for skill in response.json().get("skills", []))'

discover = Answers(
    also_right=[
        """
        async def find_agent(http, urls, tag):
            async def tags(url):
                try:
                    card = (await http.get(url + "/.well-known/agent-card.json")).json()
                    return {each for skill in card["skills"] for each in skill["tags"]}
                except (ValueError, KeyError):
                    return set()

            return next(iter([url for url in urls if tag in await tags(url)]), None)
        """
    ],
    wrong=[
        Wrong("find_agent = lambda http, urls, tag: None", says="`flights`"),
        Wrong(FIND.replace(HAS_TAG, "tag in response.text"), says="not `'.../travel'`"),
        Wrong(FIND.replace("in urls", "in reversed(urls)"), says="`hotels`"),
        Wrong(FIND.replace("continue", "pass"), says="no-card"),
        Wrong(FIND.replace('.get("skills", [])', '["skills"]'), says="KeyError"),
        Wrong(FIND.replace("return None", "return url"), says="should return `None`"),
    ],
)
