"""Simulators that disagree on the exercise number or the version cannot see each other."""

import numpy as np

from opfor.bridge.datagrams import Mask, Records
from opfor.bridge.doctor.findings import ORIGIN_FIELDS, Ledger, Symptom, sender_keys, sender_text
from opfor.bridge.doctor.traffic import Check, Traffic
from opfor.bridge.history import History, mix

SPLIT_EXERCISE = Symptom(
    "split-exercise",
    "fault",
    "Give every simulator the same exercise number. If several exercises share this network "
    "on purpose, examine each with --exercise.",
)
MIXED_VERSIONS = Symptom(
    "mixed-versions",
    "fault",
    "Set every simulator to the same DIS version: many ignore PDUs of any other.",
)

# A sender's first PDU of one version.
_MEMBER = np.dtype([*ORIGIN_FIELDS, ("version", "u1")])
_LAST_STANDARD_TYPE = 72  # in later ones, what follows the header may be no identifier


class Splits(Check):
    def __init__(self) -> None:
        self._members = History(_MEMBER)

    def feed(self, traffic: Traffic, ledger: Ledger) -> None:
        header = traffic.pdus.header
        members: Records = np.zeros(len(header), _MEMBER)
        for name, _ in ORIGIN_FIELDS:
            members[name] = traffic.origins[name]
        members["version"] = header["version"]
        members["key"][header["pdu_type"] > _LAST_STANDARD_TYPE] &= -1 << 48
        keys, first = np.unique(mix(sender_keys(members), members["version"]), return_index=True)
        new = ~self._members.lookup(keys)[1]
        self._members.store(keys[new], members.take(first[new]))

    def conclude(self, entities: History, now_s: float, ledger: Ledger) -> None:
        members = self._members.records
        members = members.take(np.argsort(members["time_s"], kind="stable"))
        exercises = members["key"] >> 48
        _blame_minority(SPLIT_EXERCISE, "exercise", members, exercises, ledger)
        for exercise in np.unique(exercises):
            within = members.compress(exercises == exercise)
            _blame_minority(MIXED_VERSIONS, "DIS version", within, within["version"], ledger)


def _blame_minority(
    symptom: Symptom, setting: str, members: Records, values: Records, ledger: Ledger
) -> None:
    """The usual value is the one that most senders have, or of those, the first heard."""
    if not len(members):
        return
    usual = int(np.argmax(np.bincount(values)[values]))
    odd: Mask = values != values[usual]
    others = np.count_nonzero(~odd) - 1
    majority = sender_text(members[usual]) + (f" and {others} more use" if others else " uses")
    ledger.add(
        symptom,
        members,
        odd,
        lambda row: f"It sends {setting} {values[row]}, but {majority} {setting} {values[usual]}.",
    )
