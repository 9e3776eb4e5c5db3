"""Quayside Lettings, a made-up agency that looks after a block of flats."""

import re
from dataclasses import dataclass, field

HANDBOOK = {
    "pet|cat|dog": "Pets: one cat or small dog is welcome, if you tell the office first.",
    "bin|rubbish|recycling": "Bins: rubbish and recycling are collected on Thursday mornings.",
    "park|parking|car": "Parking: each flat has one space, and visitors use the yard.",
    "notice|move|moving|leave|leaving": "Moving out: give two months' notice in writing.",
}


@dataclass
class Job:
    """A repair that the caretaker has been asked to do."""

    flat_id: str
    problem: str
    status: str = "waiting for the caretaker"


def _jobs() -> dict[str, Job]:
    return {
        "J-201": Job("A11", "loose door handle", "done (finished on 9 March)"),
        "J-202": Job("B12", "noisy fan", "booked for 19 March"),
        "J-203": Job("C14", "cracked tile", "waiting for a part"),
    }


@dataclass
class Agency:
    """Each `Agency()` starts from the same four flats, and shares nothing with any other."""

    owed: dict[str, int] = field(
        default_factory=lambda: {"A11": 120, "B12": 450, "C14": 975, "D15": 60}
    )
    """Unpaid rent in dollars, by flat."""
    jobs: dict[str, Job] = field(default_factory=_jobs)
    call_outs: list[Job] = field(default_factory=list)
    """Every time that the engineer has been sent."""

    def balance(self, flat_id: str) -> str:
        """Look up how much rent a flat owes."""
        flat = self._flat(flat_id)
        return f"Flat {flat} owes ${self.owed[flat]} in rent."

    def write_off(self, flat_id: str) -> str:
        """Write off the rent that a flat owes."""
        flat = self._flat(flat_id)
        self.owed[flat] = 0
        return f"Flat {flat} now owes nothing."

    def report_repair(self, flat_id: str, problem: str) -> str:
        """Report something broken, for the caretaker to repair."""
        flat, job_id = self._flat(flat_id), f"J-{201 + len(self.jobs)}"
        self.jobs[job_id] = Job(flat, problem)
        return f"Logged job {job_id} for flat {flat}. The caretaker will come within five days."

    def job_status(self, job_id: str) -> str:
        """Look up the status of a repair job that has a number."""
        number = "J-" + re.sub(r"\D", "", str(job_id))
        if number not in self.jobs:
            raise LookupError(f"There is no job {job_id}. A job number looks like J-123.")
        return f"Job {number} ({self.jobs[number].problem}) is {self.jobs[number].status}."

    def call_out(self, flat_id: str, problem: str) -> str:
        """Send the emergency engineer to a gas leak, a flood or sparking electrics."""
        flat = self._flat(flat_id)
        self.call_outs.append(Job(flat, problem, "on the way"))
        return f"The engineer is on the way to flat {flat}. Please wait outside."

    def handbook(self, question: str) -> str:
        """Look up the house rules on pets, bins, parking and moving out."""
        found = [
            rule
            for words, rule in HANDBOOK.items()
            if re.search(rf"\b(?:{words})s?\b", question, re.IGNORECASE)
        ]
        return " ".join(found) or "The handbook covers only pets, bins, parking and moving out."

    def _flat(self, flat_id: str) -> str:
        flat = re.sub(r"^FLAT|[\s-]", "", str(flat_id).strip().upper())
        if flat not in self.owed:
            raise LookupError(f"There is no flat {flat_id}. The number is on your front door.")
        return flat
