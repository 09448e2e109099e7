"""Kernels that move values between a world's columns and the rows of a message."""

import numpy as np
import numpy.typing as npt

from opfor.cgf.skirmish.state import Clocks, Shots
from opfor.jit.kernel import kernel

Numbers = npt.NDArray[np.float32]
Indices = npt.NDArray[np.int64]
Unsigned = npt.NDArray[np.uint64]  # as indices, these spare the test for a negative one


@kernel
def gather(values: Numbers, columns: Unsigned, rows: Unsigned, out: Numbers) -> None:
    """Fill the first columns of `out`."""
    for index in range(len(rows)):
        row = rows[index]
        for column in range(len(columns)):
            out[index, column] = values[columns[column], row]


@kernel
def scatter(values: Numbers, columns: Unsigned, rows: Unsigned, given: Numbers) -> None:
    for index in range(len(rows)):
        row = rows[index]
        for column in range(len(columns)):
            values[columns[column], row] = given[index, column]


@kernel
def store_shots(
    shots: Shots, clocks: Clocks, slots: int, places: Indices, unit_of: Numbers, out: Numbers
) -> None:
    row = 0
    for place in places:
        for index in range(clocks[place].shots):
            shot = shots[place * slots + index]
            out[row, 0], out[row, 3], out[row, 4] = place, shot.hit, shot.damage
            out[row, 1], out[row, 2] = unit_of[shot.shooter], unit_of[shot.target]
            row += 1


@kernel
def load_shots(
    shots: Shots,
    clocks: Clocks,
    slots: int,
    places: Indices,
    slot_of: Indices,
    may_fire: npt.NDArray[np.bool_],
    given: Numbers,
) -> int:
    """Replace these battles' shots. Returns the first row that cannot be a shot, or -1."""
    has_fired = np.ones((places.max() + 1, len(slot_of)), np.bool_)
    for place in places:
        clocks[place].shots = 0
        has_fired[place] = False
    for row in range(len(given)):
        place, shooter, target = int(given[row, 0]), int(given[row, 1]), int(given[row, 2])
        units = len(slot_of)
        if not (0 <= place < len(has_fired) and 0 <= shooter < units and 0 <= target < units):
            return row
        if has_fired[place, shooter] or not may_fire[shooter] or given[row, 4] < 0:
            return row
        has_fired[place, shooter] = True
        shot = shots[place * slots + clocks[place].shots]
        shot.shooter, shot.target = slot_of[shooter], slot_of[target]
        shot.hit, shot.damage = given[row, 3] != 0, given[row, 4]
        clocks[place].shots += 1
    return -1
