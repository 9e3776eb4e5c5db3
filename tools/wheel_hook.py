"""Puts the course's top files in the wheel, under agentkit/course.

Hatch's `sources` moves only folders, and its `force-include` would also write into a clone's
editable install.
"""

from typing import Any

from hatchling.builders.hooks.plugin.interface import (  # type: ignore[import-not-found]
    BuildHookInterface,
)


class TopFiles(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for name in self.config["files"]:
                build_data["force_include"][name] = f"agentkit/course/{name}"
