"""Lookup tables as people read them: a row of words for each ring round the unit."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tomlkit
import tomlkit.items

from opfor.cgf.controller import Parameter, Values
from opfor.scenarios.schema.base import Problem


@dataclass(frozen=True)
class Spelling:
    """A word is one state's order. It has a letter for each gene."""

    genes: tuple[tuple[str, str, str], ...]  # name, a letter for each value, and meaning
    legend: str

    @cached_property
    def words(self) -> dict[str, tuple[int, ...]]:
        """The genes that each word spells."""
        choices = itertools.product(*(enumerate(letters) for _, letters, _ in self.genes))
        return {"".join(x for _, x in word): tuple(n for n, _ in word) for word in choices}

    def parameters(self, states: int) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(f"{name}_{state}", 0, top, top.bit_length(), "", meaning, whole=True)
            for state in range(states)
            for name, letters, meaning in self.genes
            for top in [len(letters) - 1]
        )

    def check(self, orders: Sequence[str], rings: int, directions: int) -> None:
        """For the validator of the table that holds `orders`."""
        if len(orders) != rings:
            cause = f"has {len(orders)} rows, but the closing speeds and distances make {rings}."
            raise Problem(("orders",), cause)
        for index, row in enumerate(orders):
            if len(words := row.upper().split()) != directions:
                cause = f"has {len(words)} words, but there are {directions} directions."
                raise Problem(("orders", index), cause)
            if wrong := [word for word in words if word not in self.words]:
                form = ", then ".join(f"{', '.join(each[1:])} or -" for _, each, _ in self.genes)
                raise Problem(("orders", index), f"holds {wrong[0][:20]!r}. A word is {form}.")

    def read(self, orders: Sequence[str]) -> Values:
        words = " ".join(orders).upper().split()
        return np.array([gene for word in words for gene in self.words[word]], float)

    def write(self, genes: Values, headings: Sequence[str]) -> tomlkit.items.Array:
        """`headings` describes each ring."""
        word_for = {spelt: word for word, spelt in self.words.items()}
        rings = np.rint(genes).reshape(len(headings), -1, len(self.genes)).tolist()
        orders = tomlkit.array()
        orders.add_line(
            comment="Each word is the order for one sector, from the nose round to the left."
        )
        orders.add_line(comment=self.legend)
        for heading, ring in zip(headings, rings, strict=True):
            orders.add_line(comment=heading)
            orders.add_line(" ".join(word_for[tuple(state)] for state in ring))
        orders.add_line(indent="")
        return orders


def spans(edges: Iterable[float], unit: str) -> list[str]:
    """The bins on either side of these edges, in words."""
    shown = [f"{edge:g}" for edge in edges]
    if not shown:
        return ["any"]
    between = [f"{a} to {b} {unit}" for a, b in itertools.pairwise(shown)]
    return [f"below {shown[0]} {unit}", *between, f"{shown[-1]} {unit} or more"]
