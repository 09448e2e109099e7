"""A battle that is saved and restored goes on as if it had not been broken."""

import json
import os
import signal
import subprocess
import sys
import zipfile
from contextlib import closing

import numpy as np
import pytest

from opfor.cgf.drivers.live.checkpoints import keeper as keeping
from opfor.cgf.drivers.live.checkpoints.checkpoint import read_checkpoint, write_checkpoint
from opfor.cgf.drivers.live.checkpoints.shelf import Shelf
from opfor.cgf.drivers.live.orders.client import give_order, situation
from opfor.cgf.skirmish.state.weapons import GUIDED
from opfor.errors import OpforError
from opfor.scenarios.load import load_scenario
from tests.cgf.live.exercise import GUARD, GUARD_POST_M, RED, RESERVE, TRAINEE_M, exercise, gap_m
from tests.cgf.live.unplugged import VALLEY, Run
from tests.cgf.live.wire import Wire
from tests.support import opendis_pdu, opfor_json, run_opfor

DEACTIVATED = 1 << 23

# Runs `opfor`, and is killed half way through the save after one that has rounds in the air.
DIES_SAVING = """
import os, signal
import numpy as np
from opfor.cgf.drivers.live.checkpoints import keeper
from opfor.cli.main import main

write = keeper.write_checkpoint

def write_and_doom(checkpoint, *place, **options):
    write(checkpoint, *place, **options)
    if checkpoint.state.arrays["rounds"].size:
        save, left = np.save, iter(range(4, -1, -1))
        die = lambda: os.kill(os.getpid(), signal.SIGKILL)
        np.save = lambda *given, **how: save(*given, **how) if next(left) else die()

keeper.write_checkpoint = write_and_doom
main()
"""


@pytest.fixture(scope="module")
def fight(tmp_path_factory):
    """A commanded battle, saved with rounds in the air, and how it then ended."""
    run = Run()
    run.order("reinforce", "reserve")
    run.order("controller", "reserve", controller="fsm")
    run.order("controller", "screen", controller="doctrine")
    run.order("defend", "screen", places_m=[[500, 200]], radius_m=300)
    run.order("move", "ifv-2", places_m=[[-1500, -1500]])
    run.order("hold-fire", "screen-1")
    run.until(lambda: run.in_air() >= 2)
    run.path = run.save(tmp_path_factory.mktemp("saved") / "fight")
    run.saved_outcome, run.last_tick = run.world.outcome(), run.player.ticks + 600
    run.ending = run.digest_at(run.last_tick)
    assert run.ending.score != run.saved_outcome.score
    return run


def test_going_back_in_the_same_run_ends_in_the_same_bits(fight):
    fight.order("withdraw", places_m=[[3000, 1500]])
    fight.order("remove", "tank")
    assert fight.restore(fight.path).world.outcome() == fight.saved_outcome
    assert fight.in_air() >= 2
    assert fight.digest_at(fight.last_tick) == fight.ending


def test_so_does_a_new_run_with_other_slots_and_another_controller(fight):
    run = Run(controller="table", room=100).restore(fight.path)
    assert "Restored" in run.told[-1]
    assert [entry.text for entry in run.world.order_handler.log[:4]] == [
        entry.text for entry in fight.world.order_handler.log[:4]
    ]
    assert run.digest_at(fight.last_tick) == fight.ending


def test_a_missile_in_the_air_is_seen_to_fly_on_and_land(fight, tmp_path):
    def heard(turns):
        return [opendis_pdu(bytes(pdu)) for _ in range(turns) for pdu in fight.turn().payloads()]

    def ticks_left():
        rounds, count = fight.tables.rounds, fight.tables.clocks.rounds[0]
        is_guided = fight.tables.weapons.flight[rounds.weapon[:count]] == GUIDED
        return rounds.lands_tick[:count][is_guided].max(initial=0) - fight.tables.clocks.tick[0]

    def bursts(pdus):
        ends = [pdu.location for pdu in pdus if pdu.pduType == 3]
        return [(end.x, end.y, end.z) for end in ends]

    fight.restore(fight.path).until(lambda: ticks_left() > 20)
    path, turns = fight.save(tmp_path / "missile"), ticks_left() + 2
    unbroken = heard(turns)
    fight.restore(path)
    again = heard(turns)
    assert bursts(again) == bursts(unbroken) != []
    shown = {p.entityID.entityID for p in again if p.pduType == 1 and p.entityType.entityKind == 2}
    assert shown & {p.explodingEntityID.entityID for p in again if p.pduType == 3}


def changed(path, out, change):
    checkpoint = read_checkpoint(path)
    change(checkpoint.state)
    write_checkpoint(checkpoint, out, overwrite=True)
    return out


def column(state, table, name):
    return state.arrays[table][list(state.facts["columns"][table]).index(name)]


def test_columns_go_by_name(fight, tmp_path):
    def as_another_version_would(state):
        kinds, units = state.facts["columns"]["units"], state.arrays["units"]
        rows = dict(zip(kinds, units, strict=True)) | {"morale": units[0]}
        del rows["damage_level"]
        state.facts["columns"]["units"] = {name: kinds.get(name, "int32") for name in sorted(rows)}
        state.arrays["units"] = np.array([rows[name] for name in sorted(rows)])

    fight.restore(changed(fight.path, tmp_path / "other", as_another_version_would))
    assert fight.digest_at(fight.last_tick) == fight.ending


BAD = {
    "a route past the end": lambda s: column(s, "units", "route_end").fill(10**6),
    "a unit that there is not": lambda s: column(s, "units", "target").fill(10**6),
    "a weapon that there is not": lambda s: column(s, "rounds", "weapon").fill(9),
    "too many rounds": lambda s: column(s, "clocks", "rounds").fill(10**8),
    "no place": lambda s: column(s, "units", "east_m").fill(-1),
    "a unit short": lambda s: s.arrays.update(units=s.arrays["units"][:, 1:]),
    "no log": lambda s: s.facts.pop("log"),
}


@pytest.mark.parametrize("name", BAD)
def test_an_unsound_checkpoint_changes_nothing(fight, tmp_path, name):
    before = fight.world.outcome(), fight.player.ticks
    with pytest.raises(OpforError, match="bad: is damaged"):
        fight.restore(changed(fight.path, tmp_path / "bad", BAD[name]))
    assert (fight.world.outcome(), fight.player.ticks) == before


def test_what_is_no_checkpoint_is_refused(fight, tmp_path):
    whole, path = fight.path.read_bytes(), tmp_path / "bad.npz"
    for content in (b"", whole[: len(whole) // 2], whole[:500] + bytes(50) + whole[550:]):
        path.write_bytes(content)
        with pytest.raises(OpforError, match="is damaged"):
            read_checkpoint(path)
    np.savez(path, format=1, heading=np.array([print], object))  # which needs pickle
    with pytest.raises(OpforError, match="is damaged"):
        read_checkpoint(path)
    np.savez(path, format=2)
    with pytest.raises(OpforError, match="Upgrade"):
        read_checkpoint(path)
    with np.load(fight.path, allow_pickle=False) as plain:
        assert json.loads(plain["heading"].tobytes())["scenario"] == VALLEY


def test_another_scenario_or_force_is_refused_but_a_corrected_value_is_not(fight, tmp_path):
    text, path = load_scenario(VALLEY).file.text, tmp_path / "edited.toml"
    path.write_text(text.replace("count = 3", "count = 2"))
    with pytest.raises(OpforError, match="groups, orders"):
        Run(path).restore(fight.path)
    with pytest.raises(OpforError, match="--force all"):
        Run(force="opposing").restore(fight.path)
    path.write_text(text + "\n[unit_types.t72]\ntop_speed_mps = 7\n")
    assert 7 in Run(path).restore(fight.path).tables.units.top_speed_mps


def test_it_keeps_its_last_ten_and_outlives_a_full_disk(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    for day in range(7):
        (earlier := Shelf(VALLEY, "all")).make()
        for is_automatic in (True, False) if day == 0 else (True,):
            (path := earlier.new_path(is_automatic)).touch()
        os.utime(path.parent, (day, day))
    run = Run(autosave_s=1e-6)
    run.until(lambda: run.keeper.saved and "00013" in run.keeper.saved[-1].file)
    assert len(run.keeper.saved) == 10

    def no_room(*_, **__):
        raise OpforError("not written: No space left on device.")

    monkeypatch.setattr(keeping, "write_checkpoint", no_room)
    run.until(lambda: "No space left" in run.told[-1])
    assert len(list(tmp_path.rglob("*-auto.checkpoint"))) == 10 + 4
    assert len(list(tmp_path.rglob("*-saved.checkpoint"))) == 1


def test_no_tick_waits_for_the_disk(monkeypatch):
    read_end, write_end = os.pipe()
    monkeypatch.setattr(keeping, "write_checkpoint", lambda *_, **__: os.read(read_end, 1))
    run = Run(autosave_s=1e-6)
    run.digest_at(50)
    assert not run.keeper.saved
    os.close(write_end)
    run.until(lambda: run.keeper.saved)
    run.keeper.close()
    os.close(read_end)


@pytest.mark.posix
def test_after_a_kill_in_the_middle_of_a_save(fight, tmp_path):
    text, path = load_scenario(VALLEY).file.text, tmp_path / "valley.toml"
    path.write_text(text + "[dis]\nlisten_first_s = 0\nmax_remote_entities = 16")
    options = {"env": os.environ | {"XDG_STATE_HOME": str(tmp_path)}}
    with closing(Wire()) as wire:
        end = ["--duration", fight.last_tick / 10]
        playing = ["inject", path, "--dis", wire.url, "--speed", "50", *end]
        first = [*playing, "--restore", fight.path, "--site", "77", "--autosave", "0.02"]
        command = [sys.executable, "-c", DIES_SAVING, *map(str, first)]
        killed = subprocess.run(command, capture_output=True, timeout=600, check=False, **options)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        (torn,) = tmp_path.rglob("*.part")
        assert not zipfile.is_zipfile(torn)
        again = opfor_json(*playing, "--restore", "latest", **options)
    assert (again["identifiers"], again["ticks"]) == ("77:3", fight.last_tick)
    assert again["digest"] == fight.ending.digest


def test_others_see_the_same_entities_go_back(tmp_path):
    saved = tmp_path / "before it"
    with exercise(tmp_path) as drill:
        drill.put_trainee(*TRAINEE_M)
        assert run_opfor("order", "save", saved).stdout.startswith("Saved")
        with pytest.raises(OpforError, match="--overwrite"):
            give_order("save", file=saved)
        drill.order("remove", "GUARD")
        drill.order("reinforce", "RESERVE")
        drill.order("attack")
        drill.until(drill.fires)
        assert gap_m(drill.track(RED)[-1], (-30, 0)) > 300

        drill.watch_afresh()
        give_order("restore")
        drill.until_near(GUARD_POST_M, 1, GUARD)
        drill.until_near((-30, 0), 1, RED)
        drill.until(lambda: drill.states(RESERVE)[-1].entityAppearance & DEACTIVATED)
        assert [each.file for each in situation().checkpoints] == [str(saved)]
        drill.order("attack")
        drill.until(drill.fires)  # it still knows the trainee
