"""The first year of a bike-share scheme in Wrenmouth, a made-up seaside town.

Nine short documents tell the story, and one table holds the figures behind it.
"""

from pathlib import Path

from agentkit.integrations.documents import Documents
from agentkit.integrations.table import Table
from agentkit.scenarios.research.website import Website

__all__ = ["DATA", "Website", "library", "serve_library", "trips"]

DATA = Path(__file__).parent / "data"


def library() -> Documents:
    """The documents, ready to search."""
    return Documents(DATA)


def trips() -> Table:
    """Trips, repairs and revenue, for each station in each month."""
    return Table(DATA / "trips.csv")


def serve_library() -> Website:
    """Put the documents on a website that only this computer can reach, until its `stop()`."""
    return Website(library())
