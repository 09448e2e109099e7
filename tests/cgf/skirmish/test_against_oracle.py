import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import tomlkit

from opfor import load_terrain
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.controller import Handicap
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.scenarios.terrain.prepare import prepare_ground
from tests.cgf.skirmish import exercises, oracle_sight
from tests.cgf.skirmish.exercises import area, order, write_exercise
from tests.cgf.skirmish.fights import write_combined_arms
from tests.cgf.skirmish.oracle.battle import Oracle
from tests.cgf.skirmish.oracle.units import Player, Unit
from tests.skirmishes import random_arena, random_kiters


def player(controller, unit_type):
    names = [parameter.name for parameter in controller.design.parameters]
    genes = dict(zip(names, controller.values[0, controller.set_for(unit_type)], strict=True))
    return Player(controller.design.kind, genes, **controller.handicap.model_dump())


def oracle_for(arena, controller, battles):
    scenario, layout, units = arena.field.settings, arena.field.layout, []
    for row, index in enumerate(layout.group):
        group = scenario.groups[index]
        if group.force in (forces := (scenario.force, scenario.enemy_force)):
            side, kind = forces.index(group.force), scenario.unit_types[group.type]
            plays = player((controller, arena.opponent)[side], group.type)
            offset = complex(layout.east_m[row] - group.east_m, layout.north_m[row] - group.north_m)
            units.append(Unit(row + 1, side, group, kind, plays, offset))

    def player_named(name, unit_type):
        path = arena.scenario.controllers.find(name, arena.scenario.file.path.parent)
        return player(arena.controller(path), unit_type)

    land, key = prepare_ground(arena.scenario), int(battles.random_keys()[0])

    def referee(*ends):
        above = [[(e, n, up - oracle_sight.height_m(land, e, n))] for e, n, up in ends]
        return load_terrain(arena.scenario.file.path).can_see(*above)[0]

    return Oracle(scenario, units, land, referee, player_named, key, battles.numbers[0] > 0)


def rows_in_flight(battle):
    lands_ticks = battle.world.rounds.lands_tick[: battle.clocks.rounds[0]]
    return np.flatnonzero(lands_ticks >= battle.clocks.tick[0])


def follow(arena, controller, most_ticks=10**6, number=1):
    """Checks every unit on every tick, and the outcome. Returns the oracle, and the share of
    choices that were excused."""
    battles = Battles.each(3, [number])
    battle = Stepper(arena.field, controller, arena.opponent, battles)
    oracle, state = oracle_for(arena, controller, battles), battle.units
    slot_of = {unit: int(arena.field.slots[unit.number - 1]) for unit in oracle.units}
    unit_in = {slot: unit for unit, slot in slot_of.items()}

    def body(slot):
        place = tuple(float(axis[slot]) for axis in (state.east_m, state.north_m, state.up_m))
        heading = math.atan2(state.heading_north[slot], state.heading_east[slot])
        return place, heading, float(state.speed_mps[slot])

    def has_goal(slot, choice):
        intents = battle.world.intents
        if not (intents.moves[slot] and choice.goal):
            return not (intents.moves[slot] or choice.goal)
        goal = intents.east_m[slot], intents.north_m[slot]
        return choice.is_on_route or math.dist(goal, choice.goal[:2]) < 1

    def turret(slot):
        return math.atan2(state.turret_north[slot], state.turret_east[slot])

    def check_knowledge(unit, slot):
        sighted = [getattr(state, f"sighted_{n}")[slot] for n in range(4)]
        assert [each for each in sighted if each >= 0] == [slot_of[u] for u in unit.sighted]
        assert unit_in.get(state.nearest[slot]) is unit.closest
        unit.threat = unit_in.get(state.threat[slot])
        assert unit.threat in (unit.threats or [None])
        assert state.known_health[slot] == unit.contact.health
        if unit.contact.health:
            known = state.known_east_m[slot], state.known_north_m[slot], state.known_up_m[slot]
            assert known == unit.contact.place
            assert state.shared_tick[slot] == unit.contact.shared_tick

    for unit, slot in slot_of.items():
        unit.start_spot = complex(*body(slot)[0][:2])
    excused = checked = 0
    while True:
        for unit, slot in slot_of.items():
            unit.place, unit.heading, unit.speed = body(slot)
            unit.velocity = complex(state.east_mps[slot], state.north_mps[slot])
            assert abs(state.health[slot] - unit.health) < 0.01, (oracle.ticks, slot)
            unit.health, unit.turret = float(state.health[slot]), turret(slot)
            if unit.health:
                crippled = state.is_immobile[slot], state.is_disarmed[slot]
                assert crippled == (unit.is_immobile, unit.is_disarmed), (oracle.ticks, slot)
            if oracle.is_driven:
                unit.waypoint = int(state.waypoint[slot] - state.route_start[slot])
        assert battle.decided()[0] == oracle.is_decided(), oracle.ticks
        if oracle.is_decided() or oracle.ticks == most_ticks:
            break
        battle.run()
        for unit, slot in slot_of.items():
            heading = math.atan2(state.order_north[slot], state.order_east[slot])
            speed, up_m = float(state.order_speed_mps[slot]), float(state.order_up_m[slot])
            unit.controls = heading, speed, up_m
        for unit, choice in oracle.step().items():
            slot = slot_of[unit]
            place, heading, speed = body(slot)
            if oracle.is_limited:
                check_knowledge(unit, slot)
            fired_at = unit_in.get(state.fire_at[slot])
            assert fired_at is (choice.target if choice.fires else None), (oracle.ticks, slot)
            unit.target = unit_in.get(state.target[slot])
            agrees = (
                unit.target is choice.target
                and has_goal(slot, choice)
                and math.dist(place, unit.place) < 0.01
                and abs(math.remainder(heading - unit.heading, math.tau)) < 1e-3
                and abs(speed - unit.speed) < 0.03
                and abs(math.remainder(turret(slot) - unit.turret, math.tau)) < 1e-3
            )
            assert agrees or unit.doubtful, (oracle.ticks, slot)
            excused, checked = excused + (not agrees), checked + 1
        rounds = battle.world.rounds
        for row, flying in zip(rows_in_flight(battle), oracle.flying, strict=True):
            assert (rounds.lands_tick[row], rounds.hit[row]) == (flying.lands_tick, flying.hit)
            place = rounds.east_m[row], rounds.north_m[row], rounds.up_m[row]
            assert math.dist(place, flying.place) < 0.05
    outcome, (score, won) = battle.outcomes()[0], oracle.objective.outcome()
    assert (outcome["score"], outcome["won"]) == (pytest.approx(score, abs=1e-5), won)
    return oracle, excused / checked


@pytest.mark.parametrize(
    ("name", "ticks"), [("kite-15v15", 6000), ("kite-8v50", 450), ("kite-8v100", 260)]
)
def test_bundled_scenarios_follow_the_oracle(name, ticks):
    arena = open_arena(name)
    oracle, excused = follow(arena, arena.controller(), ticks)
    assert oracle.shots > 10
    assert excused < 0.001


@pytest.mark.parametrize("seed", range(16))
def test_random_scenarios_follow_the_oracle(tmp_path, seed):
    arena = random_arena(tmp_path, seed, is_bare=seed % 2)
    oracle, excused = follow(arena, random_kiters(seed, 1, arena.unit_types).pick(0))
    assert oracle.shots > 0
    assert excused < 0.003


@pytest.mark.parametrize(
    ("name", "number"),
    [
        *((name, number) for name in exercises.OBJECTIVES for number in range(2)),
        *((name, 1) for name in exercises.HAMPERED | exercises.CONDITIONS),
        *((name, 1) for name in exercises.COMMANDED),
        ("wide-variation", 2),  # whose opponent is slow, which that of battle 1 is not
    ],
)
def test_exercises_follow_the_oracle(tmp_path, name, number):
    arena = open_arena(write_exercise(tmp_path, name))
    oracle, excused = follow(arena, arena.controller(), number=number)
    assert oracle.shots > 10
    assert not oracle.waiting  # every order was given
    assert excused < 0.003


def test_real_weapons_on_hills_follow_the_oracle(tmp_path):
    events = Counter()
    for seed, sensing in enumerate(["dis", "dis", "dis", "dis", "full"]):
        rules = {"step_s": 0.2, "duration_s": 90, "sensing": sensing}
        arena = open_arena(write_combined_arms(tmp_path, seed, rules=rules))
        oracle, excused = follow(arena, arena.controller(), number=seed)
        assert excused < 0.003
        events += oracle.events
    hits = {"front", "side", "rear", "blast"}
    assert set(events) == {*hits, "smoke", "lost missile", "change of gun", "search"}


@pytest.mark.parametrize("seed", range(15))
def test_random_orders_under_the_defaults_follow_the_oracle(tmp_path, seed):
    path, random = random_arena(tmp_path, seed, 3).scenario.file.path, np.random.default_rng(seed)
    scenario = tomlkit.parse(path.read_text()).unwrap()
    del scenario["variation"], scenario["rules"]["delay_s"], scenario["rules"]["sensing"]
    for name, group in zip("uvwxyz", scenario["groups"], strict=True):
        group["name"] = name

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def place():
        return random.integers(-450, 450, 2).tolist()

    def random_order():
        route = pick({}, {"route_m": [place(), place()]}, {"route_m": [place()], "speed_mps": 18})
        verb = pick(
            order(pick("harass", "attack", "hold", "hold-fire", "open-fire", "reinforce")),
            order(pick("move", "advance", "patrol", "withdraw"), **route),
            order("defend", area=area(*place(), 200)),
            order("controller", controller=pick("chase", "opponent.toml")),
        )
        trigger = pick(
            {},
            {"when": "contact", "watch": pick([], "u", "x")},
            {"when": "losses", "losses": pick(0.25, 0.5), "watch": pick([], "v", "y")},
            {"when": "enemy-in-area", "trigger_area": area(*place(), 250)},
        )
        return verb | trigger | {"group": pick(*"uvwxyz"), "at_s": pick(0, 3, 7.25, 15)}

    scenario["orders"] = [random_order() for _ in range(8)]
    scenario["objective"] = [
        {"kind": "destroy"},
        {"kind": "harass"},
        {"kind": "delay", "area": area(600, 700, 150)},
        {"kind": "defend", "area": area(*place(), 120)},
        {"kind": "escort", "protects": "w"},
    ][seed % 5]
    path.write_text(tomlkit.dumps(scenario))
    arena = open_arena(path)
    handicap = Handicap(reaction_s=pick(0, 0.6), aim=pick(1, 0.5), rashness=pick(0, 0.4))
    controller = replace(random_kiters(seed, 1, arena.unit_types), handicap=handicap).pick(0)
    assert follow(arena, controller, number=seed)[1] < 0.003
