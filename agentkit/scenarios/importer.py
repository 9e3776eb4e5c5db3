"""Kestrel Coffee, a made-up importer, and what it can find out about five made-up growers."""

from dataclasses import dataclass, field

REPORT_FEE = 40
"""Dollars, for each request to the credit bureau."""
LEDGER = {"Altomar": (14, 1), "Brisaverde": (9, 4)}
"""Deliveries, and how many of them were late."""
GRADES = {"Altomar": "A", "Brisaverde": "B", "Corvella": "C", "Dunmara": "A"}
NEWS = {
    "Altomar": {
        5: "Frost and cold weather destroyed a third of the crop at {}.",
        12: "Pickers at {} ended their strike after winning higher wages.",
    },
    "Brisaverde": {
        2: "A port closure has left shipping containers from {} stuck for weeks.",
        8: "Inspectors found banned pesticide chemicals in beans from {}.",
    },
    "Corvella": {
        7: "A court ruled against {} in a lawsuit over stolen land.",
        13: "Drought and a lack of rain have halved the harvest at {}.",
    },
    "Dunmara": {
        4: "Workers at {} walked out on strike over unpaid wages.",
        11: "A fungus disease is spreading through the plants at {}.",
    },
    "Esperon": {
        1: "A fire burned down the main warehouse at {}.",
        9: "Floods and heavy storms washed away the only road to {}.",
    },
}
"""Each supplier's real news, by its place among the stories, counting from 1."""
ROUTINE = [
    "{} has unveiled a new logo, drawn by a student at the local art college.",
    "The football team that {} sponsors has reached the regional cup final.",
    "A travel magazine has printed twelve pages of photographs taken at {}.",
    "The founder of {} has written a book of her grandmother's cake recipes.",
    "{} will have a stand in the second hall at the autumn trade fair.",
    "A brass band played at the party for the fortieth birthday of {}.",
    "{} has moved its website to a new address, and added a picture gallery.",
    "The visitor centre at {} now opens on Sundays, and has a gift shop.",
    "A television quiz had a question about {}, which nobody got right.",
    "{} has given forty second-hand bicycles to the village school.",
    "A rare blue parrot has been seen nesting in the old clock tower at {}.",
]
PADDING = (
    "Our correspondent asked for a comment, and had received none by the time we went to press. "
    "Subscribe today for unlimited access to prices, podcasts and our weekly newsletter. "
)


@dataclass(frozen=True)
class Story:
    """One article in the trade press. Its headline holds all the news that there is in it."""

    source: str
    headline: str
    body: str


@dataclass
class Office:
    """Wherever a method takes a `supplier`, any text that names exactly one will do."""

    spent: int = 0
    """Dollars paid to the credit bureau."""
    suppliers: tuple[str, ...] = field(default=tuple(NEWS), init=False)

    def identify(self, supplier: str) -> str:
        """The name of the one supplier that a text mentions."""
        named = [name for name in self.suppliers if name.lower() in supplier.lower()]
        if len(named) != 1:
            raise LookupError(f"Name exactly one of these suppliers: {', '.join(self.suppliers)}.")
        return named[0]

    def is_new(self, supplier: str) -> bool:
        """Whether we have never bought from a supplier."""
        return self.identify(supplier) not in LEDGER

    def deliveries(self, supplier: str) -> str:
        """A supplier's delivery record, from our own ledger."""
        name = self.identify(supplier)
        if name not in LEDGER:
            return f"[ledger] We have never bought from {name}."
        total, late = LEDGER[name]
        return f"[ledger] {name} has made {total} deliveries to us, {late} of them late."

    def stories(self, supplier: str) -> list[Story]:
        """Everything that the trade press has written about a supplier."""
        name = self.identify(supplier)
        lines = list(ROUTINE)
        for place, news in NEWS[name].items():
            lines.insert(place - 1, news)
        headlines = [line.format(name) for line in lines]
        return [
            Story(f"[press-{number}]", headline, f"{headline} {PADDING * 14}".strip())
            for number, headline in enumerate(headlines, 1)
        ]

    def credit_report(self, supplier: str) -> str:
        """Buy a supplier's credit grade. The bureau charges even if it has no file."""
        name = self.identify(supplier)
        self.spent += REPORT_FEE
        if name not in GRADES:
            raise LookupError(f"The bureau has no file on {name}.")
        return f"[bureau] {name} has credit grade {GRADES[name]}."
