"""The weapons of every unit type, and the smoke that some of them make."""

from opfor.jit.lanes import Floats, Ints
from opfor.jit.table import Table

FLIGHTS = ("direct", "guided", "indirect")
DIRECT, GUIDED, INDIRECT = range(3)
NO_WEAPON = -1
MOST_CLOUDS = 64  # in a battle; a new one then replaces the oldest


class Weapons(Table, by_rows=True, constant=True):
    """A shot is all the rounds that are fired together. See `Weapon` for the rest."""

    range_m: Floats
    least_range_m: Floats
    damage: Floats  # of a shot
    quantity: Ints
    reload_ticks: Floats
    hit_probability: Floats
    far_share: Floats
    moving_share: Floats
    engages: Ints
    effect: Ints  # an `Effect`
    is_smoke: Ints
    flight: Ints
    ticks_per_m: Floats  # 0 if it takes no time
    blast_radius_m: Floats
    scatter_m: Floats


class Clouds(Table):
    east_m: Floats
    north_m: Floats
    up_m: Floats
    radius_m: Floats
    clears_tick: Ints


class Spared(Table):
    """Other simulators' friends and neutrals, which have no slots. Shells must not fall on them."""

    east_m: Floats
    north_m: Floats
