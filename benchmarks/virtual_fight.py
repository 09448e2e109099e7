"""A fight against the example opponent on a virtual clock, which no load on the machine disturbs.

Both programs run their live code and trade DIS datagrams, but take turns in one process.
"""

import functools
from unittest import mock

from examples import blue_force
from opfor.bridge.capture.writer import CaptureWriter
from opfor.bridge.datagrams import Datagrams
from opfor.cgf.drivers.live.inject import membership_for
from opfor.cgf.drivers.live.notices import Notices
from opfor.cgf.drivers.live.player import Player, PlayOptions
from opfor.cgf.skirmish.adapters.live.battle import LiveSkirmish
from opfor.cgf.skirmish.build.battlefield import Battlefield
from opfor.scenarios.load import load_scenario

SPEED = 2  # so that a 0.2 s step takes one turn


@functools.cache
def prepared(path):
    """Surveying the ground costs as much as a fight, so the fights of one scenario share it."""
    scenario = load_scenario(path)
    return scenario, Battlefield(scenario, scenario.settings.dis.max_remote_entities)


class Wire:
    """Stands in for the example's socket, and is opfor's end too. A datagram takes one turn."""

    def __init__(self):
        self.to_opfor, self.to_example = [], []

    def sendto(self, data, _):
        self.to_opfor.append(bytes(data))


class Opponent(blue_force.BlueForce):
    def __init__(self, options, player, writer):
        super().__init__(options)
        self.socket.close()
        self.socket, self.player, self.clock_s = Wire(), player, 0.0
        self.writer = writer

    def now(self):
        return self.clock_s * self.options.time_scale

    def time_of_day(self):
        return self.clock_s

    def listen(self, until):
        wire, player = self.socket, self.player
        for datagram in wire.to_example:
            self.hear(datagram)
        heard, span_s = Datagrams.from_payloads(wire.to_opfor), player.period_s
        heard.time_s[:] = self.clock_s
        wire.to_opfor, wire.to_example = [], player.turn(heard, self.clock_s, span_s).payloads()
        if self.writer:
            said = [*heard.payloads(), *wire.to_example]
            self.writer.write(Datagrams.from_payloads(said, self.clock_s))
        self.clock_s += span_s
        if player.finished:
            self.options.duration = 0


def virtual_fight(blue_arguments, scenario, controller, seed, record_to=None):
    """Returns opfor's outcome. A fight that is recorded, to an open file, keeps true time."""
    (loaded, field), speed = prepared(scenario), 1 if record_to else SPEED
    membership = membership_for(loaded.settings.dis, "opposing")
    with mock.patch(f"{LiveSkirmish.__module__}.Battlefield", return_value=field):
        world = LiveSkirmish(loaded, controller, "opposing", membership, seed=seed, hold_fire=False)
    player = Player(world, membership, PlayOptions(speed, until_decided=True), Notices(print))
    words = [*blue_arguments, "--seed", seed, "--time-scale", speed, "--listen", "127.0.0.1:0"]
    Opponent(
        blue_force.parse_options(map(str, words)), player, record_to and CaptureWriter(record_to)
    ).run()
    return world.outcome()
