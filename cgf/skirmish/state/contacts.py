"""What each side knows of the other."""

from opfor.cgf.skirmish.state.units import Sightings, Units
from opfor.jit.lanes import Floats, Ints
from opfor.jit.table import Table


class Contacts(Table, constant=True, renames=True):
    """A row for each slot: the unit there as its enemies know it."""

    east_m: Floats
    north_m: Floats
    up_m: Floats
    east_mps: Floats
    north_mps: Floats
    up_mps: Floats
    health: Floats  # 0 if there is nothing there to know of
    hit_points: Floats
    value: Floats
    domain: Ints
    engages: Ints
    weapon_range_m: Floats
    height_m: Floats
    protection: Ints
    seen_tick: Ints  # these two hold only if knowledge is limited
    shared_tick: Ints
    votes: Ints  # how many of us aim at it, once `count_friends_targets` has been called


def limited_contacts(units: Units) -> Contacts:
    """Each unit as it was last seen."""
    known = {name.removeprefix("known_"): name for name in Sightings.names()}
    return Contacts.sharing(units, known | {"weapon_range_m": "written_range_m"})


def perfect_contacts(units: Units) -> Contacts:
    """All that shows of every unit. It shares the units' memory, so it costs nothing to keep."""
    return Contacts.sharing(units, {"health": "shown_health", "weapon_range_m": "written_range_m"})
