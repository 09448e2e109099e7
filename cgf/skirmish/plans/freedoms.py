"""The choices that a scenario's orders leave to each force."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opfor.cgf.skirmish.state.stances import STANCES
from opfor.scenarios.schema.base import tidy_word
from opfor.scenarios.schema.orders import Order, ScheduledOrder
from opfor.scenarios.schema.skirmish import Skirmish
from opfor.scenarios.schema.units import Group

AT_THE_START = -1  # in place of an order's index, for a group that is free from the first
MOST_FREE_GROUPS = 200  # a force of more chooses only what its orders ask for
_LEEWAY_M = 400.0  # round each position that a group falls back to
_ROAMS = 0.3  # of the battle, which a free group may spend on its way to a position
_LATEST = 0.7  # of the battle, by which an attack must go in
APPROACH = "approach"  # a place that a group goes by, on the way to its position
_BINDING = ("hold", "move", "withdraw")


class Key(NamedTuple):
    """How a controller's file names a choice."""

    group: str  # empty for a trigger's number
    order: str  # its verb, or the name of that number
    nth: int  # the group's nth such choice, or the number of the trigger's order in the file


@dataclass(frozen=True)
class Freedom:
    """A position within a circle, with a number; or for a trigger, the number alone."""

    key: Key
    force: str
    order: int  # its place in the schedule
    group: int | None
    east_m: float = 0
    north_m: float = 0
    radius_m: float = 0
    least: float = 0
    most: float = 0
    is_prepared: bool = False  # the group starts there

    @property
    def is_optional(self) -> bool:
        """Whether the group may also go about its order with no position at all."""
        return self.key.order not in ("defend", "fall-back") and not self.is_prepared


def freedoms_of(scenario: Skirmish, schedule: Sequence[ScheduledOrder]) -> list[Freedom]:
    """A group's choices under one order follow each other."""
    opening, found = _opening_orders(scenario, schedule), list[Freedom]()
    crowded = {
        force
        for force, n in Counter(g.force for g in scenario.groups).items()
        if n > MOST_FREE_GROUPS
    }
    for index, group in enumerate(scenario.groups):
        is_free = index not in opening and group.force in (scenario.force, scenario.enemy_force)
        if is_free and group.force not in crowded and not _follows_track(scenario, group):
            found += _first_position(scenario, index)
    first_written = len(schedule) - len(scenario.orders)
    for number, order in enumerate(schedule):
        named = scenario.groups_named(order.group)
        for index in named:
            if not (
                _is_opening(order) and opening.get(index) != number
            ):  # or a later one replaces it
                is_prepared = scenario.groups[index].prepared and opening.get(index) == number
                found += positions_under(scenario, order, number, index, is_prepared)
        for name, (least, most) in order.ranges.items():
            key, force = Key("", name, number - first_written + 1), scenario.groups[named[0]].force
            found.append(Freedom(key, force, number, None, least=least, most=most))
    counts = Counter[tuple[str, str, str]]()
    for row, each in enumerate(found):
        if each.group is not None:
            counts[kind := (each.force, each.key.group, each.key.order)] += 1
            found[row] = replace(each, key=each.key._replace(nth=counts[kind]))
    return found


def positions_under(
    scenario: Skirmish, order: Order, number: int, index: int, is_prepared: bool = False
) -> Iterator[Freedom]:
    group = scenario.groups[index]
    if not scenario.unit_types[group.type].top_speed_mps and not is_prepared:
        return
    free = Freedom(
        Key(tidy_word(group.name or group.type), order.order, 1), group.force, number, index
    )
    if order.order == "defend" and order.area:
        yield replace(free, **order.area.model_dump(), is_prepared=is_prepared)
    elif order.order == "fall-back":
        for step, (east_m, north_m) in enumerate(order.route_m):
            here = replace(free, east_m=east_m, north_m=north_m, radius_m=_LEEWAY_M)
            yield replace(here, least=200, most=5000, is_prepared=is_prepared and not step)
    elif (
        order.order in ("attack", "advance")
        and order.route_m
        and not _follows_track(scenario, group)
    ):
        yield replace(_on_axis(free, group, order, 0.45), key=free.key._replace(order=APPROACH))
        yield replace(_on_axis(free, group, order, 0.7), most=_LATEST * scenario.rules.duration_s)


def _on_axis(free: Freedom, group: Group, order: Order, share: float) -> Freedom:
    """A circle so far along the way to the order's end, which reaches round that on both flanks."""
    east_m, north_m = order.route_m[-1][0] - group.east_m, order.route_m[-1][1] - group.north_m
    return replace(
        free,
        east_m=group.east_m + share * east_m,
        north_m=group.north_m + share * north_m,
        radius_m=max(0.55 * math.sqrt(east_m * east_m + north_m * north_m), 300),
    )


def bound_groups(scenario: Skirmish, schedule: Sequence[ScheduledOrder]) -> list[Group]:
    """Those of ours whose every move is laid down, from first to last."""
    opening = _opening_orders(scenario, schedule)
    bound = {index for index, number in opening.items() if schedule[number].order in _BINDING}
    for order in schedule:
        if not _is_opening(order) and order.order in STANCES and order.order not in _BINDING:
            bound -= set(scenario.groups_named(order.group))
    return [
        g for index, g in enumerate(scenario.groups) if index in bound and g.force == scenario.force
    ]


def _first_position(scenario: Skirmish, index: int) -> list[Freedom]:
    group, duration_s = scenario.groups[index], scenario.rules.duration_s
    speed_mps = scenario.unit_types[group.type].top_speed_mps
    if not speed_mps and not group.prepared:
        return []
    widest_m = max(most - least for least, most in (scenario.map.east_m, scenario.map.north_m))
    radius_m = 0 if group.prepared else min(_ROAMS * speed_mps * duration_s, widest_m / 2)
    key = Key(tidy_word(group.name or group.type), "harass", 1)
    place = group.east_m, group.north_m, radius_m
    return [Freedom(key, group.force, AT_THE_START, index, *place, 0, duration_s, group.prepared)]


def _opening_orders(scenario: Skirmish, schedule: Sequence[ScheduledOrder]) -> dict[int, int]:
    """For each group that starts under an order, that order's index."""
    return {
        index: number
        for number, order in enumerate(schedule)
        if _is_opening(order)
        for index in scenario.groups_named(order.group)
    }


def _is_opening(order: ScheduledOrder) -> bool:
    return order.order in STANCES and not (order.at_s or order.when)


def _follows_track(scenario: Skirmish, group: Group) -> bool:
    is_followed = scenario.recording is not None and scenario.recording.follow != "never"
    return bool(group.track) and is_followed and group.force != scenario.force
