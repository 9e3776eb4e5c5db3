"""Run lessons from `build/site` in Chromium, and print what differs: python -m tests.site 00 07"""

import sys
import time
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tools"), str(ROOT / "notebooks")]


def print_errors(message):
    if message.type == "error" and "404" not in message.text:
        print("console:", message.text)


if __name__ == "__main__":
    from browser_site import lite
    from build_site import FOLDER

    from tests.site.lessons import differences, refused_solutions
    from tests.site.tab import room

    if (FOLDER / "run").is_dir():
        lite.refresh(ROOT, FOLDER / "run")
    else:
        sys.exit("First run: python start.py site")
    with room(FOLDER) as served:
        for start in sys.argv[1:]:
            for path in sorted(ROOT.glob(f"notebooks/{start}*.ipynb")):
                began, count = time.monotonic(), 0
                with served.learner() as tab:
                    tab.page.on("console", print_errors)
                    for difference in chain(differences(tab, path), refused_solutions(tab, path)):
                        count += 1
                        print(difference, end="\n\n", flush=True)
                print(f"{path.name}: {count} differ, {time.monotonic() - began:.0f} s", flush=True)
