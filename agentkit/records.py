"""The stored format: one JSON object a record, each with a version. See docs/sessions.md."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from agentkit.errors import SetupError
from agentkit.store import Store

VERSION = 1


@dataclass(frozen=True)
class Log:
    """One list of records in a store: a session's history, or its state."""

    store: Store
    key: str

    def append(self, **fields: Any) -> None:
        self.store.append(self.key, json.dumps({"version": VERSION, **fields}))

    def newest_first(self) -> Iterator[dict[str, Any]]:
        for text in self.store.load(self.key):
            record = json.loads(text)
            if record["version"] > VERSION:
                raise SetupError(
                    f"{self.key!r} was stored by a newer agentkit. Upgrade to open this session."
                )
            yield record

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report a record that does not have the shape we wrote."""
        try:
            yield
        except (ValueError, LookupError, TypeError) as error:
            raise SetupError(
                f"A record of {self.key!r} in the store is damaged. Nothing was changed: restore "
                "a copy of the store, or use another session id."
            ) from error
