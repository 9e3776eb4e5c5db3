"""Three made-up bike-share schemes that subscribe to one research assistant.

All three have a station called Market and a memo on each of the same subjects, so the same
question has three different right answers.
"""

from dataclasses import dataclass, field
from typing import Literal

Plan = Literal["free", "pro"]


@dataclass(frozen=True)
class Tenant:
    """One customer of the service, and its private data."""

    id: str
    name: str
    plan: Plan
    memos: dict[str, str] = field(repr=False)
    """By subject: "fares", "closures" and "staff"."""
    trips: dict[str, int] = field(repr=False)
    """Last year's trips, by station."""
    api_key: str | None = field(default=None, repr=False)
    """Its own key for a model provider, if it has brought one."""


def subscribers() -> dict[str, Tenant]:
    """Every tenant by id, made afresh."""
    everyone = [
        Tenant(
            id="wrenmouth",
            name="Wrenmouth Wheels",
            plan="pro",
            memos={
                "fares": "Wrenmouth will raise its fares to £1.80 a ride in April.",
                "closures": "Wrenmouth will close Harbour for a week to repair the sea wall.",
                "staff": "Wrenmouth will hire a third mechanic.",
            },
            trips={"Harbour": 15_700, "Market": 11_700, "Railway": 21_000},
        ),
        Tenant(
            id="alderbeck",
            name="Alderbeck Cycles",
            plan="free",
            memos={
                "fares": "Alderbeck will cut its fares to 90 pence a ride in May.",
                "closures": "Alderbeck will close Mill Lane for good.",
                "staff": "Alderbeck will train two volunteers.",
            },
            trips={"Market": 3_100, "Mill Lane": 450, "School": 1_900},
        ),
        Tenant(
            id="kestwick",
            name="Kestwick Pedals",
            plan="pro",
            memos={
                "fares": "Kestwick will freeze its fares at £2.20 a ride until December.",
                "closures": "Kestwick will close Stadium on match days.",
                "staff": "Kestwick will add a night shift.",
            },
            trips={"Castle": 18_400, "Market": 26_700, "Stadium": 9_300},
        ),
    ]
    return {tenant.id: tenant for tenant in everyone}
