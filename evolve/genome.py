"""Reads strings of bits as controllers."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from opfor.cgf.controller import Candidates, Design

Bits = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class SearchSpace:
    """The controllers of one design that have a set of parameters for each of `unit_types`."""

    design: Design
    unit_types: tuple[str, ...]

    @property
    def bits(self) -> int:
        return len(self.unit_types) * sum(each.bits for each in self.design.parameters)

    def decode(self, genomes: Bits) -> Candidates:
        """Plain binary, top bit first, one unit type after another."""
        low, high, widths, whole = np.array(
            [(each.low, each.high, each.bits, each.whole) for each in self.design.parameters]
        ).T
        widths = widths.astype(np.intp)
        ends = np.cumsum(widths)
        weights = 2 ** (np.repeat(ends, widths) - 1 - np.arange(ends[-1]))
        sets = genomes.reshape(len(genomes), len(self.unit_types), -1)
        codes = np.add.reduceat(sets * weights, ends - widths, axis=-1)
        values = low + codes * (high - low) / (2**widths - 1)
        return Candidates(self.design, self.unit_types, np.where(whole, np.rint(values), values))
