import signal
import subprocess
import time

import filelock
import pytest

from opfor.errors import OpforError
from opfor.evolve.runs.run import evolve_controller
from tests.support import OPFOR, opfor_json, run_opfor


def test_a_budget_covers_search_and_validation(tmp_path, duel):
    result = evolve_controller(duel, tmp_path / "run", budget=1000)
    assert 800 < result.battles <= 1000
    assert result.held_out_interval[0] > result.baseline_score
    with pytest.raises(OpforError, match="before the first generation"):
        evolve_controller(duel, tmp_path / "small", budget=10)


@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
@pytest.mark.posix
def test_an_interrupted_run_resumes_to_the_unbroken_result(tmp_path, duel, ending):
    arguments = ["evolve", str(duel), "--generations", "12", "--out"]
    journal = tmp_path / "broken" / "scores.jsonl"
    with subprocess.Popen([*OPFOR, *arguments, journal.parent], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size):
            time.sleep(0.005)
        process.send_signal(signal.Signals[ending])
        assert b"Traceback" not in process.stderr.read()
    assert not (journal.parent / "best.toml").exists()
    with journal.open("a") as cut_short:
        cut_short.write("[[[0.5,")
    for folder in ("broken", "unbroken"):
        opfor_json(*arguments, tmp_path / folder)
    for name in ("best.toml", "scores.jsonl", "report.html"):
        assert (tmp_path / "broken" / name).read_text() == (
            tmp_path / "unbroken" / name
        ).read_text()


def test_a_folder_is_never_shared_with_another_run(tmp_path, duel):
    out = tmp_path / "run"
    before = evolve_controller(duel, out, generations=1).controller.read_text()
    with pytest.raises(OpforError, match="seed was 0 and is now 1"):
        evolve_controller(duel, out, generations=1, seed=1)
    with pytest.raises(OpforError, match="holds a longer run"):
        evolve_controller(duel, out, generations=0)
    with filelock.FileLock(out / ".lock"):
        assert "another opfor" in run_opfor("evolve", duel, "--out", out).stderr
    duel.write_text(duel.read_text().replace("count = 5", "count = 6"))
    with pytest.raises(OpforError, match=r"scenario 1, groups\[2\].count was 5 and is now 6"):
        evolve_controller(duel, out, generations=1)
    (out / "run.json").unlink()
    with pytest.raises(OpforError, match="would be overwritten"):
        evolve_controller(duel, out, generations=1)
    assert (out / "best.toml").read_text() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "A budget of 0 battles ends before the first generation"),
        ({"generations": -1}, "generations = -1 should be 0 or more"),
        ({"jobs": -1}, "jobs = -1 should be 1 or more"),
        ({"scenarios": []}, "Name at least one scenario"),
    ],
)
def test_python_is_refused_what_the_command_line_is(duel, tmp_path, options, message):
    with pytest.raises(OpforError, match=message):
        evolve_controller(**{"scenarios": duel, "out": tmp_path / "run"} | options)
