"""A notice for a widget whose kernel is gone."""

import traitlets
from anywidget import AnyWidget

from agentkit.widgets import asset


class KernelNotice(AnyWidget):
    """Hidden until its kernel is gone. Then it tells the user to run the cell again.

    It also switches off whatever has the class `ak-needs-kernel` in the box that holds it, and
    gives the keyboard back to the cell at a click outside that box.
    """

    _esm = asset("kernel_notice.js")
    _css = asset("kernel_notice.css")
    comm_id = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.comm_id = self.model_id
