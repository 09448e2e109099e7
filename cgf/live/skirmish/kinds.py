"""What the scenario makes of others' entity types and rounds."""

import functools

import numpy as np
from numpy.typing import NDArray

from opfor.bridge.dis.fields import entity_type_numbers
from opfor.bridge.dis.geodesy import Floats
from opfor.scenarios.schema.dis import munition_for
from opfor.scenarios.schema.skirmish import Skirmish

Codes = NDArray[np.uint64]

MOST_TYPES_AT_ONCE = 200  # each is matched in Python, so a flood of invented ones must be bounded
_KIND_AND_DOMAIN = np.uint64(0xFFFF << 48)


class Kinds:
    def __init__(self, scenario: Skirmish) -> None:
        self._scenario = scenario
        self._unit_type = functools.lru_cache(4096)(self._find_unit_type)
        self._effect = functools.lru_cache(4096)(self._find_effect)

    def unit_types(self, entity_types: Codes) -> NDArray[np.str_]:
        codes, index = np.unique(_thinned(entity_types, _KIND_AND_DOMAIN), return_inverse=True)
        return np.array([self._unit_type(code) for code in codes.tolist()])[index]

    def effects(self, munition_types: Codes, shooter_types: Codes) -> tuple[Floats, Floats]:
        """The damage and blast radius of each round."""
        rounds, shooters = (
            _thinned(codes, np.uint64(0)) for codes in (munition_types, shooter_types)
        )
        effects = list(map(self._effect, rounds.tolist(), shooters.tolist()))
        damage, radius_m = np.array(effects, np.float64).T.copy()
        return damage, radius_m

    def _find_unit_type(self, code: int) -> str:
        return self._scenario.unit_type_for(entity_type_numbers(code).tolist())

    def _find_effect(self, round_code: int, shooter_code: int) -> tuple[float, float]:
        types = self._scenario.unit_types
        weapon = types[self._unit_type(shooter_code)].weapon if shooter_code else None
        row = munition_for(
            entity_type_numbers(round_code).tolist(), self._scenario.munitions, weapon
        )
        return row.damage, row.blast_radius_m


def _thinned(codes: Codes, kept_bits: np.uint64) -> Codes:
    """The commonest codes as they are, and of the rest only some bits."""
    distinct, counts = np.unique(codes, return_counts=True)
    common = distinct[np.argsort(-counts, kind="stable")[:MOST_TYPES_AT_ONCE]]
    return np.where(np.isin(codes, common), codes, codes & kept_bits)
