"""Write a short report on a question, and check its citations."""

import argparse
import re
import sys
from pathlib import Path
from textwrap import indent

from platformdirs import user_cache_path
from sources import open_example, open_files, open_pages
from team import make_writer

from agentkit import AgentKitError, Budget, get_model
from agentkit.integrations.documents import NOT_FOUND
from tools import Evidence

INDEX = user_cache_path("agentkit", appauthor=False) / "research"
EXAMPLE = "Why did diesel use rise, and what were the total diesel megawatt hours by season?"
# Characters that a terminal obeys, and those that reverse the order of the text after them.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 if the citations hold, 1 if they do not or there are none, 2 on an error."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="*", help=f"default: {EXAMPLE}")
    parser.add_argument("--folder", type=Path, help="your PDF, Word, Markdown, text and CSV files")
    parser.add_argument("--table", type=Path, help="your own CSV file")
    parser.add_argument("--page", action="append", metavar="URL", help="a web page, or several")
    parser.add_argument("--decimal", choices=[".", ","], help="the tables' decimal mark")
    parser.add_argument("--index", type=Path, default=INDEX, help="default: %(default)s")
    parser.add_argument("--trace", action="store_true", help="show who called whom")
    args = parser.parse_args(argv)
    question, has_files = " ".join(args.question).strip(), args.folder or args.table
    if not question and (has_files or args.page):
        parser.error("give a question about your files")
    if has_files and args.page:
        parser.error("use --page without --folder and --table")
    try:
        if getattr(get_model("smart"), "name", "") == "practice":
            print("This is the practice model, not an LLM. See .env.example.", file=sys.stderr)
        if args.page:
            sources = open_pages(args.page)
            show("Pages", [f"page{n}.txt is {url}" for n, url in enumerate(args.page, start=1)])
        elif has_files:
            sources = open_files(args.folder, args.table, args.decimal, args.index)
        else:
            sources = open_example()
        show("Skipped, in whole or in part", sources.skipped)
        return report(question or EXAMPLE, Evidence(sources), trace=args.trace)
    except AgentKitError as error:
        print(CONTROLS.sub("?", f"Error: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def report(question: str, evidence: Evidence, *, trace: bool) -> int:
    """Print the report, and under it the sources to compare it with."""
    writer = make_writer(evidence.sources)
    result = writer.run(question, context=evidence, budget=Budget(requests=30))
    # With nothing to draw on, whatever a model wrote is made up.
    text = NOT_FOUND if evidence.unanswered and not evidence.given else result.text
    cited, problems = evidence.check(text)
    show(question, [text])
    show("Trace", [str(result.trace)] if trace else [])
    show("Searched for, and not found", evidence.unanswered)
    show("Sources", cited)
    show("Not verified", problems)
    return 1 if problems else 0


def show(heading: str, entries: list[str]) -> None:
    """Print a section, unless it is empty. A reply, a file or its name may hold escapes."""
    if entries:
        body = indent("\n".join(entries), "  ").replace("\r\n", "\n")
        print(CONTROLS.sub("?", f"{heading}\n{body}\n"))


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # For a pipe on Windows.
    sys.exit(main())
