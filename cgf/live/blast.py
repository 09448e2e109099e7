"""The damage that rounds do to the units near them."""

import numpy as np

from opfor.bridge.datagrams import Indices
from opfor.bridge.dis.geodesy import Floats
from opfor.bridge.exercise.combat import NOBODY
from opfor.jit.kernel import kernel


def damage_done(
    units_m: Floats, burst_m: Floats, struck: Indices, damage: Floats, radius_m: Floats
) -> Floats:
    """Hit points that each unit loses: all of a round's to the one it struck, and less by blast."""
    direct = struck != NOBODY
    lost = np.zeros(len(units_m))
    np.add.at(lost, struck[direct], damage[direct])
    if radius_m.any():
        west_to_east = np.argsort(units_m[:, 0])
        east_m = units_m[west_to_east, 0]
        first = np.searchsorted(east_m, burst_m[:, 0] - radius_m)
        last = np.searchsorted(east_m, burst_m[:, 0] + radius_m)
        rounds = burst_m, struck, damage, radius_m
        _add_blast(lost, np.ascontiguousarray(units_m), west_to_east, first, last, *rounds)
    return lost


@kernel
def _add_blast(
    lost: Floats,
    units_m: Floats,
    west_to_east: Indices,
    first: Indices,
    last: Indices,
    burst_m: Floats,
    struck: Indices,
    damage: Floats,
    radius_m: Floats,
) -> None:
    for burst in range(len(burst_m)):
        for unit in west_to_east[first[burst] : last[burst]]:
            range_m2 = 0.0
            for axis in range(3):
                range_m2 += (units_m[unit, axis] - burst_m[burst, axis]) ** 2
            if range_m2 < radius_m[burst] ** 2 and unit != struck[burst]:
                lost[unit] += damage[burst] * (1 - np.sqrt(range_m2) / radius_m[burst])
