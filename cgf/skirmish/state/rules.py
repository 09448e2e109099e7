"""What the scenario lays down for all its battles."""

from opfor.jit.calls import Addresses
from opfor.jit.lanes import Floats, Ints
from opfor.jit.table import Table


class Rules(Table, by_rows=True, constant=True):
    """One row."""

    slots: Ints  # in each battle
    most_rounds: Ints
    groups: Ints
    orders: Ints  # in the schedule
    settings_width: Ints  # the most settings that a controller reads in lanes
    settings_stride: Ints  # from one of our candidates to the next
    choices: Ints  # for each candidate
    step_s: Floats
    last_tick: Ints
    limits_knowledge: Ints  # to what units have seen, and to what DIS shows of it
    visibility_m: Floats
    look_ticks: Ints  # from one of a unit's looks to the next
    has_plain_types: Ints
    has_riders: Ints
    has_fine_steps: Ints
    delay_ticks: Ints  # before a hit tells
    objective: Ints
    area_east_m: Floats
    area_north_m: Floats
    area_radius_m: Floats
    cell_m: Floats
    refresh_ticks: Ints
    least_east_m: Floats
    most_east_m: Floats
    least_north_m: Floats
    most_north_m: Floats
    least_up_m: Floats
    most_up_m: Floats
    last_east_cell: Floats
    last_north_cell: Floats
    last_up_cell: Floats
    drives: Ints  # otherwise units steer by the papers' potential fields
    has_closed_ground: Ints  # or slow
    think_ticks: Ints  # between a driver's thoughts
    kept_bends: Ints  # a power of two
    few_units: Ints  # a side of no more is not searched for neighbours, but listed whole
    grid_side: Ints  # the root of how many squares a side's grid has; 0 if there is none
    most_overlap: Floats  # how many times a side's boxes cover its extent before the grid is used
    draws_layout: Ints
    position_spread_m: Floats
    heading_spread_rad: Floats
    value_spread: Floats
    opponent_spread: Floats
    route_spread_m: Floats
    has_timetable: Ints  # whether any unit arrives late, leaves or follows a track
    fights_back: Ints  # whether followers break off on meeting an enemy


class Stages(Addresses, by_rows=True, constant=True):
    """The kernels of a tick, in order. A row of zeros ends them."""

    part: Ints  # of the tick


class Numbers(Table, constant=True):
    value: Floats
