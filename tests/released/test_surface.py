"""Every name, argument and example in the released manual still works."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from tests.course.test_docs import run
from tests.released.surface import members

RELEASE = Path(__file__).parent / "c02edab"
SURFACE = json.loads((RELEASE / "surface.json").read_bytes())


@pytest.mark.parametrize("path", SURFACE)
def test_a_released_name_keeps_its_members_and_their_arguments(path):
    module, name = path.split(":")
    now = members(getattr(import_module(module), name))
    for member, before in SURFACE[path].items():
        assert member in now
        if before is not None:
            by_position = [each for each in before if not each.startswith("*")]
            assert now[member][: len(by_position)] == by_position
            for each in before:  # An option of a TypedDict shows no default.
                assert each in now[member] or f"{each.partition('=')[0]}=" in now[member]
            assert all("=" in each for each in set(now[member]) - set(before))


@pytest.mark.parametrize("page", sorted(RELEASE.glob("manual/*.txt")), ids=lambda page: page.stem)
def test_the_examples_of_the_released_manual_run(page, tmp_path):
    done = run(page, tmp_path)
    assert done.returncode == 0, done.stderr
