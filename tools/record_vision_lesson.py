"""Serve a model that tools/vision_model.sh built, and record the lesson on pictures with it."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import record_lessons

SERVE = """
import os, sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.mmproj.path = "model.gguf", sys.argv[1]
params.hostnames, params.port, params.n_parallel = ["127.0.0.1"], 0, 1
params.cpuparams.n_threads = params.cpuparams_batch.n_threads = int(sys.argv[2])
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
sys.stdin.read()
os._exit(0)
"""


@contextmanager
def serve(folder: str | Path, projector: str = "mmproj.gguf", threads: int = 1) -> Iterator[str]:
    """The server of the `local` extra. Conda-forge's build needs minutes for one picture."""
    command = [sys.executable, "-c", SERVE, projector, str(threads)]
    with subprocess.Popen(command, cwd=folder, stdin=PIPE, stdout=PIPE, text=True) as process:
        url = next((line for line in process.stdout or () if line.startswith("http://")), None)
        if url is None:
            raise RuntimeError(f"The model in {folder} did not start.")
        yield url.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as printed by tools/vision_model.sh")
    folder = parser.parse_args().folder.resolve()
    if not (folder / "model.gguf").is_file():
        parser.error(f"{folder} has no model.gguf. Build one with tools/vision_model.sh.")
    with serve(folder, threads=2) as url:
        os.environ["AGENTKIT_BASE_URL"] = f"{url}/v1"
        lesson = record_lessons.NOTEBOOKS / record_lessons.NEEDS_VISION
        return record_lessons.main([str(lesson), "--model", f"compatible:{folder.name}"])


if __name__ == "__main__":
    sys.exit(main())
