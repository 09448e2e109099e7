"""Packs a side's living into fewer blocks, so that the dead cost nothing."""

from opfor.cgf.skirmish.orders.timetable import is_due
from opfor.cgf.skirmish.spatial.neighbours import muster
from opfor.cgf.skirmish.state.codes import OURS, THEIRS, slot_columns
from opfor.cgf.skirmish.state.rounds import Rounds
from opfor.cgf.skirmish.state.settings import load_settings
from opfor.cgf.skirmish.state.units import Units
from opfor.cgf.skirmish.state.world import World
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import LANES
from opfor.jit.table import Cell, cell_at, copy_row

_IN_UNITS, _IN_ROUNDS = (
    tuple(table.names().index(name) for name in slot_columns(table)) for table in (Units, Rounds)
)


@subroutine
def close_ranks(world: World, side: int, spare: Units) -> None:
    """Move the dead and departed behind the rest, if that frees a block. The rest keep order."""
    state, moved_to = world.sides[side], world.found
    kept = state.living + state.due
    needed = -(-kept // LANES) * LANES
    if state.first + needed >= state.end:
        return
    next_living, next_dead = state.first, state.first + kept
    for slot in range(state.first, state.end):
        is_alive = world.units[slot].health > 0 or is_due(world.units[slot], world.clocks[0].tick)
        if not is_alive:  # sensing would see to this, but will no longer come to it
            world.units[slot].shown_health = world.units[slot].known_health = 0
        moved_to[slot].slot = next_living if is_alive else next_dead
        if moved_to[slot].slot != slot:
            copy_row(spare[moved_to[slot].slot], world.units[slot])
        next_living, next_dead = next_living + is_alive, next_dead + (not is_alive)
    for slot in range(state.first, state.end):
        if moved_to[slot].slot != slot:
            copy_row(world.units[slot], spare[slot])
            load_settings(world, slot)
    for each in (OURS, THEIRS):
        for slot in range(world.sides[each].first, world.sides[each].end):
            for column in _IN_UNITS:
                _follow(world, side, cell_at(world.units[slot], column))
    for index in range(world.clocks[0].rounds):
        for column in _IN_ROUNDS:
            _follow(world, side, cell_at(world.rounds[index], column))
    state.end = state.first + needed
    muster(world)


@inline
def _follow(world: World, side: int, reference: Cell) -> None:
    if world.sides[side].first <= reference.value < world.sides[side].end:
        reference.value = world.found[reference.value].slot
