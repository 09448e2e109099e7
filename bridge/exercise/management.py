"""Simulation management: which requests are ours, their answers, and when they take effect."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opfor.bridge.datagrams import Indices, Records
from opfor.bridge.dis.decode import Pdus
from opfor.bridge.dis.fields import id_text
from opfor.bridge.dis.layouts import EVERY, HEADER, PduType
from opfor.bridge.dis.timestamps import clock_seconds
from opfor.bridge.exercise.membership import Membership
from opfor.bridge.exercise.publisher import Roster
from opfor.bridge.exercise.recent import Recent

ABLE, UNABLE = 1, 2
MAX_WAITING, MAX_PER_BATCH, REMEMBERED, REMEMBERED_S = 1000, 1000, 4000, 30.0

_ACKNOWLEDGE_FLAGS = {
    PduType.CREATE_ENTITY: 1,
    PduType.REMOVE_ENTITY: 2,
    PduType.START_RESUME: 3,
    PduType.STOP_FREEZE: 4,
}
_RESET_REASONS = (6, 7)  # stop for reset, and for restart
_KEEP_SENDING = 2


@dataclass(frozen=True)
class Request:
    kind: PduType
    at_s: float  # when it takes effect
    origin: str  # who asked, as "site:application:entity"
    rows: Indices | slice  # of the roster
    reset: bool = False  # a Stop/Freeze that also puts everything back at its start
    quiet: bool = False  # a Stop/Freeze that asks for no heartbeats


class Management:
    """Answers each request once it is heard, and a repeated one the same way without acting."""

    def __init__(self, membership: Membership, roster: Roster) -> None:
        self._membership, self._roster = membership, roster
        self._waiting: list[Request] = []
        self._answers = Recent[int](REMEMBERED_S, REMEMBERED)

    def hear(self, pdus: Pdus, now_s: float) -> list[Records]:
        """Take in the batch's requests, in the order sent. Returns the Acknowledge PDUs."""
        if not np.isin(pdus.header["pdu_type"], list(_ACKNOWLEDGE_FLAGS)).any():
            return []
        heard: list[tuple[int, Any]] = []
        for kind in _ACKNOWLEDGE_FLAGS:
            records = pdus.records(kind)
            ours = np.flatnonzero(self._for_us(records["receiving_id"]))[:MAX_PER_BATCH]
            heard += zip(pdus.rows(kind)[ours].tolist(), records[ours], strict=True)
        heard.sort(key=lambda numbered: numbered[0])

        answers = self._membership.blank(PduType.ACKNOWLEDGE, len(heard), now_s)
        for answer, (_, pdu) in zip(answers, heard, strict=True):
            number = int(pdu["receiving_id"][2])
            answer["originating_id"] = self._membership.ids(number if number < EVERY - 1 else 0)
            answer["receiving_id"], answer["request_id"] = pdu["originating_id"], pdu["request_id"]
            answer["acknowledge_flag"] = _ACKNOWLEDGE_FLAGS[pdu["pdu_type"]]
            answer["response_flag"] = self._answer(pdu, now_s)
        return [answers]

    def due(self, now_s: float) -> list[Request]:
        """The requests to act on now, in order. A reset makes those before it pointless."""
        due = [request for request in self._waiting if request.at_s <= now_s]
        due.sort(key=lambda request: request.at_s)
        self._waiting = [request for request in self._waiting if request.at_s > now_s]
        return due[max((index for index, each in enumerate(due) if each.reset), default=0) :]

    def _for_us(self, ids: Records) -> Records:
        site, application, number = ids.T
        wild = np.isin(site, (self._membership.site, EVERY))
        wild &= np.isin(application, (self._membership.application, EVERY))
        wild &= np.isin(number, (0, EVERY)) | self._roster.find(number)[1]
        return np.asarray(wild | self._membership.owns(ids))

    def _answer(self, pdu: Any, now_s: float) -> int:
        self._answers.forget(now_s)
        key = int(pdu["pdu_type"]), pdu.tobytes()[HEADER.itemsize :]
        if pdu["request_id"] and (response := self._answers.get(key)):  # some senders number none
            return response
        response = UNABLE
        if len(self._waiting) < MAX_WAITING and (request := self._understand(pdu, now_s)):
            self._waiting.append(request)
            response = ABLE
        self._answers.put(key, response, now_s)
        return response

    def _understand(self, pdu: Any, now_s: float) -> Request | None:
        """None for what cannot be done: an unknown entity, or freezing one entity alone."""
        kind, origin = PduType(pdu["pdu_type"]), id_text(pdu["originating_id"])
        everyone = pdu["receiving_id"][2] in (0, EVERY)
        if kind in (PduType.CREATE_ENTITY, PduType.REMOVE_ENTITY):
            rows, known = self._roster.find(pdu["receiving_id"][2:])
            if not everyone and not known.all():
                return None
            return Request(kind, now_s, origin, slice(None) if everyone else rows)
        if not everyone:
            return None
        stop = kind == PduType.STOP_FREEZE
        return Request(
            kind,
            max(float(clock_seconds(pdu["real_time"])), now_s),
            origin,
            slice(None),
            reset=stop and pdu["reason"] in _RESET_REASONS,
            quiet=stop and not pdu["frozen_behaviour"] & _KEEP_SENDING,
        )
