"""Faults planted in a copy of the Python example, which runs in a process of its own."""

import os
import signal
import subprocess
import threading

import pytest
import zmq

from opfor.bridge.lockstep.messages import control
from opfor.bridge.lockstep.peer import Federates
from opfor.bridge.lockstep.security import Key, write_key
from opfor.cgf.arena import open_arena
from opfor.cgf.drivers.lockstep.check import check_federate
from opfor.cgf.drivers.lockstep.pool import open_pool
from opfor.errors import OpforError
from opfor.evolve.evaluation.evaluate import evaluate
from tests.federates import built_in, python_example
from tests.support import OPFOR, free_port, run_opfor

SCENARIO = "kite-15v15"
IN_A_STEP = "        self.battle.move()\n"
UNIT = "self.battle.units[3]"


def at_tick_5(code):
    return (
        IN_A_STEP,
        f"{IN_A_STEP}        if self.tick == 5:\n            import os, time; {code}\n",
    )


def shot(**changes):
    fields = {"place": 0, "shooter": 1, "target": 20, "hit": 1, "damage": 1} | changes
    return at_tick_5(f"shots.append({fields})")


KILLED = at_tick_5("os.kill(os.getpid(), 9)")
FAULTS = {
    "killed": (KILLED, "at tick 5: it has gone"),
    "stalls": (at_tick_5("time.sleep(600)"), "at tick 5: it has not answered for 2 s"),
    "leaves": (at_tick_5("return dict(type='resign')"), "at tick 5: it resigned"),
    "fails": (at_tick_5("1 / 0"), "at tick 5: it reported an error: ZeroDivisionError"),
    "version": (("VERSION = 1", "VERSION = 2"), "before tick 0: it speaks version 2"),
    "tick": (at_tick_5("self.tick += 1"), "at tick 5: it asked for tick 7"),
    "shape": (at_tick_5(f"del {UNIT}"), 'at tick 5: it sent "units" in the wrong shape'),
    "nan": (at_tick_5(f"{UNIT}['up_m'] = math.nan"), "at tick 5: it sent up_m = NaN in row 3"),
    "infinite": (at_tick_5(f"{UNIT}['up_m'] = -math.inf"), "at tick 5: it sent up_m = -inf"),
    "health": (at_tick_5(f"{UNIT}['health'] = 999"), "at tick 6: it sent health = 999"),
    "target": (shot(target=10**6), "at tick 6: it sent an impossible shot"),
    "place": (shot(place=1), "at tick 6: it sent an impossible shot"),
    "huge": (at_tick_5("return dict(type=bytes(65 << 20))"), "over the limit of 64 MiB"),
    "not a map": (at_tick_5("return [1]"), "at tick 5: it sent something other than a map"),
}
FLAWS = {
    "repeats a battle": ("random.Random(seed)", "random.Random()"),
    "refuses a wrong tick": ('message["tick"] != self.tick', "False"),
    "refuses another version": ('(message["version"],', "(VERSION,"),
    "survives a bad message": ("recv_multipart()", "recv_multipart(); msgpack.unpackb(data)"),
    "serves the next client": ("            return None", "            self.force = 'nobody'"),
}


def failures(url, timeout_s=60):
    findings = check_federate(Federates(url, timeout_s=timeout_s))
    return {finding.check: finding.fix for finding in findings if not finding.passed}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_the_run_and_fails_the_check(fault, tmp_path):
    (change, message), timeout_s = FAULTS[fault], 2 if fault == "stalls" else 60
    with python_example(tmp_path, *change) as faulty, pytest.raises(OpforError) as caught:
        evaluate(SCENARIO, federates=Federates([faulty.url], timeout_s=timeout_s))
    assert f"federate {faulty.url}, " in str(caught.value)
    assert message in str(caught.value)
    with python_example(tmp_path, *change) as faulty:
        assert message in "".join(failures(faulty.url, timeout_s).values())


@pytest.mark.parametrize("check", FLAWS)
def test_the_check_finds_what_a_run_would_not(check, tmp_path):
    with python_example(tmp_path, *FLAWS[check]) as flawed:
        assert check in failures(flawed.url)


@pytest.mark.parametrize("force", [None, "friendly"])
def test_the_python_example_passes(force, tmp_path):
    with python_example(tmp_path, force=force) as sound:
        assert failures(sound.url) == {}


@pytest.mark.parametrize("change", [KILLED, FAULTS["nan"][0]])
def test_a_lost_replicas_battles_go_to_the_other(change, tmp_path):
    lost = []
    with python_example(tmp_path) as sound, python_example(tmp_path, *change) as faulty:
        both = Federates([faulty.url, sound.url], on_lost=lost.append)
        shared = evaluate(SCENARIO, "chase", battles=2, federates=both)
        assert shared == evaluate(SCENARIO, "chase", battles=2, federates=sound.url)
    assert len(lost) == 1
    assert f"{faulty.url}, at tick 5" in lost[0]


@pytest.mark.posix
def test_a_spare_takes_over_one_part_of_a_federation(tmp_path):
    with (
        python_example(tmp_path, *KILLED, "friendly") as faulty,
        python_example(tmp_path, force="friendly") as spare,
        python_example(tmp_path, force="opposing") as other,
    ):
        scores = [
            evaluate(SCENARIO, "chase", battles=1, federates=Federates([each.url for each in some]))
            for some in ((faulty, spare, other), (spare, other))
        ]
        assert faulty.wait() == -signal.SIGKILL
    assert scores[0] == scores[1]


@pytest.mark.posix
def test_a_slow_federate_is_named_and_ctrl_c_ends_the_wait(tmp_path):
    with python_example(tmp_path, *FAULTS["stalls"][0]) as slow:
        command = [*OPFOR, "evaluate", SCENARIO, "--federate", slow.url]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
            assert any(f"{slow.url}, at tick 5, has not answered" in line for line in run.stderr)
            run.send_signal(signal.SIGINT)
            assert run.wait(30) == 1
            assert "Traceback" not in run.stderr.read()


def test_a_slow_federate_is_waited_for(tmp_path):
    late = []
    with python_example(tmp_path, *at_tick_5("time.sleep(1.6)")) as slow:
        federates = Federates([slow.url], on_late=late.append)
        assert evaluate(SCENARIO, "chase", battles=1, federates=federates).ticks > 5
    assert slow.url in late[0]
    assert late[-1] == ""


def test_a_second_client_waits_until_the_first_has_died():
    arena, late = open_arena(SCENARIO), threading.Event()
    with built_in(SCENARIO) as served:
        with open_pool(served.url) as first:
            first.simulators(arena)
            with pytest.raises(OpforError, match="busy with another client"):
                evaluate(SCENARIO, federates=Federates([served.url], timeout_s=1))
        endless = [*OPFOR, "evaluate", SCENARIO, "--battles", "1000000", "--federate", served.url]
        with subprocess.Popen(endless, stderr=subprocess.PIPE, text=True) as doomed:
            assert any("Playing battles" in line for line in doomed.stderr)
            patient = Federates([served.url], on_late=lambda _: (late.set(), doomed.kill()))
            try:
                scored = evaluate(SCENARIO, battles=1, federates=patient)
            finally:
                doomed.kill()
    assert late.is_set()
    assert scored == evaluate(SCENARIO, battles=1)


def test_only_the_holder_of_the_key_gets_in(tmp_path):
    key, other = tmp_path / "key", tmp_path / "other"
    write_key(key), write_key(other)
    assert key.stat().st_mode & 0o077 == 0 or os.name != "posix"
    with built_in(SCENARIO, "--key", key) as served:
        for wrong in None, other:
            with pytest.raises(OpforError, match="turned us away"):
                evaluate(SCENARIO, federates=Federates([served.url], key=wrong))
        keyed = Federates([served.url], key=key)
        assert evaluate(SCENARIO, battles=1, federates=keyed) == evaluate(SCENARIO, battles=1)
        assert answers(served.url, key, key)
        assert not answers(served.url, key, other)  # knowing the public half is not enough


def answers(url, server, client):
    server, client = Key.read(server), Key.read(client)
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.curve_serverkey = 0, server.public.encode()
        socket.curve_publickey = client.public.encode()
        socket.curve_secretkey = client.secret.encode()
        socket.connect(url)
        socket.send(control("describe"))
        return socket.poll(20_000 if server == client else 1000)


def test_nobody_there_gets_one_line():
    url = f"tcp://127.0.0.1:{free_port()}"
    finished = run_opfor("evaluate", SCENARIO, "--federate", url, "--timeout", 1)
    assert finished.returncode == 1
    assert finished.stderr.endswith("could not be reached in 1 s. Start it first.\n")
