"""The two controllers as parameters to evolve, and as files that can be read."""

import itertools
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np
import tomlkit
import tomlkit.items
from pydantic import model_validator

from opfor.cgf.asteroids.decide import Player
from opfor.cgf.asteroids.fsm import StateMachine
from opfor.cgf.asteroids.lookup import GENE_VALUES, LookupTable
from opfor.cgf.controller import Candidates, Controller, Design, Parameter, Values
from opfor.scenarios.schema.asteroids import Bins
from opfor.scenarios.schema.base import Problem
from opfor.scenarios.toml_file import TomlFile

_GENES = (
    ("turn", "-LR", "none, left or right"),
    ("thrust", "-T", "off or on"),
    ("shoot", "-S", "no or yes"),
)
_WORDS = ["".join(word) for word in itertools.product(*(letters for _, letters, _ in _GENES))]
_LEGEND = (
    "Each word is the order for one sector, from the nose round to the left.",
    "Its letters are: turn Left or Right, Thrust, Shoot. A dash means do not.",
)


class FsmDesign(Design):
    def read(self, file: TomlFile, keys: Sequence[str], defaults: Values | None) -> Values:
        usual = np.array(astuple(StateMachine()), float)
        return super().read(file, keys, usual if defaults is None else defaults)


FSM = FsmDesign(
    "fsm",
    tuple(
        Parameter(each.name, bits=1 if is_switch else 8, whole=is_switch, **each.metadata)
        for each in fields(StateMachine)
        for is_switch in [not each.metadata["unit"]]
    ),
)


class _WrittenTable(Bins):
    orders: list[str]

    @property
    def bins(self) -> Bins:
        return Bins(**self.model_dump(exclude={"orders"}))

    @model_validator(mode="after")
    def _orders_fill_the_table(self) -> Self:
        if len(self.orders) != (rows := self.closing_speeds * self.distances):
            cause = f"has {len(self.orders)} rows, but closing_speeds times distances is {rows}."
            raise Problem(("orders",), cause)
        for index, row in enumerate(self.orders):
            if len(words := row.upper().split()) != self.directions:
                cause = f"has {len(words)} words, but there are {self.directions} directions."
                raise Problem(("orders", index), cause)
            if wrong := [word for word in words if word not in _WORDS]:
                cause = f"holds {wrong[0][:20]!r}. A word is L, R or -, then T or -, then S or -."
                raise Problem(("orders", index), cause)
        return self


@dataclass(frozen=True)
class TableDesign(Design):
    """Lookup tables of one size. Each gene is a parameter."""

    bins: Bins

    @classmethod
    def of(cls, bins: Bins) -> Self:
        parameters = tuple(
            Parameter(f"{name}_{state}", 0, count - 1, (count - 1).bit_length(), "", meaning, True)
            for state in range(bins.states)
            for (name, _, meaning), count in zip(_GENES, GENE_VALUES, strict=True)
        )
        return cls("table", parameters, bins)

    def table(self, values: Values) -> LookupTable:
        return LookupTable(self.bins, np.rint(values).astype(np.uint8))

    def shaped_like(self, file: TomlFile) -> Self:
        return self.of(file.parse(_WrittenTable, "parameters").bins)

    def read(self, file: TomlFile, keys: Sequence[str], defaults: Values | None) -> Values:
        if defaults is not None:
            raise file.error(tuple(keys), "cannot be used: Asteroids has only the one ship.")
        words = " ".join(file.parse(_WrittenTable, *keys).orders).upper().split()
        genes = np.unravel_index([_WORDS.index(word) for word in words], GENE_VALUES)
        return np.stack(genes, axis=1).ravel().astype(float)

    def write(self, values: Values) -> tomlkit.items.Table:
        bins, orders = self.bins, tomlkit.array()
        words = np.array(_WORDS).reshape(GENE_VALUES)
        gaps = _spans(0, bins.max_gap_m, bins.distances, "m")
        speeds = _spans(bins.min_closing_mps, bins.max_closing_mps, bins.closing_speeds, "m/s")
        rings = self.table(values).grid.reshape(-1, bins.directions, len(GENE_VALUES))
        for line in _LEGEND:
            orders.add_line(comment=line)
        for (speed, gap), ring in zip(itertools.product(speeds, gaps), rings, strict=True):
            orders.add_line(comment=f"Closing speed: {speed}. Gap: {gap}.")
            orders.add_line(" ".join(words[tuple(ring.T)]))
        orders.add_line(indent="")
        table = tomlkit.table()
        table.update(bins.model_dump(), orders=orders)
        return table


def _spans(low: float, high: float, count: int, unit: str) -> list[str]:
    """Bins in words. The outermost ones also take whatever lies beyond them."""
    edges = [f"{edge:g}" for edge in np.linspace(low, high, count + 1)[1:-1]]
    if not edges:
        return ["any"]
    between = [f"{a} to {b} {unit}" for a, b in itertools.pairwise(edges)]
    return [f"below {edges[0]} {unit}", *between, f"{edges[-1]} {unit} or more"]


def player_of(candidates: Candidates, index: int = 0) -> Player:
    design, values = candidates.design, candidates.values[index, 0]
    return design.table(values) if isinstance(design, TableDesign) else StateMachine(*values)


def controller_of(player: Player) -> Controller:
    """A table or a state machine in the form that is evaluated and saved."""
    if isinstance(player, LookupTable):
        return Controller(TableDesign.of(player.bins), ("",), np.array([[player.genes]], float))
    return Controller(FSM, ("",), np.array([[astuple(player)]], float))
