"""Does the research sample's index pay? Times its first and second start on generated documents.

Each start is a whole process: it imports the kit, opens the folder and answers one question on the
practice model.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from tests.integrations.office import docx, heading, paragraph, pdf

SAMPLE = Path(__file__).parents[1] / "samples" / "research" / "main.py"
KINDS = ("pdf", "docx", "md", "txt")
PARAGRAPHS = 6  # in each document, of about 50 words each

WHO = ("The council", "The harbour office", "A contractor", "The school", "The clinic", "The mill")
DID = ("ordered", "inspected", "repaired", "sold", "counted", "replaced", "painted", "insured")
WHAT = ("windows", "benches", "pumps", "ladders", "radios", "boilers", "fences", "lamps", "vans")
WHEN = ("before the winter", "after the audit", "during the holidays", "at the end of the quarter")


def write(path: Path, rng: random.Random, last: str = "") -> None:
    """A short report. No two paragraphs are alike, so no cache of embeddings can help."""

    def sentence() -> str:
        who, did, what, when = map(rng.choice, (WHO, DID, WHAT, WHEN))
        return f"{who} {did} {rng.randrange(2, 900)} {what} {when}, as was agreed."

    texts = [" ".join(sentence() for _ in range(4)) for _ in range(PARAGRAPHS)]
    texts += [last] if last else []
    if path.suffix == ".pdf":
        lines = [textwrap.fill(text, 90) for text in texts]
        path.write_bytes(pdf(*("\n".join(lines[n : n + 2]) for n in range(0, len(lines), 2))))
    elif path.suffix == ".docx":
        path.write_bytes(docx(heading("Report"), *map(paragraph, texts)))
    else:
        path.write_text("\n\n".join(texts), encoding="utf-8")


def start(folder: Path, index: Path, expected: str) -> float:
    """Seconds for one run of the sample, which must give the right answer from the right page."""
    command = [sys.executable, str(SAMPLE), "When does the ferry sail?"]
    command += ["--folder", str(folder), "--index", str(index)]
    environment = os.environ | {"AGENTKIT_MODEL": "practice", "AGENTKIT_ENV_FILE": os.devnull}
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode or f"[0.pdf#page4-1] {expected}" not in done.stdout:
        sys.exit(f"The sample did not find the answer:\n{done.stdout}{done.stderr}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000)
    count = parser.parse_args().documents
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        folder, index = Path(name, "files"), Path(name, "index")
        folder.mkdir()
        for number in range(1, count):
            write(folder / f"{number}.{KINDS[number % len(KINDS)]}", rng)
        write(folder / "0.pdf", rng, fact := "The ferry sails at nine.")
        first, second = start(folder, index, fact), start(folder, index, fact)
        write(folder / "0.pdf", rng, fact := "The ferry sails at noon.")
        changed = start(folder, index, fact)
        size = sum(entry.stat().st_size for entry in index.glob("*/*"))

    print(f"{count:,} documents of {PARAGRAPHS} paragraphs: {', '.join(KINDS)}")
    print(f"First start: {first:.1f} s. The index takes {size / 1e6:.1f} MB")
    print(f"Second start: {second:.1f} s, {second / first:.3f} of the first")
    print(f"After one file changed: {changed:.1f} s, {changed / first:.3f} of the first")


if __name__ == "__main__":
    main()
