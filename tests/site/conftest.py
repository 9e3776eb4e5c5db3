import os
from pathlib import Path

import pytest


@pytest.fixture(scope="package")
def site():
    """One server and one Chromium for all the tests here."""
    from playwright.sync_api import expect

    from tests.site.tab import PATIENCE, room

    expect.set_options(timeout=PATIENCE)
    with room(Path(os.environ["AGENTKIT_TEST_SITE"]).resolve()) as served:
        yield served


@pytest.fixture
def tab(site):
    """A new learner's empty tab. The test fails if it asks another host for anything."""
    site.elsewhere.clear()
    with site.learner() as tab:
        yield tab
    assert site.elsewhere == []
