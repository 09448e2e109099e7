"""Runs that are killed, or that fill the disk, end as if nothing had happened."""

import multiprocessing
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opfor.errors import OpforError
from opfor.evolve.evaluation.proposal import Proposal
from opfor.evolve.optimisers import OPTIMISERS
from opfor.evolve.runs.journal import Journal
from opfor.evolve.runs.run import evolve_controller
from tests.skirmishes import random_kiters, write_duel
from tests.support import OPFOR, need_program

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
SEARCHES = [(world, name) for world, names in OPTIMISERS.items() for name in names]
SHORT_GAME = """format = 1
world = "asteroids"
controller = "little"
duration_s = 5
table = {directions = 4, distances = 1, closing_speeds = 1}
ga = {population = 6, games = 2}
"""
OUT_OF_ROOM = 28


@pytest.fixture(scope="module", params=SEARCHES, ids="-".join)
def search(request, tmp_path_factory):
    """A function that runs into a folder, and the files of an unbroken run."""
    (world, name), folder = request.param, tmp_path_factory.mktemp("search")
    if world == "skirmish":
        scenario = write_duel(folder, rules={"duration_s": 10})
    else:
        (scenario := folder / "short.toml").write_text(SHORT_GAME)

    def run(out, **options):
        evolve_controller(scenario, folder / out, optimiser=name, generations=2, jobs=1, **options)

    run("unbroken")
    return run, folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def exit_code_of(function):
    """In a fork, which has its imports and kernels already."""
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.posix
def test_a_run_killed_at_its_writes_in_turn_ends_as_the_unbroken_one(search, request):
    """At every write for the default search. The others share its files, so at every third."""
    run, folder = search
    stride = 1 if "tactics" in request.node.name else 3
    out, visited = folder / "killed", folder / "visited"
    visited.write_text("")

    def die_at_a_new_point(event, arguments):
        """A point is an operation on one of the run's files, with the size that it has then."""
        is_write = event in ("os.rename", "os.mkdir") or (event == "open" and arguments[1] != "r")
        if is_write and (path := Path(str(arguments[0]))).is_relative_to(out):
            point = f"{event} {path} {path.is_file() and path.stat().st_size}"
            if point not in points:
                os.write(log, f"{point}\n".encode())
                points.append(point)
                if len(points) % stride == 0:
                    os.kill(os.getpid(), signal.SIGKILL)

    def run_until_killed():
        sys.addaudithook(die_at_a_new_point)
        run("killed")

    log = os.open(visited, os.O_WRONLY | os.O_APPEND)
    points = []
    while (code := exit_code_of(run_until_killed)) == -signal.SIGKILL:
        points = visited.read_text().splitlines()
    os.close(log)
    assert code == 0
    assert len(points) >= 10
    assert contents(out) == contents(folder / "unbroken")


def test_a_run_that_keeps_running_out_of_room_ends_as_the_unbroken_one(search):
    resource = pytest.importorskip("resource")
    run, folder = search
    whole = contents(folder / "unbroken")

    def run_with_room_for(file_bytes):
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
        with pytest.raises(OpforError, match=r"cramped.*the same command resumes"):
            run("cramped")
        os._exit(OUT_OF_ROOM)

    journal_bytes = len(whole["scores.jsonl"])
    limits = 0, 100, journal_bytes // 2, journal_bytes - 1, len(whole["report.html"]) - 1
    for limit in sorted(limits):
        assert exit_code_of(partial(run_with_room_for, limit)) == OUT_OF_ROOM
    run("cramped")
    assert contents(folder / "cramped") == whole


def test_a_search_from_a_given_controller_is_another_run(search):
    run, folder = search
    run("other", seed=1)  # the first run's winner may be where that run began
    run("again", start_from=folder / "other/best.toml")
    assert "--start-from best.toml" in (folder / "again/best.toml").read_text()
    assert (
        contents(folder / "again")["scores.jsonl"] != contents(folder / "unbroken")["scores.jsonl"]
    )
    with pytest.raises(OpforError, match="the start was a controller with digest"):
        run("again")


def test_the_command_names_a_full_disk_and_resumes_when_there_is_room(tmp_path):
    in_private = [need_program("unshare"), "--mount", "--map-root-user", "sh", "-ec"]
    (tmp_path / "disk").mkdir()
    mount = "mount -t tmpfs -o size=16k none disk"
    if subprocess.run([*in_private, mount], cwd=tmp_path, check=False).returncode:
        pytest.skip("cannot mount a small disk")
    command = [*OPFOR, "evolve", write_duel(tmp_path), "--generations", "3", "--out", "disk"]
    script = f'{mount}; "$@" || cp -r disk moved'
    shell = [*in_private, script, "sh", *command]
    stopped = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "No space left on device. Mend that, and the same command resumes." in stopped.stderr
    assert "Traceback" not in stopped.stderr
    for out in ("moved", "unbroken"):
        evolve_controller(tmp_path / "duel.toml", tmp_path / out, generations=3)
    assert contents(tmp_path / "moved") == contents(tmp_path / "unbroken")


def replay(path, seed=0):
    """Three rounds through a journal. Returns how many had to be played."""
    journal, played = Journal(path), []

    def scores_of(proposal):
        return np.random.default_rng(proposal.battles).random((2, 1, 1))

    for number in range(3):
        proposal = Proposal(random_kiters(seed, 2), np.array([number]))
        scores = journal.recall(proposal, lambda each: played.append(1) or scores_of(each))
        assert scores == pytest.approx(scores_of(proposal), rel=0, abs=0)
    return len(played)


@given(st.floats(0, 1), st.binary(max_size=3), st.booleans())
def test_a_journal_cut_or_damaged_anywhere_gives_the_true_scores(
    tmp_path_factory, share, rubbish, keeps_rest
):
    path = tmp_path_factory.mktemp("journal") / "scores.jsonl"
    assert (replay(path), replay(path)) == (3, 0)
    whole = path.read_bytes()
    cut = int(share * len(whole))
    path.write_bytes(whole[:cut] + rubbish + whole[cut + len(rubbish) :] * keeps_rest)
    assert replay(path) <= 3 - whole[:cut].count(b"\n")
    assert replay(path) == 0


def test_a_journal_of_other_controllers_is_refused_and_kept(tmp_path):
    replay(path := tmp_path / "scores.jsonl")
    before = path.read_bytes()
    with pytest.raises(OpforError, match="line 1: these scores are of other controllers"):
        replay(path, seed=1)
    assert path.read_bytes() == before
