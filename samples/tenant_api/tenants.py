"""Who the tenants are, and which of them an API key belongs to."""

import hashlib
import sys
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

DATA = Path(__file__).parent / "data" / "tenants.json"
DEMO_KEYS = {"birch": "demo-only-birch", "cedar": "demo-only-cedar"}


class Invoice(BaseModel):
    customer: str
    dollars: int


class Tenant(BaseModel):
    id: str = Field(pattern=r"^[a-z0-9_]+$")
    name: str
    plan: Literal["free", "pro"]
    invoices: dict[str, Invoice]


def choose_keys(settings: dict[str, str | None], host: str) -> dict[str, str]:
    """The keys by tenant id, from settings such as TENANT_KEY_BIRCH, or else the demo keys."""
    keys = {}
    for name in (name for name in settings if name.startswith("TENANT_KEY_")):
        key = keys[name.removeprefix("TENANT_KEY_").lower()] = (settings[name] or "").strip()
        if len(key) < 24 or not key.isascii():
            raise ValueError(f"{name} must be 24 or more ASCII characters. See .env.example.")
    if not keys and host != "127.0.0.1":
        raise ValueError("The demo keys are public, so only 127.0.0.1 has them. See .env.example.")
    if not keys:
        print(f"DEMO KEYS, not for production: {', '.join(DEMO_KEYS.values())}", file=sys.stderr)
    return keys or DEMO_KEYS


def owners(keys: dict[str, str]) -> dict[bytes, Tenant]:
    """Each tenant, by the digest of its key. Replace this with a query of your own database."""
    tenants = TypeAdapter(list[Tenant]).validate_json(DATA.read_text(encoding="utf-8-sig"))
    for id in keys:
        if [tenant.id for tenant in tenants].count(id) != 1:
            raise ValueError(f"There is a key for {id!r}. Add that tenant to {DATA}, once.")
    if len(set(keys.values())) < len(keys):
        raise ValueError("Two tenants have the same key. Give each its own.")
    return {digest(keys[tenant.id]): tenant for tenant in tenants if tenant.id in keys}


def digest(key: str) -> bytes:
    """The time that it takes to look this up says nothing of how nearly a wrong key matched."""
    return hashlib.sha256(key.encode()).digest()
