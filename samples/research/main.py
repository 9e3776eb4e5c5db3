"""Write a short report on a question, and check its citations."""

import argparse
import sys
import textwrap
from pathlib import Path

from agents import make_writer

from agentkit import AgentKitError, Budget
from agentkit.integrations.documents import Documents
from agentkit.integrations.table import Table
from tools import DATA, Sources, check_citations

EXAMPLE = "Why did diesel use rise, and what were its total megawatt hours by season?"


def main(argv: list[str] | None = None) -> int:
    """Exit with 0 if the citations hold, 1 if they do not, and 2 if there is no report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="*", help=f"default: {EXAMPLE}")
    parser.add_argument("--folder", type=Path, help="your own .md and .txt files")
    parser.add_argument("--table", type=Path, help="your own CSV file")
    parser.add_argument("--decimal", choices=[".", ","], help="the table's decimal mark")
    parser.add_argument("--trace", action="store_true", help="show who called whom")
    args = parser.parse_args(argv)
    question = " ".join(args.question).strip()
    if not question and (args.folder or args.table):
        parser.error("give a question about your files")
    question = question or EXAMPLE

    try:
        csv = args.table or (None if args.folder else DATA / "power.csv")
        table = Table(csv, decimal=args.decimal) if csv else None
        sources = Sources(Documents(args.folder or DATA), table)
        result = make_writer(table).run(question, context=sources, budget=Budget(requests=30))
    except AgentKitError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2

    print(f"{question}\n\n{result.text}")
    if args.trace:
        print(f"\n{result.trace}")
    evidence, problems = check_citations(result, sources)
    show("Sources", evidence)
    show("Not verified", problems)
    if not problems:
        print("\nEvery citation points at something that the team read.")
    return 1 if problems else 0


def show(heading: str, lines: list[str]) -> None:
    """Print a section, unless it is empty."""
    if lines:
        print(f"\n{heading}")
    for line in lines:
        print(
            textwrap.fill(
                line, 88, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            )
        )


if __name__ == "__main__":
    sys.exit(main())
