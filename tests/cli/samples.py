"""Running a copied sample's own tests."""

import subprocess

from tests.course.notebooks import ROOT

SAMPLES = sorted(path.parent.name for path in ROOT.glob("samples/*/main.py"))
SERVICES = ("postgres", "redis")
NO_SERVICE = " and ".join(f"not {service}" for service in SERVICES)


def run(*command, cwd=None, env=None):
    """Run a command that must succeed, and return what it printed."""
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, errors="replace", timeout=1200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def passes_its_tests(python, folder, markers):
    """Samples share module names, so each is tested in a process of its own."""
    summary = run(python, "-m", "pytest", "-q", "-m", markers, cwd=folder).splitlines()[-1]
    assert "passed" in summary
    assert "skipped" not in summary
