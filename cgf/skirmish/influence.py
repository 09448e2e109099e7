"""Each side's map of its enemies' influence, and the two places that units find by descending it.

There is no raster. A refresh notes each unit's cell and health, and a cell's value is summed
when someone asks. Cells are counted from the map's corner, and held as whole floats.
"""

from typing import NamedTuple

import numpy as np

from opfor.cgf.skirmish.geometry import Place
from opfor.cgf.skirmish.state import AIR, FAR_M2, NOBODY, Surveys, Units, World
from opfor.jit.kernel import inline, subroutine
from opfor.jit.lanes import (
    LANES,
    Floats,
    Mask,
    any_lane,
    ceil,
    floats,
    floor,
    lane,
    lane_bits,
    lane_numbers,
    least_lane,
    lowest_bit,
    sqrt,
    sum_lanes,
    where,
)
from opfor.jit.maths import clip, maximum, minimum, squared
from opfor.jit.table import block

SURVEYS_KEPT = 1024  # a power of two
MAX_APPROACH_STEPS = 64

# How many cells a survey covers: a cell's level neighbours, or all its neighbours.
_LEVEL, _ALL = 8, 26
# The steps to the neighbours, level ones first because they win ties.
_RING = [(east, north) for north in (-1, 0, 1) for east in (-1, 0, 1) if east or north]
_STEPS = np.array(
    [(*step, up) for up in (0, 1, -1) for step in _RING] + [(0, 0, 1), (0, 0, -1)], np.float32
)
_APPROACHING = -1.0  # in place of the cell to move away from


class Cell(NamedTuple):
    east: Floats
    north: Floats
    up: Floats


class View(NamedTuple):
    """The map of a side's units as one of their enemies weighs it."""

    side: int
    weight: float
    reach: float  # in cells
    ring: int


@inline
def is_refresh_due(world: World) -> bool:
    is_due: bool = world.clocks[0].tick % world.rules[0].refresh_ticks == 0
    return is_due


@subroutine
def refresh_map(world: World, side: int) -> None:
    world.rules[0].maps_made += 1
    world.sides[side].map_number = world.rules[0].maps_made
    for first in range(world.sides[side].first, world.sides[side].end, LANES):
        them = block(world.units, first)
        them.mapped_east, them.mapped_north, them.mapped_up = _cell_of(world, them)
        them.mapped_health = them.seen_health / them.hit_points


@inline
def find_kiting_points(
    world: World, enemy_side: int, first: int, asking: Mask, target: Place, shape: Floats
) -> None:
    """Put each asking unit's kiting point in its answer. `shape` is weight, reach and steps."""
    away = _cell_of(world, target)
    _answer(world, enemy_side, first, asking, away.east, away.north, shape)


@inline
def find_approach_points(
    world: World, enemy_side: int, first: int, asking: Mask, shape: Floats
) -> None:
    """Put each asking unit's approach point in its answer; NaN if no enemy is on its map."""
    _answer(world, enemy_side, first, asking, floats(_APPROACHING), floats(_APPROACHING), shape)


@inline
def _answer(
    world: World,
    side: int,
    first: int,
    asking: Mask,
    away_east: Floats,
    away_north: Floats,
    shape: Floats,
) -> None:
    """Descend only for the units whose question is not the one that they asked last."""
    us, map_number = block(world.units, first), world.sides[side].map_number
    cell = _cell_of(world, us)
    has_moved = (cell.east != us.asked_east) | (cell.north != us.asked_north)
    has_turned = (away_east != us.asked_away_east) | (away_north != us.asked_away_north)
    is_new = has_moved | (cell.up != us.asked_up) | has_turned | (us.asked_map != map_number)
    waiting = lane_bits(asking & is_new)
    while waiting:
        index = lowest_bit(waiting)
        waiting &= waiting - 1
        unit = world.units[first + index]
        unit.asked_map = map_number
        unit.asked_east, unit.asked_north = lane(cell.east, index), lane(cell.north, index)
        unit.asked_up = lane(cell.up, index)
        unit.asked_away_east = lane(away_east, index)
        unit.asked_away_north = lane(away_north, index)
        ring = _ALL if unit.domain == AIR else _LEVEL
        view = View(side, lane(shape[0], index), lane(shape[1], index), ring)
        _descend(world, view, unit, int(lane(shape[2], index)))


@subroutine
def _descend(world: World, view: View, unit: Units, kiting_steps: int) -> None:
    own = cell = Cell(unit.asked_east, unit.asked_north, unit.asked_up)
    # Ties go to the cell that is farthest from the target, or nearest to the unit.
    steps, mark = kiting_steps, Cell(unit.asked_away_east, unit.asked_away_north, own.up)
    level_cost, height_cost = -1.0, 0.0
    if unit.asked_away_east == _APPROACHING:
        cell, value = _weakest_enemy(world, view, unit, own)
        steps = MAX_APPROACH_STEPS if 0 < value < FAR_M2 else 0
        mark, level_cost, height_cost = own, 1.0, 1.0

    for _ in range(steps):
        survey = _survey(world, view, cell)
        choices, start, least_cost = survey.lowest_cells, cell, FAR_M2
        while choices:
            step = lowest_bit(choices)
            choices &= choices - 1
            to = Cell(
                start.east + _STEPS[step, 0],
                start.north + _STEPS[step, 1],
                start.up + _STEPS[step, 2],
            )
            level = (to.east - mark.east) ** 2 + (to.north - mark.north) ** 2
            cost = level_cost * level + height_cost * (to.up - mark.up) ** 2
            if cost < least_cost:
                cell, least_cost = to, cost
        if survey.lowest == 0:
            break

    rules = world.rules[0]
    unit.answer_east_m = rules.least_east_m + (cell.east + 0.5) * rules.cell_m
    unit.answer_north_m = rules.least_north_m + (cell.north + 0.5) * rules.cell_m
    unit.answer_up_m = rules.least_up_m + (cell.up + 0.5) * rules.cell_m


@inline
def _weakest_enemy(world: World, view: View, unit: Units, own: Cell) -> tuple[Cell, float]:
    """The lowest-valued cell, and then the nearest, that holds an enemy whom the unit could see."""
    state = world.sides[view.side]
    is_same_view = state.valued_weight == view.weight and state.valued_reach == view.reach
    if not (is_same_view and state.valued_map == state.map_number):
        state.valued_weight, state.valued_reach = view.weight, view.reach
        state.valued_map = state.map_number
        for slot in range(state.first, state.end):
            world.units[slot].mapped_value = -1

    best, best_value, best_gap = NOBODY, FAR_M2, FAR_M2
    sight = unit.detection_range_m / world.rules[0].cell_m
    for first in range(state.first, state.end, LANES):
        them = block(world.units, first)
        gaps = _cells_squared(them, own)
        is_seen = (them.mapped_health > 0) & ((them.domain & unit.engages) != 0)
        is_seen &= gaps <= sight * sight
        unvalued = lane_bits(is_seen & (them.mapped_value < 0))
        while unvalued:
            enemy = world.units[first + lowest_bit(unvalued)]
            enemy.mapped_value = _value_of(world, view, _mapped_cell(enemy))
            unvalued &= unvalued - 1
        if any_lane(is_seen & (them.mapped_value <= best_value)):
            value = least_lane(where(is_seen, them.mapped_value, FAR_M2))
            gaps = where(is_seen & (them.mapped_value == value), gaps, FAR_M2)
            gap = least_lane(gaps)
            if gap < best_gap or value < best_value:
                best, best_value, best_gap = first + lowest_bit(lane_bits(gaps == gap)), value, gap
    unknown = np.float32(np.nan)
    cell = Cell(unknown, unknown, unknown) if best == NOBODY else _mapped_cell(world.units[best])
    return cell, best_value


@inline
def _mapped_cell(enemy: Units) -> Cell:
    return Cell(enemy.mapped_east, enemy.mapped_north, enemy.mapped_up)


@inline
def _survey(world: World, view: View, cell: Cell) -> Surveys:
    """The lowest value among the view's cells round `cell`, and which steps lead to it."""
    map_number = world.sides[view.side].map_number
    level = np.int32(int(cell.north) * int(world.rules[0].last_east_cell + 1) + int(cell.east))
    up_and_ring = int(cell.up) * 32 + view.ring
    mixed = (level + 7919 * up_and_ring + 104729 * int(view.weight + view.side)) * 2654435761
    survey = world.surveys[mixed >> 16 & SURVEYS_KEPT - 1]
    is_known = (survey.map_number == map_number) & (survey.cell == level)
    is_known &= (survey.weight == view.weight) & (survey.reach == view.reach)
    if not (is_known and survey.up_and_ring == up_and_ring):
        survey.map_number, survey.cell, survey.up_and_ring = map_number, level, up_and_ring
        survey.weight, survey.reach = view.weight, view.reach
        survey.lowest, survey.lowest_cells = _lowest_neighbours(world, view, cell)
    return survey


@subroutine
def _value_of(world: World, view: View, cell: Cell) -> float:
    total = floats(0)
    for first in range(world.sides[view.side].first, world.sides[view.side].end, LANES):
        them = block(world.units, first)
        total += _influence(view, _strength(view, them), _cells_squared(them, cell))
    value: float = sum_lanes(total)
    return value


@subroutine
def _lowest_neighbours(world: World, view: View, cell: Cell) -> tuple[float, int]:
    """The lanes here are cells: a ring at each of three heights, then those above and below."""
    place = floats(lane_numbers()) + floats(lane_numbers() >= 4)  # 0 to 8, without the middle
    row = floor(place / 3)
    east, north = cell.east + (place - 3 * row - 1), cell.north + (row - 1)
    level = above = below = top = bottom = floats(0)
    for first in range(world.sides[view.side].first, world.sides[view.side].end, LANES):
        them = block(world.units, first)
        strengths = _strength(view, them)
        near = lane_bits((strengths > 0) & (_cells_squared(them, cell) < (view.reach + 0.75) ** 2))
        if near and view.ring == _ALL:  # for these two cells, the lanes are enemies
            column = squared(them.mapped_east - cell.east) + squared(them.mapped_north - cell.north)
            top += _influence(view, strengths, column + squared(them.mapped_up - cell.up - 1))
            bottom += _influence(view, strengths, column + squared(them.mapped_up - cell.up + 1))
        while near:
            index = lowest_bit(near)
            near &= near - 1
            enemy, strength = world.units[first + index], floats(lane(strengths, index))
            ring = squared(east - enemy.mapped_east) + squared(north - enemy.mapped_north)
            height = floats(cell.up - enemy.mapped_up)
            level += _influence(view, strength, ring + squared(height))
            if view.ring == _ALL:
                above += _influence(view, strength, ring + squared(height + 1))
                below += _influence(view, strength, ring + squared(height - 1))

    rules = world.rules[0]
    inside = (east >= 0) & (east <= rules.last_east_cell)
    inside &= (north >= 0) & (north <= rules.last_north_cell)
    can_rise = view.ring == _ALL and cell.up < rules.last_up_cell
    can_sink = view.ring == _ALL and cell.up > 0
    level = where(inside, level, FAR_M2)
    above = where(inside & can_rise, above, FAR_M2)
    below = where(inside & can_sink, below, FAR_M2)
    has_pole = ((lane_numbers() == 0) & can_rise) | ((lane_numbers() == 1) & can_sink)
    poles = where(has_pole, where(lane_numbers() == 0, sum_lanes(top), sum_lanes(bottom)), FAR_M2)
    lowest = least_lane(minimum(minimum(level, above), minimum(below, poles)))
    cells = lane_bits(level == lowest) | lane_bits(above == lowest) << 8
    cells |= lane_bits(below == lowest) << 16 | lane_bits(poles == lowest) << 24
    return lowest, cells if lowest < FAR_M2 / 2 else 0


# The small terms keep a product that should be whole from being rounded down.
@inline
def _strength(view: View, them: Units) -> Floats:
    return floor(them.mapped_health * view.weight + 1e-4)


@inline
def _influence(view: View, strength: Floats, cells_squared: Floats) -> Floats:
    falloff = maximum(view.reach - ceil(sqrt(cells_squared)), 0)
    return floor((strength * falloff + 0.5) * (1 / view.reach))


@inline
def _cells_squared(them: Units, cell: Cell) -> Floats:
    level = squared(them.mapped_east - cell.east) + squared(them.mapped_north - cell.north)
    return level + squared(them.mapped_up - cell.up)


@inline
def _cell_of(world: World, them: Units | Place) -> Cell:
    rules = world.rules[0]
    return Cell(
        clip(floor((them.east_m - rules.least_east_m) / rules.cell_m), 0, rules.last_east_cell),
        clip(floor((them.north_m - rules.least_north_m) / rules.cell_m), 0, rules.last_north_cell),
        clip(floor((them.up_m - rules.least_up_m) / rules.cell_m), 0, rules.last_up_cell),
    )
