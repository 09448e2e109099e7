"""Reads a capture into each unit's reports and shots."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from opfor.bridge.datagrams import Indices, Mask, Records, opaque
from opfor.bridge.dis.decode import Pdus
from opfor.bridge.dis.fields import entity_type_codes, id_keys, key_text
from opfor.bridge.dis.geodesy import Floats, vectors
from opfor.bridge.dis.layouts import DESTROYED, EVERY, FROZEN
from opfor.bridge.dis.names import force_side
from opfor.bridge.exercise.remote import is_unit
from opfor.bridge.traffic.arrays import arrays_of
from opfor.bridge.traffic.filters import Filter, Sieve
from opfor.bridge.traffic.history import mix
from opfor.bridge.traffic.source import Source
from opfor.bridge.traffic.stops import STOP_OR_START, read_stops_and_starts
from opfor.errors import OpforError

MAX_UNITS = 60_000
FASTEST_MPS = 10_000
LONGEST_FLIGHT_S = 600
TIMEOUT_S = 12.0  # whatever moves reports within this
_LEAP_M = 100.0  # beyond what its speed explains
_OWN_BLAST_M = 5

REPORT = np.dtype(
    [
        ("key", "i8"),
        ("time_s", "f8"),
        ("location_m", "f8", 3),  # ECEF
        ("speed_mps", "f4"),  # level
        ("heading_deg", "f4"),  # from true north
        ("damage", "u1"),
        ("deactivated", "?"),
        ("frozen", "?"),
        ("identity", "u4"),  # a row of `Recording.identities`
    ]
)
# A Fire or a Detonation of a weapon.
SHOT = np.dtype(
    [
        ("key", "i8"),  # the shooter's
        ("time_s", "f8"),
        ("location_m", "f8", 3),  # NaN if it is no place
        ("target", "i8"),
        ("event", "i8"),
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

    def leaps(self) -> Mask:
        """Whether it was put where each report but the first has it, rather than going there."""
        gaps_s, stated_mps = np.diff(self.reports["time_s"]), self.reports["speed_mps"]
        steps_m = np.linalg.norm(np.diff(self.reports["location_m"], axis=0), axis=1)
        rates_mps = np.concatenate([[0], steps_m / np.maximum(gaps_s, 0.1), [0]])
        usual_mps = np.minimum(rates_mps[:-2], rates_mps[2:])  # for senders that give no velocity
        speeds_mps = np.maximum.reduce([stated_mps[:-1], stated_mps[1:], usual_mps])
        return np.asarray(steps_m > _LEAP_M + 2 * speeds_mps * np.minimum(gaps_s, TIMEOUT_S))

    def takeovers(self) -> Indices:
        """The reports with which another unit takes the identifier of one that has left."""
        identities = self.reports["identity"]
        is_another = self.reports["deactivated"][:-1] & (identities[1:] != identities[:-1])
        return np.flatnonzero(is_another) + 1

    def location_at(self, time_s: Floats) -> Floats:
        times_s, axes = self.reports["time_s"], self.reports["location_m"].T
        return vectors(*(np.interp(time_s, times_s, axis) for axis in axes))


Identity = tuple[str, tuple[int, ...], str]  # force, entity type and marking


@dataclass(frozen=True)
class Recording:
    """One exercise."""

    entities: list[Entity]
    identities: list[Identity]
    requests: Records  # each a `STOP_OR_START`, for whole simulators
    notes: list[str]  # for the user
    unclaimed: Records  # the Detonations of shooters that never report, such as distant guns


def read_recording(
    source: Source, wanted: Filter, tap: Callable[[Pdus], None] = lambda _: None
) -> Recording:
    """The busiest exercise that passes the filter. `tap` is shown the PDUs of its times."""
    requests = [np.zeros(0, STOP_OR_START)]

    def batches() -> Iterator[Pdus]:
        in_time = Sieve(Filter(start_s=wanted.start_s, end_s=wanted.end_s))
        for pdus in source.pdus():
            tap(timely := in_time(pdus))
            requests.append(read_stops_and_starts(timely))
            yield pdus

    heard: set[int] = set()
    numbers: dict[Identity, int] = {}
    reports, fires, detonations = bytearray(), bytearray(), bytearray()  # these grow in place
    for batch in arrays_of(batches(), wanted):
        states = batch.states
        is_placed = np.isfinite(states["height_m"])
        states = states.compress(is_placed & is_unit(entity_type_codes(states["entity_type"])))
        keys = id_keys(states["entity_id"], states["exercise"])
        heard.update(np.unique(keys).tolist())
        if len(heard) > MAX_UNITS:
            advice = "Choose fewer with --exercise, --start or --end."
            raise OpforError(f"{source.name}: holds more than {MAX_UNITS:,} units. {advice}")
        reports += opaque(_reports(states, keys, numbers)).data
        fires += opaque(_shots(batch.fires)).data
        detonations += opaque(_shots(batch.detonations)).data

    exercises, notes = Counter(key >> 48 for key in heard), list(source.notes)
    busiest = max(sorted(exercises), key=exercises.__getitem__, default=0)
    if len(exercises) > 1:
        others = ", ".join(str(number) for number in sorted(exercises) if number != busiest)
        notes.append(f"Used exercise {busiest}, the busiest. --exercise chooses another: {others}.")
    keys = np.array(sorted(key for key in heard if key >> 48 == busiest), np.int64)
    fired, landed = np.frombuffer(fires, SHOT), np.frombuffer(detonations, SHOT)
    _complete(landed, fired)
    columns = [_by_key(each, keys) for each in (np.frombuffer(reports, REPORT), fired, landed)]
    identities, entities = list(numbers), []
    for key, own, its_fires, its_impacts in zip(keys.tolist(), *columns, strict=True):
        force, entity_type, marking = identities[own["identity"][0]]
        entity = Entity(key, force, entity_type, marking, own, its_fires, its_impacts)
        entities.append(_without_own_blast(entity))
    asked = np.concatenate(requests)
    asked = asked[asked["whole"] & (asked["exercise"] == busiest)]
    shooters: Records = landed["key"]
    unclaimed = landed[(shooters >> 48 == busiest) & ~np.isin(shooters, keys)]
    return Recording(entities, identities, asked, notes, unclaimed)


def rows_by_value(values: Records) -> Iterator[tuple[int, Indices]]:
    """Each distinct value, and the rows that hold it, ascending."""
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


def names_nobody(keys: Indices) -> Mask:
    return np.isin(keys & 0xFFFF, (0, EVERY))


def partners(shots: Records, others: Records, later: bool = False) -> Indices:
    """For each shot, the last of `others` before it with its event, or the next; -1 if none."""
    events = np.concatenate([others["event"], shots["event"]])
    times_s = np.concatenate([others["time_s"], shots["time_s"]]) * (-1 if later else 1)
    order = np.lexsort((times_s, events))
    last = order[np.maximum.accumulate(np.where(order < len(others), np.arange(len(order)), 0))]
    found = np.empty_like(order)
    found[order] = last
    fits = (found < len(others)) & (events[found] == events) & (events & 0xFFFF != 0)
    fits &= times_s - times_s[found] <= LONGEST_FLIGHT_S
    return np.where(fits, found, -1)[len(others) :]


def _complete(detonations: Records, fires: Records) -> None:
    """A Detonation that names no shooter takes its Fire's, and so does a hit with no place."""
    unplaced = np.isnan(detonations["location_m"][:, 0])
    for name, may in (("key", True), ("target", unplaced)):
        rows = np.flatnonzero(names_nobody(detonations[name]) & may)
        if len(rows):
            fire = partners(detonations[rows], fires)
            detonations[name][rows[fire >= 0]] = fires[name][fire[fire >= 0]]


def _without_own_blast(entity: Entity) -> Entity:
    """Before version 7, a vehicle that blows up can only send a Detonation on itself."""
    sent = entity.detonations
    if not len(sent):
        return entity
    apart_m = np.linalg.norm(sent["location_m"] - entity.location_at(sent["time_s"]), axis=1)
    is_own = (sent["target"] == entity.key) | names_nobody(sent["target"]) & (
        apart_m < _OWN_BLAST_M
    )
    return replace(entity, detonations=sent[~is_own]) if is_own.any() else entity


def _reports(states: Records, keys: Records, numbers: dict[Identity, int]) -> Records:
    """An entity's first report in each second, and any that changes its condition.

    New identities are added to `numbers`.
    """
    order = np.argsort(keys, kind="stable")
    frozen = states["appearance"] & FROZEN != 0
    marks = keys, np.floor(states["time_s"]), states["damage"], states["deactivated"], frozen
    is_news = np.ones(len(order), np.bool_)
    is_news[1:] = np.logical_or.reduce([mark[order[1:]] != mark[order[:-1]] for mark in marks])
    rows = order[is_news]
    states, reports = states.take(rows), np.zeros(len(rows), REPORT)
    reports["key"], reports["frozen"] = keys[rows], frozen[rows]
    for name in ("time_s", "location_m", "damage", "deactivated"):
        reports[name] = states[name]
    reports["identity"] = _identity_numbers(states, numbers)
    reports["heading_deg"] = np.nan_to_num(states["heading_deg"])
    with np.errstate(all="ignore"):
        up = states["location_m"] / np.linalg.norm(states["location_m"], axis=1, keepdims=True)
        speed_mps = np.linalg.norm(np.cross(states["velocity_mps"], up), axis=1)
    reports["speed_mps"] = np.where(speed_mps <= FASTEST_MPS, speed_mps, 0)
    return reports


def _identity_numbers(states: Records, numbers: dict[Identity, int]) -> Indices:
    letters = states["marking"].astype("U12").view(np.uint64).reshape(-1, 6)
    hashes = mix(states["force"], entity_type_codes(states["entity_type"]), *letters.T)
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    distinct = [
        numbers.setdefault((force_side(force), tuple(entity_type.tolist()), marking), len(numbers))
        for force, entity_type, marking in states[["force", "entity_type", "marking"]][
            first
        ].tolist()
    ]
    return np.array(distinct, np.int64)[which]


def _shots(sent: Records) -> Records:
    sent = sent.compress(sent["is_weapon"])
    shots = np.zeros(len(sent), SHOT)
    for name in set(SHOT.names or ()) & set(sent.dtype.names or ()):
        shots[name] = sent[name]
    shots["key"] = id_keys(sent["shooter_id"], sent["exercise"])
    shots["target"] = id_keys(sent["target_id"], sent["exercise"])
    shots["event"] = id_keys(sent["event_id"], sent["exercise"])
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
