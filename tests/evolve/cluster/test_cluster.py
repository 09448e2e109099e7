"""A real scheduler and real workers, set up with TLS as docs/how-to/evolve.md says."""

import os
import re
import socket
import subprocess
from functools import partial
from pathlib import Path

import dask.config
import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opfor.errors import OpforError
from opfor.evolve.cluster.client import deal, require_tls_beyond_loopback
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.evolve.evaluation.harness import Harness
from opfor.evolve.runs.run import evolve_controller
from tests.clusters import NO_DASHBOARD, Dask
from tests.skirmishes import random_arena, random_kiters, write_duel
from tests.support import free_port, need_program, opfor_json

GUIDE = (Path(__file__).parents[3] / "docs/how-to/evolve.md").read_text()
IMPATIENT = {"distributed.comm.timeouts.connect": "1s"}


def make_keys(folder):
    """Returns dask's configuration for them."""
    need_program("openssl")
    commands, settings = re.findall(r"```\w+\n(.*?)```", GUIDE.split("## TLS")[1], re.DOTALL)[:2]
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True, capture_output=True)
    (folder / "tls.yaml").write_text(settings := settings.replace("/etc/opfor", str(folder)))
    return yaml.safe_load(settings)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    settings, env = make_keys(folder), os.environ | {"DASK_CONFIG": str(folder / "tls.yaml")}
    with dask.config.set({"distributed.comm": _comm(settings)}), Dask(folder, "tls", env) as dasks:
        dasks.workers = [dasks.add_worker(), dasks.add_worker()]
        yield dasks


def _comm(settings):
    return dask.config.merge(dask.config.get("distributed.comm"), settings["distributed"]["comm"])


def test_the_command_gives_the_threaded_result_in_asteroids(cluster):
    arguments = ["asteroids", "--battles", 6, "--cluster", cluster.address]
    threaded = evaluate("asteroids", battles=6, jobs=1)
    on_cluster = opfor_json("evaluate", *arguments, env=cluster.env)
    assert (on_cluster["digest"], on_cluster["score"]) == (threaded.digest, threaded.score)


def test_workers_need_none_of_a_scenarios_files(cluster, tmp_path):
    harness = Harness([random_arena(tmp_path, seed=3).scenario, "line"], jobs=1)
    candidates = random_kiters(1, 5)
    threaded = harness.play(candidates, 7, range(4))
    with harness.on_cluster(cluster.address):
        for file in tmp_path.iterdir():  # workers unpack only when they first play
            file.unlink()
        assert np.array_equal(harness.play(candidates, 7, range(4)), threaded)


@pytest.mark.parametrize("optimiser", [None, "coevolve"])
def test_a_run_writes_the_same_files_as_on_threads(cluster, tmp_path, optimiser):
    evolve = partial(evolve_controller, write_duel(tmp_path), optimiser=optimiser)
    evolve(tmp_path / "threads", generations=1, jobs=1)
    evolve(tmp_path / "cluster", generations=1, cluster=cluster.address)
    for name in ("best.toml", "scores.jsonl", "report.html"):
        here, there = (tmp_path / folder / name for folder in ("threads", "cluster"))
        assert here.read_bytes() == there.read_bytes()


def test_a_worker_killed_part_way_changes_nothing(cluster):
    victim, played_by_then = cluster.workers.pop(), []

    def kill_once(progress):
        if progress.stage == "Playing battles" and progress.done > 20 and not played_by_then:
            played_by_then.append(progress.done)
            victim.kill()

    broken = evaluate("line", battles=300, cluster=cluster.address, watcher=kill_once)
    assert victim.wait(10) == -9
    assert played_by_then[0] < 150
    assert broken == evaluate("line", battles=300, jobs=1)


def test_a_worker_of_another_version_is_refused(cluster, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import opfor\nopfor.__version__ = '0.0.7'")
    path = os.pathsep.join([str(tmp_path), *os.environ.get("PYTHONPATH", "").split(os.pathsep)])
    stranger = cluster.add_worker("env", f"PYTHONPATH={path}")
    with pytest.raises(OpforError, match=r"Worker tls://127\.0\.0\.1:\d+ has opfor 0\.0\.7"):
        evaluate("line", cluster=cluster.address)
    stranger.kill()
    stranger.wait()


def test_a_worker_that_the_scheduler_cannot_connect_to_is_named(cluster, tmp_path):
    real, closed = (f"tls://127.0.0.1:{free_port(socket.SOCK_STREAM)}" for _ in range(2))
    env = cluster.env | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    with Dask(tmp_path, "tls", env) as walled:
        place = ["--listen-address", real, "--contact-address", closed, *NO_DASHBOARD]
        walled.add_worker(place=place)
        with pytest.raises(OpforError, match=f"{closed} has joined, but .* cannot connect"):
            evaluate("line", cluster=walled.address)


def test_a_client_with_other_keys_is_not_let_in(cluster, tmp_path):
    with (
        dask.config.set({"distributed.comm": _comm(make_keys(tmp_path)), **IMPATIENT}),
        pytest.raises(OpforError, match=r"cannot reach a dask scheduler.*same TLS set-up"),
    ):
        evaluate("line", cluster=cluster.address)


def test_beyond_loopback_tls_is_required_unless_waived():
    with dask.config.set({"distributed.comm.require-encryption": None}):
        for address in ("tcp://127.0.0.1:8786", "localhost:8786", "[::1]:1", "tls://head:8786"):
            require_tls_beyond_loopback(address)
        for address in ("tcp://head:8786", "192.0.2.1:8786", "head", "127.0.0.1.example:1"):
            with pytest.raises(OpforError, match="needs TLS"):
                require_tls_beyond_loopback(address)
    with dask.config.set({"distributed.comm.require-encryption": False}):
        require_tls_beyond_loopback("tcp://head:8786")


def test_a_missing_scheduler_is_explained(cluster):
    with dask.config.set(IMPATIENT):
        for address in (f"tls://127.0.0.1:{free_port(socket.SOCK_STREAM)}", "nonsense://x", " "):
            with pytest.raises(OpforError, match="scheduler"):
                evaluate("line", cluster=address)


def test_no_workers_and_a_lost_scheduler_are_explained_and_the_run_resumes(cluster, tmp_path):
    def kill_scheduler(progress):
        if progress.stage == "Evolving" and progress.done:
            doomed.scheduler.kill()

    duel, broken, unbroken = write_duel(tmp_path), tmp_path / "broken", tmp_path / "unbroken"
    with Dask(tmp_path, "tls", cluster.env) as doomed, dask.config.set(IMPATIENT):
        with pytest.raises(OpforError, match="has had no workers for 1 s"):
            evaluate(duel, cluster=doomed.address)
        doomed.add_worker()
        with pytest.raises(OpforError, match="the scheduler was lost"):
            evolve_controller(
                duel, broken, generations=1, cluster=doomed.address, watcher=kill_scheduler
            )
    assert (broken / "scores.jsonl").stat().st_size
    reports = [evolve_controller(duel, out, generations=1).report for out in (broken, unbroken)]
    assert reports[0].read_bytes() == reports[1].read_bytes()


@given(st.integers(1, 2000), st.integers(1, 300), st.integers(1, 500))
def test_every_battle_is_dealt_once_in_tasks_of_bounded_size(battles, threads, most_each):
    tasks = []
    while (dealt := sum(map(len, tasks))) < battles:
        tasks += deal(dealt, battles, threads, most_each)
    assert sorted(np.concatenate(tasks)) == list(range(battles))
    assert 1 <= min(map(len, tasks)) <= max(map(len, tasks)) <= most_each
