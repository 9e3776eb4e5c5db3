"""Tests marked `redis` start a Redis of their own, and are left out where none is installed."""

import shutil

LEFT_OUT = "Left out: the tests marked redis. To run them, install redis-server."


def pytest_configure(config):
    config.addinivalue_line("markers", "redis: needs redis-server")


def pytest_collection_modifyitems(config, items):
    if not shutil.which("redis-server"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("redis")])
        items[:] = [item for item in items if not item.get_closest_marker("redis")]


def pytest_terminal_summary(terminalreporter):
    if not shutil.which("redis-server"):
        terminalreporter.write_line(LEFT_OUT, yellow=True)
