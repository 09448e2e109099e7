"""Reads what a scenario needs of a capture: each unit's reports, and the shots."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from opfor.bridge.arrays import array_batches
from opfor.bridge.datagrams import Records, opaque
from opfor.bridge.dis.fields import entity_type_codes, id_keys, key_text
from opfor.bridge.dis.geodesy import Floats, vectors
from opfor.bridge.dis.layouts import DESTROYED
from opfor.bridge.dis.names import force_side
from opfor.bridge.exercise.remote import is_unit
from opfor.bridge.filters import Filter
from opfor.bridge.source import Source
from opfor.errors import OpforError
from opfor.scenarios.schema.units import MAX_UNITS

FASTEST_MPS = 10_000

REPORT = np.dtype(
    [
        ("key", "i8"),
        ("time_s", "f8"),
        ("location_m", "f8", 3),  # ECEF
        ("speed_mps", "f4"),  # level
        ("heading_deg", "f4"),  # from true north
        ("damage", "u1"),
        ("deactivated", "?"),
    ]
)
# A Fire or a Detonation.
SHOT = np.dtype(
    [
        ("key", "i8"),  # the shooter's
        ("time_s", "f8"),
        ("location_m", "f8", 3),  # NaN if it is no place
        ("target", "i8"),
        ("munition", "u8"),
        ("warhead", "u2"),
        ("fuse", "u2"),
        ("range_m", "f4"),
        ("result", "u1"),
    ]
)


@dataclass(frozen=True)
class Entity:
    """A platform or life form. Its records are in order of time, and it has a report."""

    key: int
    force: str
    entity_type: tuple[int, ...]
    marking: str
    reports: Records
    fires: Records
    detonations: Records  # of its own rounds

    @property
    def name(self) -> str:
        return key_text(self.key)

    @property
    def shots(self) -> Records:
        """Some simulators send no Fire."""
        return self.fires if len(self.fires) else self.detonations

    def reports_until_destroyed(self) -> Records:
        return self.reports[: np.argmax(np.append(self.reports["damage"], DESTROYED) == DESTROYED)]

    def location_at(self, time_s: Floats) -> Floats:
        times_s, axes = self.reports["time_s"], self.reports["location_m"].T
        return vectors(*(np.interp(time_s, times_s, axis) for axis in axes))


def read_entities(source: Source, wanted: Filter) -> tuple[list[Entity], list[str]]:
    """The units of the busiest exercise that passes the filter, and notes for the user."""
    identities: dict[int, tuple[str, tuple[int, ...], str]] = {}
    reports, fires, detonations = bytearray(), bytearray(), bytearray()  # these grow in place
    for batch in array_batches(source, wanted):
        states = batch.states
        is_placed = np.isfinite(states["height_m"])
        states = states.compress(is_placed & is_unit(entity_type_codes(states["entity_type"])))
        keys = id_keys(states["entity_id"], states["exercise"])
        distinct, first = np.unique(keys, return_index=True)
        for row in first[~np.isin(distinct, list(identities))]:
            force, entity_type, marking = states[["force", "entity_type", "marking"]][row].tolist()
            identities[int(keys[row])] = force_side(force), tuple(entity_type.tolist()), marking
        if len(identities) > MAX_UNITS:
            advice = "Choose fewer with --exercise, --start or --end."
            raise OpforError(f"{source.name}: holds more than {MAX_UNITS:,} units. {advice}")
        reports += opaque(_reports(states, keys)).data
        fires += opaque(_shots(batch.fires)).data
        detonations += opaque(_shots(batch.detonations)).data

    exercises, notes = Counter(key >> 48 for key in identities), list(source.notes)
    busiest = max(exercises, key=exercises.__getitem__, default=0)
    if len(exercises) > 1:
        others = ", ".join(str(number) for number in sorted(exercises) if number != busiest)
        notes.append(f"Used exercise {busiest}, the busiest. --exercise chooses another: {others}.")
    keys = np.array(sorted(key for key in identities if key >> 48 == busiest), np.int64)
    columns = [
        _by_key(np.frombuffer(records, layout), keys)
        for records, layout in ((reports, REPORT), (fires, SHOT), (detonations, SHOT))
    ]
    entities = zip(keys.tolist(), *columns, strict=True)
    return [Entity(key, *identities[key], *records) for key, *records in entities], notes


def _reports(states: Records, keys: Records) -> Records:
    """An entity's first report in each second, and any that changes its condition."""
    order = np.argsort(keys, kind="stable")
    marks = keys, np.floor(states["time_s"]), states["damage"], states["deactivated"]
    is_news = np.ones(len(order), np.bool_)
    is_news[1:] = np.logical_or.reduce([mark[order[1:]] != mark[order[:-1]] for mark in marks])
    states, reports = states.take(order[is_news]), np.zeros(is_news.sum(), REPORT)
    reports["key"] = keys[order[is_news]]
    for name in ("time_s", "location_m", "damage", "deactivated"):
        reports[name] = states[name]
    reports["heading_deg"] = np.nan_to_num(states["heading_deg"])
    with np.errstate(all="ignore"):
        up = states["location_m"] / np.linalg.norm(states["location_m"], axis=1, keepdims=True)
        speed_mps = np.linalg.norm(np.cross(states["velocity_mps"], up), axis=1)
    reports["speed_mps"] = np.where(speed_mps <= FASTEST_MPS, speed_mps, 0)
    return reports


def _shots(sent: Records) -> Records:
    shots = np.zeros(len(sent), SHOT)
    for name in set(SHOT.names or ()) & set(sent.dtype.names or ()):
        shots[name] = sent[name]
    shots["key"] = id_keys(sent["shooter_id"], sent["exercise"])
    shots["target"] = id_keys(sent["target_id"], sent["exercise"])
    shots["munition"] = entity_type_codes(sent["munition_type"])
    shots["location_m"][np.isnan(sent["height_m"])] = np.nan
    return shots


def _by_key(records: Records, keys: Records) -> list[Records]:
    """Each key's records. They are sorted in place, a field at a time, to spare memory."""
    order = np.lexsort((records["time_s"], records["key"]))
    for name in records.dtype.names or ():
        records[name] = records[name].take(order, axis=0)
    starts, ends = (np.searchsorted(records["key"], keys + step) for step in (0, 1))
    return [records[start:end] for start, end in zip(starts, ends, strict=True)]
