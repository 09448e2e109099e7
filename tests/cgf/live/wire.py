"""What others see of an inject."""

import contextlib
import socket
import sys
import threading
import time

import numpy as np
import pytest

from opfor.bridge.dis.encode import blank, encode
from opfor.bridge.dis.fields import parse_entity_type
from opfor.bridge.dis.layouts import PduType
from tests.support import free_port, opendis_pdu

PATIENCE_S = 240  # the first run compiles


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def pdu(pdu_type, **fields):
    records = blank(pdu_type, 1, time_s=time.time())
    for name, value in fields.items():
        records[name] = value
    return encode(records).payloads()


def entity(number, near, entity_type="1.1.78.1.1.0.0", force=1, **fields):
    named = {"entity_id": (9, 1, number), "entity_type": parse_entity_type(entity_type)}
    return pdu(PduType.ENTITY_STATE, location_m=near, force=force, **named, **fields)


def each_of(wire, count):
    return wire.until(lambda: len(states := wire.states()) == count and states)


class Wire:
    """Another member of an exercise on loopback broadcast. It reads with opendis."""

    def __init__(self):
        pytest.importorskip("opendis")
        if sys.platform != "linux":
            pytest.skip("only Linux binds a broadcast address on loopback")
        self.address = "127.255.255.255", free_port()
        self.url = "udp://{}:{}".format(*self.address)
        self.datagrams, self.open, self._caught_up = [], True, threading.Event()
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        for option in socket.SO_REUSEADDR, socket.SO_BROADCAST:
            self.socket.setsockopt(socket.SOL_SOCKET, option, 1)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.socket.bind(self.address)
        self.socket.settimeout(0.05)
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        while self.open:
            with contextlib.suppress(TimeoutError):
                datagram, source = self.socket.recvfrom(65535)
                if source[1] != self.address[1]:
                    self.datagrams.append(datagram)
                elif not datagram:
                    self._caught_up.set()

    def send(self, payloads):
        for payload in payloads:
            self.socket.sendto(payload, self.address)

    def catch_up(self):
        """Return once everything that was sent before now is in `datagrams`."""
        self._caught_up.clear()
        self.send([b""])
        assert self._caught_up.wait(PATIENCE_S)

    def pdus(self, pdu_type):
        return [opendis_pdu(data) for data in self.datagrams[:] if data[2] == pdu_type]

    def states(self):
        """The latest Entity State of each entity number."""
        return {state.entityID.entityID: state for state in self.pdus(1)}

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not (found := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return found

    def until_all_leave(self):
        self.until(lambda: all(s.entityAppearance >> 23 & 1 for s in self.states().values()))

    def close(self):
        self.open = False
        self.reader.join()
        self.socket.close()
