"""How well, how fast and in how much memory the practice model routes.

    python benchmarks/routing.py FILE [--misses]

FILE is JSON: {"descriptions": {route: text}, "cases": [{"text": ..., "route": name or null}]}.
Each route is offered as a specialist. A route of null means that no tool should be called.
"""

import argparse
import asyncio
import json
import statistics
import sys
import time
from pathlib import Path

from agentkit.messages import Message
from agentkit.models.practice import PracticeModel
from agentkit.models.protocol import Request, ToolSchema

TASK = {"type": "object", "properties": {"task": {"type": "string"}}, "required": ["task"]}


async def measure(path: Path, show_misses: bool) -> None:
    """Route every case in the file, and print the figures."""
    data = json.loads(path.read_bytes())
    tools = [ToolSchema(name, text, TASK) for name, text in data["descriptions"].items()]
    model = PracticeModel()

    async def route(text: str) -> str | None:
        reply = await model.respond(Request(messages=[Message("user", text)], tools=tools))
        return reply.calls[0].name if reply.calls else None

    await route("Warm up, with a message that is not among the cases.")
    right, milliseconds = 0, []
    for case in data["cases"]:
        start = time.perf_counter()
        chosen = await route(case["text"])
        milliseconds.append(1000 * (time.perf_counter() - start))
        right += chosen == case["route"]
        if show_misses and chosen != case["route"]:
            print(f"{case['text']!r}: {chosen}, not {case['route']}")

    count = len(milliseconds)
    print(f"accuracy: {right / count:.1%} ({right} of {count})")
    mean, median = statistics.mean(milliseconds), statistics.median(milliseconds)
    print(f"ms per step: {mean:.1f} mean, {median:.1f} median")
    if sys.platform != "win32":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"peak RSS: {peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the cases routed wrongly")
    options = parser.parse_args()
    asyncio.run(measure(options.file, options.misses))
