"""A plan chooses only within what the orders leave open."""

import numpy as np
import pytest

from opfor.errors import OpforError
from opfor.evolve.runs.run import evolve_controller
from tests.cgf.skirmish.exercises import area, order
from tests.cgf.skirmish.fights import blue, red, write_fight
from tests.cgf.skirmish.tactics.drills import Drill

FAR_AWAY = blue("target", 7000)
DEFEND = order("defend", area=area(1000, 0, 500))


def position(verb, east_m, north_m, **more):
    return {"group": "RED", "order": verb, "place_m": [east_m, north_m], **more}


def tanks(east_m=0, **more):
    return red("tank", east_m, **{"name": "RED", "count": 3} | more)


@pytest.mark.parametrize("prepared", [False, True])
@pytest.mark.parametrize("place_m", [(1000, 490), (1600, 300), (-7000, 0), (900_000, -900_000)])
def test_a_defence_stays_in_its_area_whatever_its_plan_and_rules(tmp_path, place_m, prepared):
    rules = ["when 60 s have passed then back off 1000 m", "always close to 10 % of its range"]
    groups = tanks(1000, count=8, prepared=prepared), blue("gun", 2800)
    plan = [position("defend", *place_m)]
    drill = Drill(tmp_path, rules, *groups, plan=plan, orders=[DEFEND], seconds=150)
    assert 400 < np.abs(drill.places_m[:, :8] - 1000).max() <= 500


def test_a_prepared_group_starts_in_position_dug_in_and_another_drives_there(tmp_path):
    scene = {"plan": [position("defend", 1100, 200)], "orders": [DEFEND], "seconds": 150}
    prepared = Drill(tmp_path, [], tanks(prepared=True), FAR_AWAY, **scene)
    assert abs(prepared.places_m[0, :3].mean() - (1100 + 200j)) < 70
    assert prepared.is_dug_in[:, :3].all()
    assert not prepared.moves.any()

    driving = Drill(tmp_path, [], tanks(), FAR_AWAY, **scene)
    assert abs(driving.places_m[0, :3].mean()) < 1
    assert np.abs(np.diff(driving.places_m, axis=0)).max() <= 16.1
    assert abs(driving.places_m[-1, :3].mean() - (1100 + 200j)) < 70
    assert not driving.is_dug_in[0].any()


@pytest.mark.parametrize("radius_m", [60, 500])
def test_one_prepared_at_the_edge_of_its_area_has_no_need_to_leave_its_holes(tmp_path, radius_m):
    plan = [position("defend", 1000, radius_m, watch_m=[3000, 0])]
    scene = {"orders": [order("defend", area=area(1000, 0, radius_m))], "relief": {0: 0, 2000: 9}}
    drill = Drill(tmp_path, [], tanks(prepared=True), FAR_AWAY, plan=plan, **scene)
    assert drill.is_dug_in[:, :3].all()
    assert np.abs(drill.places_m[:, :3] - 1000).max() < radius_m


def test_the_quick_chooser_takes_the_side_of_a_ridge_that_sees_the_enemys_way(tmp_path):
    groups = tanks(600, prepared=True), blue("target", 3500, route_m=[[2000, 0]])
    scene = {"relief": {800: 0, 1100: 40, 1400: 0}, "orders": [DEFEND, order("move", "friendly")]}
    drill = Drill(tmp_path, [], *groups, **scene)
    assert all(len(drill.fired("time_s", each)) for each in range(3))


def test_a_position_opens_fire_at_its_own_range(tmp_path):
    groups = tanks(prepared=True, count=1), blue("target", 3500, route_m=[[1500, 0]])
    scene = {"orders": [DEFEND, order("move", "friendly")], "seconds": 150}
    drill = Drill(
        tmp_path, [], *groups, plan=[position("defend", 1000, 0, opens_fire_at=0.4)], **scene
    )
    assert 1050 < abs(drill.fired("to_m")[0] - drill.fired("from_m")[0]) < 1230


def test_an_attack_waits_at_its_position_and_then_goes_on(tmp_path):
    scene = {"orders": [order("attack", route_m=[[2000, 0]])], "seconds": 300}
    plan = [position("attack", 1000, 700, number=140)]
    by_plan, direct = (Drill(tmp_path, [], tanks(), FAR_AWAY, plan=p, **scene) for p in (plan, []))
    assert abs(by_plan.places_m[135, :3].mean() - (1000 + 700j)) < 70
    assert np.abs(direct.places_m[:, :3].mean(axis=1).imag).max() < 100
    assert all(abs(each.places_m[-1, :3].mean() - 2000) < 150 for each in (by_plan, direct))


@pytest.mark.parametrize("leaves_s", [None, 30, 260])
def test_an_attack_goes_by_its_approach_until_its_time_is_up(tmp_path, leaves_s):
    plan = [position("approach", 700, -900)]
    plan += [position("attack", 1800, -800, number=leaves_s)] if leaves_s else []
    orders = [order("attack", route_m=[[2000, 0]])]
    drill = Drill(tmp_path, [], tanks(), FAR_AWAY, plan=plan, orders=orders, seconds=400)
    middle_m = drill.places_m[:, :3].mean(axis=1)
    assert (np.abs(middle_m - (700 - 900j)).min() < 150) == (leaves_s != 30)
    assert (abs(middle_m[255] - (1800 - 800j)) < 70) == (leaves_s == 260)
    assert abs(middle_m[-1] - 2000) < 150


def test_a_fall_back_goes_by_bounds_through_its_positions(tmp_path):
    stops_m = 0, -1500, -3000
    orders = [
        order("fall-back", route_m=[[each, 0] for each in stops_m]),
        order("move", "friendly", route_m=[[-2000, 0]], speed_mps=7),
    ]
    plan = [position("fall-back", m, 0, nth=n, number=1000) for n, m in enumerate(stops_m, 1)]
    groups = tanks(count=2, prepared=True), blue("gun", 1800)
    drill = Drill(tmp_path, [], *groups, plan=plan, orders=orders, seconds=560)
    are_still = ~drill.moves[:, :2].any(axis=1)
    for stop_m in stops_m:
        is_there = (np.abs(drill.places_m[:, :2] - stop_m) < 150).all(axis=1) & are_still
        assert is_there.sum() > 20
        if stop_m != stops_m[-1]:
            left_s = np.flatnonzero(is_there)[-1]
            assert 900 < drill.gaps_m()[left_s] < 1100
            assert (drill.moves[left_s + 3 : left_s + 20, :2].sum(axis=1) == 1).all()
    assert is_there[-1]


@pytest.mark.parametrize(("number", "time_s"), [(0, 20), (25, 25), (900, 40), (None, 30)])
def test_a_triggers_number_keeps_to_its_range(tmp_path, number, time_s):
    orders = [order("hold"), order("move", route_m=[[900, 0]], at_s=[20, 40])]
    plan = [] if number is None else [{"order": "at_s", "nth": 3, "number": number}]
    drill = Drill(tmp_path, [], tanks(count=1), FAR_AWAY, plan=plan, orders=orders)
    assert time_s <= drill.sets_off_s() <= time_s + 2


@pytest.mark.parametrize(("number", "radius_m"), [(100, 500), (700, 700), (5000, 900)])
def test_so_does_the_radius_of_its_area(tmp_path, number, radius_m):
    trigger = {"when": "enemy-in-area", "trigger_area": area(0, 0, [500, 900])}
    orders = [order("hold"), order("withdraw", **trigger), order("move", "friendly")]
    groups = tanks(count=1), blue("gun", 1100, route_m=[[0, 0]])
    plan = [{"order": "radius_m", "nth": 3, "number": number}]
    drill = Drill(tmp_path, [], *groups, plan=plan, orders=orders)
    assert radius_m - 80 < drill.gaps_m()[drill.sets_off_s()] <= radius_m


def test_evolve_refuses_orders_that_leave_nothing_to_choose(tmp_path):
    path = write_fight(tmp_path, red("t72"), blue("m1a2"), controller="tactics")
    with pytest.raises(OpforError, match=r"made.toml: orders .* nothing to choose. Order"):
        evolve_controller(path, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "rule",
    ["always halt", "always back off 1000 m", "always fall back by bounds of 750 m"],
)
def test_no_rule_takes_a_group_off_its_fall_back_route(tmp_path, rule):
    stops_m = 0, -1500
    orders = [
        order("fall-back", route_m=[[each, 0] for each in stops_m]),
        order("move", "friendly", route_m=[[-600, 600]], speed_mps=7),
    ]
    plan = [position("fall-back", m, 0, nth=n, number=1000) for n, m in enumerate(stops_m, 1)]
    groups = tanks(count=2, prepared=True), blue("gun", 1500, 600)
    drill = Drill(tmp_path, [rule], *groups, plan=plan, orders=orders, seconds=450)
    assert np.abs(drill.places_m[-1, :2] - stops_m[-1]).max() < 450
