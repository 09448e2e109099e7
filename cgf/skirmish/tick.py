"""A tick, as a list of stages. All the drivers share it.

Each stage is a kernel of its own. One that a scenario does not use is neither run nor compiled.
"""

from collections.abc import Iterable

from opfor.cgf.skirmish.build.start import start_battle
from opfor.cgf.skirmish.controllers import chase
from opfor.cgf.skirmish.controllers.design import SkirmishDesign
from opfor.cgf.skirmish.driving.drive import drive
from opfor.cgf.skirmish.driving.rolling import roll, start_on_open_ground
from opfor.cgf.skirmish.orders.deciding import (
    consulting,
    follow_leads,
    follow_orders,
    follow_routes,
)
from opfor.cgf.skirmish.orders.positions import keep_to_plan, start_in_positions
from opfor.cgf.skirmish.orders.riding import dismount
from opfor.cgf.skirmish.orders.schedule import give_orders_due
from opfor.cgf.skirmish.orders.standing_orders import obey
from opfor.cgf.skirmish.orders.timetable import keep_timetable, overrule_orders
from opfor.cgf.skirmish.physics.fine_steps import move_finely
from opfor.cgf.skirmish.physics.motion import move
from opfor.cgf.skirmish.physics.steering import steer
from opfor.cgf.skirmish.scoring import TO_DESTROY, watch_objective
from opfor.cgf.skirmish.sensing.sense import sense
from opfor.cgf.skirmish.sensing.watch import keep_watch
from opfor.cgf.skirmish.state.codes import ASSESS, DECIDE, FIRE, MOVE, START
from opfor.cgf.skirmish.state.rules import Rules, Stages
from opfor.cgf.skirmish.state.world import World
from opfor.cgf.skirmish.weapons.damage import take_hits
from opfor.cgf.skirmish.weapons.fire import fire
from opfor.cgf.skirmish.weapons.gunnery import fire_weapons
from opfor.cgf.skirmish.weapons.laying import lay_guns
from opfor.jit.calls import address_of, addresses_of


def stages_for(
    rules: Rules, designs: Iterable[SkirmishDesign], is_directed: bool, has_plans: bool
) -> Stages:
    """`is_directed` says whether any unit may have a standing order or a handicap, and
    `has_plans` whether any may have to take up a position."""
    kinds = {each.kind: each for each in (*designs, *([chase.DESIGN] if is_directed else []))}
    has_timetable, has_closed_ground = rules.has_timetable[0], rules.has_closed_ground[0]
    is_limited = rules.limits_knowledge[0]
    has_gunnery = _has_gunnery(rules)
    on_open_ground = move_finely if rules.has_fine_steps[0] else move
    tick = [
        (START, start_battle, True),
        (START, start_on_open_ground, has_closed_ground),
        (START, start_in_positions, "tactics" in kinds),
        (START, keep_timetable, has_timetable),
        (DECIDE, watch_objective, rules.objective[0] > TO_DESTROY),
        (DECIDE, give_orders_due, rules.orders[0]),
        (DECIDE, keep_watch if is_limited else sense, True),
        (DECIDE, follow_orders if is_directed else follow_routes, True),
        (DECIDE, follow_leads, is_limited),
        (DECIDE, keep_to_plan, has_plans),
        *((DECIDE, consulting(each), True) for each in kinds.values()),
        (DECIDE, obey, is_directed),
        (DECIDE, drive if rules.drives[0] else steer, True),
        (DECIDE, overrule_orders, has_timetable),
        (DECIDE, lay_guns, has_gunnery),
        (FIRE, fire_weapons if has_gunnery else fire, True),
        (ASSESS, take_hits, True),
        (MOVE, roll if has_closed_ground else on_open_ground, True),
        (MOVE, dismount, rules.has_riders[0]),
        (MOVE, keep_timetable, has_timetable),
    ]
    used = [(part, stage) for part, stage, is_used in tick if is_used]
    stages = Stages(len(used) + 1)
    for row, address in enumerate(addresses_of([stage for _, stage in used], World)):
        stages.assign(row, part=used[row][0], **address)
    return stages


def lay_guns_when_firing(world: World) -> None:
    """For a driver that gives its units their targets itself, between DECIDE and FIRE."""
    if _has_gunnery(world.rules):
        is_laying = world.stages.low_bits == address_of(lay_guns, World)["low_bits"]
        world.stages.part[is_laying] = FIRE


def _has_gunnery(rules: Rules) -> bool:
    return bool(rules.limits_knowledge[0] or not rules.has_plain_types[0])
