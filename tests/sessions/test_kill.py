import multiprocessing
import random
import subprocess
import sys

from agentkit import Session, SQLiteStore
from tests.sessions import victim


def effects(folder, kind):
    lines = (folder / "effects").read_text().splitlines()
    return [line.split()[1] for line in lines if line.startswith(kind)]


def new_folder(parent, name):
    (folder := parent / name).mkdir()
    (folder / "effects").touch()
    return folder


def test_a_kill_at_any_of_100_points_loses_no_finished_step_and_repeats_none(tmp_path):
    whole = new_folder(tmp_path, "whole")
    lines = int(subprocess.check_output([sys.executable, "-m", victim.__name__, whole, "-1"]))
    assert len(effects(whole, "did")) == 18
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    processes = multiprocessing.get_context(method)
    processes.set_forkserver_preload(
        [victim.__name__, "agentkit.conversion.parameters", "dotenv", "filelock", "pytest"]
    )
    caught_in_a_call = 0

    for point in random.Random(0).sample(range(int(lines * 0.98)), 100):
        folder = new_folder(tmp_path, str(point))
        process = processes.Process(target=victim.converse_until, args=(folder, point))
        process.start()
        process.join()
        assert process.exitcode not in (0, 1), f"not killed at {point}"

        session = Session("s", store=(store := SQLiteStore(folder / "sessions.db")))
        calls = [call for step in session.history for call in step.calls if call.name == "act"]
        status = {call.arguments["what"]: call.status for call in calls}
        for what in effects(folder, "finished"):
            assert status[what] == "ok", point
            assert what in session.state["done"], point
        for what in effects(folder, "did"):
            assert what in status or what.endswith(("clerk", "gated")), point
        caught_in_a_call += "unknown" in status.values()

        victim.converse(folder)  # It raises if the session is still locked.
        did = effects(folder, "did")
        assert len(did) == len(set(did)), point
        assert [m.text for m in session.history if m.starts_turn] == victim.TURNS
        assert session.active_agent == "back", point
        store.close()

    assert caught_in_a_call > 5
