"""Does a session get slower or larger as it grows? Compares turn 20 with turn 2,000 on SQLite."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentkit import Agent, Reply, Request, Session, SQLiteStore, ToolCall

SAMPLES = 100
WINDOW = 10


class Instant:
    """One call and an answer each turn, at once: all that is left to time is agentkit."""

    async def respond(self, request: Request) -> Reply:
        return Reply("word " * 100) if request.messages[-1].calls else Reply("", [ToolCall("look")])


def look() -> str:
    return "result " * 150


class TimedStore(SQLiteStore):
    saves: list[float]

    def append(self, key: str, record: str) -> None:
        start = time.perf_counter()
        super().append(key, record)
        self.saves.append(time.perf_counter() - start)


agent = Agent("desk", model=Instant(), tools=[look])


def turn(store: SQLiteStore, id: str, max_turns: int | None = WINDOW) -> float:
    """Seconds to open a session afresh and run one turn, as a web server would."""
    start = time.perf_counter()
    agent.run("A question " * 10, session=Session(id, store=store, max_turns=max_turns))
    return time.perf_counter() - start


def peak_megabytes(path: Path, id: str) -> float:
    """The peak memory of a new process that runs one turn, with the whole history sent."""
    return float(subprocess.check_output([sys.executable, __file__, path, id]))


def main(folder: Path) -> None:
    young, old = TimedStore(folder / "young.db"), TimedStore(folder / "old.db")
    young.saves, old.saves = [], []
    for _ in range(1999):
        turn(old, "long")
    for sample in range(SAMPLES):
        for _ in range(19):
            turn(young, str(sample))
    young.saves, old.saves = [], []
    turns = [(turn(young, str(sample)), turn(old, "long")) for sample in range(SAMPLES)]
    for what, columns in {
        "Saving a record": (young.saves, old.saves),
        f"A turn, max_turns={WINDOW}": zip(*turns, strict=True),
    }.items():
        early, late = (statistics.median(column) * 1000 for column in columns)
        print(f"{what}: {early:.3f} ms at turn 20, {late:.3f} ms past 2,000: {late / early:.2f}")
    empty, long = peak_megabytes(old.path, "empty"), peak_megabytes(old.path, "long")
    print(f"Peak memory, no max_turns: {empty:.0f} MB empty, {long:.0f} MB past 2,000 turns")


if __name__ == "__main__":
    if sys.argv[1:]:
        turn(SQLiteStore(sys.argv[1]), sys.argv[2], max_turns=None)
        # Linux only. getrusage would report the parent's peak, which a child inherits.
        print(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1000)
    else:
        with tempfile.TemporaryDirectory() as name:
            main(Path(name))
