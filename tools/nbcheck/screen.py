"""What a reader would see when a cell has finished, worked out from the kernel's messages."""

import hashlib
import json
import re
from typing import Any

Json = dict[str, Any]

WIDGET = "application/vnd.jupyter.widget-view+json"
OUTPUTS = {"stream", "display_data", "execute_result", "error"}
VISIBLE = ("_model_name", "description", "value", "disabled", "index", "titles", "_options_labels")

# All that may differ between two runs: times, what is drawn from them, and loopback ports.
# So does the "approval_id" of a card in the chat, and the chooser's advice between computers.
SANITISE = {
    r'<span class="ak-time">[^<]*</span>': '<span class="ak-time">TIME</span>',
    r'style="--t0:[^;"]*;\s*--t1:[^;"]*;?"': 'style="TIME"',
    r'data-timed="[^"]*"': 'data-timed="TIME"',
    r"\(\d+(\.\d+)? m?s\)": "(TIME)",
    r"(127\.0\.0\.1|localhost):\d+": r"\1:PORT",
    r"^Overwriting (?=\S+\.py$)": "Writing ",  # What %%writefile says when it is run again.
    r"This computer has \d+ GB of memory, so we advise .*": "ADVICE",
}


def sanitised(value: Any) -> Any:
    """A copy of some JSON without the parts that differ from run to run."""
    if isinstance(value, dict):
        return {key: sanitised(item) for key, item in value.items() if key != "approval_id"}
    if isinstance(value, list):
        return [sanitised(item) for item in value]
    if isinstance(value, str):
        for pattern, replacement in SANITISE.items():
            value = re.sub(pattern, replacement, value)
    return value


class Screen:
    """Follows updates, clearing and widgets as JupyterLab does, and keeps outputs in order."""

    def __init__(self) -> None:
        self.cell = ""
        """The id of the request that is running."""
        self.late: list[str] = []
        """What cells showed or changed after they had ended."""
        self._shown: list[Json] = []
        self._clear_on_next = False
        self._widgets: dict[str, Json] = {}
        self._on_page: list[str] = []
        self._fingerprinted: list[Any] = []

    def start(self, request_id: str) -> None:
        """Begin a cell."""
        self.cell, self._shown, self._clear_on_next = request_id, [], False

    def feed(self, message: Json) -> None:
        """Take in one message from the kernel."""
        kind, content = message["msg_type"], message["content"]
        if kind.startswith("comm_"):
            self._change_widget(kind, content)
        elif kind not in OUTPUTS | {"update_display_data", "clear_output"}:
            return
        elif message["parent_header"].get("msg_id") != self.cell:
            self.late.append(str(content))
        elif kind == "update_display_data":
            self._update(content)
        else:
            self._show(kind, content)

    def outputs(self) -> list[Json]:
        """The cell's outputs, in the form in which they are saved."""
        return self._tidy(self._shown)

    def widgets(self) -> list[Any]:
        """What every widget on the page shows now."""
        return [self._describe(each) for each in self._on_page if each in self._widgets]

    def widget_fingerprint(self) -> str | None:
        """A digest of `widgets()`, or None if they look as they did when last asked."""
        before, self._fingerprinted = self._fingerprinted, sanitised(self.widgets())
        if self._fingerprinted == before:
            return None
        text = json.dumps(self._fingerprinted, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def _show(self, kind: str, content: Json) -> None:
        # An Output widget takes over the outputs of the request whose id it holds.
        catchers = [w for w in self._widgets.values() if w.get("msg_id") == self.cell]
        area = catchers[-1]["outputs"] if catchers else self._shown
        if kind == "clear_output" and content["wait"]:
            self._clear_on_next = True
            return
        if kind == "clear_output" or self._clear_on_next:
            area.clear()
            self._clear_on_next = False
        if kind in OUTPUTS:
            area.append({"output_type": kind, **content})
            if view := content.get("data", {}).get(WIDGET):
                self._on_page.append(view["model_id"])

    def _update(self, content: Json) -> None:
        targets = [out for out in self._shown if out.get("transient") == content["transient"]]
        for output in targets:
            output["data"] = content["data"]
        if not targets:
            self.late.append(f"an update to another cell's display: {content['data']}")

    def _change_widget(self, kind: str, content: Json) -> None:
        if kind == "comm_close":
            self._widgets.pop(content["comm_id"], None)
        elif state := content["data"].get("state"):
            self._widgets.setdefault(content["comm_id"], {}).update(state)

    def _describe(self, reference: str) -> Json:
        state = self._linked(reference)
        if self._linked(state.get("layout", "")).get("display") == "none":
            return {}
        return {key: state[key] for key in VISIBLE if key in state} | {
            "outputs": self._tidy(state.get("outputs", [])),
            "children": [self._describe(child) for child in state.get("children", [])],
        }

    def _linked(self, reference: str) -> Json:
        return self._widgets.get(reference.removeprefix("IPY_MODEL_"), {})

    def _tidy(self, shown: list[Json]) -> list[Json]:
        tidy: list[Json] = []
        for output in shown:
            kind = output["output_type"]
            if kind == "stream":
                _add_text(tidy, output["name"], output["text"])
            elif kind == "error":
                # The frames would hold the paths of whoever ran the notebook.
                line = f"{output['ename']}: {output['evalue']}"
                keys = ("output_type", "ename", "evalue")
                tidy.append({key: output[key] for key in keys} | {"traceback": [line]})
            elif (
                WIDGET not in output["data"] or output["data"][WIDGET]["model_id"] in self._widgets
            ):
                # A widget is saved as its text or HTML: a saved view is an error on the next day.
                data = {key: value for key, value in output["data"].items() if key != WIDGET}
                tidy.append({"output_type": kind, "data": data, "metadata": {}})
        return tidy


def _add_text(outputs: list[Json], name: str, text: str) -> None:
    """Join text to its stream. The kernel keeps no order between stdout and stderr."""
    start = len(outputs)
    while start and outputs[start - 1]["output_type"] == "stream":
        start -= 1
        if outputs[start]["name"] == name:
            outputs[start]["text"] += text
            return
    place = start if name == "stdout" else len(outputs)
    outputs.insert(place, {"output_type": "stream", "name": name, "text": text})
