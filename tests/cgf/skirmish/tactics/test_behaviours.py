"""Each behaviour does what its words say, judged from the tracks and the shots."""

import numpy as np

from opfor.cgf.skirmish.ground.terrain import Terrain
from tests.cgf.skirmish.exercises import order
from tests.cgf.skirmish.fights import blue, red
from tests.cgf.skirmish.tactics.drills import Drill

STAY = "always halt"
CREST = {-200: 0, 0: 20, 200: 0}  # the height at each place east


def is_seen(drill, place_m, height_m, from_m):
    terrain = Terrain(drill.arena.field.ground)
    return terrain.can_see([from_m, 0, 2.25], [place_m.real, place_m.imag, height_m])


def test_halt_leaves_a_route_and_carry_on_keeps_to_it(tmp_path):
    groups = red("tank", route_m=[[0, 1400]]), blue("target", 2000)
    for rules, is_halted in ([STAY], True), (["always carry on as ordered", STAY], False):
        drill = Drill(tmp_path, rules, *groups)
        assert (drill.gone_m()[-1] < 20) if is_halted else (drill.places_m[-1, 0].imag > 500)
        assert len(drill.fired("time_s")) > 2


def test_close_to_a_share_of_its_range(tmp_path):
    rules = ["always close to 50 % of its range"]
    drill = Drill(tmp_path, rules, red("tank"), blue("target", 2500), seconds=120)
    assert 1400 < drill.gaps_m()[-1] < 1500
    assert not drill.moves[-10:, 0].any()


def test_back_off(tmp_path):
    rules = ["when a target is within 50 % of its range then back off 200 m", STAY]
    drill = Drill(tmp_path, rules, red("tank"), blue("target", 1000), seconds=120)
    assert 1500 < drill.gaps_m()[-1] < 1750
    assert np.abs(drill.places_m[:, 0].imag).max() < 60


def test_kite_keeps_out_of_a_pursuers_range_and_goes_on_firing(tmp_path):
    types = {"brawler": {"like": "gun", "top_speed_mps": 5, "weapon": {"range_m": 1000}}}
    scene = {"types": types, "seconds": 300, "orders": [order("attack", "friendly")]}
    groups = red("tank"), blue("brawler", 2000)
    kiting = Drill(tmp_path, ["always kite 600 m outside the target's range"], *groups, **scene)
    assert kiting.gaps_m().min() > 1000 > Drill(tmp_path, [STAY], *groups, **scene).gaps_m().min()
    assert kiting.fired("time_s").max() > 270


def test_take_cover_hides_behind_the_crest_for_so_long(tmp_path):
    rules = [
        "when under fire in the last 5 s then take cover within 300 m for 40 s",
        "always close to 10 % of its range",
    ]
    drill = Drill(tmp_path, rules, red("tank"), blue("gun", 1500), relief=CREST, seconds=150)
    is_hidden = np.array([not is_seen(drill, each, 2, 1500) for each in drill.places_m[:, 0]])
    first_s = is_hidden.argmax()
    assert is_hidden[first_s : first_s + 40].all()
    assert not is_hidden[first_s:].all()
    assert drill.gone_m()[first_s] < 350


def test_go_hull_down_shows_only_the_turret_and_still_fires(tmp_path):
    rules, berm = ["always go hull down within 300 m", STAY], {-100: 0, 0: 1.4, 100: 0}
    drill = Drill(tmp_path, rules, red("tank"), blue("gun", 1500), relief=berm, seconds=90)
    start_m, end_m = drill.places_m[[0, -1], 0]
    assert [is_seen(drill, start_m, 0.7, 1500), is_seen(drill, end_m, 0.7, 1500)] == [True, False]
    assert drill.fired("time_s").max() > 75
    assert not drill.moves[-20:, 0].any()


def test_fire_and_shift(tmp_path):
    rules = ["when it has fired 2 times from here then shift position by 200 m", STAY]
    drill = Drill(tmp_path, rules, red("tank"), blue("target", 1500), seconds=70)
    assert drill.fired("time_s")[1] <= drill.sets_off_s() < drill.fired("time_s")[2]
    halted = np.flatnonzero(~drill.moves[:, 0] & (drill.gone_m() > 50))
    assert 100 < drill.gone_m()[halted[0]] < 300


def test_half_fall_back_by_bounds_while_half_cover(tmp_path):
    rules = ["always fall back by bounds of 200 m"]
    drill = Drill(tmp_path, rules, red("tank", count=2), blue("gun", 1200), seconds=200)
    moving = drill.moves[:, :2].sum(axis=1)
    assert (moving == 1).sum() > 2 * (moving == 2).sum()
    assert (drill.places_m[-1, :2].real < -350).all()


def test_flank_goes_round_and_ends_at_its_range(tmp_path):
    rules = ["always flank by dead ground to 40 % of its range", STAY]
    drill = Drill(tmp_path, rules, red("tank"), blue("target", 2600), seconds=200)
    assert 950 < drill.gaps_m()[-1] <= 1200
    assert abs(drill.places_m[-1, 0].imag) > 400


def test_flank_prefers_dead_ground(tmp_path):
    """The enemy is to the north, and a gully runs that way a little to one side."""
    rules, shares = ["always flank by dead ground to 20 % of its range", STAY], []
    groups = red("tank", 0, -1400), blue("target", 0, 1400)
    for relief in {0: 0}, {100: 0, 200: -15, 300: 0}:
        drill = Drill(tmp_path, rules, *groups, relief=relief, seconds=120)
        shares.append((np.abs(drill.places_m[:, 0].real - 200) < 90).mean())
    assert shares[1] > shares[0] + 0.3


def test_a_helicopter_rises_to_fire_and_hides_again(tmp_path):
    rules = ["always rise up to 200 m to fire, then hide for 20 s", STAY]
    groups = red("mi24", -600), red("scout", 0, 300), blue("target", 2000)
    drill = Drill(tmp_path, rules, *groups, relief={-300: 0, 0: 80, 300: 0}, seconds=150)
    up_m, times_s = drill.up_m[:, 0], drill.fired("time_s").astype(int)
    assert len(times_s) >= 2
    assert up_m[times_s].min() > 80 > up_m[times_s[0] : times_s[1]].min()
    assert drill.gone_m().max() < 100


def test_a_helicopter_that_knows_of_nobody_rises_to_search_its_arc(tmp_path):
    groups = red("mi24", -1200, name="RED"), blue("target", 2000)
    plan = [{"group": "RED", "order": "harass", "place_m": [-600, 0], "number": 150}]
    scene = {"relief": {-300: 0, 0: 80, 300: 0}, "seconds": 150}
    scene["plan"] = [plan[0] | {"watch_m": [2000, 0]}]
    rules = ["always rise up to 200 m to fire, then hide for 20 s"]
    assert len(Drill(tmp_path, rules, *groups, **scene).fired("time_s")) >= 2
    assert not Drill(tmp_path, [], *groups, **scene).shots


def test_hold_fire_until_close_and_then_keep_firing(tmp_path):
    groups = red("tank"), blue("target", 2500, route_m=[[1000, 0], [2900, 0]])
    rules, orders = ["always hold fire until 50 % of its range", STAY], [order("move", "friendly")]
    drill = Drill(tmp_path, rules, *groups, orders=orders, seconds=220)
    ranges_m = np.abs(drill.fired("to_m") - drill.fired("from_m"))
    assert 1350 < ranges_m[0] < 1530 < ranges_m[-1]


def test_one_that_holds_its_fire_answers_when_fired_at(tmp_path):
    rules = ["always hold fire until 10 % of its range", STAY]
    drill = Drill(tmp_path, rules, red("tank"), blue("gun", 1500))
    assert drill.fired("time_s")[0] > drill.fired("time_s", 1)[0]


def test_targets_are_shared_or_concentrated_on(tmp_path):
    def targets(rule, north_m):
        enemies = [blue("target", 1500 + 100 * row, each) for row, each in enumerate(north_m)]
        drill = Drill(tmp_path, [*rule, STAY], red("tank", count=3, spacing_m=400), *enemies)
        return {drill.fired("target", shooter)[-1] for shooter in range(3)}

    abreast_m, in_file_m = (-600, 0, 600), (0, 30, 60)
    assert len(targets([], in_file_m)) == 1
    assert len(targets(["always share out targets"], in_file_m)) == 3
    assert len(targets([], abreast_m)) > 1
    concentrate = "always concentrate fire within 2000 m of the nearest target"
    assert len(targets([concentrate], abreast_m)) == 1


def test_pick_the_most_valuable_target(tmp_path):
    groups = red("tank"), blue("target", 1000), blue("prize", 1500, 200)
    for rules, target in ([], 1), (["always pick the most valuable target"], 2):
        types = {"prize": {"like": "target", "value": 5000}}
        assert Drill(tmp_path, [*rules, STAY], *groups, types=types).fired("target")[-1] == target


def test_a_call_for_fire_turns_the_mortar_behind_the_hill_onto_the_callers_target(tmp_path):
    call = "when no target is within 55 % of its range then call for fire"  # so only the tank does
    ours = red("mortar", -1500), red("tank", 0, 1400)
    groups = *ours, blue("target", 1500), blue("target", 1800, 1400)
    for rules, place_m in ([], 1500), ([call], 1800 + 1400j):
        drill = Drill(tmp_path, [*rules, STAY], *groups, relief=CREST)
        assert abs(drill.fired("to_m")[-1] - place_m) < 150


def test_smoke_is_laid_towards_the_threat_and_stops_its_fire(tmp_path):
    rules = ["when under fire in the last 10 s then lay smoke", STAY]
    drill = Drill(tmp_path, rules, red("tank"), blue("gun", 1500), seconds=45)
    is_smoke = drill.fired("is_smoke")
    (place_m,), (time_s,) = drill.fired("to_m")[is_smoke], drill.fired("time_s")[is_smoke]
    assert abs(place_m - 64) < 30
    assert drill.fired("time_s", 1)[0] < time_s
    assert drill.fired("time_s", 1)[-1] < time_s + 12
