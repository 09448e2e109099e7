"""Targets whose owner does not assess the damage of direct hits."""

import numpy as np

from opfor.bridge.dis.fields import damage_levels, entity_kinds, id_keys
from opfor.bridge.dis.layouts import (
    DAMAGE_MASK,
    DEACTIVATED,
    DESTROYED,
    DIRECT_HITS,
    FIREPOWER_KILL,
    FLAMING,
    MOBILITY_KILL,
    PLATFORM,
    PduType,
)
from opfor.bridge.dis.munitions import Effect, can_harm, read_munitions
from opfor.bridge.doctor.findings import Ledger, Symptom
from opfor.bridge.doctor.traffic import Check, Traffic, entity_text
from opfor.bridge.traffic.history import History, RunningTotals
from opfor.words import counted

NO_REACTION = Symptom(
    "no-reaction",
    "fault",
    "A target's own simulator assesses damage. Check that it receives Detonation PDUs, has "
    "this munition type in its damage tables, and has not made the entity invulnerable.",
)
NO_REACTION_YET = Symptom(
    NO_REACTION.kind, "warning", f"Armour may stop so few. {NO_REACTION.advice}"
)

MIN_HITS = 3
REACTION_S = 1.0
REMOVAL_S = 3.0  # some simulators show a kill only by removing the entity

_SMOKE = 0x60  # a plume, or from the engine
_SIGNS_OF_DAMAGE = DAMAGE_MASK | FLAMING | MOBILITY_KILL | FIREPOWER_KILL | _SMOKE
_FOR_PEOPLE = (Effect.SMALL_ARMS, Effect.FRAGMENTS, Effect.MINE)

_MOMENT = np.dtype([("time_s", "f8")])
_HIT = np.dtype([("time_s", "f8"), ("count", "f8")])


class Hits(Check):
    def __init__(self) -> None:
        self._counts = RunningTotals(1)
        self._last_hit = History(_HIT)
        self._nth_hits = {count: History(_HIT) for count in (1, MIN_HITS)}
        self._last_change = History(_MOMENT)
        self._left = History(_MOMENT)

    def feed(self, traffic: Traffic, ledger: Ledger) -> None:
        now = traffic.reports
        changed = (now["appearance"] ^ traffic.previous["appearance"]) & _SIGNS_OF_DAMAGE != 0
        changed &= traffic.continues
        leaves = traffic.continues & (now["appearance"] & DEACTIVATED != 0)
        self._left.store(now["key"][leaves], now["time_s"][leaves].view(_MOMENT))
        self._last_change.store(now["key"][changed], now["time_s"][changed].view(_MOMENT))

        detonations = traffic.shots.records(PduType.DETONATION)
        targets = id_keys(detonations["target_id"], detonations["exercise"])
        is_vehicle = entity_kinds(traffic.entities.lookup(targets)[0]["entity_type"]) == PLATFORM
        direct = np.isin(detonations["result"], DIRECT_HITS) & can_harm(detonations)
        direct &= ~(is_vehicle & np.isin(read_munitions(detonations).effect, _FOR_PEOPLE))
        targets, hits = targets[direct], np.zeros(np.count_nonzero(direct), _HIT)
        hits["time_s"] = traffic.shots.of_type(PduType.DETONATION).time_s[direct]
        ones = np.ones((len(targets), 1))
        hits["count"] = self._counts.add(targets, ones, np.zeros(len(targets), np.bool_))[:, 0]
        self._last_hit.store(targets, hits)
        for count, nth_hits in self._nth_hits.items():
            nth = hits["count"] == count
            nth_hits.store(targets[nth], hits[nth])

    def conclude(self, entities: History, now_s: float, ledger: Ledger) -> None:
        keys = self._last_hit.keys
        targets, known = entities.lookup(keys)
        destroyed = damage_levels(targets["appearance"]) == DESTROYED
        left, has_left = self._left.lookup(keys)
        removed = has_left & (np.abs(left["time_s"] - self._last_hit.records["time_s"]) < REMOVAL_S)
        unmoved = known & ~destroyed & ~removed & ~self._last_change.lookup(keys)[1]
        heard_s, counts = targets["time_s"].copy(), self._last_hit.records["count"]

        def describe(row: int) -> str:
            return (
                f"The damage that {entity_text(targets[row])} shows has never changed, after "
                f"{counted(counts[row], 'direct hit')}."
            )

        for symptom, count in ((NO_REACTION, MIN_HITS), (NO_REACTION_YET, 1)):
            hit, reached = self._nth_hits[count].lookup(keys)
            ignored = unmoved & reached & (heard_s >= hit["time_s"] + REACTION_S)
            targets["time_s"] = hit["time_s"]
            ledger.add(symptom, targets, ignored, describe)
            unmoved &= ~ignored
