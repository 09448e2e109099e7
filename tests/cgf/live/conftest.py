import contextlib
import json
import socket
import subprocess
import threading
import time

import pytest
from opendis.PduFactory import createPdu

from tests.support import OPFOR, free_port

PATIENCE_S = 240  # the first run compiles

DUEL = """
format = 1
controller = "chase"
opponent = "chase"
origin = {{ latitude_deg = {lat}, longitude_deg = {lon} }}
map = {{ east_m = [-9000, 9000], north_m = [-9000, 9000], ground_m = {ground_m} }}
dis = {{ listen_first_s = {listen_s}{dis} }}

[unit_types.t72]
domain = "land"
entity_type = "1.1.222.1.2.6.0"
hit_points = {hit_points}
top_speed_mps = {speed}
weapon.munition_type = "2.2.222.2.11.0.0"
weapon.range_m = {range_m}
weapon.reload_s = {reload_s}
weapon.hit_probability = 0.7

[unit_types.m1]
like = "t72"
entity_type = "1.1.225.1.1.3.0"
weapon.munition_type = "2.2.225.2.13.2.0"

[[groups]]
name = "RED"
force = "opposing"
type = "t72"
count = {reds}
east_m = 0
north_m = 0
spacing_m = 100

[[groups]]
name = "BLUE"
force = "friendly"
type = "m1"
count = {blues}
east_m = 0
north_m = {gap_m}
heading_deg = 180
spacing_m = 100
{more}
"""
USUAL = {
    "lat": 36,
    "lon": -117,
    "ground_m": 0,
    "listen_s": 0.2,
    "dis": "",
    "hit_points": 100,
    "speed": 15,
    "range_m": 2000,
    "reload_s": 0.5,
    "reds": 5,
    "blues": 4,
    "gap_m": 1000,
    "more": "",
}


@pytest.fixture
def duel(tmp_path):
    """Writes a scenario of red tanks in a line on the origin, with blue ones to the north."""

    def write(**changes):
        path = tmp_path / "duel.toml"
        path.write_text(DUEL.format(**USUAL | changes))
        return path

    return write


class Running(subprocess.Popen):
    def result(self):
        """Wait for the end. Returns the JSON, and keeps stderr in `notes`."""
        printed, self.notes = self.communicate(timeout=PATIENCE_S)
        assert self.returncode == 0, self.notes
        return json.loads(printed)


@pytest.fixture
def launch():
    started = []

    def start(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(Running(list(map(str, command)), **pipes))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def inject(launch):
    return lambda *arguments, inside=(): launch(*inside, *OPFOR, "inject", *arguments, "--json")


class Wire:
    """Another member of an exercise on loopback broadcast. It reads with opendis."""

    def __init__(self):
        self.address = "127.255.255.255", free_port()
        self.url = "udp://{}:{}".format(*self.address)
        self.datagrams, self.open = [], True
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

    def send(self, payloads):
        for payload in payloads:
            self.socket.sendto(payload, self.address)

    def pdus(self, pdu_type):
        return [createPdu(data) for data in self.datagrams[:] if data[2] == pdu_type]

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


@pytest.fixture
def wire():
    opened = Wire()
    yield opened
    opened.open = False
    opened.reader.join()
    opened.socket.close()
