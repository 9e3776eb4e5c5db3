"""Open the documents and tables that a report may draw on, and note what had to be skipped."""

import asyncio
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agentkit import SetupError
from agentkit.integrations.documents import Documents
from agentkit.integrations.table import Table
from agentkit.integrations.web import FetchError, web_fetch

DATA = Path(__file__).parent / "data"
MAX_TABLES = 5  # Each one is a tool, and a model chooses badly among many.


@dataclass
class Sources:
    """What a report may draw on."""

    documents: Documents | None = None
    tables: dict[str, Table] = field(default_factory=dict)
    """By the name to cite each one by."""
    skipped: list[str] = field(default_factory=list)
    """Each file or page that was not used in full, with the cause."""


def open_example() -> Sources:
    return Sources(Documents(DATA), {"power.csv": Table(DATA / "power.csv")})


def open_files(
    folder: Path | None, table: Path | None, decimal: Literal[".", ","] | None, index: Path | None
) -> Sources:
    """A folder, a table or both. The folder's own tables are used unless one is named."""
    sources = Sources(tables={table.name: Table(table, decimal=decimal)} if table else {})
    if folder is None:
        return sources
    with warnings.catch_warnings(action="ignore"):  # main.py shows all that was skipped.
        sources.documents = documents = Documents(folder, index=index, csv=True)
    for cause in dict.fromkeys(documents.skipped.values()):  # 500 photos make one entry.
        names = [name for name, why in documents.skipped.items() if why == cause]
        sources.skipped.append(f"{', '.join(names)}: {cause}")
    for name in [] if table else [n for n in documents.files if n.lower().endswith(".csv")]:
        try:
            if len(sources.tables) == MAX_TABLES:
                raise SetupError(f"Only {MAX_TABLES} tables are used. Name this one with --table.")
            sources.tables[name] = Table(documents.folder / name, decimal=decimal)
        except SetupError as error:
            sources.skipped.append(f"{name}: No figures are calculated from it. {error}")
    return sources


def open_pages(urls: list[str]) -> Sources:
    """Web pages, as "page1.txt" and so on. No agent can fetch, so no page can send one anywhere."""
    skipped = []
    with tempfile.TemporaryDirectory() as folder:
        for number, url in enumerate(urls, start=1):
            try:
                fetch = web_fetch(allow=[url], max_characters=200_000)
                _address, *lines = asyncio.run(fetch(url)).splitlines()
                Path(folder, f"page{number}.txt").write_text("\n\n".join(lines), encoding="utf-8")
            except (FetchError, SetupError) as error:
                skipped.append(f"{url}: {str(error).removeprefix('In `allow`: ')}")
        if len(skipped) == len(urls):
            raise SetupError(f"No page could be read. {' '.join(skipped)}")
        return Sources(Documents(folder), skipped=skipped)
