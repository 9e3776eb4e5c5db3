"""The restaurant's tables, hours and menu, read from data/restaurant.json."""

import datetime as dt
from typing import Literal

from pydantic import BaseModel, PositiveInt

Course = Literal["appetizers", "mains", "desserts", "drinks"]
Diet = Literal["vegetarian", "vegan"]
Allergen = Literal["nuts", "gluten", "dairy", "eggs", "fish", "shellfish"]


class Dish(BaseModel, extra="forbid"):
    name: str
    course: Course
    price: float
    contains: str
    diets: list[Diet]
    allergens: list[Allergen]

    def __str__(self) -> str:
        allergens = ", ".join(self.allergens) or "none that we track"
        return f"{self.name} (${self.price:.2f}): {self.contains}. Allergens: {allergens}."


class House(BaseModel, extra="forbid"):
    name: str
    tables: dict[str, PositiveInt]
    """The seats at each table."""
    seatings: list[dt.time]
    meal_minutes: PositiveInt
    menu: list[Dish]
