"""What the patterns add to the time, CPU and memory of the requests they make.

    python benchmarks/patterns.py [--rounds N]

Waiting is measured through the openai SDK, against a loopback server in another process that takes
one second to reply. `Map` is measured on a model that replies at once, in a fresh process for each
size. Each figure is the median of its rounds. It exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from agentkit import Agent, Budget, Graph, Map, OpenAIModel, Parallel, Reply, Request
from agentkit.runnable import Runnable

KEY = "loopback-secret-0123456789"  # The one that tests/servers accepts.


class Instant:
    async def respond(self, request: Request) -> Reply:
        return Reply("Done.")


@contextmanager
def slow_model() -> Iterator[OpenAIModel]:
    command = [sys.executable, "-m", "tests.servers", "--delay", "1"]
    root, pipe = Path(__file__).parents[1], subprocess.PIPE
    with subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True) as server:
        url = server.stdout.readline().strip() if server.stdout else ""
        yield OpenAIModel("any", api_key=KEY, base_url=f"{url}/v1")


def seconds(team: Runnable) -> float:
    start = time.perf_counter()
    result = team.run("Go.")
    if failed := [span for span in result.trace.walk() if span.error]:
        sys.exit(f"{failed[0].name} failed: {failed[0].error}")
    return time.perf_counter() - start


def waits(rounds: int) -> tuple[float, float]:
    """The time of 50 agents over that of one, and of a graph over its critical path."""
    with slow_model() as model:
        agents = [Agent(f"agent{number}", model=model) for number in range(50)]
        a, b, c, d, e, f, g, h = agents[:8]
        # Eight members, and a longest chain of four: a, b, c, h.
        graph = Graph([(a, b), (b, c), (c, h), (a, d), (d, h), (e, f), (f, h), (g, c), (g, f)])
        seconds(a)  # Loads the SDK.
        times = [(seconds(a), seconds(Parallel(agents)), seconds(graph)) for _ in range(rounds)]
    one, fifty, eight = map(median, zip(*times, strict=True))
    print(f"one agent {one:.2f} s, 50 in parallel {fifty:.2f} s, the graph {eight:.2f} s")
    return fifty / one, eight / (4 * one)


def map_over(count: int) -> tuple[float, float]:
    """CPU seconds, and the peak megabytes of the process."""
    team = Map(Agent("worker", model=Instant()))
    team.run(["Warm up."])
    start = time.process_time()
    result = team.run([f"Task {number}." for number in range(count)], budget=Budget(requests=count))
    cpu = time.process_time() - start
    if result.usage.requests != count:
        raise RuntimeError(f"Only {result.usage.requests} of {count} tasks ran.")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)


def scaling(rounds: int) -> tuple[float, float]:
    """The CPU of 10,000 tasks over that of 1,000, and the memory of 10,000."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = pool.map(map_over, [1_000, 10_000] * rounds, chunksize=1)
    small, large = (median(cpu for cpu, _ in runs[first::2]) for first in (0, 1))
    print(f"Map: 1,000 tasks {small:.2f} s of CPU, 10,000 tasks {large:.2f} s")
    return large / small, max(peak for _, peak in runs)


def view_size() -> float:
    """The megabytes of HTML for a run with 1,000 requests."""
    tasks = [f"Task {number}. " * 50 for number in range(1_000)]
    result = Map(Agent("worker", model=Instant())).run(tasks, budget=Budget(requests=1_000))
    return len(result._repr_html_().encode()) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure the patterns against their targets.")
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    (parallel, graph), (cpu, memory) = waits(rounds), scaling(rounds)
    rows = [
        ("50 agents in parallel, times one agent", parallel, 1.4),
        ("A graph, times its critical path", graph, 1.1),
        ("Map over 10,000, times the CPU of 1,000", cpu, 12),
        ("Map over 10,000, peak MB", memory, 500),
        ("The view of 1,000 calls, MB", view_size(), 2),
    ]
    for what, value, target in rows:
        print(f"{what:42}{value:8.2f}  target {target:<4} {'met' if value <= target else 'MISSED'}")
    return any(value > target for _, value, target in rows)


if __name__ == "__main__":
    sys.exit(main())
