"""The checks, hints and solutions behind the lessons. Reading on will spoil the answers.

Each lesson has a module here. The modules whose names start with `_` are the machinery.
"""

from exercises._browser import watch_cells
from exercises._checking import Exercise, NotAttempted, NotYet, exercise, scorecard
from exercises._demo import Demo
from exercises._overview import progress
from exercises._recorded import choose_model, recorded, use_recording
from exercises._restore import restore

__all__ = [
    "Demo",
    "Exercise",
    "NotAttempted",
    "NotYet",
    "choose_model",
    "exercise",
    "progress",
    "recorded",
    "restore",
    "scorecard",
    "use_recording",
]

watch_cells()
