"""Live orders that leave the ground to the quick chooser, or to a plan."""

import subprocess
import sys

from opfor.cgf.drivers.live.orders.client import situation
from opfor.cgf.drivers.live.orders.messages import Enquiry, Request
from tests.cgf.live.exercise import SCENARIO, exercise, gap_m
from tests.cgf.live.virtual import Beside
from tests.evolve.missions import write_defence
from tests.ridge import write_ridge
from tests.support import run_opfor

WITH_TACTICS = SCENARIO.replace('controller = "kite"', 'controller = "doctrine"')

FIRST_DEFEND = """
import sys
from numba.core.dispatcher import Dispatcher
from opfor.cgf.arena import Battles, open_arena
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.scenarios.schema.orders import Order

arena = open_arena(sys.argv[1])
battle = Stepper(arena.field, arena.controller("chase"), arena.opponent, Battles.each(0, [0]))
battle.expect_orders()
Dispatcher.compile = lambda kernel, _: sys.exit(f"{kernel} was not ready")
battle.give(Order(order="defend", area={"east_m": -500, "north_m": 0, "radius_m": 500}))
assert battle.world.choices.is_made[-1]
"""


def test_nothing_is_left_to_compile_when_a_defence_is_ordered(tmp_path):
    subprocess.run([sys.executable, "-c", FIRST_DEFEND, write_ridge(tmp_path)], check=True)


def test_attack_defend_and_fall_back(tmp_path):
    def reports():
        return [each.text for each in situation().log if each.by == "group"]

    with exercise(tmp_path, WITH_TACTICS, speed=30) as drill:
        refused = run_opfor("order", "fall", "back", "RED")
        assert refused.returncode
        assert '"fall-back" needs 1 to 20 places' in refused.stderr

        said = drill.order("attack", "RED", places_m=[(-1000, 0)]).text
        assert said == "RED (2 units): attack to (-1000, 0)."
        drill.until_near((-1000, 0), within_m=150)

        drill.order("defend", "RED", places_m=[(-1500, -500)], radius_m=500)
        drill.until(lambda: "watching its arc" in situation(entity=1).conduct.rule)
        assert gap_m(drill.track()[-1], (-1500, -500)) < 500

        said = drill.order("fall-back", "RED", places_m=[(0, -1000), (0, -3000)]).text
        assert said == (
            "RED (2 units): fall back by bounds to (0, -3000) by way of 1 place. "
            "They hold each position until the enemy comes near."
        )
        drill.until_near((0, -1000), within_m=500)
        drill.run_for(40)
        east_m, north_m = drill.track()[-1]
        assert gap_m((east_m, north_m), (0, -1000)) < 500
        drill.put_trainee(east_m, north_m + 300)
        drill.until(lambda: reports()[-1:] == ["RED (2 units): reached (0, -3000)."])
        assert gap_m(drill.track()[-1], (0, -3000)) < 500


def test_a_difficulty_brings_its_positions_to_the_groups_that_are_named(tmp_path):
    def write_level(number, tank_m, bmp_m):
        text = 'format = 1\ncontroller = "tactics"\nparameters.rules = []\n'
        for name, place_m in (("tank", tank_m), ("bmp", bmp_m)):
            text += f'[[plan]]\ngroup = "{name}"\norder = "defend"\nplace_m = {list(place_m)}\n'
        (tmp_path / f"ladder/{number}.toml").write_text(text)

    def order(level, *group):
        request = Request(order="difficulty", difficulty=level, group=list(group))
        assert not handler.give(request, handler.prepare(request), "command").refused

    def assert_at(*places_m, after_ticks=160):
        for _ in range(after_ticks):
            world.step()
        centres_m = [each.centre_m for each in handler.situation(Enquiry()).groups]
        assert max(map(gap_m, centres_m, places_m)) < 100

    (tmp_path / "ladder").mkdir()
    write_level(5, tank_best := (-700, 200), bmp_best := (-700, -200))
    write_level(1, tank_poor := (-1100, 400), bmp_poor := (-1100, -400))
    world = Beside(write_defence(tmp_path, controller="ladder/5.toml")).world
    handler = world.order_handler
    assert_at(tank_best, bmp_best)
    order(1, "TANK")
    order(1, "BMP-1")  # which cannot move the other
    assert_at(tank_poor, bmp_best)
    order(1)
    assert_at(tank_poor, bmp_poor)
    world.reset()
    assert_at(tank_poor, bmp_poor, after_ticks=1)
    order(5)
    assert_at(tank_best, bmp_best)
