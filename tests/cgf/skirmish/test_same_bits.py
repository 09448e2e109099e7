"""One seed gives one battle, however it is computed."""

import numpy as np
import pytest
import tomlkit

from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.evolve.evaluation.evaluate import evaluate
from opfor.scenarios.catalogue import SCENARIOS
from tests.cgf.skirmish.fights import write_combined_arms
from tests.skirmishes import random_arena, random_kiters
from tests.support import opfor_json

STATE = ["score", "digest", "ticks", "won"]


def combined_arms(folder, seed):
    return open_arena(write_combined_arms(folder, seed, 4, has_riders=True, controller="kite"))


def stepped(arena, candidates, battles):
    stepper = Stepper(arena.field, candidates, arena.opponent, battles)
    while len(going := np.flatnonzero(~stepper.decided())):
        stepper.run(places=going)
    return stepper.outcomes()


@pytest.mark.parametrize("name", ["kite-8v50", "kite-15v15"])
def test_threads_change_nothing(name):
    one, three = (evaluate(name, battles=12, seed=5, jobs=jobs) for jobs in (1, 3))
    assert one == three
    assert one.digest != evaluate(name, battles=12, seed=6).digest
    assert opfor_json("evaluate", name, "--battles", 12, "--seed", 5)["digest"] == one.digest


@pytest.mark.parametrize("seed", range(3))
def test_packing_and_finding_neighbours_change_nothing_in_a_real_fight(tmp_path, seed):
    arena = combined_arms(tmp_path, seed)
    candidates, battles = random_kiters(seed, 2, arena.unit_types), Battles.each(2, range(4), 2)
    packed = arena.play(candidates, battles)
    assert packed["damage_dealt"].max() > 0.4
    assert stepped(arena, candidates, battles)[STATE].tolist() == packed[STATE].tolist()
    for few_units, grid_side in (0, 0), (0, 1), (20, 7):
        arena.field.rules.assign(0, few_units=few_units, grid_side=grid_side, most_overlap=0)
        assert arena.play(candidates, battles).tolist() == packed.tolist()


def test_passing_over_far_enemies_changes_nothing_that_a_unit_knows(tmp_path):
    random, kinds = np.random.default_rng(0), ["t72", "bmp2", "mortar", "m1083", "scout", "m1a2"]
    groups = [
        {"force": force, "type": kinds[band % len(kinds)], "count": 16, "spacing_m": 40}
        | {"east_m": int(random.integers(-5000, 5000)), "north_m": 1500 * band}
        | {"route_m": random.integers((-5000, 0), (5000, 30_000), (1, 2)).tolist()}
        for force in ("opposing", "friendly")
        for band in range(20)
    ]
    scenario = {"format": 1, "preset": "modern", "controller": "doctrine", "opponent": "doctrine"}
    scenario |= {"map": {"east_m": [-9000, 9000], "north_m": [-3000, 33_000]}, "groups": groups}
    (path := tmp_path / "front.toml").write_text(tomlkit.dumps(scenario))
    arena, known = open_arena(path), []
    for few_units in 10**6, 0:
        arena.field.rules.assign(0, few_units=few_units)
        battle = Stepper(arena.field, arena.controller(), arena.opponent, Battles.each(1, [1]))
        known.append([])
        for _ in range(3000):
            battle.run()
            units = battle.units
            known[-1].append(np.array([units.threat, units.lead, units.reported, units.sighted_0]))
    assert (np.ptp(known[0], axis=0) > 0).any(axis=1).all()
    assert np.array_equal(*known)


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 5, 8])
def test_a_battles_place_in_its_batch_changes_nothing(tmp_path, seed):
    arena = random_arena(tmp_path, seed, most_in_a_group=12)
    candidates, battles = random_kiters(seed, 4, arena.unit_types), Battles.each(1, range(5), 4)
    together = arena.play(candidates, battles)
    assert len(set(together["digest"])) > 5
    order = np.random.default_rng(seed).permutation(len(battles))
    assert arena.play(candidates, battles[order]).tolist() == together[order].tolist()
    assert arena.play(candidates, battles[13:14]).tolist() == together[13:14].tolist()


@pytest.mark.parametrize("seed", [0, 2, 3, 4, 5, 8])
def test_a_units_lane_changes_nothing(tmp_path, seed):
    """The batch driver packs the living into other lanes as units die. Stepping never does."""
    arena = random_arena(tmp_path, seed, 15) if seed else open_arena("kite-8v50")
    candidates, battles = random_kiters(seed, 3, arena.unit_types), Battles.each(2, range(2), 3)
    packed = arena.play(candidates, battles)
    assert packed["damage_dealt"].max() > 0
    assert stepped(arena, candidates, battles)[STATE].tolist() == packed[STATE].tolist()


@pytest.mark.parametrize(("seed", "most"), [*((seed, 40) for seed in range(6)), (6, 400)])
def test_every_way_of_finding_neighbours_agrees(tmp_path, seed, most):
    arena = random_arena(tmp_path, seed, most_in_a_group=most)
    assert most == 40 or arena.field.slot_count > 600  # so that a side's boxes fill several blocks
    candidates, battles = random_kiters(seed, 2, arena.unit_types), Battles.each(3, [1], 2)
    outcomes = []
    for few_units, grid_side in (10**6, 0), (0, 0), (20, 0), (0, 1), (20, 7), (0, 40):
        arena.field.rules.assign(0, few_units=few_units, grid_side=grid_side, most_overlap=0)
        outcomes.append(arena.play(candidates, battles).tolist())
    assert outcomes == [outcomes[0]] * 6


def test_battle_zero_is_the_layout_as_written_and_later_ones_vary():
    arena = open_arena("kite-15v15")
    field = arena.field
    units = Stepper(field, arena.controller(), arena.opponent, Battles.each(9, [0, 1])).units
    assert units.east_m[field.slots].tolist() == field.layout.east_m.astype("f4").tolist()
    moved_m = units.east_m[field.slot_count + field.slots] - units.east_m[field.slots]
    assert 10 < np.abs(moved_m).max() <= 32.001


def test_a_scenario_scaled_up_sixteen_times_plays_the_same(tmp_path):
    """Distances in a controller are in cells. A power of two keeps the rounding as it was."""

    def outcome(scale):
        scenario = tomlkit.parse(SCENARIOS.find("kite-15v15").read_text()).unwrap()
        scenario["map"] = {axis: [0, span[1] * scale] for axis, span in scenario["map"].items()}
        scenario["rules"]["influence_cell_m"] *= scale
        scenario["variation"] |= {"position_m": 32 * scale}
        for group in scenario["groups"]:
            group |= {key: group[key] * scale for key in ("east_m", "north_m", "up_m")}
            group |= {"formation": "block", "spacing_m": 24 * scale, "heading_deg": 0}
        scenario["unit_types"] = {
            name: {
                key: value * scale
                for key, value in usual.model_dump().items()
                if key.endswith(("_m", "_mps")) and value is not None
            }
            | {"weapon": {"range_m": usual.weapon.range_m * scale}}
            for name, usual in open_arena("kite-15v15").field.settings.unit_types.items()
            if name in ("vulture", "zealot")
        }
        (tmp_path / "scaled.toml").write_text(tomlkit.dumps(scenario))
        result = evaluate(tmp_path / "scaled.toml", battles=4)
        return result.score, result.ticks

    assert outcome(16) == outcome(1)
