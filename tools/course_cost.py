"""Estimate what notebooks would cost a learner on each hosted tier. It needs no key, and is free.

They run on their recordings, and each request that would have gone to the learner's own model is
sized. The rest is assumption: the options below.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import nbformat

from agentkit import Usage, estimate_cost
from agentkit.models.catalog import TIERS
from nbcheck.kernel import Kernel

TOOLS = Path(__file__).resolve().parent
NOTEBOOKS = TOOLS.parent / "notebooks"


class Asked(NamedTuple):
    """One request. Its tier is `None` if the agent names none, and so uses the learner's."""

    tier: str | None
    input_tokens: float
    output_tokens: float


@dataclass(frozen=True)
class Assumed:
    """How a day on an LLM differs from one pass on the recordings."""

    runs: int = 3
    """Times that each cell is run."""
    own_requests: int = 300
    """Further requests, of the average size, for exercises, chats and a lab."""
    input_factor: int = 2
    """Providers wrap tools in text of their own, and longer replies are read again."""
    reply_tokens: int = 150
    """The least that a reply holds."""
    cheap_reasoning: int = 200
    """Hidden tokens in each reply of the cheap tier, which asks for low effort."""
    smart_reasoning: int = 600


AS_COUNTED = Assumed(1, 0, 1, 0, 0, 0)


def measure(path: Path) -> list[Asked]:
    """Run a notebook, without saving it, and return the requests that a learner would pay for."""
    cells = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "requests")
        log.touch()
        kernel = Kernel(path.parent)
        try:
            meter = str(TOOLS / "cost_meter.py")
            kernel.ask(f"__import__('runpy').run_path({meter!r})['start']({str(log)!r})")
            for cell in cells:
                kernel.run(cell.source)
                if kernel.error and "raises-exception" not in cell.metadata.get("tags", []):
                    sys.exit(f"{path.name} cannot be counted. Mend this first: {kernel.error}")
        finally:
            kernel.stop()
        return [Asked(*json.loads(line)) for line in log.read_text(encoding="utf-8").splitlines()]


def totals(requests: list[Asked]) -> tuple[float, float]:
    """The tokens in, and the tokens out."""
    return sum(r.input_tokens for r in requests), sum(r.output_tokens for r in requests)


def dollars(requests: list[Asked], provider: str, chosen: str, assumed: Assumed) -> float | None:
    """The bill with `AGENTKIT_MODEL=provider:chosen`, or `None` if a model has no known price."""
    count = max(len(requests), 1)
    read, written = (tokens / count for tokens in totals(requests))
    weighted = [(each, assumed.runs) for each in requests]
    total = 0.0
    for asked, times in [*weighted, (Asked(None, read, written), assumed.own_requests)]:
        tier = asked.tier or chosen
        reasoning = assumed.cheap_reasoning if tier == "cheap" else assumed.smart_reasoning
        output = max(asked.output_tokens, assumed.reply_tokens) + reasoning
        usage = Usage(1, round(asked.input_tokens * assumed.input_factor), round(output))
        if (cost := estimate_cost(usage, f"{provider}:{tier}")) is None:
            return None
        total += times * cost
    return total


def table(requests: list[Asked], assumed: Assumed) -> str:
    """A row for each hosted tier, in Markdown."""
    lines = ["| `AGENTKIT_MODEL` | One pass, as counted | Estimate |", "|---|---|---|"]
    for provider, tiers in TIERS.items():
        for tier in tiers:
            bills = (dollars(requests, provider, tier, each) for each in (AS_COUNTED, assumed))
            shown = ("no known price" if bill is None else f"${bill:.2f}" for bill in bills)
            lines.append(f"| `{provider}:{tier}` | {' | '.join(shown)} |")
    return "\n".join(lines)


def main(arguments: list[str] | None = None) -> None:
    known = {path.name[:2]: path for path in sorted(NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", help="notebooks, as in: 00 03 17 (default: all)")
    for name, default in vars(Assumed()).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default, metavar="N")
    given = vars(parser.parse_args(arguments))
    numbers = [number.zfill(2) for number in given.pop("numbers")] or list(known)
    if unknown := [number for number in numbers if number not in known]:
        parser.error(f"There is no notebook {unknown[0]}. Choose from {' '.join(known)}.")
    if min(given.values()) < 0:
        parser.error("An assumption must be zero or more.")

    requests: list[Asked] = []
    for number in numbers:
        requests += (found := measure(known[number]))
        print(f"{known[number].name}: {len(found)} requests", flush=True)
    read, written = totals(requests)
    print(f"\nCounted: {len(requests)} requests, {read:,} tokens in and {written:,} out")
    print("Assumed:", ", ".join(f"{name}={value}" for name, value in given.items()))
    print(f"Prices: genai-prices {version('genai-prices')}\n\n{table(requests, Assumed(**given))}")


if __name__ == "__main__":
    main()
