"""Working space, which a world's battles take turns to use. Nothing in it outlasts a tick."""

from opfor.jit.lanes import Floats, Ints
from opfor.jit.table import Table


class SlotList(Table):
    slot: Ints


class Glances(Table, by_rows=True):
    """The enemies that a unit will try to see, the likeliest first."""

    slot: Ints
    rank: Floats


class Intents(Table):
    """For each slot, who decides for it and the `Intent` that it has."""

    in_charge: Ints
    target: Ints
    fires: Ints
    moves: Ints
    east_m: Floats
    north_m: Floats
    up_m: Floats
    pace: Floats
    reason: Ints


class Pairs(Table):
    """A block for each close friend of a block's units: first each one's first, and so on."""

    east_m: Floats  # from the friend
    north_m: Floats
    mass_kg: Floats
    falloff: Floats


class Boxes(Table):
    """Round the living units of each block."""

    west_m: Floats
    east_m: Floats
    south_m: Floats
    north_m: Floats
    danger_m: Floats  # the longest range among those that the enemy knows of; 0 if it knows of none
    stray_m: Floats  # the furthest that one is from where the enemy last saw it


class Grid(Table):
    """Each side's living units, sorted by the square that they are in."""

    start: Ints  # by side and square: where its units begin in `slot`
    slot: Ints
    marks: Ints  # one bit for each slot; all clear between searches
