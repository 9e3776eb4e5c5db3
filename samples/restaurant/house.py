"""The restaurant's tables, hours and menu, read from data/restaurant.json."""

import datetime as dt
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

DATA = Path(__file__).parent / "data" / "restaurant.json"

Course = Literal["appetizers", "mains", "desserts", "drinks"]
Diet = Literal["vegetarian", "vegan", "gluten-free"]


class Dish(BaseModel, extra="forbid"):
    """One line of the menu."""

    name: str
    course: Course
    price: float
    contains: str
    diets: list[Diet] = []

    def __str__(self) -> str:
        return f"{self.name} (${self.price:.2f}): {self.contains}."


class House(BaseModel, extra="forbid"):
    """All that stays the same from one evening to the next."""

    name: str
    tables: dict[str, PositiveInt] = Field(min_length=1)
    """The seats at each table."""
    seatings: list[dt.time]
    meal_minutes: PositiveInt
    menu: list[Dish]
    """The first dish of each course is the one to recommend."""

    def dishes(self, course: Course | None, diet: Diet | None) -> list[Dish]:
        """The dishes of a course that suit a diet. `None` means any."""
        return [d for d in self.menu if course in (None, d.course) and diet in (None, *d.diets)]


def load(path: Path = DATA) -> House:
    """Read and check the file."""
    return House.model_validate_json(path.read_text(encoding="utf-8-sig"))
