"""What an acknowledgement adds about an order that will not be carried out as it sounds."""

import math

import numpy as np

from opfor.bridge.datagrams import Mask
from opfor.cgf.skirmish.orders.live.abilities import weapons_for
from opfor.cgf.skirmish.orders.live.own_units import OwnUnits
from opfor.cgf.skirmish.orders.shortfalls import name_of, shortfall
from opfor.cgf.skirmish.state.codes import NOBODY
from opfor.scenarios.schema.orders import SHELLING, Order

_MOST_SHORTFALLS = 3


def remarks_on(own_units: OwnUnits, order: Order, chosen: Mask) -> str:
    """Why the instructor may not see what they expect."""
    battle, units = own_units.battle, own_units.battle.units
    slots, fights = own_units.slots[chosen], order.order in ("harass", "attack", "defend")
    top_mps, is_under_way = units.top_speed_mps[slots], battle.clocks.tick[0] > 0
    shells = order.order in SHELLING
    counts = {
        "Yet to arrive": order.order not in ("reinforce", "dismount")
        and own_units.waiting()[chosen],
        "Still holding fire": fights and own_units.holding_fire()[chosen],
        "With nothing to fire": fights and (units.rounds[slots] == 0),
        "Unable to move": bool(order.route_m or order.area) and not shells and (top_mps == 0),
        "Slower than that": (top_mps > 0) & (top_mps < 0.999 * (order.speed_mps or 0)),
    }
    remarks = [f" {what}: {np.sum(who):,}." for what, who in counts.items() if np.any(who)]
    remarks += shortfalls_of(own_units, order, chosen)
    seeks = order.order in ("harass", "attack") and own_units.alive()[chosen].any()
    if seeks and not order.route_m and is_under_way and (units.nearest[slots] == NOBODY).all():
        remarks.append(" No enemy that they can fight is in sight yet.")
    if order.order == "withdraw" and not order.route_m:
        remarks.append(" With no route, they stand whenever no enemy is in sight.")
    if order.order == "fall-back" and len(order.route_m) > 1:
        remarks.append(" They hold each position until the enemy comes near.")
    return "".join(remarks)


def shortfalls_of(own_units: OwnUnits, order: Order, chosen: Mask) -> list[str]:
    field, units = own_units.battle.field, own_units.battle.units
    slots, found = own_units.slots[chosen], list[str]()
    for index, row in zip(*np.unique(units.group[slots], return_index=True), strict=True):
        group = field.settings.groups[index]
        start_m = [units.east_m[slots[row]], units.north_m[slots[row]]]
        unit_type = field.settings.unit_types[group.type]
        if order.area and order.order in SHELLING:
            gap_m = math.dist(start_m, (order.area.east_m, order.area.north_m))
            weapons = weapons_for(order.order, field.settings, index)
            if not any(each.least_range_m <= gap_m <= each.range_m for each in weapons):
                found.append(f" {name_of(group)} cannot reach it from {gap_m:,.0f} m.")
        elif text := shortfall(field.going, unit_type, start_m, order):
            found.append(f" {name_of(group)} {text}.")
        if len(found) == _MOST_SHORTFALLS:
            break
    return found
