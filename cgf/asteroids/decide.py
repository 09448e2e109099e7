"""The middle stage of a frame: a controller turns what it sees into an order."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from opfor.cgf.asteroids.fsm import IDLE, StateMachine, decide_by_fsm
from opfor.cgf.asteroids.lookup import Edges, LookupTable, Orders, cut, decide_by_table
from opfor.cgf.asteroids.sense import Percept
from opfor.cgf.asteroids.world import Order
from opfor.jit.kernel import inline
from opfor.jit.records import Record, record
from opfor.scenarios.schema.asteroids import Bins

Player = StateMachine | LookupTable

_NO_TABLE = LookupTable(Bins(directions=1, distances=1, closing_speeds=1), np.zeros(3, np.uint8))


class Pilot(NamedTuple):
    """Either kind of controller, in the one form that kernels take."""

    is_table: bool
    fsm: Record
    shape: Record
    edges: Edges
    orders: Orders


def new_pilot(controller: Player) -> Pilot:
    if isinstance(controller, LookupTable):
        fsm, table = StateMachine(), controller
    else:
        fsm, table = controller, _NO_TABLE
    settings = record(**{name: float(value) for name, value in asdict(fsm).items()})
    return Pilot(table is controller, settings, *cut(table.bins), table.orders())


@inline
def decide(pilot: Pilot, seen: Percept, memory: int) -> tuple[Order, int]:
    """The order and the new memory, which is the machine's state. A table keeps none."""
    if pilot.is_table:
        return decide_by_table(pilot.shape, pilot.edges, pilot.orders, seen), IDLE
    return decide_by_fsm(pilot.fsm, seen, memory)
