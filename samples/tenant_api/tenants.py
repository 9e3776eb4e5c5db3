"""Who the tenants are, and which of them an API key belongs to."""

import hashlib
import hmac
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

DATA = Path(__file__).parent / "data" / "tenants.json"
SHORTEST_KEY = 24

DEMO_KEYS = {"birch": "demo-only-birch", "cedar": "demo-only-cedar"}
"""NOT SECRET: they are printed in the README. main.py serves them only on 127.0.0.1."""


class Invoice(BaseModel):
    customer: str
    dollars: int


class Tenant(BaseModel):
    id: str = Field(pattern=r"^[a-z0-9_]+$")
    name: str
    plan: Literal["free", "pro"]
    invoices: dict[str, Invoice]


def load_tenants() -> list[Tenant]:
    """Replace this with a query of your own database."""
    tenants = TypeAdapter(list[Tenant]).validate_json(DATA.read_text(encoding="utf-8-sig"))
    if len({tenant.id for tenant in tenants}) < len(tenants):
        raise ValueError(f"Two tenants in {DATA} have the same id. Give each its own.")
    return tenants


def keys_in(settings: Mapping[str, str | None]) -> dict[str, str]:
    """The keys by tenant id, from settings such as TENANT_KEY_BIRCH."""
    keys = {
        name.removeprefix("TENANT_KEY_").lower(): (value or "").strip()
        for name, value in settings.items()
        if name.startswith("TENANT_KEY_")
    }
    for id, key in keys.items():
        if len(key) < SHORTEST_KEY or not key.isascii():
            raise ValueError(
                f"TENANT_KEY_{id.upper()} must be {SHORTEST_KEY} or more ASCII characters. "
                ".env.example shows how to make one."
            )
    return keys


class Keyring:
    """Finds a key's tenant, in a time that says nothing of how nearly a wrong key matched."""

    def __init__(self, keys: Mapping[str, str]) -> None:
        tenants = {tenant.id: tenant for tenant in load_tenants()}
        if unknown := keys.keys() - tenants.keys():
            raise ValueError(f"There is a key for {min(unknown)!r}. Add that tenant to {DATA}.")
        if len(set(keys.values())) < len(keys):
            raise ValueError("Two tenants have the same key. Give each its own.")
        self._owners = [(_digest(key), tenants[id]) for id, key in keys.items()]

    def owner(self, key: str) -> Tenant | None:
        given = _digest(key)
        found = [tenant for known, tenant in self._owners if hmac.compare_digest(known, given)]
        return found[0] if found else None


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
