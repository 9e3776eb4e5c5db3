"""From the pieces of a stream, called deltas, to the whole that an unstreamed reply would hold."""

from typing import Any

from agentkit.models.history import JSON, read_call

GROWING = frozenset({"text", "summary", "thinking", "arguments"})
"""Inside a call or a block of reasoning, only these fields arrive in pieces."""


def join(whole: JSON, delta: JSON, *, all_text_grows: bool = True) -> None:
    """Add a delta to what has arrived so far."""
    for name, value in delta.items():
        so_far = whole.get(name)
        if isinstance(value, list) and isinstance(so_far, list | None):
            items = whole[name] = so_far or []
            for item in value:
                _join_item(items, item)
        elif isinstance(value, dict) and isinstance(so_far, dict):
            join(so_far, value, all_text_grows=False)
        elif type(value) is type(so_far) is str and (all_text_grows or name in GROWING):
            whole[name] += value
        elif value or so_far is None:
            whole[name] = value


def _join_item(items: list[Any], item: Any) -> None:
    """Add a call or a block to a list, or add to the one that it continues."""
    if isinstance(item, dict):
        alike = (e for e in reversed(items) if isinstance(e, dict))
        earlier = next((each for each in alike if each.get("index") == item.get("index")), None)
        if earlier and _continues(earlier, item):
            return join(earlier, item, all_text_grows=False)
    items.append(item)


def _continues(earlier: JSON, piece: JSON) -> bool:
    """The index cannot decide this alone, because some servers give everything the same one."""
    if not ("function" in earlier or "function" in piece):  # A block ends with its signature.
        is_open = not GROWING.isdisjoint(earlier) and not earlier.get("signature")
        return is_open and earlier.get("type") == piece.get("type")
    before, now = earlier.get("function") or {}, piece.get("function") or {}
    if piece.get("id") and piece["id"] != earlier.get("id"):
        return False
    if not (before.get("name") and now.get("name")):
        return True
    # Some servers repeat the name in each piece. It is a new call if a second object begins.
    arguments = (before.get("arguments") or "").strip()
    begins = arguments and (now.get("arguments") or "").lstrip().startswith("{")
    return before["name"] == now["name"] and not (
        begins and not read_call("", arguments, "").malformed
    )
