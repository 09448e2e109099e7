"""`opfor inject` as others see it on the wire."""

import gc
import os
import signal
import subprocess
import time
from itertools import pairwise

import numpy as np
import pyproj
import pytest

import opfor
from opfor.bridge.dis.fields import parse_entity_type
from opfor.bridge.dis.layouts import PduType
from opfor.cgf.skirmish.adapters.stepper import Stepper
from tests.cgf.live.wire import each_of, entity, pdu, xyz
from tests.support import free_port, need_program, opfor_json, run_opfor

TO_GEODETIC = pyproj.Transformer.from_crs(4978, 4979)
FROZEN, DEACTIVATED = 1 << 21, 1 << 23
WARHEAD = """
[[munitions]]
matches = "2.9.*"
damage = 120
blast_radius_m = 150
"""


@pytest.mark.parametrize("scenario", ["kite-15v15", "duel"])
def test_the_live_battle_is_the_offline_battle(scenario, duel):
    scenario = duel(gap_m=2500) if scenario == "duel" else scenario
    url = f"udp://127.0.0.1:{free_port()}"
    live = ["--force", "all", "--until-decided", "--speed", 1000, "--dis", url]
    played = opfor_json("inject", scenario, "--seed", 3, *live)
    scored = opfor_json("evaluate", scenario, "--seed", 3, "--battles", 1)
    assert (played["score"], played["digest"]) == (scored["score"], scored["digest"])
    assert (played["ended"], played["ticks"]) == ("decided", scored["ticks"])
    assert played["destroyed"]


def test_a_program_that_injects_again_and_again_keeps_no_earlier_battle(duel):
    def battles():
        return sum(type(each) is Stepper for each in gc.get_objects())

    gc.disable()  # in earnest it may not look at old objects for a long time
    try:
        before = battles()
        opfor.inject(duel(), dis=f"udp://127.0.0.1:{free_port()}", duration_s=1, speed=100)
        kept = battles()
        opfor.inject(duel(), dis=f"udp://127.0.0.1:{free_port()}", duration_s=1, speed=100)
        assert battles() <= max(kept, before)  # compiling may keep the first
    finally:
        gc.enable()


@pytest.mark.parametrize("version", [6, 7])
def test_tshark_and_opendis_read_a_battle(version, duel, inject, wire, tmp_path):
    options = ["--force", "all", "--until-decided", "--speed", 5, "--dis-version", version]
    result = inject(duel(ground_m=700), *options, "--exercise", 9, "--dis", wire.url).result()
    wire.until_all_leave()

    first = next(state for state in wire.pdus(1) if state.marking.charactersString() == "RED-3")
    assert TO_GEODETIC.transform(*xyz(first.entityLocation)) == pytest.approx((36, -117, 700))
    assert (first.forceId, *vars(first.entityType).values()) == (2, 1, 1, 222, 1, 2, 6, 0)
    wrecks = [f"4177:3:{n}" for n, s in wire.states().items() if s.entityAppearance & 24 == 24]
    assert sorted(wrecks) == result["destroyed"] != []
    fires, bursts = ({p.eventID.eventNumber: p for p in wire.pdus(kind)} for kind in (2, 3))
    assert len(fires) == len(bursts) == result["shots"]
    for event, fire in fires.items():
        assert vars(fire.targetEntityID) == vars(bursts[event].targetEntityID)
        flown_m = np.linalg.norm(xyz(fire.location) - xyz(bursts[event].location))
        is_hit = bursts[event].detonationResult == 1  # a miss lands beyond the target
        assert flown_m - fire.range == pytest.approx(0 if is_hit else 30, abs=1)
        for round_ in fire.descriptor, bursts[event].descriptor:
            country = 222 if fire.firingEntityID.entityID <= 5 else 225
            assert (round_.munitionType.country, round_.warhead, round_.fuse) == (
                country,
                5000,
                1000,
            )
    assert {burst.detonationResult for burst in bursts.values()} == {1, 3}

    capture = tmp_path / "sent.pcap"
    dump = "".join(f"0000 {data.hex(' ')}\n" for data in wire.datagrams)
    wrap = [need_program("text2pcap"), "-q", "-u", "3000,3000", "-", capture]
    subprocess.run(wrap, input=dump, text=True, check=True)
    names = "_ws.malformed dis.proto_ver dis.exer_id dis.pdu_type dis.pdu_length dis.entity_marking"
    command = [need_program("tshark"), "-r", capture, "-Tfields"]
    printed = subprocess.check_output([*command, *(f"-e{n}" for n in names.split())], text=True)
    rows = [line.split("\t") for line in printed.splitlines()]
    assert len(rows) == result["pdus"]["sent"]
    kinds = ("1", "144"), ("2", "96"), ("3", "104")
    assert {tuple(row[:5]) for row in rows} == {("", str(version), "9", *kind) for kind in kinds}
    assert {"RED-1", "BLUE-4"} < {row[5] for row in rows}


def test_dead_reckoning_holds_at_any_speed(duel, inject, wire):
    options = ["--force", "all", "--hold-fire", "--speed", 4, "--duration", 10]
    result = inject(duel(gap_m=3000), *options, "--dis", wire.url).result()
    wire.until_all_leave()
    assert (result["shots"], result["simulated_s"], wire.pdus(2)) == (0, 10, [])
    track = [state for state in wire.pdus(1) if state.entityID.entityID == 1][:-1]
    fastest = max(np.linalg.norm(xyz(state.entityLinearVelocity)) for state in track)
    assert 4 * 10 < fastest < 4 * 15 * 1.26
    assert abs((track[-1].timestamp / 2**32 * 3600 - time.time() + 1800) % 3600 - 1800) < 120
    errors_m = []
    for before, after in pairwise(track):
        elapsed_s = (after.timestamp - before.timestamp) % 2**32 / 2**32 * 3600
        reckoned = xyz(before.entityLocation) + xyz(before.entityLinearVelocity) * elapsed_s
        reckoned += xyz(before.deadReckoningParameters.entityLinearAcceleration) * elapsed_s**2 / 2
        errors_m.append(np.linalg.norm(reckoned - xyz(after.entityLocation)))
    assert np.count_nonzero(np.array(errors_m) > 1) <= result["overruns"] < len(errors_m)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_deactivates_every_entity(name, duel, inject, wire):
    running = inject(duel(), "--dis", wire.url)
    assert {state.forceId for state in each_of(wire, 5).values()} == {2}
    running.send_signal(signal.Signals[name])
    assert running.result()["ended"] == "stopped"
    wire.until_all_leave()


def test_only_living_enemy_units_are_shot_and_their_owner_assesses_it(duel, inject, wire):
    running = inject(duel(), "--dis", wire.url, "--speed", 5)
    near = xyz(each_of(wire, 5)[3].entityLocation)
    wire.send(entity(1, near, force=2) + entity(2, near, force=3) + entity(3, near, force=0))
    wire.send(entity(4, near, "2.2.225.1.1.0.0") + entity(5, near, appearance=24))
    wire.send(entity(6, near, appearance=DEACTIVATED) + entity(7, near, exercise=2))
    wire.send(entity(8, (0, 0, 0)) + entity(9, near + 300, force=4))
    wire.until(lambda: len(wire.pdus(3)) > 40)
    running.terminate()
    assert running.result()["destroyed"] == ["9:1:5"]
    assert {fire.targetEntityID.entityID for fire in wire.pdus(2)} == {9}


def test_direct_hits_and_blast_damage_our_units_once(duel, inject, wire):
    running = inject(duel(more=WARHEAD), "--dis", wire.url)
    places = {number: xyz(state.entityLocation) for number, state in each_of(wire, 5).items()}
    unknown_round = {"event_id": (9, 1, 1), "target_id": (4177, 2, 5), "result": 1}
    wire.send(3 * pdu(PduType.DETONATION, location_m=places[5], **unknown_round))
    shell = {"event_id": (9, 1, 2), "munition_type": parse_entity_type("2.9.1.2.0.0.0")}
    wire.send(3 * pdu(PduType.DETONATION, location_m=places[1], result=3, **shell))
    wire.until(lambda: wire.states()[1].entityAppearance & 24)
    running.terminate()
    assert running.result()["destroyed"] == ["4177:2:1"]
    wire.until_all_leave()
    assert [wire.states()[n].entityAppearance >> 3 & 3 for n in range(1, 6)] == [3, 1, 0, 0, 2]


def test_simulation_management(duel, inject, wire):
    running = inject(duel(gap_m=3000), "--force", "all", "--wait-for-start", "--dis", wire.url)
    start = xyz(each_of(wire, 9)[1].entityLocation)

    def moved_m():
        return np.linalg.norm(xyz(wire.states()[1].entityLocation) - start)

    def order(kind, to, flag, **fields):
        number = len(wire.pdus(15)) + 1
        wire.send(pdu(kind, originating_id=(9, 9, 0), receiving_id=to, request_id=number, **fields))
        answer = wire.until(lambda: wire.pdus(15)[number - 1 :])[0]
        assert (answer.acknowledgeFlag, answer.responseFlag, answer.requestID) == (flag, 1, number)
        assert answer.receivingEntityID.siteID == 9

    assert all(state.entityAppearance & FROZEN for state in wire.pdus(1))
    order(PduType.START_RESUME, (65535, 65535, 0), 3)
    wire.until(lambda: moved_m() > 0.5)
    order(PduType.REMOVE_ENTITY, (4177, 3, 2), 2)
    wire.until(lambda: wire.states()[2].entityAppearance & DEACTIVATED)
    order(PduType.CREATE_ENTITY, (4177, 3, 2), 1)
    wire.until(lambda: not wire.states()[2].entityAppearance & (DEACTIVATED | 24))
    order(PduType.STOP_FREEZE, (4177, 3, 0), 4, frozen_behaviour=2)
    wire.until(lambda: wire.states()[1].entityAppearance & FROZEN)
    assert moved_m() > 0.5
    assert not xyz(wire.states()[1].entityLinearVelocity).any()
    order(PduType.STOP_FREEZE, (4177, 3, 0), 4, reason=6, frozen_behaviour=2)
    wire.until(lambda: moved_m() < 0.01)
    running.terminate()
    assert running.result()["frozen"]


def test_identifiers_in_use_are_refused_and_a_later_clash_is_reported(duel, inject, wire):
    scenario = duel(listen_s=1, dis=", heartbeat_s = 0.5")
    first = inject(scenario, "--dis", wire.url)
    each_of(wire, 5)
    second = run_opfor("inject", scenario, "--dis", wire.url, "--duration", 1)
    assert second.returncode == 1
    assert "4177:2:" in second.stderr.splitlines()[-1]
    assert not any(state.entityAppearance & DEACTIVATED for state in wire.pdus(1))

    wire.send(wire.datagrams[-5:])  # as a relay would
    wire.send(pdu(PduType.ENTITY_STATE, entity_id=(4177, 2, 1)))
    assert any("Identifier clash: 1 so far" in line for line in first.stderr)
    first.terminate()
    assert first.result()["pdus"]["clashes"] == 1


def test_an_overrun_is_reported_and_made_up(duel, inject, wire):
    running = inject(duel(), "--dis", wire.url, "--duration", 2)
    each_of(wire, 5)
    os.kill(running.pid, signal.SIGSTOP)
    time.sleep(0.4)
    os.kill(running.pid, signal.SIGCONT)
    assert running.result()["ticks"] == 20
    assert "Tick overruns" in running.notes


def test_a_local_unicast_port_is_left_to_its_owner(duel):
    url = f"udp://127.0.0.1:{free_port()}"
    assert "Only sending" in run_opfor("inject", duel(), "--dis", url, "--duration", 0.1).stderr
    assert "cannot both send" in run_opfor("inject", duel(), "--dis", url, "--listen", url).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--speed", "nan"], "--speed nan must be"), (["--dis", "127.0.0.1"], "expected udp://")],
)
def test_bad_options_get_one_line(options, cause, duel):
    finished = run_opfor("inject", duel(), *options)
    assert (finished.returncode, finished.stderr.count("\n")) == (1, 1)
    assert cause in finished.stderr
