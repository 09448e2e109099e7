"""Finding the PDUs in a batch of datagrams.

    pdus = decode(datagrams)
    states = pdus.records(PduType.ENTITY_STATE)        # states["location_m"], states["force"]...
    heard_s = pdus.of_type(PduType.ENTITY_STATE).time_s  # row for row with `states`

docs/reference/captures.md gives the rules for bundles, padding and malformed datagrams.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from opfor.bridge.datagrams import Bytes, Datagrams, Indices, Mask, Records, gather, slices
from opfor.bridge.dis.layouts import (
    BUNDLE_ALIGNMENT,
    HEADER,
    LAYOUTS,
    VARIABLE_PARAMETER_BYTES,
    field_offset,
)

NEWEST_VERSION = 7


class Fault(IntEnum):
    """Why a datagram is malformed. PDUs that came before the fault are kept."""

    NONE = 0
    CUT = 1  # by a snap length, the end of a file or a missing fragment
    NO_HEADER = 2  # fewer than 12 bytes are left
    BAD_VERSION = 3
    LENGTH_UNDER_HEADER = 4
    LENGTH_PAST_END = 5
    BODY_TOO_SHORT = 6  # the length leaves no room for this type's fields and records
    LOCATION_NOT_FINITE = 7


@dataclass(frozen=True)
class Pdus:
    """The valid PDUs of a batch, in the order sent.

    `datagram`, `offset`, `length` and `header` have a row for each PDU. `fault` and
    `fault_offset` have a row for each of `datagrams`, and `select` leaves those three alone.
    """

    datagrams: Datagrams
    fault: NDArray[np.uint8]  # a `Fault`
    fault_offset: Indices  # where in `datagrams.buffer` the malformed PDU starts
    datagram: Indices  # the row in `datagrams`
    offset: Indices  # in `datagrams.buffer`
    length: Indices  # the real one, also where the header says 0
    header: Records

    def __len__(self) -> int:
        return len(self.offset)

    @property
    def time_s(self) -> NDArray[np.float64]:
        """When each PDU was captured or received, in Unix seconds."""
        return self.datagrams.time_s[self.datagram]

    @property
    def malformed(self) -> int:
        """How many datagrams had something to skip."""
        return int(np.count_nonzero(self.fault))

    def select(self, which: Mask | Indices) -> Self:
        """The PDUs chosen by a mask or by row numbers."""
        rows = np.flatnonzero(which) if which.dtype == np.bool_ else which
        columns = (self.datagram, self.offset, self.length, self.header)
        chosen = (column.take(rows) for column in columns)
        return type(self)(self.datagrams, self.fault, self.fault_offset, *chosen)

    def rows(self, pdu_type: int) -> Indices:
        """Which PDUs are of this type, one of `LAYOUTS`, and hold the whole of its layout."""
        whole = self.length >= LAYOUTS[pdu_type].itemsize
        return np.flatnonzero((self.header["pdu_type"] == int(pdu_type)) & whole)

    def of_type(self, pdu_type: int) -> Self:
        """The PDUs behind `records(pdu_type)`, row for row."""
        return self.select(self.rows(pdu_type))

    def records(self, pdu_type: int) -> Records:
        """A copy of the PDUs of one type, as an array of its layout."""
        return gather(self.datagrams.buffer, self.offset[self.rows(pdu_type)], LAYOUTS[pdu_type])

    def first_ids(self) -> NDArray[np.uint16]:
        """The (site, application, number) that follows each header, or zeros if there is no room.

        In nearly every PDU type this is the entity, shooter or originator, so its site and
        application name the sender.
        """
        roomy = self.length >= HEADER.itemsize + _FIRST_ID.itemsize
        at = self.offset + HEADER.itemsize * roomy
        identifiers = gather(self.datagrams.buffer, at, _FIRST_ID)["id"].astype(np.uint16)
        identifiers[np.flatnonzero(~roomy)] = 0
        return np.asarray(identifiers)

    def sender_keys(self) -> Indices:
        """`id_keys(first_ids(), exercise) >> 16`, found more quickly."""
        roomy = self.length >= HEADER.itemsize + _FIRST_ID.itemsize
        senders = gather(self.datagrams.buffer, self.offset + HEADER.itemsize * roomy, _SENDER)
        return np.asarray(self.header["exercise"].astype(np.int64) << 32 | senders * roomy)

    def payloads(self) -> list[bytes]:
        """Each PDU, byte for byte."""
        return slices(self.datagrams.buffer, self.offset, self.length)


def decode(datagrams: Datagrams) -> Pdus:
    """Every valid PDU of the batch, and what is wrong with each datagram that is malformed."""
    pdus = _follow_lengths(datagrams)
    pdus = _drop_bad_bodies(pdus)
    pdus.fault[datagrams.cut] = Fault.CUT
    return pdus


def has_version(header: Records) -> Mask:
    """Whether these start as a PDU does."""
    return np.asarray((header["version"] >= 1) & (header["version"] <= NEWEST_VERSION))


_FIRST_ID = np.dtype([("id", ">u2", 3)])
_SENDER = np.dtype(">u4")  # site and application
_LOCATION = np.dtype([("x", ">f8"), ("y", ">f8"), ("z", ">f8")])


def _by_type(field: str | None) -> Indices:
    """For each PDU type that has a location: the offset of a field, or else the fixed size."""
    table = np.zeros(256, np.int64)
    for pdu_type, layout in LAYOUTS.items():
        names = layout.names or ()
        if "location_m" in names and field in (None, *names):
            table[pdu_type] = field_offset(layout, field) if field else layout.itemsize
    return table


_FIXED_BYTES = _by_type(None)
_COUNT_AT = _by_type("parameter_count")
_LOCATION_AT = _by_type("location_m")


def _follow_lengths(datagrams: Datagrams) -> Pdus:
    """Step through all the datagrams together: their first PDUs, then their second, and so on."""
    buffer = datagrams.buffer
    ends = datagrams.offset + datagrams.length
    fault = np.where(datagrams.length < HEADER.itemsize, Fault.NO_HEADER, 0).astype(np.uint8)
    reached = datagrams.offset.copy()
    row = np.flatnonzero(fault == 0)
    at = reached[row]
    found = [(row[:0], at[:0], at[:0])]
    while len(row):
        header = gather(buffer, at, HEADER)
        left = ends[row] - at
        length = header["length"].astype(np.int64)
        if not length.all():
            length = np.where(length == 0, left + datagrams.cut[row], length)
        checks = {
            Fault.BAD_VERSION: header["version"] - np.uint8(1) >= NEWEST_VERSION,
            Fault.LENGTH_UNDER_HEADER: length < HEADER.itemsize,
            Fault.LENGTH_PAST_END: length > left,
        }
        bad = np.logical_or.reduce(list(checks.values()))
        if bad.any():
            for reason, failed in reversed(checks.items()):
                fault[row[failed]] = reason
            row, at, length, left = row[~bad], at[~bad], length[~bad], left[~bad]
        found.append((row, at, length))

        more = np.flatnonzero(length < left)
        row, at = row[more], at[more] + length[more]
        padded = buffer[at] == 0
        if padded.any():
            row, at = _skip_padding(datagrams, row, at, padded)
        reached[row] = at
        short = ends[row] - at < HEADER.itemsize
        if short.any():
            fault[row[short]] = Fault.NO_HEADER
            row, at = row[~short], at[~short]

    row, at, length = (np.concatenate(column) for column in zip(*found, strict=True))
    if len(found) > 2:
        order = np.argsort(row, kind="stable")
        row, at, length = row[order], at[order], length[order]
    return Pdus(datagrams, fault, reached, row, at, length, gather(buffer, at, HEADER))


def _skip_padding(
    datagrams: Datagrams, row: Indices, at: Indices, padded: Mask
) -> tuple[Indices, Indices]:
    """Move over zeros to the next 8-byte boundary, and leave out datagrams that end in zeros."""
    start, ends = datagrams.offset[row], datagrams.offset[row] + datagrams.length[row]
    aligned = np.minimum(at + (start - at) % BUNDLE_ALIGNMENT * padded, ends)
    at = np.where(_all_zero(datagrams.buffer, at, aligned), aligned, at)
    finished = datagrams.buffer[np.minimum(at, ends - 1)] == 0
    finished[finished] = _all_zero(datagrams.buffer, at[finished], ends[finished])
    return row[~finished], at[~finished]


def _all_zero(buffer: Bytes, start: Indices, end: Indices) -> Mask:
    count = end - start
    stretch = np.repeat(np.arange(len(start)), count)
    position = np.arange(len(stretch)) + (end - np.cumsum(count))[stretch]
    return np.asarray(np.bincount(stretch[buffer[position] != 0], minlength=len(start)) == 0)


def _drop_bad_bodies(pdus: Pdus) -> Pdus:
    """Drop each PDU that is too short for its type or is nowhere, and the rest of its datagram."""
    buffer = pdus.datagrams.buffer
    pdu_type = pdus.header["pdu_type"].astype(np.int64)
    checked = np.flatnonzero(_FIXED_BYTES[pdu_type] > 0)
    pdu_type, at, length = pdu_type[checked], pdus.offset[checked], pdus.length[checked]

    count_at = _COUNT_AT[pdu_type]
    parameters = buffer.take(at + count_at, mode="clip").astype(np.int64) * (count_at > 0)
    fits = length >= _FIXED_BYTES[pdu_type] + parameters * VARIABLE_PARAMETER_BYTES
    location = gather(buffer, (at + _LOCATION_AT[pdu_type])[fits], _LOCATION)
    sound = fits.copy()
    sound[fits] = (
        np.isfinite(location["x"]) & np.isfinite(location["y"]) & np.isfinite(location["z"])
    )
    if sound.all():
        return pdus

    bad = np.flatnonzero(~sound)
    row, first = np.unique(pdus.datagram[checked[bad]], return_index=True)
    pdus.fault[row] = np.where(fits[bad[first]], Fault.LOCATION_NOT_FINITE, Fault.BODY_TOO_SHORT)
    pdus.fault_offset[row] = at[bad[first]]
    before_fault = pdus.offset < pdus.fault_offset[pdus.datagram]
    return pdus.select((pdus.fault[pdus.datagram] == 0) | before_fault)
