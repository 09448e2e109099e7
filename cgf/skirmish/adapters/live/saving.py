"""A battle's tables in a checkpoint.

Columns go by name, so a later opfor can add some: those that a file lacks keep their starting
values. Units go by number, since slots depend on the processor. Others' units are not saved.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opfor.bridge.datagrams import Indices
from opfor.cgf.drivers.live.checkpoints.checkpoint import State
from opfor.cgf.skirmish.adapters.stepper import Stepper
from opfor.cgf.skirmish.state.codes import NOBODY, slot_columns
from opfor.cgf.skirmish.state.plans import NO_CHOICE, Choices
from opfor.cgf.skirmish.state.world import OF_EACH_BATTLE, World
from opfor.jit.lanes import LANES
from opfor.jit.table import Table
from opfor.scenarios.schema.skirmish import Skirmish

Columns = dict[str, NDArray[Any]]

_BOUNDS = ("first", "end", "limit")  # of a side's slots
_FAR_M = 1e30  # well within the 32 bits that kernels give a place


def digest_of(scenario: Skirmish) -> str:
    """Unit types are left out, so that their values can be corrected between save and restore."""
    fixed = {"force", "origin", "map", "terrain", "objective", "recording", "groups", "orders"}
    text = scenario.model_dump_json(include=fixed, exclude_defaults=True)
    return hashlib.sha256(f"{scenario.rules.step_s} {text}".encode()).hexdigest()[:16]


def save_battle(battle: Stepper, slots: Indices) -> State:
    """`slots` are those of the units that are played."""
    world, state = battle.world, State({"columns": {}})
    row_of_slot = np.full(len(world.units) + 1, NOBODY, np.int32)  # the last is for NOBODY
    row_of_slot[slots] = np.arange(len(slots))
    rows = {"units": slots, "rounds": np.arange(world.clocks.rounds[0])}
    for name, table in (_tables(world) | {"choices": world.choices}).items():
        values = table.values[:, rows[name]] if name in rows else table.values.copy()
        state.arrays[name] = values
        state.facts["columns"][name] = {key: np.dtype(kind).name for key, kind in table.columns}
        columns = _columns(state, name)
        if name == "rounds":
            columns["weapon"] -= world.units.first_weapon[columns["shooter"]]
        for key in slot_columns(table):
            columns[key][:] = row_of_slot[columns[key]]
    routes_m, settings = battle.book_contents()
    state.keep(routes_m=routes_m, settings=settings)
    return state


def restore_battle(battle: Stepper, slots: Indices, state: State) -> None:
    """Into a battle that has just been started."""
    routes_m, settings = state.arrays["routes_m"], state.arrays["settings"]
    if len(routes_m) < battle.field.written.route_end.max() or not (
        (np.abs(routes_m) < _FAR_M).all() and np.isfinite(settings).all()
    ):
        raise ValueError
    chosen = _columns(state, "choices")
    choices = Choices(len(chosen["is_made"]))
    choices.assign(slice(None), **{key: chosen[key] for key in chosen.keys() & Choices.names()})
    first_setting = battle.take_over(routes_m, settings, choices)
    world, slot_of_row = battle.world, np.append(slots, NOBODY)
    in_air = int(_columns(state, "clocks")["rounds"][0])
    rows: dict[str, Any] = {"units": slots, "rounds": np.arange(len(world.rounds))[:in_air]}
    for name, table in _tables(world).items():
        columns = _columns(state, name) if name in state.facts["columns"] else {}
        for key in (columns.keys() & table.names()) - table.constants:
            if not (name == "sides" and key in _BOUNDS):
                value = slot_of_row[columns[key]] if key in slot_columns(table) else columns[key]
                table.assign(rows.get(name, slice(None)), **{key: value})

    units, rounds = world.units, world.rounds
    _check(world, slots, in_air, len(settings))
    rounds.weapon[:in_air] += units.first_weapon[rounds.shooter[:in_air]]
    rounds.hit[:in_air] *= rounds.target[:in_air] != NOBODY  # it was on its way to another's unit
    units.settings_row[slots] += first_setting
    _move_maps(world, _columns(state, "sides")["first"])
    width = int(world.rules.settings_width[0])
    world.lane_settings.value.reshape(-1, width, LANES)[slots // LANES, :, slots % LANES] = (
        world.settings.value[units.settings_row[slots, None] + np.arange(width)]
    )
    world.surveys.values[:] = 0  # they go by the numbers of maps, which will be used again
    world.clocks.spared[0] = 0


def _tables(world: World) -> dict[str, Table]:
    """All that a tick changes and the next one reads. Some tables only share another's memory."""
    tables = {name: getattr(world, name) for name in (*OF_EACH_BATTLE, "map_count")}
    del tables["lane_settings"]
    return {name: table for name, table in tables.items() if "values" in vars(table)}


def _columns(state: State, table: str) -> Columns:
    values, kinds = state.arrays[table], dict(state.facts["columns"][table])
    if values.dtype != np.int32 or values.ndim != 2 or {*kinds.values()} - {"int32", "float32"}:
        raise ValueError
    return {key: row.view(kind) for (key, kind), row in zip(kinds.items(), values, strict=True)}


def _move_maps(world: World, saved_firsts: Indices) -> None:
    """An influence map lists a run of slots."""
    sides, maps = world.sides, world.maps
    moved = sides.first - saved_firsts
    maps.first[:] = np.clip((maps.first + moved) // LANES * LANES, sides.first, sides.limit)
    maps.end[:] = np.clip(-(-(maps.end + moved) // LANES) * LANES, maps.first, sides.limit)


def _check(world: World, slots: Indices, in_air: int, settings: int) -> None:
    """Kernels check no bounds."""
    units, rounds, clock = world.units, world.rounds, world.clocks
    places, points = len(world.waypoints), len(world.tracks)
    weapons = np.maximum(units.weapons, 1)
    choices = [each[slots] for each in (units.choice, units.last_choice, units.sited_choice)]
    choices[1] = np.where(choices[0] == NO_CHOICE, NO_CHOICE, choices[1])
    choices.append(world.groups.prepared_choice)
    most = [
        *((each[slots], places) for each in (units.waypoint, units.route_start, units.route_end)),
        *((each[slots], points) for each in (units.track_point, units.track_end)),
        *((each + 1, len(world.choices)) for each in choices),
        (world.rules.choices, len(world.choices)),
        (units.weapon[slots], weapons[slots] - 1),
        (units.weapon_wanted[slots], weapons[slots] - 1),
        (units.settings_row[slots], settings),
        (rounds.weapon[:in_air], weapons[rounds.shooter[:in_air]] - 1),
        (rounds.shooter[:in_air], len(units)),
        (clock.rounds, len(rounds)),
        (clock.first_new_round, in_air),
        (np.array([clock.tick, clock.clouds]), 2**30),
    ]
    is_placed = np.isfinite([units.east_m[slots], units.north_m[slots], units.up_m[slots]]).all()
    if not (is_placed and all(((values >= 0) & (values <= top)).all() for values, top in most)):
        raise ValueError
