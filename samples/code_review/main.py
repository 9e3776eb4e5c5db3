"""Have three reviewers read a git diff at the same time."""

import argparse
import re
import sys
from pathlib import Path

from diffs import DiffError, File, parse
from redaction import redact
from sources import MAX_BYTES, decode, git_diff
from team import panel

from agentkit import AgentKitError, Budget, get_model
from tools import findings

EXAMPLE = Path(__file__).parent / "data" / "example.diff"
LOCAL_MAX_BYTES = 12_000  # The local model's 8,192 tokens must also hold findings and a review.


def main(argv: list[str] | None = None) -> int:
    """Exit with 1 if a security rule is broken, else 2 if anything is not reviewed, else 0."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", nargs="?", help="as for git diff (HEAD), or - for a pipe")
    parser.add_argument("--repo", type=Path, help="the repository (this folder)")
    parser.add_argument("--path", action="append", default=[], help="only this file or folder")
    parser.add_argument("--example", action="store_true", help="review data/example.diff")
    parser.add_argument("--trace", action="store_true", help="show who did what, and when")
    args = parser.parse_args(argv)
    if args.revision == "-" and (args.repo or args.path):
        parser.error("--repo and --path do not apply to a piped diff. Give them to git.")
    try:
        files = parse(decode(read_diff(args)))
        shown = [file for file in files if file.is_shown]
        missing = [file.path for file in files if not file.is_shown]
        code = review(shown, args.trace) if shown else 0
    except (DiffError, AgentKitError, OSError) as error:
        print(plain(f"Error: {error}"), file=sys.stderr)
        return 2
    show("Moved or empty, with no lines to review", [file.path for file in shown if not file.hunks])
    show("NOT REVIEWED: there is no unified diff of these. Use git diff, or diff -ruN", missing)
    if not files:
        print("There are no changes to review. Git sees a new file only after git add.")
    return code or (2 if missing else 0)


def read_diff(args: argparse.Namespace) -> bytes:
    """The diff that the options name. If they name none, a piped diff comes before git's."""
    if args.example:
        return EXAMPLE.read_bytes()
    if args.revision == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    if not (args.revision or args.repo or args.path or sys.stdin.isatty()):
        print("Reading standard input. To skip that, name a revision: HEAD.", file=sys.stderr)
        if piped := sys.stdin.buffer.read(MAX_BYTES + 1):
            return piped
    return git_diff(args.repo or Path(), args.revision or "HEAD", args.path)


def review(files: list[File], trace: bool) -> int:
    """Print the reviews, and return the exit code."""
    model, diff = getattr(get_model(), "name", ""), redact(files)
    task = f"Review this change.\n\n## Diff\n{diff}"
    if model == "practice":  # It cannot read code. The rules get the diff as context.
        print("The practice model is not an LLM. For one, AGENTKIT_MODEL=local.", file=sys.stderr)
        task = "Review this change."
    if (local := model.startswith("local")) and len(diff.encode()) > LOCAL_MAX_BYTES:
        raise DiffError(f"The local model takes {LOCAL_MAX_BYTES:,} bytes of diff. See --path.")
    budget = Budget(requests=12, seconds=None if local else 300)
    result = panel.run(task, context=files, budget=budget)
    reviews = {name: str(part.result or "").strip() for name, part in result.parts.items()}
    for name, text in reviews.items():
        show(name.title(), [text or f"No review. {result.parts[name].error or 'It was empty.'}"])
        # A model may drop a finding, or be talked out of one by the diff. The rules cannot.
        found = findings(name, files)
        left_out = [each for each in found if not re.search(rf"{re.escape(each[0])}\b", text)]
        show(f"Also found by the {name} rules", [" ".join(each) for each in left_out])
    show("Trace", [str(result.trace)] if trace else [])
    return 1 if any(findings("security", files)) else 0 if all(reviews.values()) else 2


def show(heading: str, lines: list[str]) -> None:
    if lines:
        print(plain("\n".join([heading, *lines])).replace("\n", "\n  "), end="\n\n")


def plain(text: str) -> str:
    """The text without the characters that would steer a terminal, or that it cannot print."""
    text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "?", text)
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


if __name__ == "__main__":
    sys.exit(main())
